"""Brightening an underexposed photograph."""

from ...enhancement import enhancer
from ...picture import Picture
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
    return work.kept("enhancer", 4, lambda: enhancer(picture, model))(document.strength)
