"""Brightening an underexposed photograph."""

from ...imaging.picture import Picture
from ...inference import enhancement
from ...weights import checkpoints
from ..catalogue import Catalogue
from ..controls import layout
from ..work import Work

TITLE = "Enhance"
_EXAMPLES = [{"name": "Dark coffee", "picture": "dark/coffee.jpg"}, {"name": "Dim cat", "picture": "dark/cat.jpg"}]


def build(models: Catalogue) -> None:
    prompt = "Drop, paste or open a photo that is too dark."
    with layout("enhance", models, slots={"picture": "Open photo"}, prompt=prompt, examples=_EXAMPLES) as panel:
        panel.export()
        panel.strength()
        panel.model("enhance")


def render(work: Work) -> Picture:
    document = work.document
    picture = work.picture(document.picture)
    if document.view == "before":
        return picture
    model = work.models.source("enhance", document.model)
    found = work.kept("enhancement", 1, lambda: enhancement.estimate(checkpoints.load_for("enhance", model), picture))
    return found.render(picture, document.strength)
