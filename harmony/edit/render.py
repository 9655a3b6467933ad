"""Applying an edit to the original pixels, at any size, a few rows at a time."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from ..imaging import colour
from ..imaging.arrays import Window, convert, peak
from ..imaging.picture import Picture
from .axes import LUMA

if TYPE_CHECKING:
    from .edit import Edit

LEVELS = np.linspace(0, 1, 256, dtype=np.float32)
_WINDOW = 64_000  # pixels: few enough for a window's floats to stay in the processor's cache
_BAND = 4 * _WINDOW  # pixels of a mask whose windows share their columns
_LUMA = np.array([LUMA], np.float32)
_DARK = 4 / 255  # where colour is kept, this much is added to both brightnesses, so that noise is not blown up

# Where a picture lies in the larger one that an edit's gain spans: its left and top, and that one's width and height.
Frame = tuple[int, int, int, int]


def apply(
    picture: Picture,
    edit: "Edit",
    mask: np.ndarray | None = None,
    *,
    frame: Frame | None = None,
    dtype: type | None = None,
) -> Picture:
    """An edited copy, which is of the picture's type unless `dtype` says otherwise."""
    result = picture.astype(dtype) if dtype and picture.pixels.dtype != dtype else picture.copy()
    apply_in_place(result, edit, mask, frame)
    return result


def apply_in_place(picture: Picture, edit: "Edit", mask: np.ndarray | None = None, frame: Frame | None = None) -> None:
    """Blend the edited picture in once, by its strength times the 0-255 mask. Where that is 0, no value changes."""
    profile = None if colour.same(picture.profile, None) else picture.profile
    painter = _Painter(edit, frame or (0, 0, *picture.size), picture.pixels.dtype)
    plain = picture.pixels.dtype == np.uint8 and edit.strength == 1 and not (profile or edit.keep_colour)
    for window in windows(picture.size, mask) if edit.strength else ():
        pixels = picture.pixels[window]
        weights = None if mask is None else mask[window]
        if plain:
            cover(pixels, painter.mixed(pixels), weights, painter.gain_over(window))
            continue
        edited = painter.paint_in(profile, pixels, window) if profile else painter.paint(pixels, window)
        if weights is not None and cv2.hasNonZero(np.minimum(weights, ~weights)):
            blend(pixels, edited, weights, weights * np.float32(edit.strength / 255))
        else:
            blend(pixels, edited, weights, edit.strength)


def preview(pixels: np.ndarray, edit: "Edit", frame: Frame) -> np.ndarray:
    """A few uint8 sRGB pixels under an edit, as float32 levels that are not rounded."""
    edited = _Painter(edit, frame, pixels.dtype).paint(pixels, np.s_[: pixels.shape[0], : pixels.shape[1]])
    return pixels + (edited - pixels) * np.float32(edit.strength)


def cover(pixels: np.ndarray, new: np.ndarray, mask: np.ndarray | None, gain: np.ndarray | None = None) -> None:
    """A quick `blend` of uint8 pixels by a 0-255 mask, whose soft edge is seldom much of it.

    `new` is uint8, or float32 that is yet to be multiplied by a gain and clipped.
    """

    def exact(where: Any) -> np.ndarray:
        return (new[where] if gain is None else new[where] * gain[where]).clip(0, 255).astype(np.float32, copy=False)

    edge = None
    if mask is not None and (count := cv2.countNonZero(soft := np.minimum(mask, ~mask))):
        if count > mask.size // 12:
            return blend(pixels, exact(...), mask, mask * np.float32(1 / 255))
        edge = np.divmod(np.flatnonzero(soft > 0), mask.shape[1])
        old = pixels[edge].astype(np.float32)
        mixed = np.rint((exact(edge) - old) * (mask[edge] * np.float32(1 / 255))[:, None] + old)
    if gain is not None:
        new = cv2.multiply(new, gain, dtype=cv2.CV_8U)
    elif new.dtype != np.uint8:
        new = cv2.addWeighted(new, 1, new, 0, 0, dtype=cv2.CV_8U)
    cv2.copyTo(new, mask, pixels)  # type: ignore[arg-type]
    if edge:
        pixels[edge] = mixed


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
    if pixels.dtype == np.uint8:
        new = cv2.convertScaleAbs(new)
    else:
        new = (new if pixels.dtype.kind == "f" else np.rint(new, out=new)).astype(pixels.dtype, copy=False)
    cv2.copyTo(new, mask, pixels)  # type: ignore[arg-type]


