"""Painting something away."""

import harmony

from ...imaging import files
from ...imaging.masks import Exact
from ...imaging.picture import Picture
from ..catalogue import Catalogue
from ..controls import layout
from ..work import Work

TITLE = "Inpaint"
_EXAMPLES = [{"name": "Stray leaves", "picture": "scenes/lake.jpg", "mask": "masks/lake.png", "divider": 0.665}]


def build(models: Catalogue) -> None:
    prompt = "Drop, paste or open a photo, then paint over a blemish or a small object."
    with layout(
        "inpaint", models, slots={"picture": "Open photo", "mask": "Open mask"}, prompt=prompt, examples=_EXAMPLES
    ) as panel:
        panel.export("mask")
        panel.edge()
        panel.model("inpaint")


def render(work: Work) -> Picture:
    document = work.document
    if document.view == "before":
        return work.picture(document.picture)
    mask = work.refined(work.painted(document.picture))
    if document.view == "mask":
        return files.read(mask)
    return harmony.inpaint(work.picture(document.picture), Exact(mask), work.models.source("inpaint", document.model))
