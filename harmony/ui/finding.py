"""Finding an object on the small copy. The browser keeps the mask as a file, so nothing is ever looked for twice."""

import cv2
import numpy as np
from starlette.responses import Response

from ..api import cutting
from ..imaging import masks
from ..inference import selection
from .answers import answer
from .document import Shape
from .messages import Search
from .work import Work

_NEAR = 0.015  # of the picture's longer side: how far from a part its leftovers may lie
_THIN = np.ones((5, 5), np.uint8)


def find(work: Work, asked: Search) -> Response:
    return answer({}, [cv2.imencode(".png", _mask(work, asked))[1].tobytes()])


def _mask(work: Work, asked: Search) -> np.ndarray:
    key, shape = work.document.picture, work.document.item(asked.selected) if asked.selected else Shape()
    picture, selected = work.picture(key), work.painted(key, shape)
    if not (asked.point or shape.marks):
        return cutting.subject_of(picture)
    embedding = work.store.costly.kept(("embedding", key), lambda: selection.embed(picture))
    if asked.point is None:
        return cutting.snapped(picture, masks.read(masks.Exact(selected), picture, needs_background=False), embedding)
    if asked.erase:
        part = selection.part_at(picture, embedding, *asked.point, selected)
        return _with_leftovers(_joined_to(asked.point, part), selected)
    return selection.at_point(picture, embedding, *asked.point)


def _joined_to(point: tuple[float, float], mask: np.ndarray) -> np.ndarray:
    """The piece of a mask that is at a point, if there is one."""
    labels = cv2.connectedComponents(mask)[1]
    own = labels[round(point[1] * (len(mask) - 1)), round(point[0] * (mask.shape[1] - 1))]
    return mask * (labels == own) if own else mask


def _with_leftovers(part: np.ndarray, selected: np.ndarray) -> np.ndarray:
    """A part to take from a selection, and the slivers that it would leave, since two mattes never quite agree."""
    near = cv2.distanceTransform((part < 128).view(np.uint8), cv2.DIST_L2, 3) < max(_NEAR * max(part.shape), 6)
    rest = cv2.morphologyEx(((selected > 127) & (part < 128)).view(np.uint8), cv2.MORPH_OPEN, _THIN)
    count, labels = cv2.connectedComponents(rest)
    stays = np.bincount(labels[~near & (rest > 0)].astype(int), minlength=count) > 0
    return np.where(near & (cv2.dilate(stays[labels.astype(int)].view(np.uint8), _THIN) == 0), np.uint8(255), part)
