"""Random changes of light and colour, from and to sRGB uint8 pictures."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageEnhance

from ..edit.axes import LUMA

_RAMP = np.linspace(0, 1, 256)[:, None]
_LINEAR = np.where(_RAMP < 0.04045, _RAMP / 12.92, ((_RAMP + 0.055) / 1.055) ** 2.4)
_LUMA = np.array(LUMA)


class Mapping(NamedTuple):
    """A colour matrix, if any, and then a (256, 1, 3) table: the form in which a change is quickest to apply."""

    table: np.ndarray | None = None
    matrix: np.ndarray | None = None

    def __call__(self, image: np.ndarray) -> np.ndarray:
        image = image if self.matrix is None else cv2.transform(image, self.matrix)
        return image if self.table is None else cv2.LUT(image, self.table)


@dataclass(frozen=True)
class Grade:
    """A photographer's edit. Exposure and the two casts are in stops of linear light; zero changes nothing."""

    exposure: float = 0
    warmth: float = 0
    tint: float = 0
    shoulder: float = 0  # how softly highlights approach white
    gamma: float = 0  # log of the exponent
    contrast: float = 0  # an S-curve
    lift: float = 0  # the black level
    saturation: float = 0  # log of the factor
    toning: tuple[float, ...] = (0, 0, 0)  # log exponents per channel
    twist: tuple[float, ...] = (0,) * 9  # hue-dependent shifts
    lamps: float = 0  # how much of their brightness the highlights keep, as lamps and skies do at dusk

    def __call__(self, image: np.ndarray) -> np.ndarray:
        return self.mapping()(image)

    def mapping(self) -> Mapping:
        gains = 2 ** (self.exposure + self.warmth * np.array([1, 0, -1]) + self.tint * np.array([0.5, -0.5, 0.5]))
        x = _LINEAR * gains
        x = (x / (1 + self.shoulder * np.maximum(gains.max() - 1, 0) * _LINEAR)).clip(0, 1)
        x = np.where(x < 0.0031308, x * 12.92, 1.055 * x ** (1 / 2.4) - 0.055)
        x = x ** np.exp(self.gamma + np.array(self.toning))
        x = x - np.clip(self.contrast, -0.9, 0.9) * np.sin(2 * np.pi * x) / (2 * np.pi)
        x = x + self.lift * (1 - x) * gains ** (1 / 2.2) / gains.mean() ** (1 / 2.2)
        x = x + self.lamps * (_RAMP - x).clip(0) * _RAMP**7
        twist = np.reshape(self.twist, (3, 3))
        matrix = _LUMA + np.exp(self.saturation) * (np.eye(3) - _LUMA + twist - twist.mean(1, keepdims=True))
        return Mapping(table_of(x * 255), matrix)


