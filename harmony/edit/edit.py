"""A change of colour and tone as plain data."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import cv2
import numpy as np

from ..errors import HarmonyError, cause
from ..imaging import files
from ..imaging.arrays import Window, resize
from . import lut
from .render import LEVELS

_FORMAT = 1
_PLACED = 128  # cells a side of a gain in which a window may be small


@dataclass(frozen=True, eq=False)
class Edit:
    """A change to sRGB values in [0, 1]: a curve for each channel, then a matrix, then a gain. Arrays are float32.

    It holds no pixels and no network, and fits a picture of any size.
    """

    curves: np.ndarray = field(default_factory=lambda: np.repeat(LEVELS[:, None], 3, 1))  # (256, 3), at LEVELS
    matrix: np.ndarray = field(default_factory=lambda: np.eye(3, dtype=np.float32))
    gain: np.ndarray = field(default_factory=lambda: np.ones((1, 1, 3), np.float32))  # (h, w, 3), over the picture
    strength: float = 1.0  # how far pixels move towards that result
    keep_colour: float = 0.0  # how much of its change of hue and saturation is held back
    # (h, w) weights over the picture: where it was meant for. That changes no pixel, but a LUT takes its gain there
    region: np.ndarray = field(default_factory=lambda: np.ones((1, 1), np.float32), compare=False)

    def __eq__(self, other: object) -> bool:
        names = (part.name for part in fields(self) if part.compare)
        return isinstance(other, Edit) and all(np.array_equal(getattr(self, x), getattr(other, x)) for x in names)

    @staticmethod
    def mean(edits: Sequence["Edit"], weights: Sequence[float] | None = None) -> "Edit":
        """The average of some edits."""
        parts = zip(*(vars(edit).values() for edit in edits), strict=True)
        shares = np.ones(len(edits)) if weights is None else np.asarray(weights, float)
        return Edit(*(_mean(part, shares / shares.sum()) for part in parts))

    def colourless(self) -> "Edit":
        """The same change of brightness, under which greys stay grey."""
        matrix = np.repeat(self.matrix.mean(0, keepdims=True), 3, 0)
        return replace(self, matrix=matrix, gain=np.repeat(self.gain.mean(2, keepdims=True), 3, 2))

    def placed(self, window: Window, size: tuple[int, int]) -> "Edit":
        """An edit of one window, as an edit of the whole picture of (width, height). The gain's rim runs outwards."""
        rows, columns = window
        cells = np.divide(self.gain.shape[1::-1], (columns.stop - columns.start, rows.stop - rows.start))  # to a pixel
        scale = cells * size / _PLACED
        matrix = np.column_stack([np.diag(scale), scale / 2 - cells * (columns.start, rows.start) - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        gain = cv2.warpAffine(self.gain, matrix, (_PLACED, _PLACED), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return replace(self, gain=gain)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it, all or nothing, whole as an `.npz` file, or its colour part as a `.cube` LUT."""
        if (suffix := Path(path).suffix.lower()) not in (".npz", lut.SUFFIX):
            raise HarmonyError(f"Cannot write {Path(path).name}: an edit's name must end in .npz or {lut.SUFFIX}.")
        with files.atomic(Path(path)) as temporary, temporary.open("wb") as file:
            if suffix == lut.SUFFIX:
                file.write(lut.cube(self))
            else:
                np.savez(file, format_version=_FORMAT, **vars(self))

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Edit":
        """An edit that `save` wrote as `.npz`."""
        try:
            with np.load(path) as stored:
                version, parts = stored["format_version"], [stored[part.name] for part in fields(Edit)]
            curves, matrix, gain, strength, keep_colour, region = parts = [
                x.astype(np.float32 if x.ndim else float) for x in parts
            ]
        except OSError as error:
            raise HarmonyError(f"Cannot read {path}: {cause(error)}.") from error
        except (ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
            raise HarmonyError(f"{path} is damaged, or is not an edit.") from error
        if version != _FORMAT:
            raise HarmonyError(f"{path} has format {version}, but this release reads {_FORMAT}: upgrade Harmony.")
        shapes = curves.shape, matrix.shape, gain.shape[2:], strength.shape, keep_colour.shape, region.ndim
        if shapes != ((len(LEVELS), 3), (3, 3), (3,), (), (), 2) or not all(np.isfinite(part).all() for part in parts):
            raise HarmonyError(f"{path} is damaged, or is not an edit.")
        return Edit(curves, matrix, gain, float(strength), float(keep_colour), region)


def _mean(parts: Sequence[Any], shares: np.ndarray) -> Any:
    """Of numbers, or of arrays that are first stretched to one size."""
    if not isinstance(parts[0], np.ndarray):
        return float(parts[0] + shares @ np.subtract(parts, parts[0]))  # exact, where they are equal
    size = max(part.shape[:2] for part in parts)[::-1]
    values = np.array([resize(part, size) for part in parts])
    return (shares @ values.reshape(len(values), -1)).reshape(values.shape[1:]).astype(np.float32)
