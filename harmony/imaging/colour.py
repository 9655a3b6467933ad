"""Colour spaces, each an ICC profile. None stands for sRGB."""

import io
from functools import cache, lru_cache

import cv2
import numpy as np
from PIL import Image, ImageCms

_INTENT = ImageCms.Intent.RELATIVE_COLORIMETRIC
_D65 = (0.3127, 0.329)
_BT709 = (*_D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
# The code points of ITU-T H.273. Primaries are the x and y of white, red, green and blue; 2 means unspecified.
_PRIMARIES = {
    **dict.fromkeys((1, 2), _BT709),
    4: (0.31, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*_D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    **dict.fromkeys((6, 7), (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07)),
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
    12: (*_D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
    22: (*_D65, 0.63, 0.34, 0.295, 0.605, 0.155, 0.077),
}
# None is sRGB's curve, with which browsers show video's curves too.
_GAMMAS = {**dict.fromkeys((1, 2, 6, 7, 13, 14, 15)), 4: 2.2, 5: 2.8, 8: 1.0}
_HDR = {16: "PQ", 18: "HLG"}


def transform(pixels: np.ndarray, source: bytes | None, target: bytes | None) -> np.ndarray:
    """(H, W, 3) pixels in another RGB space, clipped to its gamut. Their type and their precision are kept."""
    if same(source, target):
        return pixels
    if pixels.dtype == np.uint8:
        return _transform_bytes(pixels, source, target)
    if pixels.dtype.kind == "f":
        return _lcms(pixels.astype(np.float32), "rgb", source, target).clip(0, 1).astype(pixels.dtype, copy=False)
    # Optimised, LittleCMS would interpolate 16 bits in a coarse table, and be several 8-bit levels off.
    return _lcms(pixels, "rgb", source, target, flags=ImageCms.Flags.NOOPTIMIZE)


@lru_cache(64)
def same(one: bytes | None, other: bytes | None) -> bool:
    """Whether two RGB profiles show the same colours, whatever their bytes. A damaged one raises `PyCMSError`."""
    if one == other:
        return True
    probe = np.ascontiguousarray(np.mgrid[0:256:51, 0:256:51, 0:256:51].reshape(3, 1, -1).T, np.uint8)
    return bool(cv2.absdiff(_transform_bytes(probe, one, other), probe).max() <= 2)


def to_linear(levels: np.ndarray) -> np.ndarray:
    """The light that sRGB levels from 0 to 1 stand for."""
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def space_of(profile: bytes | None) -> str:
    """RGB, GRAY, CMYK or Lab: what a profile describes. Empty for no profile."""
    return (profile or b"")[16:20].decode("latin-1").strip()


def unpadded(profile: bytes) -> bytes:
    """A profile without what follows the length that it declares."""
    return profile[: int.from_bytes(profile[:4]) or None]


def grey_curve(profile: bytes) -> np.ndarray:
    """For each of 65536 levels under a grey profile, the sRGB level, as uint16."""
    ramp = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    return _lcms(ramp, "gray", profile, None, flags=ImageCms.Flags.NOOPTIMIZE)[..., 1].ravel()


def from_cmyk(inks: np.ndarray, profile: bytes | None) -> np.ndarray:
    """(H, W, 4) uint8 or uint16 inks as sRGB."""
    if space_of(profile) == "CMYK":
        return _lcms(inks, "cmyk", profile, None, intent=ImageCms.Intent.PERCEPTUAL)
    *colours, black = cv2.split(~inks)
    return cv2.merge([cv2.multiply(colour, black, scale=1 / np.iinfo(inks.dtype).max) for colour in colours])


def from_lab(lab: np.ndarray) -> np.ndarray:
    """(H, W, 3) uint8 or uint16 CIELAB, in ICC's encoding, as sRGB."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()
    return _lcms(lab, "lab", profile, None, flags=ImageCms.Flags.NOOPTIMIZE)


def from_code_points(primaries: int, transfer: int) -> bytes | None:
    """The profile for a PNG's cICP chunk, or the nclx box of a HEIC or an AVIF."""
    if transfer in _HDR:
        raise ValueError(f"it is HDR ({_HDR[transfer]}), so export it as SDR first")
    if primaries not in _PRIMARIES or transfer not in _GAMMAS:
        raise ValueError(f"its colour space (CICP {primaries}/{transfer}) is not supported, so export it as sRGB first")
    return _built(_PRIMARIES[primaries], _GAMMAS[transfer])


def from_gamma(encoding: float | None, chromaticities: tuple[float, ...] | None) -> bytes | None:
    """The profile for a PNG's gAMA and cHRM chunks. Programs write 1/2.2 with sRGB's primaries to mean sRGB."""
    gamma = 1 / encoding if encoding else None
    if not (chromaticities and all(chromaticities[1::2])) or np.allclose(chromaticities, _BT709, atol=0.002):
        return _built(_BT709, None if gamma and abs(gamma - 2.2) < 0.03 else gamma)
    return _built(chromaticities, gamma)


@lru_cache(16)
def _built(chromaticities: tuple[float, ...], gamma: float | None) -> bytes | None:
    if chromaticities == _BT709 and gamma is None:
        return None
    import imagecodecs

    curve = None if gamma else (to_linear(np.linspace(0, 1, 1024)) * 65535).round().astype(np.uint16)
    profile = imagecodecs.cms_profile(
        "rgb", whitepoint=chromaticities[:2], primaries=chromaticities[2:], gamma=gamma, transferfunction=curve
    )
    return profile[:24] + b"\x07\xd0\0\1\0\1" + bytes(6) + profile[36:]  # a fixed date, so that results repeat


@cache
def _srgb() -> bytes:
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def _transform_bytes(pixels: np.ndarray, source: bytes | None, target: bytes | None) -> np.ndarray:
    return np.asarray(_prepared(source, target).apply(Image.fromarray(pixels)))


@lru_cache(32)
def _prepared(source: bytes | None, target: bytes | None) -> ImageCms.ImageCmsTransform:
    first, second = (ImageCms.getOpenProfile(io.BytesIO(profile or _srgb())) for profile in (source, target))
    return ImageCms.buildTransform(first, second, "RGB", "RGB", _INTENT)


def _lcms(
    values: np.ndarray, space: str, source: bytes | None, target: bytes | None, intent: int = _INTENT, flags: int = 0
) -> np.ndarray:
    import imagecodecs

    profiles = source or _srgb(), target or _srgb()
    return imagecodecs.cms_transform(
        np.ascontiguousarray(values), *profiles, colorspace=space, outcolorspace="rgb", intent=intent, flags=flags
    )
