"""The seam between a pasted region and its scene: where it truly lies, and strips of pixels across it.

A *place* is a short run of the mask's edge. A *line* of pixels crosses the edge at each pixel of that run, from outside
to inside. A *strip* is the part of a place's middle lines that lies round the seam. Nothing here averages pixels, since
that would blur it. Masks are 0-255, and an array of points holds all the x and then all the y.
"""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.arrays import decimate, resize, within
from ..imaging.picture import Picture
from ..networks.default.seam import BREADTH, LENGTH

SIZE = 1024
_REACH = 0.015  # how far from a mask's edge the seam is sought, as a share of the picture
_FARTHEST = 24  # and in pixels
_FLANK = 5  # lines on either side of a strip, which help to follow the seam through it
_EDGE = LENGTH // 2 - 1  # a strip's first pixel inside the region
_MARGIN = 3  # pixels that `_sharpness` needs before the first that it scores; it needs one fewer after the last
# In units of `_sharpness`: the weight of what all places agree on, and the cost of a sideways step in the seam.
_AGREEMENT, _STEP_COST = 4, 0.5
_TRUST = 0.02  # in the mask as given, where there is no edge at all
_CLEAR = 0.4  # a mask that wavers round the seam seldom agrees this well on one distance, and a fat or thin one does


class Seam(NamedTuple):
    """A copy of at most `SIZE` pixels a side."""

    picture: Picture  # uint8
    mask: np.ndarray  # moved onto the seam, if it was too fat or too thin all round
    crossings: np.ndarray  # (2, count, LENGTH, BREADTH): the strips' points


def locate(picture: Picture, mask: np.ndarray, count: int, zoom: float = 1.0) -> Seam:
    """Find the seam at `count` places, evenly spaced. `zoom` is how many times wider the picture was before a crop.

    The picture's border is no seam. If the mask has no other edge, the crossings lie outside the picture.
    """
    size = within(picture.size, SIZE)
    picture, mask = picture.decimated(size).astype(np.uint8), _decimated(mask, size)
    reach = min(round(_REACH * zoom * max(size)) + 1, _FARTHEST)
    crossings, inset = _search(picture, mask, count, reach)
    if (moved := _inset(mask, inset)) is not mask:  # from an edge that lies on the seam, more of the lines find it
        crossings, _ = _search(picture, moved, count, reach)
    return Seam(picture, moved, crossings)


def strips(picture: Picture, crossings: np.ndarray) -> np.ndarray:
    """A uint8 picture's sRGB pixels at some crossings. A strip that is outside it or partly transparent is black."""
    rows = crossings.reshape(2, -1, LENGTH * BREADTH)
    pixels = Picture(_at(picture.pixels, rows), profile=picture.profile).srgb8()
    if picture.alpha is not None:
        pixels = pixels * _at(picture.alpha, rows).all(1, keepdims=True)
    return pixels.reshape(-1, LENGTH, BREADTH, 3)


