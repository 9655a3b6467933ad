"""What the canvas shows: a quick frame at once, the download's own pixels at rest, and a dragged cut-out."""

from dataclasses import replace

import numpy as np
from starlette.responses import Response

from ..edit.edit import Edit
from ..errors import HarmonyError
from ..imaging.arrays import convert
from ..imaging.picture import Picture
from ..scene.layers import PlacedLayer
from .answers import answer, encoded, frame
from .cutouts import Cutout
from .messages import Detail, Draft, Question
from .rendering import Rendering
from .work import Work


def quick(work: Work, asked: Draft) -> Response:
    rendering = Rendering(work, asked.matched)
    picture = rendering.view(asked.view, asked.selected)
    facts = {"size": work.uploads[work.document.picture].size, "objects": [x.describe() for x in rendering.objects]}
    return frame(work.store.small, picture, asked.have, facts | {"transparent": picture.alpha is not None})


def detail(work: Work, asked: Detail) -> Response:
    (left, top), (width, height) = asked.corner, asked.extent
    if left + width > work.size[0] or top + height > work.size[1] or width < asked.size[0] or height < asked.size[1]:
        raise HarmonyError("That window is not in the picture.")
    picture = Rendering(work).view(asked.view, asked.selected, np.s_[top : top + height, left : left + width])
    shown = picture.resized(asked.size).preview(max(asked.size)).copy()
    return frame(work.store.small, shown, asked.have, {}, lossless=True)


def lifted(work: Work, asked: Question) -> Response:
    """The picture without a cut-out, the cut-out, and its shadow, with those two's boxes in shares of the first."""
    rendering = Rendering(work)
    cutout = rendering.object(asked.selected)
    if not isinstance(cutout, Cutout):
        raise HarmonyError("Only a cut-out can be moved.")
    layer = _unclipped(cutout, rendering.alone(cutout))
    assert layer.picture is not None
    pictures = [rendering.flat(without=cutout), layer.picture]
    boxes = [np.array([(layer.left, layer.top), layer.picture.size])]
    if cutout.shade:
        gain = cutout.shade.gain
        pictures.append(Picture(convert(gain.values ** np.float32(1 / 2.2), np.uint8)))
        boxes.append(np.array([gain.corner, gain.cell * pictures[-1].size]))
    facts = {"boxes": [np.divide(box, work.size).ravel().tolist() for box in boxes]}
    return answer(facts | {"placement": cutout.placement.model_dump()}, [encoded(x) for x in pictures])


def _unclipped(cutout: Cutout, seen: PlacedLayer) -> PlacedLayer:
    """With what lies outside the picture too, in the edit's plain colours, since a drag may bring that in."""
    assert seen.picture is not None
    (width, height), (rows, columns) = cutout.work.size, seen.window
    if min(rows.start, columns.start) > 0 and rows.stop < height and columns.stop < width:
        return seen
    wide = Picture(np.broadcast_to(np.uint8(0), (2 * height + height % 2, 2 * width + width % 2, 3)))
    x, y = (width + 1) // 2, (height + 1) // 2
    layer = cutout.edged(cutout.placed_on(wide, (x, y)))
    edit = cutout.edit if cutout.edit and not cutout.settings.invert else Edit()
    layer = layer.edited(replace(edit, gain=edit.gain.mean((0, 1), keepdims=True)), wide.size)
    assert layer.picture is not None
    inside = replace(seen, left=seen.left + x, top=seen.top + y).reframed(layer.left, layer.top, layer.picture.size)
    assert inside.picture is not None
    np.copyto(layer.picture.pixels, inside.picture.pixels, where=np.asarray(inside.mask, bool)[..., None])
    return replace(layer, left=layer.left - x, top=layer.top - y)
