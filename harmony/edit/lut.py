"""The colour part of an edit as a 3D look-up table, in the `.cube` format that video editors read."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ..errors import HarmonyError
from ..imaging.arrays import bounds, decimate
from ..imaging.metadata import SOFTWARE
from ..imaging.picture import Picture
from .render import Frame, apply

if TYPE_CHECKING:
    from .edit import Edit

SUFFIX = ".cube"
_MARK = f"# {SOFTWARE}\n".encode()
_SIZES = 33, 65  # points a side: every editor reads both
_CLOSE = 0.2 / 255  # how far the smaller table may miss the greys between its points, on average
_CELLS = 16  # a side, in a region


def region_of(mask: np.ndarray | None, frame: Frame) -> np.ndarray:
    """What share of a 0-255 mask lies in each cell of a grid over its picture."""
    if mask is None:
        return np.ones((1, 1), np.float32)
    (left, top, width, height), (x, y, across, down) = frame, (0, 0, *mask.shape[::-1])
    if np.count_nonzero(sample := decimate(mask, (64, 64))) < 64 and mask.any():  # it is small: look closer
        x, y, across, down = bounds(mask)
        sample = decimate(mask[y : y + down, x : x + across], (64, 64))
    sample = sample + np.float32(1e-3)
    rows, columns = (
        ((start + (np.arange(count) + 0.5) * length / count) * _CELLS / side).astype(int)
        for start, length, count, side in zip(
            (top + y, left + x), (down, across), sample.shape, (height, width), strict=True
        )
    )
    shares = np.bincount((rows[:, None] * _CELLS + columns).ravel(), sample.ravel() / sample.sum(), _CELLS**2)
    return shares.reshape(_CELLS, _CELLS).astype(np.float32)


def cube(*edits: "Edit") -> bytes:
    """The file's contents, for one edit after another."""
    greys = _mapped(edits, np.linspace(0, 1, _SIZES[1])[:, None].repeat(3, 1))
    size = _SIZES[int(np.abs((greys[:-2:2] + greys[2::2]) / 2 - greys[1::2]).mean() > _CLOSE)]
    table = _mapped(edits, np.indices((size,) * 3).reshape(3, -1)[::-1].T / (size - 1))  # red changes fastest
    lines = "%.5f %.5f %.5f\n" * len(table) % tuple(table.ravel().tolist())
    return _MARK + f'TITLE "Harmony"\nLUT_3D_SIZE {size}\n{lines}'.encode()


def check_name(path: Path) -> None:
    if path.suffix.lower() != SUFFIX:
        raise HarmonyError(f"Cannot write {path.name}: a LUT's name must end in {SUFFIX}.")


def is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MARK)) == _MARK


def _mapped(edits: tuple["Edit", ...], colours: np.ndarray) -> np.ndarray:
    """A gain that varies over the picture becomes its mean over the edit's region."""
    picture = Picture(np.ascontiguousarray(colours[None], np.float32))
    for edit in edits:
        gain, weights = (cv2.resize(x, (3 * _CELLS,) * 2) for x in (edit.gain, edit.region))
        mean = np.average(gain.reshape(-1, 3), 0, weights.ravel()).astype(np.float32)
        picture = apply(picture, replace(edit, gain=mean.reshape(1, 1, 3)))
    return picture.pixels[0]
