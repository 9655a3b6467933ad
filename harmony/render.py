"""Applying an edit to the original pixels, at any size, a strip at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from . import colour
from .picture import Picture, convert, peak

LEVELS = np.linspace(0, 1, 256, dtype=np.float32)
_STRIP = 24_000  # pixels: few enough for a strip's floats to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Edit:
    """A change to sRGB values in [0, 1]: a curve for each channel, then a matrix, then a gain. All float32."""

    curves: np.ndarray = field(default_factory=lambda: np.repeat(LEVELS[:, None], 3, 1))  # (256, 3), at LEVELS
    matrix: np.ndarray = field(default_factory=lambda: np.eye(3, dtype=np.float32))
    gain: np.ndarray = field(default_factory=lambda: np.ones((1, 1, 3), np.float32))  # (h, w, 3), over the picture

    def towards(self, other: "Edit", share: float) -> "Edit":
        """The edit that lies a `share` of the way to another."""
        size = max(self.gain.shape[:2], other.gain.shape[:2])[::-1]
        parts = ((edit.curves, edit.matrix, cv2.resize(edit.gain, size)) for edit in (self, other))
        return Edit(*(own + np.float32(share) * (new - own) for own, new in zip(*parts, strict=True)))

    def colourless(self) -> "Edit":
        """The same change of brightness, under which greys stay grey."""
        matrix = np.repeat(self.matrix.mean(0, keepdims=True), 3, 0)
        return replace(self, matrix=matrix, gain=np.repeat(self.gain.mean(2, keepdims=True), 3, 2))


def apply(
    picture: Picture, edit: Edit, mask: np.ndarray | None = None, strength: float = 1.0, dtype: type | None = None
) -> Picture:
    """Blend the edited picture in once, by `strength` times the 0-255 mask. Where that is 0, no value changes.

    The result shares no memory with the picture, and is of its type unless `dtype` says otherwise.
    """
    copy = picture.astype(dtype) if dtype and picture.pixels.dtype != dtype else picture.copy()
    result = copy.pixels
    profile = None if colour.same(picture.profile, None) else picture.profile
    painter = _Painter(edit, picture.size, result.dtype)
    for window in strips(picture.size, mask) if strength else ():
        pixels = result[window]
        edited = painter.paint_in(profile, pixels, window) if profile else painter.paint(pixels, window)
        weights = None if mask is None else mask[window]
        if weights is not None and cv2.hasNonZero(np.minimum(weights, ~weights)):
            blend(result[window], edited, weights, weights * np.float32(strength / 255))
        else:
            blend(result[window], edited, weights, strength)
    return copy


def blend(pixels: np.ndarray, new: np.ndarray, mask: np.ndarray | None, share: np.ndarray | float) -> None:
    """Move pixels, in place, a `share` of the way to `new`, but not where the mask is 0.

    `new` is float32 on the pixels' own scale, and is overwritten. `share` is a number or (H, W) float32.
    """
    if isinstance(share, np.ndarray) or share != 1:
        old = pixels.astype(np.float32)
        new -= old
        new *= cv2.merge([share] * 3) if isinstance(share, np.ndarray) else share
        new += old
        new.clip(0, peak(pixels.dtype), out=new)
    new = (new if pixels.dtype.kind == "f" else np.rint(new, out=new)).astype(pixels.dtype, copy=False)
    cv2.copyTo(new, mask, pixels)  # type: ignore[arg-type]


def strips(size: tuple[int, int], mask: np.ndarray | None) -> Iterator[tuple[slice, slice]]:
    """Windows of a few rows each that together cover a mask, and little else."""
    left, top, width, height = (0, 0, *size) if mask is None else cv2.boundingRect(mask)
    step = max(1, _STRIP // max(width, 1))
    for start in range(top, top + height, step):
        rows = slice(start, min(start + step, top + height))
        x, _, count, _ = (0, 0, width, 0) if mask is None else cv2.boundingRect(mask[rows, left : left + width])
        if count:
            yield rows, slice(left + x, left + x + count)


class _Painter:
    """An edit, made ready for pixels of one type in a picture of one size."""

    def __init__(self, edit: Edit, size: tuple[int, int], dtype: np.dtype) -> None:
        self.white, self.matrix = peak(dtype), edit.matrix
        self.index_type = np.uint8 if dtype == np.uint8 else np.uint16
        curves = edit.curves
        if dtype != np.uint8:
            curves = np.stack([np.interp(np.linspace(0, 1, 65536), LEVELS, curve) for curve in curves.T], 1)
        self.table = np.ascontiguousarray(curves[:, None] * self.white, np.float32)
        # The gain is stretched across now, and down strip by strip, so that it never exists at full size.
        self.gain = cv2.resize(edit.gain, (size[0], len(edit.gain)), interpolation=cv2.INTER_LINEAR)
        self.rows = ((np.arange(size[1], dtype=np.float32) + 0.5) * len(edit.gain) / size[1] - 0.5).clip(
            0, len(edit.gain) - 1
        )

    def paint(self, pixels: np.ndarray, window: tuple[slice, slice]) -> np.ndarray:
        """Edit a window's sRGB pixels: float32 on their own scale, clipped."""
        edited = cv2.transform(cv2.LUT(convert(pixels, self.index_type), self.table), self.matrix)
        rows = self.rows[window[0]]
        first, last = int(rows[0]), int(np.ceil(rows[-1])) + 1
        shares = np.maximum(1 - np.abs(rows[:, None] - np.arange(first, last, dtype=np.float32)), 0)
        edited *= np.dot(shares, self.gain[first:last, window[1]].reshape(last - first, -1)).reshape(edited.shape)
        return edited.clip(0, self.white, out=edited)

    def paint_in(self, profile: bytes, pixels: np.ndarray, window: tuple[slice, slice]) -> np.ndarray:
        """Edit pixels of another colour space. Only the difference goes through sRGB, so the wider gamut survives."""
        before = colour.transform(pixels, profile, None)
        after = self.paint(before, window)
        after = (after if pixels.dtype.kind == "f" else np.rint(after)).astype(pixels.dtype)
        new, old = (colour.transform(x, None, profile).astype(np.float32) for x in (after, before))
        return (pixels.astype(np.float32) + new - old).clip(0, self.white)
