"""Converting and scaling arrays of pixels."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

Window = tuple[slice, slice]  # rows and columns
_BAND = 2**20  # values


@cache
def peak(dtype: np.dtype) -> float:
    """The value of white."""
    return 1.0 if dtype.kind == "f" else float(np.iinfo(dtype).max)


def everything(size: tuple[int, int]) -> Window:
    return slice(0, size[1]), slice(0, size[0])


def bounds(mask: np.ndarray) -> tuple[int, int, int, int]:
    """The left, top, width and height of what is not 0, as `cv2.boundingRect` gives them but in a third of the time."""
    rows = np.flatnonzero(mask.max(1, initial=0))
    if not len(rows):
        return 0, 0, 0, 0
    columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].max(0))
    return int(columns[0]), int(rows[0]), int(columns[-1] + 1 - columns[0]), int(rows[-1] + 1 - rows[0])


def bands(values: np.ndarray, most: int = _BAND) -> Iterator[slice]:
    """Runs of rows that cover an array, each small enough to be worked on in floats."""
    step = max(1, most * len(values) // max(values.size, 1))
    return (slice(start, start + step) for start in range(0, len(values), step))


def convert(values: np.ndarray, dtype: np.dtype | type) -> np.ndarray:
    """The same shades in another type: uint8, uint16, or floats from 0 to 1."""
    dtype = np.dtype(dtype)
    if values.dtype == dtype:
        return values
    if values.size > _BAND and len(values) > 1:
        result = np.empty(values.shape, dtype)
        for rows in bands(values):
            result[rows] = convert(values[rows], dtype)
        return result
    scaled = values.astype(np.float32)
    scaled *= np.float32(peak(dtype) / peak(values.dtype))
    return (scaled if dtype.kind == "f" else np.rint(scaled).clip(0, peak(dtype))).astype(dtype, copy=False)


def resize(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Scale to (width, height), averaging where that shrinks."""
    if values.shape[1::-1] == size:
        return values
    shrinks = size[0] * size[1] < values.shape[0] * values.shape[1]
    return cv2.resize(values, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def within(size: tuple[int, int], longest: float) -> tuple[int, int]:
    """A size, shrunk if need be so that its longer side is at most `longest`."""
    scale = min(1.0, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def decimate(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Drop rows and columns, evenly, until no more than (width, height) remain."""
    kept = min(values.shape[1], size[0]), min(values.shape[0], size[1])
    if kept == values.shape[1::-1]:
        return values
    rows, columns = (((np.arange(k) + 0.5) * n / k).astype(int) for k, n in zip(kept[::-1], values.shape, strict=False))
    return values[rows].take(columns, 1)


def thin(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Drop pixels until at most 4x4 remain for each pixel of `size`, so that shrinking costs the same at any size."""
    return decimate(values, ample(size))


def ample(size: tuple[int, int]) -> tuple[int, int]:
    """The most pixels that shrinking to a size needs."""
    return 4 * size[0], 4 * size[1]
