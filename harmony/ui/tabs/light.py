"""Moving a photograph's light, or giving it another's."""

from typing import Any

from ...api.analysis import NO_LIGHT
from ...edit.axes import AXES
from ...errors import HarmonyError
from ...imaging.picture import Picture
from ..catalogue import Catalogue
from ..controls import layout
from ..work import Work

TITLE = "Light"
_EXAMPLES = [
    {"name": "Portrait", "picture": "scenes/portrait.jpg"},
    {"name": "Tulips at dusk", "picture": "scenes/tulips.jpg", "second": "scenes/launch-pad.jpg"},
    {"name": "Lake at sunset", "picture": "scenes/lake.jpg", "second": "scenes/meadow.jpg"},
]
_LIGHTS = {
    "Golden hour": {"warmth": 1.8, "saturation": 0.4, "across": 0.8},
    "Blue hour": {"exposure": -2.2, "warmth": -1.8, "saturation": -0.8},
    "Overcast": {"exposure": -0.5, "warmth": -0.5, "contrast": -1.2, "saturation": -1},
    "Hard sun": {"exposure": 0.5, "contrast": 1.3, "saturation": 0.5, "down": -1},
    "From the left": {"exposure": -0.7, "across": -2.8},
    "Haze": {"shadows": 2.5, "contrast": -0.6, "saturation": -0.8},
}


def build(models: Catalogue) -> None:
    slots = {"picture": "Open photo", "second": "Take light from"}
    with layout(
        "light", models, slots=slots, prompt="Drop, paste or open a photo to relight.", examples=_EXAMPLES
    ) as panel:
        panel.export()
        panel.strength()
        panel.light()


def render(work: Work) -> Picture:
    document = work.document
    if document.view == "before":
        return work.picture(document.picture)
    model = work.models.model(document.model)
    if not model.axes:
        raise HarmonyError(NO_LIGHT)
    return work.show(
        lambda: model.analyse_light(
            work.picture(document.picture), work.picture(document.second) if document.second else None
        )
    )


def describe(work: Work) -> dict[str, Any]:
    """The code that the sliders start from, and the offsets of the strip's lights."""
    model = work.models.model(work.document.model)
    code = model.light(work.picture(work.document.second or work.document.picture))
    lights = (
        _LIGHTS
        if model.axes == AXES
        else {f"{axis} {value:+}": {axis: value} for axis in model.axes[:3] for value in (-2, 2)}
    )
    return {
        "code": list(code.values()),
        "strip": [
            {"name": name, "light": [light.get(axis, 0) for axis in model.axes]} for name, light in lights.items()
        ],
    }
