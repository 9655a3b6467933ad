"""A picture in memory, with all that is needed to give it back intact."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from . import colour, writing
from .arrays import ample, bands, convert, decimate, resize, within
from .metadata import Credits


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
        thinned = self.decimated(ample(size))
        if self.alpha is None and self.pixels.dtype.kind == "u":
            return replace(self, pixels=resize(thinned.pixels, size))
        result = self.with_premultiplied(resize(thinned.premultiplied(), size))
        return replace(result, alpha=None) if self.alpha is None else result

    def preview(self, longest: float) -> "Picture":
        """An 8-bit sRGB copy whose longer side is at most `longest`."""
        small = self.resized(within(self.size, longest))
        return Picture(small.srgb8(), None if small.alpha is None else convert(small.alpha, np.uint8))

    def save(self, path: str | os.PathLike[str]) -> None:
        """The same as `harmony.write`, so that any result that came from a file can be saved alike."""
        writing.save(self, Path(path))

    def to_pillow(self) -> Image.Image:
        """An 8-bit Pillow image that carries the profile, the resolution and the credits."""
        image = Image.fromarray(np.asarray(self.astype(np.uint8)))
        info = {"icc_profile": self.profile, "dpi": self.dpi}
        if any(self.credits):
            info |= {"exif": self.credits.exif(), "xmp": self.credits.xmp()}
        image.info.update({key: value for key, value in info.items() if value})
        return image
