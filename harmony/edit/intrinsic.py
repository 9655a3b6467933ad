"""The illumination of a picture: a network's estimate, held to what the picture shows and fitted to its edges.

All is found on a small copy, in logs of the pixels' own values.
"""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.arrays import convert, within
from ..imaging.filters import Field, ramp
from ..imaging.picture import Picture
from .axes import LUMA
from .edit import Edit
from .render import apply

_SIZE = 224  # pixels, on the longer side
_DARK = 0.04  # added before a log or a ratio, which noise would otherwise rule
_HUE_STEP = 0.04  # from one pixel to the next, a larger change of chromaticity is a new surface
_STEP = 0.24  # and so is a larger change of log brightness
_REACH = 0.25  # of the longer side: beyond it, the broad layout counts for more than the gradients
_BROAD = 0.35  # how much of that layout is taken for light
_LEEWAY = (0.9, 1.3)  # a network's cast is held between these shares of the picture's own
_CAST = np.array([0.5, 0.08])  # the most warmth and tint that a light has: beyond them, surfaces are that colour
_BLOWN = (0.85, 1.0)  # a white that the camera clipped has lost the light's colour, and must not gain its opposite
_SQUARE = np.ones((3, 3), np.uint8)
_WHITE = 0.92  # the reflectance of the lightest surfaces
_OPPONENT = np.array([[1, 0, -1], [1, -2, 1]], np.float32) / np.sqrt([[2], [6]], dtype=np.float32)  # warmth, tint


class Lighting(NamedTuple):
    """What a network says of the light. Colour and layout are logs, whose overall level does not count."""

    colour: np.ndarray  # (3,)
    layout: np.ndarray | None = None  # (h, w): its brightness over the picture
    toning: Edit | None = None  # takes the picture to the average light's contrast, fill and gradient


@dataclass(frozen=True, eq=False)
class Illumination:
    colour: np.ndarray  # (3,), with a peak of 1
    level: float  # of the picture's bright parts
    shading: Field  # a slope and an offset, from a pixel's log brightness to that of its light

    @staticmethod
    def of(picture: Picture, lighting: Lighting) -> "Illumination":
        small = picture.resized(within(picture.size, _SIZE)).astype(np.float32)
        visible = np.ones_like(small.pixels[..., 0]) if small.alpha is None else small.alpha + np.float32(1e-4)
        colour = _colour(small.pixels, visible, lighting.colour)
        balanced = small.pixels / colour
        peaks = np.maximum.reduce(cv2.split(balanced))
        level = max(float(_quantile(peaks, visible, 0.98)), _DARK)
        toned = balanced if lighting.toning is None else apply(small, lighting.toning).pixels / colour
        toned = toned * (_mean(balanced, visible).sum() + 1e-4) / (_mean(toned, visible).sum() + 1e-4)
        shading = _shading(toned / level, visible, lighting.layout)
        shading += cv2.medianBlur(_brightness(balanced, level) - _brightness(toned, level), 5)
        shading += np.log(_quantile(peaks.clip(_DARK * level) / np.exp(shading), visible, 0.98) / _WHITE)
        guided = _guided(shading, _brightness(small.pixels, level), visible)
        return Illumination(colour, level, Field(guided, np.zeros(2), np.divide(picture.size, small.size)))

    def over(self, pixels: np.ndarray, top: int) -> np.ndarray:
        """At the rows from `top`, which have these float32 pixels. No surface gives back more light than it gets."""
        slope, offset = cv2.split(self.shading.over(np.s_[top : top + len(pixels), 0 : pixels.shape[1]]))
        shading, channels = cv2.exp(slope * _brightness(pixels, self.level) + offset), cv2.split(pixels)
        blown = ramp(reduce(np.minimum, channels), *_BLOWN)
        shares = [share + (1 - share) * blown for share in self.colour]
        for channel, share in zip(channels, shares, strict=True):
            np.maximum(shading, channel / share, out=shading)
        return cv2.merge([shading * share for share in shares])


def _brightness(pixels: np.ndarray, level: float = 1.0) -> np.ndarray:
    return cv2.log(cv2.transform(pixels, np.array([[*LUMA, _DARK * level]], np.float32)))


def _quantile(values: np.ndarray, weights: np.ndarray, share: float) -> np.ndarray:
    return np.quantile(values[::2, ::2], share, (0, 1), weights=weights[::2, ::2], method="inverted_cdf")


