"""Smooth things at a cost that does not grow with their size: blurs, fields and soft thresholds."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from .arrays import Window


def blurred(
    values: np.ndarray, across: float, down: float | None = None, border: int = cv2.BORDER_CONSTANT, widest: float = 2.5
) -> np.ndarray:
    """Floats under a Gaussian of these deviations, by default with zeros beyond the border.

    A blur of twice the `widest` deviation is done on a smaller copy.
    """
    sigmas = np.maximum([across, across if down is None else down], 0.01)
    size = np.array(values.shape[1::-1])
    small = np.ceil(size / np.maximum(sigmas // widest, 1)).astype(int)
    shrunk = cv2.resize(values, small.tolist(), interpolation=cv2.INTER_AREA)
    x, y = (sigmas * small / size).tolist()
    kernel = 2 * math.ceil(3 * x) + 1, 2 * math.ceil(3 * y) + 1
    return cv2.resize(cv2.GaussianBlur(shrunk, kernel, x, sigmaY=y, borderType=border), size.tolist())


def ramp(values: Any, start: float, stop: float) -> Any:
    """0 at `start` and before, 1 at `stop` and beyond. `stop` may be the smaller."""
    return np.clip((values - start) / (stop - start), 0, 1)


@dataclass(frozen=True, eq=False)
class Field:
    """Something smooth over a part of a picture, which is kept small and enlarged a window at a time."""

    values: np.ndarray  # float32
    corner: np.ndarray  # its top left, in the picture's pixels
    cell: np.ndarray  # the width and height of one value, in the same

    def over(self, window: Window) -> np.ndarray:
        """Its values at a window's pixels. Its border continues outwards."""
        rows, columns = window
        x, y = (np.array([columns.start, rows.start]) + 0.5 - self.corner) / self.cell - 0.5
        matrix = np.array([[1 / self.cell[0], 0, x], [0, 1 / self.cell[1], y]])
        size, flags = (columns.stop - columns.start, rows.stop - rows.start), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self.values, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