def table_of(curves: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(curves.clip(0, 255).round().astype(np.uint8)[:, None])


def retouch(rng: Generator, amount: float = 1.0, *, punch: float = 0.0) -> Grade:
    """An edit in any direction. `punch` leans it the way retouchers do: brighter, crisper and more vivid."""

    def draw(spread: float, lean: float = 0.0) -> float:
        return rng.normal(0, spread * amount) * (rng.random() < 0.8) + lean * punch

    return Grade(
        exposure=draw(0.7, 0.3),
        warmth=draw(0.24),
        tint=draw(0.12),
        shoulder=rng.random(),
        gamma=draw(0.18, -0.08),
        contrast=draw(0.28, 0.25),
        lift=draw(0.035, -0.015),
        saturation=draw(0.28, 0.15),
        toning=tuple(rng.normal(0, 0.04 * amount, 3)),
        twist=tuple(rng.normal(0, 0.07 * amount, 9)),
    )


# Scene lights: how often each is drawn, then the mean and spread of
# exposure, warmth, tint, gamma, contrast, lift and saturation.
_MOODS = {
    "dull": (0.50, (-0.85, 0, 0, 0.03, -0.25, 0.01, -0.2), (0.6, 0.18, 0.08, 0.16, 0.22, 0.018, 0.18)),
    "dusk": (0.10, (-1.6, -0.35, 0.03, 0.1, -0.1, 0.005, -0.25), (0.8, 0.25, 0.1, 0.15, 0.2, 0.015, 0.25)),
    "lamp": (0.12, (-0.6, 0.5, 0.05, 0.05, 0, 0.005, -0.1), (0.65, 0.25, 0.15, 0.15, 0.2, 0.02, 0.2)),
    "haze": (0.07, (-0.1, 0, 0, -0.1, -0.2, 0.14, -0.35), (0.4, 0.2, 0.08, 0.15, 0.2, 0.08, 0.25)),
    "vivid": (0.18, (0.1, 0.03, 0, 0.05, 0.3, -0.015, 0.27), (0.35, 0.18, 0.1, 0.17, 0.22, 0.02, 0.18)),
    "monochrome": (0.03, (-0.2, 0.1, 0, 0, 0.1, 0.02, -3.0), (0.4, 0.15, 0.02, 0.15, 0.3, 0.03, 1.0)),
}
_MOOD_SHARES = np.array([share for share, _, _ in _MOODS.values()])


def mood(rng: Generator) -> Grade:
    """The light of a scene that is not a well-lit snapshot."""
    _, mean, spread = list(_MOODS.values())[rng.choice(len(_MOODS), p=_MOOD_SHARES)]
    exposure, warmth, tint, gamma, contrast, lift, saturation = rng.normal(mean, spread)
    toning, twist = tuple(rng.normal(0, 0.02, 3)), tuple(rng.normal(0, 0.04, 9))
    return Grade(exposure, warmth, tint, rng.random(), gamma, contrast, lift, saturation, toning, twist)


def any_light(rng: Generator) -> Grade:
    """Mostly what lamps and skies do, which is to scale the channels. Tone and saturation vary less."""
    kind = rng.random()
    if kind < 0.1:
        return Grade()
    if kind < 0.2:
        return mood(rng)
    exposure, warmth, tint = rng.normal((-0.35, 0, 0), (0.85, 0.33, 0.13))
    tone = retouch(rng, rng.uniform(0, 0.8))
    return replace(tone, exposure=exposure, warmth=warmth, tint=tint, shoulder=tone.shoulder * (rng.random() < 0.4))


def shade(rng: Generator, image: np.ndarray, spread: float) -> np.ndarray:
    """Light from one side, a little uneven. `spread` is the typical log gain at the picture's edge."""
    ramp = np.linspace(-1, 1, 4) * 0.75
    across, down = rng.normal(0, spread, 2)
    gain = np.exp(across * ramp + down * ramp[:, None] + rng.normal(0, spread / 4, (4, 4))).astype(np.float32)
    full = cv2.resize(np.repeat(gain[..., None], 3, 2), image.shape[1::-1])
    return cv2.multiply(image, full, dtype=cv2.CV_8U)


def match(rng: Generator, image: np.ndarray, own: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Recolour so that the (N, 3) pixels `own` take after `reference`, by one of four classical transfers."""
    kind, amount = rng.integers(4), min(1.0, rng.uniform(0.45, 1.3))
    if kind == 0:  # histograms of red, green and blue
        return _match_histograms(image, own, reference, amount)
    if kind == 1:  # mean and covariance
        return cv2.transform(image, _match_moments(own, reference, amount, diagonal=False))
    space, back = (cv2.COLOR_RGB2Lab, cv2.COLOR_Lab2RGB) if kind == 2 else (cv2.COLOR_RGB2YCrCb, cv2.COLOR_YCrCb2RGB)
    image, own, reference = (cv2.cvtColor(x, space) for x in (image, own[None], reference[None]))
    if kind == 2:  # mean and spread in Lab
        return cv2.cvtColor(cv2.transform(image, _match_moments(own[0], reference[0], amount, diagonal=True)), back)
    return cv2.cvtColor(_match_histograms(image, own[0], reference[0], amount), back)


def _match_histograms(image: np.ndarray, own: np.ndarray, reference: np.ndarray, amount: float) -> np.ndarray:
    picks = np.linspace(0.01, 0.99, 16)
    start, end = (np.sort(x, 0)[(picks * len(x)).astype(int)].astype(float) for x in (own, reference))
    levels = np.arange(256.0)
    shifts = np.stack([np.interp(levels, start[:, c], end[:, c] - start[:, c]) for c in range(3)], 1)
    return cv2.LUT(image, table_of(levels[:, None] + amount * cv2.blur(shifts, (1, 9))))


def _match_moments(own: np.ndarray, reference: np.ndarray, amount: float, *, diagonal: bool) -> np.ndarray:
    def root(pixels: np.ndarray) -> np.ndarray:
        covariance = np.cov(pixels.T) + 6 * np.eye(3)
        values, vectors = np.linalg.eigh(covariance * np.eye(3) if diagonal else covariance)
        return vectors * np.sqrt(values) @ vectors.T

    matrix = root(reference) @ np.linalg.inv(root(own))
    affine = np.column_stack([matrix, reference.mean(0) - matrix @ own.mean(0)])
    return np.eye(3, 4) + amount * (affine - np.eye(3, 4))


def unseen(rng: Generator, image: np.ndarray, *, dimmer: bool = False) -> np.ndarray:
    """An edit made with other tools than any above, for validation only: Pillow's filters and a shift in Lab."""
    picture = Image.fromarray(image)
    lean = -1.0 if dimmer else 0.0
    filters = ((ImageEnhance.Brightness, 0.25), (ImageEnhance.Contrast, 0.18), (ImageEnhance.Color, 0.25))
    for enhancer, spread in filters:
        picture = enhancer(picture).enhance(np.exp(rng.normal(lean * spread, spread)))
    lab: np.ndarray = cv2.cvtColor(np.asarray(picture, np.float32) / 255, cv2.COLOR_RGB2Lab)
    lab[..., 0] = 100 * (lab[..., 0] / 100) ** np.exp(rng.normal(0, 0.15))
    lab[..., 1:] += rng.normal(0, (3, 6)) * np.sqrt(lab[..., :1] / 50)
    return (cv2.cvtColor(lab, cv2.COLOR_Lab2RGB).clip(0, 1) * 255).round().astype(np.uint8)
