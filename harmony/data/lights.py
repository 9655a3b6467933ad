"""The changes of light that the matcher learns from: drawn at random, taken from time-lapses, or read off a scene."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from ..edit.axes import LUMA
from ..imaging.filters import ramp
from . import recolour
from .recolour import Mapping, table_of
from .scene_kinds import DUSK
from .view_bank import Lapse, View

_LEVELS = np.arange(256.0)


def of_a_scene(rng: Generator) -> Mapping:
    """A light of a scene's own: a mood, or any exposure from deep dusk to daylight, with a cast."""
    grade = recolour.mood(rng)
    if rng.random() < 0.8:
        exposure, (warmth, tint) = rng.triangular(-4, -1.2, 0.5), rng.normal((0.03, 0), (0.45, 0.1))
        grade = replace(recolour.retouch(rng, rng.uniform(0, 0.5)), exposure=exposure, warmth=warmth, tint=tint)
    return grade.mapping()


def of_a_dusk(rng: Generator) -> list[Mapping]:
    """A dim light as a scene shows it, in which lamps and the sky stay bright, and as it falls on an object."""
    grade = recolour.Grade(rng.uniform(-3.2, -1.2), rng.normal(-0.2, 0.45), abs(rng.normal(0, 0.08)))
    return [replace(grade, lamps=rng.uniform(0.6, 1)).mapping(), grade.mapping()]


def of_an_object(rng: Generator, amount: float) -> Mapping:
    """How a well-lit object differs between photographs. A wider spread would take dark skin or fur for dim light."""
    exposure, warmth, tint = rng.normal(0, (0.6, 0.35, 0.1)) * amount * rng.uniform(0.4, 1.5)
    grade = recolour.retouch(rng, amount * rng.uniform(0.2, 0.8))
    return replace(grade, exposure=exposure, warmth=warmth, tint=tint).mapping()


def of_a_day(rng: Generator, lapse: Lapse) -> list[Mapping]:
    """A real change from daylight to another hour or weather, as each of a camera's two parts saw it."""
    start = lapse.frames[rng.choice(lapse.days)]
    end = lapse.frames[rng.choice(lapse.days) if rng.random() < 0.6 else rng.integers(len(lapse.frames))]
    amount = rng.uniform(0.6, 1)
    return [matching(a.quantiles, b.quantiles, amount) for a, b in zip(start, end, strict=True)]


def matching(start: np.ndarray, end: np.ndarray, amount: float = 1.0) -> Mapping:
    """Smooth, rising curves that take one region's quantiles an `amount` of the way to another's."""
    shifts = end - start
    black = np.where(start[0] < 20, shifts[0], 0)
    white = 255 * (np.minimum(end[-1] / (start[-1] + 1), 1) - 1)
    places = start[1:-1] + 1e-3 * np.arange(len(start) - 2)[:, None]
    curves = [np.interp(_LEVELS, [-1, *places[:, c], 256], [black[c], *shifts[1:-1, c], white[c]]) for c in range(3)]
    moved = _LEVELS[:, None] + amount * cv2.blur(np.stack(curves, 1), (1, 21))
    return Mapping(table_of(np.maximum.accumulate(moved.clip(0), 0)))


def towards_a_stranger(rng: Generator, own: View, stranger: View) -> Mapping:
    """Most of the way to another region's tones, but less far to its colours, which are seldom its light's."""
    ratio = (stranger.quantiles.mean(1, keepdims=True) + 8) / (own.quantiles.mean(1, keepdims=True) + 8)
    tones = (own.quantiles + 8) * ratio - 8
    return matching(own.quantiles, tones + 0.4 * (stranger.quantiles - tones), rng.uniform(0.6, 1))


def falling_on(scene: View, *, mood: bool = False) -> np.ndarray:
    """By rule, the log gains that a whole scene's light would give an object that was photographed in daylight.

    Brightness goes by the whole picture or by its lower part, whichever is darker, so that neither lamps nor a sunset
    count. The cast goes by all that is bright, and is never green. The scene's kind says how far each is its light's,
    but a picture of any kind in which nothing at all is bright was dimly lit.

    A `mood`, which a whole picture takes, goes by the middle tones, and whatever is dark and blue is a dusk.
    """
    colours, weights = scene.pixels[::2, ::2] / 255, scene.weights[::2, ::2] + 1e-3
    brightness = 0.6 * colours @ LUMA + 0.4 * colours.max(2)
    low = weights * np.linspace(0.15, 1, len(weights))[:, None] ** 2.5
    shares, power = ((0.5, 0.7, 0.85), 0.5) if mood else ((0.5, 0.8, 0.93), 1.5)
    levels = (np.quantile(brightness, shares, weights=w, method="inverted_cdf") for w in (low, weights))
    level = min(each @ (0.3, 0.45, 0.25) for each in levels)
    red, green, blue = np.log(np.average(colours, (0, 1), weights * (brightness + 0.01).clip(max=0.8) ** power) + 0.03)
    warmth, tint = (red - blue) / 2 - 0.04, (red + blue) / 2 - green
    dusk = mood * ramp(warmth, -0.08, -0.22) * ramp(level, 0.52, 0.36)
    lit, dimming, share = np.average([scene.kind, DUSK], 0, (1 - dusk, dusk))
    brightest = np.quantile(colours.max(2), 0.995, weights=weights, method="inverted_cdf")
    gain = min(np.clip(level / lit, 0.13, 1) ** dimming, max(brightest / 0.8, 0.15) ** 0.7)
    dark = min(1, 2.2 * (1 - gain))
    warmth = np.clip(share * np.sign(warmth) * max(abs(warmth) - 0.08 * (1 - dark), 0), -0.22, 0.28)
    cast = warmth * np.array([1, 0, -1]) + np.clip(share * tint, 0, 0.2) * np.array([0.3, -0.3, 0.3])
    return np.log(gain) + cast - np.log(np.exp(cast) @ LUMA) - 0.3 * (1 - dark) * cast.max()


def gains(logs: np.ndarray) -> Mapping:
    return Mapping(matrix=np.diag(np.exp(logs)))
