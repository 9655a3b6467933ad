"""Scaling a picture's light, as opposed to its encoded values."""

from functools import lru_cache

import cv2
import numpy as np

from . import colour
from .arrays import convert

_LEVELS = np.linspace(0, 1, 65536)


def scaled(pixels: np.ndarray, gain: np.ndarray, profile: bytes | None) -> np.ndarray:
    """(H, W, 3) pixels with their light multiplied by float32 gains of their shape."""
    index = np.dtype(np.uint8 if pixels.dtype == np.uint8 else np.uint16)
    decode, encode = _tables(profile, index)
    light = cv2.LUT(convert(pixels, index), decode)
    if index == np.uint8:
        return cv2.LUT(cv2.multiply(light, gain, dtype=cv2.CV_16U), encode)
    # Sixteen bits of light are too few for the darks of a deep picture, so its table is by the root of the light.
    return convert(
        cv2.LUT(cv2.multiply(cv2.sqrt(light * gain), (65535**0.5,) * 4, dtype=cv2.CV_16U), encode), pixels.dtype
    )


@lru_cache(8)
def _tables(profile: bytes | None, index: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """From a colour space's levels to light, with white at 65535, and back."""
    knots = np.linspace(0, 1, 4096, dtype=np.float32)
    light = colour.to_linear(colour.transform(np.dstack([knots] * 3), profile, None)[0, :, 1].astype(float))
    levels, lights = (_LEVELS[::257], _LEVELS) if index == np.uint8 else (_LEVELS, _LEVELS**2)
    decode = (np.interp(levels, knots, light) * 65535).astype(np.float32)
    return decode, convert(np.interp(lights, light, knots), index)
