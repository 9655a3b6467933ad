"""A composite and its mask."""

from ...imaging import files
from ...imaging.masks import Exact
from ...imaging.picture import Picture
from ..catalogue import Catalogue
from ..controls import layout
from ..work import Work

TITLE = "Harmonize"
_EXAMPLES = [
    {"name": name, "picture": f"composites/{stem}.jpg", "mask": f"masks/{stem}.png", "divider": divider}
    for name, stem, divider in (
        ("Meadow", "meadow", 0.76),
        ("Blossom", "blossom", 0.43),
        ("Launch pad", "launch-pad", 0.21),
    )
]


def build(models: Catalogue) -> None:
    prompt = "Drop, paste or open a picture with something pasted into it."
    slots = {"picture": "Open picture", "mask": "Open mask"}
    with layout("harmonize", models, slots=slots, prompt=prompt, examples=_EXAMPLES) as panel:
        panel.export("mask", "object")
        panel.strength()
        panel.keep_colour()
        panel.invert()
        panel.edge()
        panel.light()


def render(work: Work) -> Picture:
    document = work.document
    if document.view == "before":
        return work.picture(document.picture)
    if document.view == "mask":
        mask = work.refined(work.painted(document.picture))
        return files.read(~mask if document.invert else mask)
    model = work.models.model(document.model)
    return work.show(
        lambda: model.analyse(
            work.picture(document.picture), Exact(work.refined(work.painted(document.picture))), document.invert
        )
    )
