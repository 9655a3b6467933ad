"""Choosing, on a small copy, the pieces of a picture that best continue it into a hole."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.arrays import Window
from .holes import grown, smooth_fill

_HALVES = (7, 13, 23)  # half the side of each size of patch
_LARGER = 1.5  # a larger patch, which leaves fewer seams, is taken until it costs this many times more
_BLOCK = 128  # the patches of a block of this side are sought in one area
_OPPONENTS = np.array([[0.58, 0.58, 0.58], [1.4, 0, -1.4], [-0.8, 1.6, -0.8]], np.float32)  # hue counts double
# What each feature counts for: three colours, three kinds of roughness, and the colours blurred.
_WHERE_FILLED = np.array([1, 1, 1, 10, 10, 10, 0, 0, 0], np.float32)
_WHERE_EMPTY = np.array([0, 0, 0, 4, 4, 4, 0.3, 0.3, 0.3], np.float32)
_FOREIGN = 10  # the same for colours that the hole's rim lacks: they belong to some other object
# The share by which a patch's cost grows if it is from far off, from another height, or was used before.
_FAR, _HIGHER, _AGAIN = 0.5, 0.7, 0.8


class Patch(NamedTuple):
    window: Window
    matrix: np.ndarray  # (2, 3): from the window's pixels to their sources
    taken: np.ndarray  # which of the window's pixels it gives


def choose(guide: np.ndarray, grain: np.ndarray, known: np.ndarray, hole: np.ndarray, reach: int) -> Iterator[Patch]:
    """Patches that cover a hole, from its edge inwards. The guide's edges are continued ahead of the rest.

    `guide` is the picture with its holes filled smoothly, and `grain` is the detail that was lost in shrinking it.
    """
    quilt = _Quilt(guide, grain, known, hole, reach)
    slope = np.hypot(*(cv2.Sobel(quilt.sources[..., 6], -1, x, 1 - x)[hole] for x in (0, 1)))
    depth = cv2.distanceTransform((~known).view(np.uint8), cv2.DIST_L2, 3)[hole]
    for y, x in np.argwhere(hole)[np.argsort(depth - 7 * slope / (slope.max() + 1e-6), kind="stable")].tolist():
        if not quilt.filled[y, x]:
            yield quilt.lay(*quilt.find(y, x))


def warped(values: np.ndarray, matrix: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values, matrix, shape[1::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)


class _Quilt:
    """A picture's features, and those of the fill so far.

    A patch must match the colours that are there already, and the guide's where nothing is. It must be as rough as its
    surroundings too, or the smoothest one would always win.
    """

    def __init__(self, guide: np.ndarray, grain: np.ndarray, known: np.ndarray, hole: np.ndarray, reach: int) -> None:
        grey = cv2.cvtColor(guide, cv2.COLOR_RGB2GRAY)
        slopes = [np.abs(cv2.Sobel(grey, -1, x, 1 - x, ksize=1)) for x in (0, 1)]
        usable = cv2.erode(known.view(np.uint8), np.ones((3, 3), np.uint8)).astype(np.float32)
        # Spread as roots, so that an object's outline does not roughen the clear sky beside it.
        self.roughness = cv2.GaussianBlur(smooth_fill(np.sqrt(np.dstack([grain, *slopes])), usable), (0, 0), 1.5) ** 2
        self.colours = cv2.transform(guide - guide.mean((0, 1)), _OPPONENTS)
        self.lightness = self.colours[..., 0].copy()
        self.sources: np.ndarray = np.dstack([self.colours, self.roughness, cv2.GaussianBlur(self.colours, (0, 0), 2)])
        self.hole, self.filled, self.target, self.reach = hole, known.copy(), self.sources.copy(), reach
        self.target[~known, 3:6] *= 1.2  # which the roots underrate
        self.unusable, self.used = 1 - usable, np.zeros_like(usable)
        # The terms of a squared difference that depend on the source alone, and penalties of the same form.
        squares = np.square(self.sources) @ np.stack([_WHERE_FILLED, _WHERE_EMPTY], 1)
        squares[..., 0] += 4 * self.unusable * np.square(self.roughness).sum(2)  # a smooth fill is no good match
        squares[..., 1] += _FOREIGN * _foreign(
            np.dstack([cv2.blur(self.colours, (3, 3)), np.sqrt(self.roughness)]), known, hole
        )
        self.planes = np.dstack([self.unusable, squares, self.sources])
        self.box = cv2.boundingRect(hole.view(np.uint8))
        self.areas: dict[tuple[int, int], tuple[Window, list[np.ndarray]]] = {}

    def find(self, y: int, x: int) -> tuple[Window, Window]:
        """A window round a pixel, and its source: the largest that matches nearly as well as a small one does."""
        (height, width), (area, spectra) = self.hole.shape, self._area(y, x)
        found: list[tuple[Window, Window]] = []
        least, covered = np.inf, 0
        for half in _HALVES:
            window = slice(max(0, y - half), min(y + half, height)), slice(max(0, x - half), min(x + half, width))
            empty = ~self.filled[window]
            if found and (empty.sum() < 1.5 * covered or covered < 40):
                break
            source, cost = self._best(window, area, spectra)
            if found and (cost > _LARGER * least or self.unusable[source][empty].any()):
                break
            found.append((window, source))
            least, covered = min(least, cost), int(empty.sum())
        return found[-1]

    def lay(self, window: Window, source: Window) -> Patch:
        """Take a patch's empty pixels, and more, as far as the seam of least difference."""
        old, filled = self.target[window], self.filled[window]
        matrix = _bend(self.lightness, source, old[..., 0], _closeness(filled))
        new = np.dstack([warped(part, matrix, filled.shape) for part in (self.colours, self.roughness)])
        # The outermost pixels are left, so that every seam has both its sides in view.
        inner = tuple(
            slice(min(w.start, 1), -1 if w.stop < n else None) for w, n in zip(window, self.hole.shape, strict=True)
        )
        own = np.zeros_like(filled)
        own[inner] = self.hole[window][inner]
        taken, free = own & ~filled, own & filled & (self.unusable[source] == 0)
        if free.any():
            pictures, masks = (
                [x[..., :3] * 255 for x in (old, new)],
                [x * np.uint8(255) for x in (filled, ~filled | free)],
            )
            cut = cv2.detail.GraphCutSeamFinder("COST_COLOR").find(pictures, [(0, 0), (0, 0)], masks)  # type: ignore[arg-type]
            taken |= free & (cut[1].get() > 0)
        np.copyto(old[..., :6], new, where=taken[..., None])
        filled |= taken
        self.used[source] += taken
        return Patch(window, matrix, taken)

    def _area(self, y: int, x: int) -> tuple[Window, list[np.ndarray]]:
        """Where a pixel's patch is sought, and the spectra of that area."""
        left, top, width, height = self.box
        key = y, x = y - (y - top) % _BLOCK, x - (x - left) % _BLOCK
        if key not in self.areas:
            area = grown((slice(y, min(y + _BLOCK, top + height)), slice(x, min(x + _BLOCK, left + width))), self.reach)
            size = tuple(map(cv2.getOptimalDFTSize, self.hole[area].shape))
            self.areas[key] = area, _spectra(self.planes[area], size)
        return self.areas[key]

    def _best(self, window: Window, area: Window, spectra: list[np.ndarray]) -> tuple[Window, float]:
        """Where a window's patch should come from, and its cost for each pixel."""
        filled, empty = _closeness(self.filled[window]), (~self.filled[window]).astype(np.float32)
        weighted = (filled[..., None] * _WHERE_FILLED + empty[..., None] * _WHERE_EMPTY) * self.target[window]
        own = _spectra(np.dstack([filled, empty, -2 * weighted]), spectra[0].shape)
        height, width = np.subtract(self.hole[area].shape, empty.shape) + 1
        cost, lacking = (_correlation(*x)[:height, :width] for x in ((spectra[1:], own), (spectra[:1], own[1:2])))
        cost = (cost + (weighted * self.target[window]).sum()).clip(0) + 1e-4
        rows, columns = (
            np.arange(n, dtype=np.float32) + a.start - w.start for n, a, w in zip(cost.shape, area, window, strict=True)
        )
        again = cv2.blur(self.used[area], empty.shape[::-1], anchor=(0, 0))[:height, :width]
        far, higher = np.sqrt(rows[:, None] ** 2 + columns**2) / self.reach, np.abs(rows[:, None] / 12).clip(max=1)
        cost *= 1 + _FAR * far + _HIGHER * higher + _AGAIN * again
        # Where holes leave next to no whole patch, those that lack the least will do.
        cost[lacking > np.quantile(lacking[::5, ::5], 0.02) + 0.5] = np.inf
        y, x = np.unravel_index(cost.argmin(), cost.shape)
        top, left = area[0].start + int(y), area[1].start + int(x)
        source = slice(top, top + len(empty)), slice(left, left + empty.shape[1])
        return source, float(cost[y, x] / (filled.sum() + 0.3 * empty.sum()))


