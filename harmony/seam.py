"""The seam between a pasted region and its scene: where it truly lies, and strips of pixels across it.

Nothing here averages pixels, since that would blur the seam.
Masks are 0-255, and an array of points holds all the x and then all the y.
"""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from .models.seam import BREADTH, LENGTH
from .picture import Picture, convert, decimate, within

SIZE = 1024
_REACH = 0.015  # how far from a mask's edge the seam is sought, as a share of the picture
_FARTHEST = 24  # and in pixels
_FLANK = 5  # lines on either side of a strip, which help to follow the seam through it
_EDGE = LENGTH // 2 - 1  # the strip's first pixel inside the region


class Study(NamedTuple):
    picture: Picture  # of at most `SIZE` pixels a side
    mask: np.ndarray  # moved onto the seam, if it was too fat or too thin all round
    crossings: np.ndarray  # (2, count, LENGTH, BREADTH): the points of strips, which run from outside to inside


def study(picture: Picture, mask: np.ndarray, count: int, zoom: float = 1.0) -> Study:
    """Find the seam at `count` places, evenly spaced. `zoom` is how many times wider the picture was before a crop.

    The picture's border is no seam, and with no other all of the points lie outside the picture.
    """
    size = within(picture.size, SIZE)
    picture, mask = picture.decimated(size), decimate(mask, size)
    inside = (mask > mask.max() // 2).view(np.uint8)
    edge, across = _places(inside, count)
    if not edge.size:
        return Study(picture, mask, np.full((2, count, LENGTH, BREADTH), -1, np.float32))
    reach = min(round(_REACH * zoom * max(size)) + 1, _FARTHEST)
    ray = np.rint(np.arange(-reach - _EDGE, reach - _EDGE + LENGTH) * across[..., None]).astype(np.float32)
    lines = edge[..., None] + ray[:, :, None]
    for values, end in zip(lines, size, strict=True):
        values.clip(0, end - 1, out=values)
    sharpness = _sharpness(_visible(picture, lines[..., _EDGE - 3 : _EDGE + 2 * reach + 3]))
    # What all the places agree on, by distance from the mask's edge, guides each of them.
    depths = np.rint(np.arange(-reach, reach + 1) * np.hypot(*across)[:, None]).astype(int)
    bins = depths.clip(-reach - 1, reach + 1) + reach + 1
    agreed = np.bincount(bins.ravel(), sharpness.mean(1).ravel(), 2 * reach + 3)
    agreed /= np.bincount(bins.ravel(), minlength=len(agreed)).clip(min=1)
    agreed = np.pad((agreed[1:-1] - np.median(agreed)).clip(min=0), 1).astype(np.float32)
    agreed[reach + 1] = 1.3 * agreed[reach + 1] + 0.02  # the mask as given wins a near tie
    starts = _follow(sharpness + 4 * agreed[bins][:, None])
    firsts = np.ravel_multi_index((np.arange(count)[:, None], np.arange(BREADTH) + _FLANK, starts), lines.shape[1:])
    crossings = lines.reshape(2, -1).take(firsts[:, None] + np.arange(LENGTH)[:, None], 1)
    inset = int(agreed.argmax()) - reach - 1
    return Study(picture, mask if abs(inset) < 2 else _inset(inside, inset), crossings)


def strips(picture: Picture, crossings: np.ndarray) -> np.ndarray:
    """The sRGB uint8 pixels at some crossings. A strip that lies outside, or reaches into transparency, is black."""
    pixels = Picture(_at(picture.pixels, crossings).reshape(-1, LENGTH * BREADTH, 3), profile=picture.profile).srgb8()
    if picture.alpha is not None:
        pixels = pixels * (_at(picture.alpha, crossings) > 127).all((1, 2))[:, None, None]
    return pixels.reshape(-1, LENGTH, BREADTH, 3)


def _places(inside: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Runs of a region's outermost pixels, (2, count, lines), and for each the step that leads inwards, (2, count)."""
    outlines, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    x, y = points = np.concatenate([np.empty((0, 1, 2), np.int32), *outlines])[:, 0].T
    usable = np.flatnonzero((x > 0) & (y > 0) & (x < inside.shape[1] - 1) & (y < inside.shape[0] - 1))
    starts = usable[((np.arange(count if len(usable) else 0) + 0.5) / count * len(usable)).astype(int), None]
    runs = points.take(starts + np.arange(-_FLANK, BREADTH + _FLANK), 1, mode="wrap").astype(np.float32)
    x, y = along = runs[..., _FLANK + BREADTH + 1] - runs[..., _FLANK - 2]
    return runs, np.stack([y, -x]) / np.abs(along).max(0).clip(min=1)


def _at(values: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A picture's values, as uint8, at an array of points."""
    x, y = points.reshape(*points.shape[:2], -1)
    found = cv2.remap(values, x, y, cv2.INTER_NEAREST)
    return convert(found, np.uint8).reshape(*points.shape[1:], *values.shape[2:])


def _visible(picture: Picture, points: np.ndarray) -> np.ndarray:
    pixels = _at(picture.pixels, points)
    return pixels if picture.alpha is None else pixels * (_at(picture.alpha, points) > 127)[..., None]


def _sharpness(lines: np.ndarray) -> np.ndarray:
    """(places, lines, N, 3) pixels -> (places, lines, N - 5): how far each step stands out from those round it.

    A pasted edge is seldom the strongest one near by, but it is the most sudden.
    """
    rows = lines.reshape(-1, *lines.shape[2:])
    steps = cv2.absdiff(rows[:, 1:], rows[:, :-1]).astype(np.float32)
    steps = cv2.log(cv2.transform(steps, np.array([[1, 1, 1, 4.0]])))  # summed, over a floor for noise
    return (steps[:, 2:-2] - 0.45 * (steps[:, :-4] + steps[:, 4:])).reshape(*lines.shape[:2], -1)


def _follow(scores: np.ndarray) -> np.ndarray:
    """Where each place's best unbroken path through (places, lines, N) scores crosses its middle `BREADTH` lines."""
    scores = scores.swapaxes(0, 1)
    best = np.concatenate([scores, scores[::-1]], 1)[:-_FLANK].copy()  # from either end at once
    for before, line in pairwise(best):
        line += np.maximum(before, cv2.dilate(before, np.ones((1, 3), np.uint8)) - 0.5)
    there, back = np.split(best[_FLANK:], 2, 1)
    return (there + back[::-1] - scores[_FLANK:-_FLANK]).argmax(2).T


def _inset(inside: np.ndarray, pixels: int) -> np.ndarray:
    """A 0/1 region as a mask, shrunk by some pixels or, if they are negative, grown. It never vanishes."""
    moved = cv2.distanceTransform(inside if pixels > 0 else 1 - inside, cv2.DIST_L2, 5) > abs(pixels) + 0.3
    return ((moved if pixels > 0 else ~moved) if moved.any() else inside) * np.uint8(255)