def _decimated(mask: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    small = decimate(mask, size)
    if small.any() or small is mask:
        return small
    return (resize(mask.astype(np.float32), size) > 0) * np.uint8(255)  # a hairline, which fell between the rows


def _search(picture: Picture, mask: np.ndarray, count: int, reach: int) -> tuple[np.ndarray, int]:
    """The crossings within `reach` pixels of a mask's edge, and how far inside the mask most of the seam lies."""
    runs, inwards = _places(mask, count)
    if not runs.size:
        return np.full((2, count, LENGTH, BREADTH), -1, np.float32), 0
    shifts = np.arange(-reach, reach + 1)  # along a line, from the mask's edge to where the seam may lie
    lines = _lines(runs, inwards, np.arange(-reach - _EDGE, reach - _EDGE + LENGTH), picture.size)
    searched = lines[..., _EDGE - _MARGIN : _EDGE + len(shifts) + _MARGIN - 1]
    pixels = _at(picture.pixels, searched)
    sharpness = _sharpness(pixels if picture.alpha is None else pixels * (_at(picture.alpha, searched) > 0))
    agreed, inset = _agreement(sharpness.mean(1), np.rint(shifts * np.hypot(*inwards)[:, None]).astype(int))
    starts = _follow(sharpness + _AGREEMENT * agreed[:, None])
    firsts = np.ravel_multi_index((np.arange(count)[:, None], np.arange(BREADTH) + _FLANK, starts), lines.shape[1:])
    return lines.reshape(2, -1).take(firsts[:, None] + np.arange(LENGTH)[:, None], 1), inset


def _places(mask: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Runs of a mask's outermost pixels, (2, count, lines), and for each the step that leads inwards, (2, count)."""
    outlines, _ = cv2.findContours((mask > mask.max() // 2).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    x, y = points = np.concatenate([np.empty((0, 1, 2), np.int32), *outlines])[:, 0].T
    usable = np.flatnonzero((x > 0) & (y > 0) & (x < mask.shape[1] - 1) & (y < mask.shape[0] - 1))
    starts = usable[((np.arange(count if len(usable) else 0) + 0.5) / count * len(usable)).astype(int), None]
    runs = points.take(starts + np.arange(-_FLANK, BREADTH + _FLANK), 1, mode="wrap").astype(np.float32)
    x, y = along = runs[..., _FLANK + BREADTH + 1] - runs[..., _FLANK - 2]
    return runs, np.stack([y, -x]) / np.abs(along).max(0).clip(min=1)


def _lines(runs: np.ndarray, inwards: np.ndarray, steps: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The points that many steps inwards from each pixel of the runs: (2, places, lines, steps), within the picture."""
    lines = runs[..., None] + np.rint(steps * inwards[..., None]).astype(np.float32)[:, :, None]
    for values, end in zip(lines, size, strict=True):
        values.clip(0, end - 1, out=values)
    return lines


def _at(values: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A picture's values at an array of points, channels last."""
    x, y = points.reshape(*points.shape[:2], -1)
    return cv2.remap(values, x, y, cv2.INTER_NEAREST).reshape(*points.shape[1:], -1)


def _sharpness(lines: np.ndarray) -> np.ndarray:
    """How far the step onto each of (places, lines, N, 3) pixels stands out, but for the margins.

    A pasted edge is seldom the strongest one near by, but it is the most sudden.
    """
    rows = lines.reshape(-1, *lines.shape[2:])
    differences = cv2.absdiff(rows[:, 1:], rows[:, :-1]).astype(np.float32)
    steps = cv2.log(cv2.transform(differences, np.array([[1, 1, 1, 4.0]])))  # summed, over a floor for noise
    return (steps[:, 2:-2] - 0.45 * (steps[:, :-4] + steps[:, 4:])).reshape(*lines.shape[:2], -1)


def _agreement(sharpness: np.ndarray, depths: np.ndarray) -> tuple[np.ndarray, int]:
    """For (places, shifts) at depths inside the mask: how sharp all are at each depth, and the clear best or 0."""
    middle = depths.shape[1] // 2 + 1
    bins = depths.clip(-middle, middle) + middle  # the two outermost take what only diagonal lines reach
    totals, counts = (np.bincount(bins.ravel(), weights, 2 * middle + 1) for weights in (sharpness.ravel(), None))
    means = totals / counts.clip(min=1)
    agreed = np.pad((means[1:-1] - np.median(means)).clip(min=0), 1).astype(np.float32)
    agreed[middle] = 1.3 * agreed[middle] + _TRUST  # the mask as given wins a near tie
    return agreed[bins], int(agreed.argmax()) - middle if agreed.max() > _CLEAR else 0


def _follow(scores: np.ndarray) -> np.ndarray:
    """Where the best unbroken path through (places, lines, shifts) scores meets each strip: (places, BREADTH)."""
    scores = scores.swapaxes(0, 1)
    best = np.concatenate([scores, scores[::-1]], 1)[:-_FLANK].copy()  # from either end at once
    for before, line in pairwise(best):
        line += np.maximum(before, cv2.dilate(before, np.ones((1, 3), np.uint8)) - _STEP_COST)
    there, back = np.split(best[_FLANK:], 2, 1)
    return (there + back[::-1] - scores[_FLANK:-_FLANK]).argmax(2).T


def _inset(mask: np.ndarray, pixels: int) -> np.ndarray:
    """A mask shrunk by some pixels or, if they are negative, grown. It never vanishes."""
    if abs(pixels) < 2:  # within doubt
        return mask
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(pixels) + 1,) * 2)
    moved = (cv2.erode if pixels > 0 else cv2.dilate)(mask, disc)
    return moved if moved.any() and not moved.all() else mask
