"""The seam between a pasted region and its scene: where it truly lies, and strips of pixels across it.

Pictures here are sRGB uint8 of at most `SIZE` pixels a side, and masks are 0-255.
"""

import cv2
import numpy as np

from .models.seam import BREADTH, LENGTH

SIZE = 384
_LEVELS = 13  # how far a mask is searched on either side, in half pixels
_STEPS = np.arange(LENGTH)[:, None, None] - (LENGTH // 2 - 1)


def snapped(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A mask that is too fat or too thin all round, moved onto the picture's edge. Any other comes back as it is."""
    inside = _inside(mask)
    if inside.all() or not inside.any():
        return mask
    distance = cv2.distanceTransform(1 - inside, cv2.DIST_L2, 5) - cv2.distanceTransform(inside, cv2.DIST_L2, 5)
    level = (np.copysign(np.ceil(2 * np.abs(distance) - 0.9), distance).clip(-_LEVELS, _LEVELS) + _LEVELS).astype("u1")
    # Two neighbours on different levels are parted by every outline between those levels.
    levels, colours = level.ravel(), image.reshape(-1, 3)
    totals = np.zeros((2, 2 * _LEVELS + 1))
    for apart, stride in ((level[1:] != level[:-1], mask.shape[1]), (np.diff(level, append=level[:, -1:]) != 0, 1)):
        first = np.flatnonzero(apart)
        a, b = levels[first], levels[first + stride]
        steps = np.sqrt(np.abs(colours.take(first, 0) - colours.take(first + stride, 0).astype("f4")) @ np.ones(3))
        for total, weights in zip(totals, (steps, None), strict=True):
            total += np.bincount(np.minimum(a, b), weights, len(total))
            total -= np.bincount(np.maximum(a, b), weights, len(total))
    contrast, length = totals.cumsum(1)
    scores = contrast / (length + 30)  # a very short outline is sharp by chance
    scores[_LEVELS] = 1.1 * scores[_LEVELS] + 0.1  # the mask as given wins a near tie
    best = int(scores.argmax())
    return mask if abs(best - _LEVELS + 0.5) < 2 else (level <= best) * np.uint8(255)


def crossings(mask: np.ndarray, count: int) -> np.ndarray:
    """The (x, y) of the pixels of `count` strips across a mask's edge, evenly spaced along it.

    Each line of a strip starts from its own pixel of the edge. The picture's border is no edge, and with no other all
    of the pixels lie outside the picture.
    """
    outlines, _ = cv2.findContours(_inside(mask), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    points, last = np.concatenate([np.empty((0, 1, 2), np.int32), *outlines])[:, 0], np.array(mask.shape[::-1]) - 1
    usable = np.flatnonzero(((points > 0) & (points < last)).all(1))
    if not len(usable):
        return np.full((count, LENGTH, BREADTH, 2), -1, np.int16)
    starts = usable[((np.arange(count) + 0.5) / count * len(usable)).astype(int), None]
    along = points.take(starts + BREADTH + 1, 0, mode="wrap") - points.take(starts - 2, 0, mode="wrap")
    across = along[..., ::-1] * (1, -1) / np.abs(along).max(-1, keepdims=True).clip(min=1)
    edge = points.take(starts + np.arange(BREADTH), 0, mode="wrap")
    return (edge[:, None] + np.rint(_STEPS * across[:, None]).astype(np.int32)).clip(0, last).astype(np.int16)


def strips(image: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """A picture's own pixels at some `crossings`, since interpolation would blur the seam. Black lies outside it."""
    if not len(xy):
        return np.zeros((*xy.shape[:3], *image.shape[2:]), np.uint8)
    cut = cv2.remap(image, xy.reshape(-1, BREADTH, 2), None, cv2.INTER_NEAREST)  # type: ignore[call-overload]
    return np.reshape(cut, (*xy.shape[:3], *image.shape[2:]))


def _inside(mask: np.ndarray) -> np.ndarray:
    return (mask > mask.max() // 2).view(np.uint8)
