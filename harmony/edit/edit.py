"""A change of colour and tone as plain data."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from zipfile import BadZipFile

import cv2
import numpy as np

from ..errors import HarmonyError, cause
from ..imaging import files
from .render import LEVELS

_FORMAT = 1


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

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Edit) and all(map(np.array_equal, vars(self).values(), vars(other).values()))

    @staticmethod
    def mean(edits: Sequence["Edit"], weights: Sequence[float] | None = None) -> "Edit":
        """The average of some edits."""
        size = max(edit.gain.shape[:2] for edit in edits)[::-1]
        parts = zip(*(vars(replace(edit, gain=cv2.resize(edit.gain, size))).values() for edit in edits), strict=True)
        curves, matrix, gain, strength, keep_colour = (np.average(part, 0, weights) for part in parts)
        arrays = [array.astype(np.float32) for array in (curves, matrix, gain)]
        return Edit(arrays[0], arrays[1], arrays[2], float(strength), float(keep_colour))

    def colourless(self) -> "Edit":
        """The same change of brightness, under which greys stay grey."""
        matrix = np.repeat(self.matrix.mean(0, keepdims=True), 3, 0)
        return replace(self, matrix=matrix, gain=np.repeat(self.gain.mean(2, keepdims=True), 3, 2))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it, all or nothing, as an `.npz` file."""
        if Path(path).suffix.lower() != ".npz":
            raise HarmonyError(f"Cannot write {Path(path).name}: an edit's name must end in .npz.")
        with files.atomic(Path(path)) as temporary, temporary.open("wb") as file:
            np.savez(file, format_version=_FORMAT, **vars(self))

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Edit":
        """An edit that `save` wrote."""
        try:
            with np.load(path) as stored:
                version, parts = stored["format_version"], [stored[part.name] for part in fields(Edit)]
            curves, matrix, gain, strength, keep_colour = parts = [
                x.astype(np.float32 if x.ndim else float) for x in parts
            ]
        except OSError as error:
            raise HarmonyError(f"Cannot read {path}: {cause(error)}.") from error
        except (ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
            raise HarmonyError(f"{path} is damaged, or is not an edit.") from error
        if version != _FORMAT:
            raise HarmonyError(f"{path} has format {version}, but this release reads {_FORMAT}: upgrade Harmony.")
        shapes = curves.shape, matrix.shape, gain.shape[2:], strength.shape, keep_colour.shape
        if shapes != ((len(LEVELS), 3), (3, 3), (3,), (), ()) or not all(np.isfinite(part).all() for part in parts):
            raise HarmonyError(f"{path} is damaged, or is not an edit.")
        return Edit(curves, matrix, gain, float(strength), float(keep_colour))