def _closeness(filled: np.ndarray) -> np.ndarray:
    """What each filled pixel counts for: those that touch the gap matter most."""
    return 2 * filled * np.exp(cv2.distanceTransform(filled.view(np.uint8), cv2.DIST_L2, 3) / -5).astype(np.float32)


def _foreign(features: np.ndarray, known: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Each pixel's squared distance from the most like it of those that touch the hole, less what chance explains."""
    rim = features[known & (cv2.dilate(hole.view(np.uint8), np.ones((5, 5), np.uint8)) > 0)]
    if not len(rim):
        return np.zeros(hole.shape, np.float32)
    rim = rim[:: 1 + len(rim) // 256]
    lengths = np.square(rim).sum(1, keepdims=True)
    nearest = [(lengths - 2 * rim @ row.T).min(0) for row in features]
    return (np.square(features).sum(2) + nearest - 0.005).clip(0)


def _bend(lightness: np.ndarray, source: Window, wanted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The affine map to a source. It shears and stretches where that joins lines up, as on a wall in perspective."""
    plain = np.array([[1.0, 0, source[1].start], [0, 1, source[0].start]])
    rows, columns = np.nonzero(weights > 0.05)
    if not len(rows):
        return plain
    share, middle = weights[rows, columns] / weights[rows, columns].sum(), np.array(wanted.shape[::-1]) / 2
    places = np.stack([(columns - middle[0]) / 8, (rows - middle[1]) / 8, np.ones(len(rows))], 1)
    change, errors = np.zeros(6), []
    for _ in range(6):  # Lucas and Kanade's steps, damped: a straight line says nothing of a slide along it
        linear, shift = change.reshape(2, 3)[:, :2] / 8, change[2::3]
        matrix = plain + np.column_stack([linear, shift - linear @ middle])
        patch = warped(lightness, matrix, wanted.shape)
        gap = (wanted - patch)[rows, columns]
        gap -= share @ gap
        errors.append(share @ gap**2)
        slopes = np.hstack([cv2.Sobel(patch, -1, x, 1 - x, scale=1 / 8)[rows, columns, None] * places for x in (1, 0)])
        normal = slopes.T * share @ slopes
        damping = 0.003 * np.trace(normal) + 1e-9
        change = change + np.linalg.solve(normal + damping * np.eye(6), slopes.T * share @ gap - damping * change)
    return matrix if errors[-1] < 0.7 * errors[0] - 1e-4 and np.abs(linear).max() < 0.3 else plain


def _spectra(planes: np.ndarray, size: tuple[int, ...]) -> list[np.ndarray]:
    padded, spectra = np.zeros(size, np.float32), []
    for plane in planes.transpose(2, 0, 1):
        padded[: len(plane), : plane.shape[1]] = plane
        spectra.append(cv2.dft(padded, nonzeroRows=len(plane)))
    return spectra


def _correlation(area: list[np.ndarray], patch: list[np.ndarray]) -> np.ndarray:
    """From their spectra, the sum of all planes' products at each place of a patch's top left corner."""
    total = np.zeros_like(area[0])
    for a, b in zip(area, patch, strict=True):
        total += cv2.mulSpectrums(a, b, 0, conjB=True)
    return cv2.idft(total, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)
