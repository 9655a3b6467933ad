"""A picture in memory, with all that is needed to give it back intact."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from PIL import Image

from . import colour
from .metadata import Credits

_BAND = 2**20  # values


def peak(dtype: np.dtype) -> float:
    """The value of white."""
    return 1.0 if dtype.kind == "f" else float(np.iinfo(dtype).max)


def bands(values: np.ndarray) -> Iterator[slice]:
    """Runs of rows that cover an array, each small enough to be worked on in floats."""
    step = max(1, _BAND * len(values) // max(values.size, 1))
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
    scaled = values.astype(np.float32) * np.float32(peak(dtype) / peak(values.dtype))
    return (scaled if dtype.kind == "f" else scaled.round().clip(0, peak(dtype))).astype(dtype, copy=False)


def resize(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Scale to (width, height), averaging where that shrinks."""
    if values.shape[1::-1] == size:
        return values
    shrinks = size[0] * size[1] < values.shape[0] * values.shape[1]
    return cv2.resize(values, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def within(size: tuple[int, int], longest: int) -> tuple[int, int]:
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
    return decimate(values, _ample(size))


def _ample(size: tuple[int, int]) -> tuple[int, int]:
    return 4 * size[0], 4 * size[1]


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright RGB pixels at their own depth and in their own colour space. `numpy.asarray` gives RGB or RGBA."""

    pixels: np.ndarray  # (H, W, 3): uint8, uint16, or floats from 0 to 1
    alpha: np.ndarray | None = None  # (H, W), of the same type; not premultiplied
    profile: bytes | None = None  # ICC; None means sRGB
    dpi: tuple[float, float] | None = None
    credits: Credits = field(default_factory=Credits)

    @property
    def size(self) -> tuple[int, int]:
        """(width, height)"""
        return self.pixels.shape[1], self.pixels.shape[0]

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        joined = self.pixels if self.alpha is None else np.dstack([self.pixels, self.alpha])
        return np.array(joined, dtype, copy=copy or None)

    def astype(self, dtype: np.dtype | type) -> "Picture":
        alpha = None if self.alpha is None else convert(self.alpha, dtype)
        return replace(self, pixels=convert(self.pixels, dtype), alpha=alpha)

    def copy(self) -> "Picture":
        return replace(self, pixels=self.pixels.copy(), alpha=None if self.alpha is None else self.alpha.copy())

    def is_grey(self) -> bool:
        """Whether every visible pixel is neutral. A few of them usually settle it."""
        sample = slice(None, None, 61)
        for window in ((sample, sample), *((rows, slice(None)) for rows in bands(self.pixels))):
            pixels = self.pixels[window]
            tinted = (pixels[..., 0] != pixels[..., 1]) | (pixels[..., 0] != pixels[..., 2])
            if (tinted if self.alpha is None else tinted & (self.alpha[window] > 0)).any():
                return False
        return True

    def cropped(self, window: tuple[slice, slice]) -> "Picture":
        return replace(self, pixels=self.pixels[window], alpha=None if self.alpha is None else self.alpha[window])

    def decimated(self, size: tuple[int, int]) -> "Picture":
        alpha = None if self.alpha is None else decimate(self.alpha, size)
        return replace(self, pixels=decimate(self.pixels, size), alpha=alpha)

    def srgb8(self) -> np.ndarray:
        """The pixels as (H, W, 3) uint8 in sRGB: what a model sees."""
        return convert(colour.transform(self.pixels, self.profile, None), np.uint8)

    def premultiplied(self) -> np.ndarray:
        """(H, W, 4) float32. Resampling this lets no hidden colour bleed into the visible pixels."""
        rgba: np.ndarray = cv2.cvtColor(convert(self.pixels, np.float32), cv2.COLOR_RGB2RGBA)
        if self.alpha is not None:
            rgba *= cv2.merge([convert(self.alpha, np.float32)] * 4)
        return rgba

    def with_premultiplied(self, rgba: np.ndarray) -> "Picture":
        """A picture of this one's depth and colour space, from the form that `premultiplied` gives."""
        pixels = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB) / cv2.merge([np.maximum(rgba[..., 3], 1e-6)] * 3)
        return replace(self, pixels=pixels.clip(0, 1), alpha=rgba[..., 3].clip(0, 1)).astype(self.pixels.dtype)

    def resized(self, size: tuple[int, int]) -> "Picture":
        """A copy of (width, height), in which transparent pixels hide no colour."""
        if size == self.size and self.alpha is None:
            return self
        thinned = self.decimated(_ample(size))
        if self.alpha is None and self.pixels.dtype.kind == "u":
            return replace(self, pixels=resize(thinned.pixels, size))
        result = self.with_premultiplied(resize(thinned.premultiplied(), size))
        return replace(result, alpha=None) if self.alpha is None else result

    def preview(self, longest: int) -> "Picture":
        """An 8-bit sRGB copy whose longer side is at most `longest`."""
        small = self.resized(within(self.size, longest))
        return Picture(small.srgb8(), None if small.alpha is None else convert(small.alpha, np.uint8))

    def save(self, path: str | os.PathLike[str]) -> None:
        """The same as `harmony.write`, so that any result that came from a file can be saved alike."""
        from .files import write  # which imports this module

        write(self, path)

    def to_pillow(self) -> Image.Image:
        """An 8-bit Pillow image that carries the profile, the resolution and the credits."""
        image = Image.fromarray(np.asarray(self.astype(np.uint8)))
        info = {"icc_profile": self.profile, "dpi": self.dpi}
        if any(self.credits):
            info |= {"exif": self.credits.exif(), "xmp": self.credits.xmp()}
        image.info.update({key: value for key, value in info.items() if value})
        return image