def _colour(pixels: np.ndarray, visible: np.ndarray, told: np.ndarray) -> np.ndarray:
    """Networks take a lawn for green light. So a cast counts only as far as three classical estimates all show it."""
    pixels = cv2.blur(pixels, (2, 2))
    blown = cv2.dilate((np.maximum.reduce(cv2.split(pixels)) > 0.98).astype(np.float32), _SQUARE)
    weights = cv2.erode(visible, _SQUARE, iterations=2) * (1.0001 - blown)
    palest = np.minimum.reduce(cv2.split(pixels))
    estimates = (
        _quantile(pixels, weights, 0.997),  # white patch
        _mean(pixels, weights * (palest >= _quantile(palest, weights, 0.98))),
        _mean(np.square(np.square(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, _SQUARE))), weights)
        ** 0.25,  # grey edge
    )
    casts = np.log(np.array(estimates) + 1e-3) @ _OPPONENT.T
    agreed = np.clip(0, casts.min(0), casts.max(0))
    cast = np.clip(_OPPONENT @ told, *np.sort(np.outer(_LEEWAY, agreed), 0)).clip(-_CAST, _CAST) @ _OPPONENT
    return np.exp(cast - cast.max()).astype(np.float32)


def _mean(pixels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.tensordot(weights, pixels) / weights.sum()


def _shading(pixels: np.ndarray, visible: np.ndarray, layout: np.ndarray | None) -> np.ndarray:
    """Colour Retinex: a gentle change of brightness within one colour is shading, and any other is a new surface."""
    flat = cv2.medianBlur(cv2.medianBlur(pixels, 5), 3)
    brightness, grey = _brightness(flat), flat.mean(2, keepdims=True)
    hues = (flat - grey) / (3 * grey + 2 * _DARK)
    step, hue_step = (cv2.morphologyEx(x, cv2.MORPH_GRADIENT, _SQUARE) / 2 for x in (brightness, hues))
    vivid = 1 + 6 * np.linalg.norm(cv2.blur(hues, (3, 3)), axis=2)  # two paints seldom share a vivid hue, as greys do
    edge = np.square(step / (_STEP * vivid)) + np.square(hue_step / _HUE_STEP).sum(2) / vivid
    same = np.exp(-cv2.dilate(edge, _SQUARE)) * cv2.erode(visible, _SQUARE, iterations=3)
    links = np.exp(-edge) + 0.03
    broad = _broad(flat.max(2)) if layout is None else cv2.resize(layout, brightness.shape[::-1])
    weights = [np.minimum(links[1:], links[:-1]), np.minimum(links[:, 1:], links[:, :-1])]
    shares = [np.minimum(same[1:], same[:-1]), np.minimum(same[:, 1:], same[:, :-1])]
    rest = brightness - _BROAD * broad
    return _BROAD * broad + _integrated([x * np.diff(rest, axis=n) for n, x in enumerate(shares)], weights)


def _broad(values: np.ndarray) -> np.ndarray:
    """The log of their median over a wide window."""
    top = max(float(values.max()), _DARK)
    roots = cv2.medianBlur(convert(np.sqrt(values / top), np.uint8), 15)
    return np.log(top * np.square(convert(roots, np.float32)) + _DARK)


def _integrated(gradients: list[np.ndarray], weights: list[np.ndarray]) -> np.ndarray:
    """The values nearest to some weighted gradients, down and across, and to 0. By conjugate gradients."""

    def divergence(flows: list[np.ndarray]) -> np.ndarray:
        return -np.add(*(np.diff(weights[n] * flows[n], axis=n, prepend=zero, append=zero) for n in (0, 1)))

    zero, shape = np.float32(0), (weights[1].shape[0], weights[0].shape[1])
    pull = 1 / (_REACH * max(shape)) ** 2
    down, across = (2 - 2 * np.cos(np.pi * np.arange(n, dtype=np.float32) / n) for n in shape)
    spectrum = 0.3 * (down[:, None] + across) + pull  # of the same problem with even weights, which preconditions it
    residual = divergence(gradients)
    values, direction, last = np.zeros_like(residual), np.zeros_like(residual), 1.0
    for _ in range(16):
        guess = cv2.idct(cv2.dct(residual) / spectrum)
        size = float(np.vdot(residual, guess))
        if size < 1e-9:
            break
        direction, last = guess + size / last * direction, size
        pushed = divergence([np.diff(direction, axis=n) for n in (0, 1)]) + pull * direction
        length = size / float(np.vdot(direction, pushed))
        values += length * direction
        residual -= length * pushed
    return values


def _guided(values: np.ndarray, guide: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """The slope and offset of He et al.'s guided filter, which put the values' steps on a larger guide's edges."""

    def mean(x: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(x * visible, (0, 0), 1.5) / cv2.GaussianBlur(visible, (0, 0), 1.5)

    centre, level = mean(guide), mean(values)
    slope = (mean(guide * values) - centre * level) / (mean(guide * guide) - centre**2 + 0.02)
    return cv2.merge([mean(slope), mean(level - slope * centre)])