def windows(size: tuple[int, int], mask: np.ndarray | None) -> Iterator[Window]:
    """Windows of a few rows each that together cover a mask, and little else."""
    (width, height), tall = size, max(_BAND // size[0], 1)
    for top in range(0, height, tall):
        bottom = min(top + tall, height)
        columns = (0, width - 1) if mask is None else mask[top:bottom].max(0).nonzero()[0]
        if len(columns):
            left, right = int(columns[0]), int(columns[-1]) + 1
            step = math.ceil((bottom - top) / math.ceil((bottom - top) * (right - left) / _WINDOW))
            yield from (np.s_[start : min(start + step, bottom), left:right] for start in range(top, bottom, step))


class _Painter:
    """An edit, made ready for pixels of one type in one frame."""

    def __init__(self, edit: "Edit", frame: Frame, dtype: np.dtype) -> None:
        self.white, self.matrix, self.keep_colour = peak(dtype), edit.matrix, edit.keep_colour
        self.index_type = np.uint8 if dtype == np.uint8 else np.uint16
        curves = edit.curves
        if dtype != np.uint8:
            curves = np.stack([np.interp(np.linspace(0, 1, 65536), LEVELS, curve) for curve in curves.T], 1)
        self.table = np.ascontiguousarray(curves[:, None] * self.white, np.float32)
        self.gain: np.ndarray | None = None
        if (edit.gain != 1).any():  # stretched across now, and down window by window: it never exists at full size
            left, top, width, height = frame
            self.gain = cv2.resize(edit.gain, (width, len(edit.gain)), interpolation=cv2.INTER_LINEAR)[:, left:]
            rows = (np.arange(top, height, dtype=np.float32) + 0.5) * len(edit.gain) / height - 0.5
            self.rows = rows.clip(0, len(edit.gain) - 1)

    def paint(self, pixels: np.ndarray, window: Window) -> np.ndarray:
        """Edit a window's sRGB pixels: float32 on their own scale, clipped."""
        edited, gain = self.mixed(pixels), self.gain_over(window)
        if gain is not None:
            edited *= gain
        edited.clip(0, self.white, out=edited)
        return self._in_own_colours(pixels.astype(np.float32), edited) if self.keep_colour else edited

    def mixed(self, pixels: np.ndarray) -> np.ndarray:
        """Under the curves and the matrix alone."""
        return cv2.transform(cv2.LUT(convert(pixels, self.index_type), self.table), self.matrix)

    def gain_over(self, window: Window) -> np.ndarray | None:
        if self.gain is None:
            return None
        rows = self.rows[window[0]]
        first, last = int(rows[0]), math.ceil(rows[-1]) + 1
        shares = np.maximum(1 - np.abs(rows[:, None] - np.arange(first, last, dtype=np.float32)), 0)
        return np.dot(shares, self.gain[first:last, window[1]].reshape(last - first, -1)).reshape(len(rows), -1, 3)

    def _in_own_colours(self, pixels: np.ndarray, edited: np.ndarray) -> np.ndarray:
        """One gain for all of a pixel's channels keeps its hue and saturation, so long as none of them clips."""
        new, old = (cv2.transform(x, _LUMA) + _DARK * self.white for x in (edited, pixels))
        gain = np.minimum(new / old, self.white / np.maximum.reduce(cv2.split(pixels)).clip(1e-6))
        return cv2.addWeighted(pixels * cv2.merge([gain] * 3), self.keep_colour, edited, 1 - self.keep_colour, 0)

    def paint_in(self, profile: bytes, pixels: np.ndarray, window: Window) -> np.ndarray:
        """Edit pixels of another colour space. Only the difference goes through sRGB, so the wider gamut survives."""
        before = colour.transform(pixels, profile, None)
        after = self.paint(before, window)
        after = (after if pixels.dtype.kind == "f" else np.rint(after)).astype(pixels.dtype)
        new, old = (colour.transform(x, None, profile).astype(np.float32) for x in (after, before))
        return (pixels.astype(np.float32) + new - old).clip(0, self.white)
