"""What a decoder gives, and the limits that every decoder applies first."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from ..errors import HarmonyError
from .metadata import Credits

MAX_PIXELS = 130_000_000  # at up to 16 bits. Wider floats get as many bytes


class Raster(NamedTuple):
    """A file's upright values, before they are taken as a picture or as a mask."""

    values: np.ndarray  # (H, W), or (H, W, C) for grey and alpha, RGB or RGBA; of any type of number
    profile: bytes | None = None
    dpi: Any = None
    credits: Credits = Credits()


class Header(NamedTuple):
    size: tuple[int, int]  # upright (width, height)
    software: Any  # the program that wrote the file, if it says


def check_size(name: str, size: tuple[int, ...], dtype: np.dtype | None = None) -> None:
    bits = 8 * dtype.itemsize if dtype is not None and dtype.kind == "f" else 0
    limit = MAX_PIXELS * 16 // max(bits, 16)
    if size[0] * size[1] > limit:
        kind = f" for {bits}-bit floats" if bits > 16 else ""
        raise HarmonyError(f"{name} is {size[0]}x{size[1]}, over the limit of {limit / 1e6:g} megapixels{kind}.")


def check_single(name: str, count: int, parts: str) -> None:
    if count > 1:
        raise HarmonyError(f"{name} holds {count} {parts}, not one picture: save the one that you want by itself.")


def upright_size(size: tuple[int, int], orientation: Any) -> tuple[int, int]:
    return (size[1], size[0]) if orientation in (5, 6, 7, 8) else size


def upright(values: np.ndarray, orientation: Any) -> np.ndarray:
    """Apply an EXIF orientation."""
    if orientation not in range(2, 9):
        return values
    # As bytes, OpenCV takes any type, and it is several times as fast as numpy.
    cells: np.ndarray = np.ascontiguousarray(values).view(np.uint8).reshape(*values.shape[:2], -1)
    cells = cv2.transpose(cells) if orientation > 4 else cells
    if orientation != 5:
        cells = cv2.flip(cells, {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}[orientation])
    return cells.view(values.dtype).reshape(*cells.shape[:2], *values.shape[2:])
