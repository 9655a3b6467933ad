"""A background and a cut-out."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from ...api import cutting
from ...api.analysis import Analysis
from ...errors import HarmonyError
from ...imaging import files
from ...imaging.arrays import convert
from ...imaging.picture import Picture
from ...scene import placing
from ...scene.layers import PlacedLayer
from ..catalogue import Catalogue
from ..controls import layout
from ..work import Work

TITLE = "Place a cut-out"
_EXAMPLES = [
    {
        "name": name,
        "picture": f"scenes/{scene}.jpg",
        "second": f"cutouts/{cutout}.png",
        "placement": {"x": x, "y": y, "width": width},
    }
    for name, scene, cutout, x, y, width in (
        ("Astronaut at dusk", "launch-pad", "astronaut", 0.25, 0.66, 0.5),
        ("Coffee in the grass", "meadow", "cup", 0.66, 0.72, 0.3),
    )
]


def build(models: Catalogue) -> None:
    prompt = "Drop, paste or open a background, and then the object to put on it."
    slots = {"picture": "Open background", "second": "Open cut-out"}
    with layout("place", models, slots=slots, prompt=prompt, examples=_EXAMPLES) as panel:
        panel.export("mask", "object")
        panel.strength()
        panel.keep_colour()
        panel.invert()
        panel.edge(grows=False)
        panel.light()


def render(work: Work) -> Picture:
    document = work.document
    if document.second is None:
        if document.view == "before":
            return work.picture(document.picture)
        if document.view == "mask" and not work.full:  # while a photograph is being cut out
            return files.read(work.painted(document.picture))
        raise HarmonyError("Open a cut-out to place on the background.")
    if document.view == "cutout":
        cutout = _cutout(work, document.second)
        return cutout.cropped(placing.visible(cutout))
    return work.show(lambda: _analyse(work, document.second or ""))


def _cutout(work: Work, key: str) -> Picture:
    """The object alone. It is kept while it is dragged."""
    make = partial(_cut, work, key)
    return make() if work.full else work.store.derived(("cutout", key, work.document.marks), 7, make)


def _cut(work: Work, key: str) -> Picture:
    """With no marks, a file's own transparency cuts it out."""
    picture = cutting.prepared(work.picture(key), cut=False)
    if work.document.marks:
        picture = cutting.lift(picture, work.painted(key))
    if picture.alpha is None:
        return picture
    x, y, width, height = cv2.boundingRect((convert(picture.alpha, np.uint8) > 0).view(np.uint8))
    if not width:
        raise HarmonyError("The cut-out is empty: select the object in it.")
    return picture.cropped((slice(y, y + height), slice(x, x + width)))


def _analyse(work: Work, key: str) -> Analysis:
    document, where = work.document, work.document.placement
    scene, cutout = work.picture(document.picture), _cutout(work, key)
    width = cutout.cropped(placing.visible(cutout)).size[0]
    at, scale = (where.x * scene.size[0], where.y * scene.size[1]), where.width * scene.size[0] / width
    layer = placing.place(scene, cutout, at, scale, where.rotate, where.flip)
    if document.feather or document.shrink:
        assert layer.picture is not None
        edge = work.refined(layer.coverage(scene.size), inwards=True)[layer.window]  # type: ignore[arg-type]
        layer = PlacedLayer.of(replace(layer.picture, alpha=convert(edge, scene.pixels.dtype)), layer.left, layer.top)
    return work.models.model(document.model).analyse_layer(scene, layer, document.invert)
