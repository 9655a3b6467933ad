"""A background and a cut-out."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from ...api import cutting
from ...api.analysis import Analysis
from ...errors import HarmonyError
from ...imaging import files
from ...imaging.arrays import convert, within
from ...imaging.picture import Picture
from ...scene import placing
from ...scene.composite import Composite
from ..catalogue import Catalogue
from ..controls import layout
from ..work import Work

TITLE = "Place a cut-out"
_NO_CUTOUT = "Open a cut-out to place on the background."
_EXAMPLES = [
    {
        "name": name,
        "picture": f"{scene}.jpg",
        "second": f"cutouts/{cutout}",
        "placement": {"x": x, "y": y, "width": width},
    }
    for name, scene, cutout, x, y, width in (
        ("Sneaker on a quay", "backgrounds/quay", "sneaker.webp", 0.28, 0.83, 0.31),
        ("Bear on the shore", "backgrounds/shore", "bear.webp", 0.8, 0.77, 0.29),
        ("Robot at sunset", "backgrounds/sunset", "robot.webp", 0.77, 0.52, 0.18),
        ("Astronaut at dusk", "scenes/launch-pad", "astronaut.png", 0.25, 0.66, 0.5),
    )
]


def build(models: Catalogue) -> None:
    prompt = "Drop, paste or open a background, and then the object to put on it."
    slots = {"picture": "Open background", "second": "Open cut-out"}
    with layout("place", models, slots=slots, prompt=prompt, examples=_EXAMPLES) as panel:
        panel.export("mask", "object", "layers")
        panel.strength()
        panel.keep_colour()
        panel.invert()
        panel.effects()
        panel.edge(grows=False)
        panel.light()


def render(work: Work) -> Picture:
    document = work.document
    if document.second is None:
        if document.view == "before":
            return work.picture(document.picture)
        if document.view == "mask" and not work.full:  # while a photograph is being cut out
            return files.read(work.painted(document.picture))
        raise HarmonyError(_NO_CUTOUT)
    if document.view == "cutout":
        cutout = _cutout(work, document.second)
        return cutout.cropped(placing.visible(cutout))
    return work.show(lambda: _analyse(work, document.second or ""))


def layers(work: Work) -> Composite:
    if work.document.second is None:
        raise HarmonyError(_NO_CUTOUT)
    return work.layers(_analyse(work, work.document.second))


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
    # Clear rows are kept below it, since an object that runs into its frame is taken for a bust.
    return picture.cropped((slice(y, y + height + height // 50 + 1), slice(x, x + width)))


def _analyse(work: Work, key: str) -> Analysis:
    document, where = work.document, work.document.placement
    scene, cutout = work.picture(document.picture), _cutout(work, key)
    width = cutout.cropped(placing.visible(cutout)).size[0]
    at, scale = (where.x * scene.size[0], where.y * scene.size[1]), where.width * scene.size[0] / width
    if scale < 1 and not work.full:  # shrunk once, not at each drag
        size = within(cutout.size, scale * max(cutout.size))
        cutout, scale = work.store.derived(("shrunk", key, document.marks, size), 7, partial(cutout.resized, size)), 1
    layer = placing.place(scene, cutout, at, scale, where.rotate, where.flip)
    if document.feather or document.shrink:
        assert layer.picture is not None
        edge = work.refined(layer.coverage(scene.size), inwards=True)[layer.window]  # type: ignore[arg-type]
        layer = replace(layer, mask=edge, picture=replace(layer.picture, alpha=convert(edge, scene.pixels.dtype)))
    return work.models.model(document.model).analyse_layer(scene, layer, document.invert)
