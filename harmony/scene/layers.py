"""A scene: a background, and layers that each hold their own pixels and their place."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..edit.edit import Edit
from ..edit.render import apply, apply_in_place, blend, cover, windows
from ..imaging import masks
from ..imaging.arrays import Window, bounds, convert, resize, within
from ..imaging.picture import Picture
from .outline import Outline


@dataclass(frozen=True, eq=False)
class PlacedLayer:
    """A cut-out on the background's pixel grid or, with no picture, a painted region of what lies below it."""

    mask: np.ndarray | None  # 0-255: how much of each pixel it covers. None is the whole scene
    picture: Picture | None = None  # of the mask's size and the background's depth and colour space, with alpha
    left: int = 0
    top: int = 0
    outline: Outline | None = None  # of the whole cut-out, where that tells more than the mask does

    @staticmethod
    def of(picture: Picture, left: int, top: int) -> "PlacedLayer":
        assert picture.alpha is not None
        return PlacedLayer(convert(picture.alpha, np.uint8), picture, left, top)

    @property
    def window(self) -> Window:
        """Its part of the scene."""
        if self.mask is None:
            return np.s_[:, :]
        return np.s_[self.top : self.top + self.mask.shape[0], self.left : self.left + self.mask.shape[1]]

    def coverage(self, size: tuple[int, int]) -> np.ndarray | None:
        """Its mask over a whole scene of (width, height)."""
        return None if self.mask is None else _reframed(self.mask, -self.left, -self.top, size)

    def over(self, window: Window) -> np.ndarray:
        """Its mask over a window of the scene."""
        assert self.mask is not None
        rows, columns = window
        size = columns.stop - columns.start, rows.stop - rows.start
        return _reframed(self.mask, columns.start - self.left, rows.start - self.top, size)

    def reframed(self, left: int, top: int, size: tuple[int, int]) -> "PlacedLayer":
        """The same cut-out in another window of the scene, cropped or padded with transparency."""
        assert self.picture is not None
        assert self.picture.alpha is not None
        pixels, alpha = (
            _reframed(x, left - self.left, top - self.top, size) for x in (self.picture.pixels, self.picture.alpha)
        )
        return PlacedLayer.of(replace(self.picture, pixels=pixels, alpha=alpha), left, top)

    def trimmed(self) -> "PlacedLayer":
        """The same cut-out with no more than a narrow margin of transparency."""
        assert self.mask is not None
        assert self.picture is not None
        x, y, width, height = bounds(self.mask)
        left, top = max(x - 2, 0), max(y - 2, 0)
        window = np.s_[top : y + height + 2, left : x + width + 2]
        return PlacedLayer(
            self.mask[window], self.picture.cropped(window), self.left + left, self.top + top, self.outline
        )

    def edited(self, edit: Edit, size: tuple[int, int]) -> "PlacedLayer":
        """A cut-out in a scene of (width, height), edited before it meets the scene, so a soft edge gets no rim."""
        assert self.picture is not None
        frame = self.left, self.top, *size
        return replace(self, picture=apply(self.picture, edit, masks.support(self.mask), frame=frame))

    def draw(self, canvas: Picture, edit: Edit | None) -> None:
        """Put it on a scene's pixels, in place. Where it covers nothing, no value changes."""
        below = canvas.cropped(self.window)
        if self.picture is not None:
            (self.edited(edit, canvas.size) if edit else self)._cover(below)
        elif edit:
            apply_in_place(below, edit, self.mask, (self.left, self.top, *canvas.size))

    def _cover(self, below: Picture) -> None:
        assert self.mask is not None
        assert self.picture is not None
        assert self.picture.alpha is not None
        for window in windows(below.size, self.mask):
            if below.alpha is None and below.pixels.dtype == np.uint8:
                cover(below.pixels[window], self.picture.pixels[window], self.mask[window])
                continue
            share = convert(self.picture.alpha[window], np.float32)
            if below.alpha is not None:
                joined = share + convert(below.alpha[window], np.float32) * (1 - share)
                np.copyto(below.alpha[window], convert(joined, below.alpha.dtype), where=self.mask[window] > 0)
                share = share / np.maximum(joined, 1e-6)
            blend(below.pixels[window], self.picture.pixels[window].astype(np.float32), self.mask[window], share)

    def preview(self, size: tuple[int, int], smaller: tuple[int, int]) -> "PlacedLayer":
        """In 8-bit sRGB, for a scene that is shrunk from one size to another."""
        if self.picture is None:
            return self if self.mask is None else PlacedLayer(resize(self.mask, smaller))
        scale, corner = np.divide(smaller, size), np.array([self.left, self.top])
        start = np.floor(corner * scale).astype(int)
        stop = np.minimum(np.ceil((corner + self.picture.size) * scale), smaller).astype(int)
        (left, top), (right, bottom) = (np.rint(x / scale).astype(int).tolist() for x in (start, stop))
        aligned = self.reframed(left, top, (right - left, bottom - top)).picture
        assert aligned is not None
        width, height = (stop - start).tolist()
        small = PlacedLayer.of(aligned.resized((width, height)).preview(math.inf), *start.tolist())
        return replace(small, outline=self.outline and self.outline.scaled(scale))


@dataclass(frozen=True, eq=False)
class Scene:
    background: Picture
    layers: tuple[PlacedLayer, ...] = ()  # from back to front

    def render(self) -> Picture:
        """The flat picture, with no layer edited."""
        canvas = self.background.copy()
        for layer in self.layers:
            layer.draw(canvas, None)
        return canvas

    def preview(self, longest: int) -> "Scene":
        """An 8-bit sRGB copy whose longer side is at most `longest`."""
        return self._on(self.background.preview(longest))

    def sampled(self, longest: int) -> "Scene":
        """As `preview`, but from a sample of the background's pixels, which costs the same at any size."""
        return self._on(self.background.decimated(within(self.background.size, longest)).preview(longest))

    def _on(self, small: Picture) -> "Scene":
        return Scene(small, tuple(layer.preview(self.background.size, small.size) for layer in self.layers))


def _reframed(values: np.ndarray, left: int, top: int, size: tuple[int, int]) -> np.ndarray:
    """The window of (width, height) at (left, top), with zeros where it reaches past the values."""
    if (left, top, *size) == (0, 0, *values.shape[1::-1]):
        return values
    result = np.zeros((size[1], size[0], *values.shape[2:]), values.dtype)
    part = values[max(top, 0) : max(top + size[1], 0), max(left, 0) : max(left + size[0], 0)]
    result[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]] = part
    return result
