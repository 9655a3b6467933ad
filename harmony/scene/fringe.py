"""Taking an old backdrop's colour out of a soft edge.

A pixel of opacity `a` shows `a * front + (1 - a) * back`. Both colours change slowly, so they are fitted on a coarse
grid, from the edge's pixels alone. Nothing else is ever held in floats.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.arrays import bands, bounds, convert, resize
from ..imaging.picture import Picture

_CELLS = 160  # along the longer side of what is visible
_RIM = 3  # pixels beside the soft ones that show each side's own colour
_KEPT = 200_000  # an edge of fewer pixels is gathered only once
_DOUBT = 0.1  # how far the backdrop's fitted colour may be off, beside the front's, as a ratio of variances


class _Pixels(NamedTuple):
    rows: np.ndarray
    columns: np.ndarray
    colour: np.ndarray  # (N, 3)
    alpha: np.ndarray  # (N, 1)


def cleaned(cutout: Picture) -> Picture:
    """A cut-out with no fringe. Where its edge shows no sign of one, as in a shadow or a glow, it stays as it is."""
    return _unmixed(cutout, photographed=False)


def lifted(photo: Picture, mask: np.ndarray) -> Picture:
    """A photograph under a 0-255 matte, with the backdrop that it still shows taken out of the edge."""
    return _unmixed(replace(photo, alpha=mask), photographed=True)


class _Edge:
    """The pixels of an edge, a band of rows at a time, and the grid that they are pooled on."""

    def __init__(self, picture: Picture, soft: np.ndarray, *, outside: bool) -> None:
        self.picture, self.soft = picture, soft
        self.near = cv2.dilate(soft, np.ones((2 * _RIM + 1,) * 2, np.uint8))
        if not outside:  # what a file hides under its transparency may be anything
            self.near[picture.alpha == 0] = 0
        self.cell = max(2.0, max(picture.size) / _CELLS)
        self.shape = int(soft.shape[0] / self.cell) + 1, int(soft.shape[1] / self.cell) + 1
        self._kept = {x: list(self._found(x)) for x in (False, True)} if cv2.countNonZero(self.near) < _KEPT else None

    def pixels(self, *, rim: bool) -> Iterable[_Pixels]:
        return self._kept[rim] if self._kept else self._found(rim)

    def _found(self, rim: bool) -> Iterator[_Pixels]:
        assert self.picture.alpha is not None
        chosen = self.near if rim else self.soft
        for band in bands(chosen):
            if (points := cv2.findNonZero(chosen[band])) is not None:
                columns, rows = (points.reshape(-1, 2) + np.array([0, band.start], np.int32)).T
                colour, alpha = (
                    convert(x[rows, columns], np.float32) for x in (self.picture.pixels, self.picture.alpha)
                )
                yield _Pixels(rows, columns, colour, alpha[:, None])

    def pooled(self, terms: Callable[[_Pixels], list[np.ndarray]], *, rim: bool) -> np.ndarray:
        """Each cell's sums of some (N, C) terms."""
        sums = np.zeros(())
        for pixels in self.pixels(rim=rim):
            cells = (pixels.rows / self.cell).astype(int) * self.shape[1] + (pixels.columns / self.cell).astype(int)
            found = np.stack(
                [np.bincount(cells, x, self.shape[0] * self.shape[1]) for x in np.hstack(terms(pixels)).T], 1
            )
            sums = sums + found
        return sums.reshape(*self.shape, -1).astype(np.float32)

    def at(self, grid: np.ndarray, pixels: _Pixels) -> np.ndarray:
        """A grid's (N, C) values at some pixels."""
        count = len(pixels.rows)
        places = (np.stack([pixels.columns, pixels.rows], 1).astype(np.float32) + 0.5) / self.cell - 0.5
        places = np.pad(places, [(0, -count % 256), (0, 0)]).reshape(-1, 256, 2)  # OpenCV limits a map's sides
        values = cv2.remap(grid, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        return values.reshape(256 * len(places), -1)[:count]


def _unmixed(picture: Picture, *, photographed: bool) -> Picture:
    if picture.alpha is None:
        return picture
    soft = cv2.inRange(convert(picture.alpha, np.uint8), np.array(1), np.array(254))
    x, y, width, height = bounds(soft)
    if not width:
        return picture
    window = np.s_[max(y - _RIM, 0) : y + height + _RIM, max(x - _RIM, 0) : x + width + _RIM]
    edge = _Edge(picture.cropped(window), soft[window], outside=photographed)
    front = _spread(edge.pooled(lambda p: [p.colour * (weight := p.alpha**12), weight], rim=True))

    def behind(p: _Pixels) -> list[np.ndarray]:
        clear = 1 - p.alpha
        return [(p.colour - p.alpha * edge.at(front, p)) * clear**5, clear**6]

    back = _spread(edge.pooled(behind, rim=photographed)).clip(0, 1)
    share = np.ones(edge.shape, np.float32) if photographed else _dirtiness(edge, front, back)
    if not share.any():
        return picture
    result = picture.pixels.copy()
    for p in edge.pixels(rim=False):
        own = edge.at(front, p)
        rest = p.colour - p.alpha * own - (1 - p.alpha) * edge.at(back, p)
        own += rest * p.alpha / (p.alpha**2 + _DOUBT * (1 - p.alpha))
        own = p.colour + (own.clip(0, 1) - p.colour) * edge.at(share, p)
        result[window][p.rows, p.columns] = convert(own, result.dtype)
    return replace(picture, pixels=result)


def _dirtiness(edge: _Edge, front: np.ndarray, back: np.ndarray) -> np.ndarray:
    """From 0 to 1 in each cell: whether a mix with a backdrop explains the colours much better than having none.

    With none, the soft pixels have the colour of the solid ones beside them or, in a shadow, one of their own.
    """
    own = _spread(edge.pooled(lambda p: [p.colour * (weight := p.alpha * (1 - p.alpha)), weight], rim=False))

    def errors(p: _Pixels) -> list[np.ndarray]:
        solid, weight = edge.at(front, p), p.alpha * (1 - p.alpha)
        models = p.alpha * solid + (1 - p.alpha) * edge.at(back, p), solid, edge.at(own, p)
        return [*(weight * np.square(p.colour - x).sum(1, keepdims=True) for x in models), weight]

    def verdict(sums: np.ndarray) -> np.ndarray:
        mixed, solid, apart, weight = np.moveaxis(sums, -1, 0)
        return (2 * np.minimum(0.7 * solid, 1.2 * apart) / (mixed + 3e-4 * weight) - 2).clip(0, 1)

    sums = edge.pooled(errors, rim=False)
    whole = sums.mean((0, 1))  # here and there any edge looks mixed, so all of it must as well
    return verdict(cv2.GaussianBlur(sums, (0, 0), 6) + 0.2 * whole) * (verdict(whole) > 0)


def _spread(sums: np.ndarray) -> np.ndarray:
    """Weighted colours and their weights -> a colour in every cell, from farther off where the weights are small."""

    def gathered(level: np.ndarray) -> np.ndarray:
        height, width = level.shape[:2]
        if max(height, width) == 1:
            return level
        coarser = gathered(resize(level, ((width + 1) // 2, (height + 1) // 2)))
        return cv2.GaussianBlur(level, (3, 3), 0) + 0.2 * resize(coarser, (width, height))

    total = gathered(sums)
    return total[..., :3] / total[..., 3:].clip(1e-36)
