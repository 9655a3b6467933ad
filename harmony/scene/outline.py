"""A small copy of a placed object's alpha, and the rough solid that it suggests."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ..imaging.arrays import convert, resize, thin, within
from ..imaging.filters import blurred, ramp

SIDE = 288  # cells along an outline's longer side, at most
_RELIEF = 96  # the same for its relief, which is smooth
_SLOPES = (1.35, 0.9)  # a lower edge as steep as the first is an overhang, and as gentle as the second is on the ground
_STRIDE = 0.16  # in heights: how far up the picture a far foot may be
_LEG = 0.06  # in heights: how far a foot reaches down past what is beside it
_NEIGHBOURS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.float32) / 4


@dataclass(frozen=True, eq=False)
class Outline:
    """Lengths are in cells, and rows count downwards."""

    alpha: np.ndarray  # float32, cropped to what is solid
    corner: np.ndarray  # the top left, in the scene's pixels
    cell: np.ndarray  # the width and height of a cell, in the scene's pixels
    severed: bool = False  # the object's own frame cut it off below, so it has no foot

    @staticmethod
    def of(mask: np.ndarray, corner: tuple[float, float], pixel: float = 1, severed: bool = False) -> "Outline":
        """From a 0-255 mask whose pixels are `pixel` of the scene's wide."""
        x, y, width, height = cv2.boundingRect(_solid(mask))
        size = within((width, height), min(max(width / 3, height / 3, 2 * SIDE / 3), SIDE))
        alpha = resize(convert(thin(mask[y : y + height, x : x + width], size), np.float32), size)
        return Outline(alpha, np.add(corner, (x * pixel, y * pixel)), pixel * np.divide((width, height), size), severed)

    def scaled(self, scale: np.ndarray) -> "Outline":
        """In a scene whose width and height are scaled."""
        return replace(self, corner=self.corner * scale, cell=self.cell * scale)

    @property
    def extent(self) -> np.ndarray:
        """The object's width and height in the scene's pixels."""
        return self.cell * self.alpha.shape[::-1]

    @cached_property
    def solid(self) -> np.ndarray:
        return _solid(self.alpha)

    @cached_property
    def density(self) -> float:
        """How much light it stops: less than 1 for glass or a veil."""
        return float(np.median(self.alpha[self.solid > 0]))

    @cached_property
    def foot(self) -> np.ndarray:
        """The middle of its lowest part, in the scene's pixels."""
        lowest = np.flatnonzero(self._bottom >= self._bottom.max() - 0.05 * len(self.alpha))
        return self.corner + self.cell * (lowest.mean() + 0.5, self._bottom.max())

    @cached_property
    def relief(self) -> np.ndarray:
        """Half its thickness at each cell, inflated as a membrane is: a disc becomes a ball."""
        size = self.alpha.shape[1], self.alpha.shape[0]
        solid = self.solid.astype(np.float32)
        pressure: np.ndarray = np.zeros((1, 1), np.float32)
        for side in (_RELIEF // 8, _RELIEF // 4, _RELIEF // 2, _RELIEF):  # Poisson's equation, from coarse to fine
            small = within(size, side)
            inside, pressure = (resize(solid, small) > 0.5).astype(np.float32), resize(pressure, small)
            area = (max(size) / max(small)) ** 2
            for _ in range(32):
                pressure = cv2.filter2D(pressure, -1, _NEIGHBOURS, delta=area, borderType=cv2.BORDER_CONSTANT)
                pressure = cv2.multiply(pressure, inside)
        return np.sqrt(resize(pressure, size))

    @cached_property
    def balls(self) -> np.ndarray:
        """(N, 3): the x, y and radius of balls along the medial axis, which together fill the outline."""
        depth = cv2.distanceTransform(np.pad(self.solid, 1), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        bend = -np.minimum(cv2.Sobel(depth, -1, 2, 0, ksize=1), cv2.Sobel(depth, -1, 0, 2, ksize=1))[1:-1, 1:-1]
        y, x = np.nonzero((bend > 0.45) & (self.solid > 0))
        radius = depth[y + 1, x + 1] - 0.5
        spacing = 2 ** np.log2(np.maximum(radius / 3, 1)).astype(int)
        order = np.argsort(-radius, kind="stable")
        kept = order[np.unique(((y // spacing * SIDE + x // spacing) * SIDE + spacing)[order], return_index=True)[1]]
        return np.column_stack([x + 0.5, y + 0.5, radius])[kept]

    @cached_property
    def shares(self) -> np.ndarray:
        """How much of each ball's disc no larger ball covers."""
        owners = np.full(self.alpha.shape, -1, np.int32)
        for n in np.argsort(self.balls[:, 2], kind="stable"):
            x, y, radius = self.balls[n]
            cv2.circle(owners, (int(x), int(y)), int(radius + 0.5), (int(n),), -1)
        areas = np.bincount(owners[(owners >= 0) & (self.solid > 0)], minlength=len(self.balls))
        return np.minimum(areas / (np.pi * (self.balls[:, 2] + 0.5) ** 2), 1)

    def ground(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The row of the ground below points of the object: at its own foot for a leg, and between them for a body."""
        near, middle = (line[x.astype(int)] for line in self._ground_lines)
        return near + (middle - near) * ramp(near - y, 0, 0.35 * len(self.alpha))

    @cached_property
    def soles(self) -> np.ndarray:
        """(N, 3): the x and y of its lower edge in each column, and how nearly that touches the ground, up to 1."""
        touch = ramp(self._ground_lines[0] - self._bottom, 0.025 * max(self.alpha.shape), 0)
        return np.column_stack([np.arange(len(touch)), self._bottom, touch])[(touch > 0) & (self._bottom > 0)]

    @cached_property
    def _bottom(self) -> np.ndarray:
        """For each column, the row below its lowest cell, or 0."""
        return ((len(self.solid) - self.solid[::-1].argmax(0)) * self.solid.any(0)).astype(np.float32)

    @cached_property
    def _ground_lines(self) -> tuple[np.ndarray, np.ndarray]:
        bottom, (height, width) = self._bottom, self.alpha.shape
        columns, lowest = np.arange(width), int(bottom.argmax())
        # The lower hull rests on the ground as far as it is gentle. Where it is steep, it leads up to an overhang.
        points = np.column_stack([[*columns, 0, width - 1], [*bottom, -1, -1]]).astype(np.int32)
        hull = cv2.convexHull(points)[:, 0]
        hull = hull[hull[:, 1] >= 0]
        slope = np.diff(np.interp(columns, *hull[hull[:, 0].argsort()].T), prepend=bottom[0])
        line = np.cumsum(slope * ramp(np.abs(slope), *_SLOPES))
        line += bottom[lowest] - line[lowest]
        # A far foot ends above that line: it is the tip of something that reaches down, not far from it.
        reach = max(1, round(0.025 * max(height, width)))
        tips = bottom >= cv2.dilate(bottom[None], np.ones((1, 2 * reach + 1)))[0] - 0.01 * height
        legs = bottom - cv2.morphologyEx(bottom[None], cv2.MORPH_OPEN, np.ones((1, 8 * reach + 1)))[0]
        feet = tips & (legs > _LEG * height) & (line - bottom < _STRIDE * height)
        known = feet | (line - bottom < 1)
        lift = np.interp(columns, columns[known], np.maximum(line - bottom, 0)[known]).astype(np.float32)[None]
        spread = 0.15 * max(height, width)
        return line - lift[0], line - (blurred(lift, spread, 0) / blurred(np.ones_like(lift), spread, 0))[0] / 2


def _solid(alpha: np.ndarray) -> np.ndarray:
    return (alpha >= alpha.max() / 2).view(np.uint8)


def is_severed(alpha: np.ndarray) -> bool:
    """Whether a cut-out runs into the bottom of its own frame at full width, as a bust does.

    A thing that was only cropped tightly narrows towards its last row, or is a plain block, or is long and low.
    """
    step = max(1, len(alpha) // SIDE)
    widths = (convert(alpha[::-step], np.float32) > 0.5).sum(1)  # from the bottom up
    if not widths[0]:
        return False
    widths = widths[: np.flatnonzero(widths)[-1] + 1]
    count, height = len(widths), len(widths) * step
    if widths.mean() > 0.95 * widths.max() or height < 0.7 * widths.max():
        return False
    base, above = widths[count // 70], widths[count // 20]
    straight = widths[0] >= max(0.25 * widths.max(), 0.93 * widths[count // 30])
    ragged = base >= max(0.45 * height, 0.85 * above) and widths.mean() < 0.75 * widths.max()  # as a matte leaves it
    return bool(straight or ragged)
