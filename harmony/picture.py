"""A picture in memory, with all that is needed to give it back intact."""

import io
import os
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageCms

SRGB = ImageCms.createProfile("sRGB")


def peak(dtype: np.dtype) -> float:
    """The value of white."""
    return 1.0 if dtype.kind == "f" else float(np.iinfo(dtype).max)


def convert(values: np.ndarray, dtype: np.dtype | type) -> np.ndarray:
    """The same shades in another type: uint8, uint16, or floats from 0 to 1."""
    dtype = np.dtype(dtype)
    if values.dtype == dtype:
        return values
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


class Gamut(NamedTuple):
    """Conversions of (H, W, 3) uint8 pixels between a picture's own colour space and sRGB."""

    forward: ImageCms.ImageCmsTransform
    backward: ImageCms.ImageCmsTransform

    def to_srgb(self, pixels: np.ndarray) -> np.ndarray:
        return np.asarray(self.forward.apply(Image.fromarray(pixels)))

    def from_srgb(self, pixels: np.ndarray) -> np.ndarray:
        return np.asarray(self.backward.apply(Image.fromarray(pixels)))


@lru_cache(16)
def gamut_of(profile: bytes | None) -> Gamut | None:
    """The conversions for an RGB ICC profile, or None if its colours are sRGB's."""
    if not profile:
        return None
    own, intent = ImageCms.getOpenProfile(io.BytesIO(profile)), ImageCms.Intent.RELATIVE_COLORIMETRIC
    gamut = Gamut(*(ImageCms.buildTransform(a, b, "RGB", "RGB", intent) for a, b in ((own, SRGB), (SRGB, own))))
    probe = np.ascontiguousarray(np.mgrid[0:256:51, 0:256:51, 0:256:51].reshape(3, 1, -1).T, np.uint8)
    return gamut if cv2.absdiff(gamut.to_srgb(probe), probe).max() > 2 else None


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright RGB pixels at their own depth and in their own colour space. `numpy.asarray` gives RGB or RGBA."""

    pixels: np.ndarray  # (H, W, 3): uint8, uint16, or floats from 0 to 1
    alpha: np.ndarray | None = None  # (H, W), of the same type; not premultiplied
    profile: bytes | None = None  # ICC; None means sRGB
    dpi: tuple[float, float] | None = None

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

    def is_grey(self) -> bool:
        """Whether every pixel is neutral. A few of them usually settle it."""
        return all((pixels == pixels[..., :1]).all() for pixels in (self.pixels[::61, ::61], self.pixels))

    def cropped(self, window: tuple[slice, slice]) -> "Picture":
        return replace(self, pixels=self.pixels[window], alpha=None if self.alpha is None else self.alpha[window])

    def decimated(self, size: tuple[int, int]) -> "Picture":
        alpha = None if self.alpha is None else decimate(self.alpha, size)
        return replace(self, pixels=decimate(self.pixels, size), alpha=alpha)

    def srgb8(self) -> np.ndarray:
        """The pixels as (H, W, 3) uint8 in sRGB: what a model sees."""
        pixels, gamut = convert(self.pixels, np.uint8), gamut_of(self.profile)
        return gamut.to_srgb(pixels) if gamut else pixels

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
        """An 8-bit Pillow image that carries the profile."""
        image = Image.fromarray(np.asarray(self.astype(np.uint8)))
        image.info.update({key: value for key, value in (("icc_profile", self.profile), ("dpi", self.dpi)) if value})
        return image
