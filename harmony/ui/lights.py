"""What the light panel shows: a model's sliders, and a strip of lights to pick from."""

from dataclasses import replace

import numpy as np
from starlette.responses import Response

import harmony

from ..edit.axes import AXES
from ..imaging.arrays import Window, bounds
from ..imaging.masks import Exact
from .answers import answer, encoded
from .messages import Question
from .rendering import Rendering
from .subjects import Object
from .work import Work

_THUMBNAIL = 160
_LIGHTS = {
    "Golden hour": {"warmth": 1.8, "saturation": 0.4, "across": 0.8},
    "Blue hour": {"exposure": -2.2, "warmth": -1.8, "saturation": -0.8},
    "Overcast": {"exposure": -0.5, "warmth": -0.5, "contrast": -1.2, "saturation": -1},
    "Hard sun": {"exposure": 0.5, "contrast": 1.3, "saturation": 0.5, "down": -1},
    "From the left": {"exposure": -0.7, "across": -2.8},
    "Haze": {"shadows": 2.5, "contrast": -0.6, "saturation": -0.8},
}


def sliders(model: harmony.Model) -> Response:
    """The default model's axes keep their familiar order. Learned ones come strongest first."""
    axes = model.describe_axes()
    order = sorted(axes, key=lambda axis: AXES.index(axis.name)) if model.axes == AXES else axes
    listed = [{"index": model.axes.index(axis.name), "label": axis.label, "idle": axis.idle} for axis in order]
    return answer({"axes": listed, "decomposes": model.decomposes})


def strip(work: Work, asked: Question) -> Response:
    """Each thumbnail is the very picture that picking its light gives. The code is of the light before any change."""
    model, subject = work.model, Rendering(work).subject(asked.selected)
    if not model.axes:
        return answer({"lights": [], "code": {}})
    mask = subject.layer.coverage(work.size) if isinstance(subject, Object) and not subject.settings.invert else None
    window, lights, thumbnails = _square(mask, work.size), [], []
    for name, offsets in _lights(model).items():
        light = tuple(offsets.get(axis, 0) for axis in model.axes)
        picked = Rendering(replace(work, document=work.document.changed(asked.selected, light=light)))
        lights.append({"name": name, "light": light})
        thumbnails.append(encoded(picked.flat(window).preview(_THUMBNAIL)))
    like, own = subject.like, subject.analysis
    code = model.light(like) if like else model.light(own.picture, None if own.mask is None else Exact(own.mask))
    return answer({"lights": lights, "code": code}, thumbnails)


def _lights(model: harmony.Model) -> dict[str, dict[str, float]]:
    if model.axes == AXES:
        return _LIGHTS
    strongest = model.describe_axes()[: 1 if model.slow else 3]
    return {f"{axis.name} {value:+}": {axis.name: value} for axis in strongest for value in (-2, 2)}


def _square(mask: np.ndarray | None, size: tuple[int, int]) -> Window:
    """Round what a mask selects, as far as the picture allows."""
    box = np.array((0, 0, *size) if mask is None else bounds(mask))
    side = min(int(1.15 * box[2:].max()) + 8, *size)
    left, top = (box[:2] + (box[2:] - side) // 2).clip(0, np.subtract(size, side)).tolist()
    return np.s_[top : top + side, left : left + side]
