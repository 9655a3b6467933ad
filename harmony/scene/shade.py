"""Putting a cast shadow on a picture's pixels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..imaging import linear
from ..imaging.arrays import Window, convert, peak
from ..imaging.filters import Field
from ..imaging.picture import Picture
from .casting import Cast
from .layers import PlacedLayer
from .outline import Outline

_ROWS = 32


@dataclass(frozen=True, eq=False)
class Shade:
    gain: Field  # the share of the light that is left in red, green and blue. It is 1 along its border
    spared: PlacedLayer | None = None  # a region that casts it, and so stays as it is

    @staticmethod
    def of(cast: Cast, outline: Outline, powers: np.ndarray) -> "Shade":
        """`powers` deepen it, each in its own channel."""
        left = np.pad(1 - cast.loss, 1, constant_values=1)
        gain = cv2.merge([left ** np.float32(power) for power in powers])
        return Shade(Field(gain, outline.corner + (cast.corner - 1) * outline.cell, outline.cell))

    def scaled(self, scale: np.ndarray) -> "Shade":
        """In a scene whose width and height are scaled."""
        return Shade(replace(self.gain, corner=self.gain.corner * scale, cell=self.gain.cell * scale))

    def darkened(self, ground: Picture) -> Iterator[tuple[Window, np.ndarray]]:
        """Strips of a picture that together hold the shadow, and their pixels under it."""
        for window in self._strips(ground.size):
            pixels, gain = ground.pixels[window], self.gain.over(window)
            if self.spared:
                gain += (1 - gain) * convert(self.spared.over(window), np.float32)[..., None]
            darker = linear.scaled(pixels, gain, ground.profile)
            yield window, darker if pixels.dtype == np.uint8 else np.where(gain < 0.9999, darker, pixels)

    def multiplier(self, before: Picture, after: Picture) -> tuple[np.ndarray, int, int] | None:
        """Pixels that turn one picture into the other when they multiply its values, with their left and top.

        Of the values that round to the same result, the smoothest is taken, so the ground's grain stays out of them.
        """
        strips, white = list(self._strips(before.size)), peak(before.pixels.dtype)
        if not strips:
            return None
        top, left = strips[0][0].start, min(columns.start for _, columns in strips)
        size = strips[-1][0].stop - top, max(columns.stop for _, columns in strips) - left, 3
        result = np.full(size, white, before.pixels.dtype)
        for window in strips:
            old, new = (np.maximum(x.pixels[window], 1e-3, dtype=np.float32) for x in (before, after))
            smooth = self.gain.over(window) ** np.float32(1 / 2.2)
            part = result[window[0].start - top :, window[1].start - left :][: len(old), : old.shape[1]]
            part[:] = convert(smooth.clip((new - 0.15) / old, (new + 0.15) / old).clip(0, 1), result.dtype)
        return result, left, top

    def _strips(self, size: tuple[int, int]) -> Iterator[Window]:
        (left, top), (across, down) = self.gain.corner, self.gain.cell
        dark = self.gain.values[..., 1] < 1
        last = min(math.ceil(top + len(dark) * down), size[1])
        for start in range(max(int(top), 0), last, _ROWS):
            stop = min(start + _ROWS, last)
            found = np.flatnonzero(dark[max(int((start - top) / down) - 1, 0) : int((stop - top) / down) + 2].any(0))
            if len(found):
                first, end = (left + (found[[0, -1]] + (-1, 3)) * across).clip(0, size[0]).astype(int).tolist()
                if end > first:
                    yield slice(start, stop), slice(first, end)
