"""Telling that a subject stands against the light, and the curve that lifts it.

A curve treats a shade alike wherever it is, so it cannot make a halo. Every cue is a ramp, so a clip does not flicker.
"""

from dataclasses import replace

import cv2
import numpy as np

from ..edit.axes import LUMA
from ..edit.edit import Edit
from ..imaging.filters import ramp

SIZE = 96  # of the square copy that is read
_GOAL, _MOST = 0.56, 3.0  # where the subject's lighter parts belong, and the largest gain towards that
_Y, _X = (np.mgrid[:SIZE, :SIZE].astype(np.float32) + 0.5) / SIZE
_SIDE = np.abs(2 * _X - 1)
# Weights over the picture: where a subject is, where what is behind it shows, and what it stands on.
_MIDDLE = np.exp(-((_SIDE / 0.8) ** 2) - ((_Y - 0.6) / 0.45) ** 2)
_BEHIND = np.maximum(ramp(_Y, 0.3, 0.1), ramp(_SIDE, 0.6, 0.85) * ramp(_Y, 0.7, 0.4))
_GROUND = ramp(_Y, 0.8, 0.9) * ramp(_SIDE, 1, 0.2)


def lifted(edit: Edit, image: np.ndarray, visible: np.ndarray) -> Edit:
    """An edit, and after it the lift that a small float32 copy still needs. `visible` is the copy's opacity."""

    def mean(values: np.ndarray, weights: np.ndarray) -> float:
        return float((values * weights * visible).sum() / ((weights * visible).sum() + 1e-3))

    luma, high = image @ np.array(LUMA, np.float32), image.max(2)
    value = (luma + high) / 2
    bright = ramp(luma, 0.48, 0.72)
    # What is dark and broad, with its own highlights.
    opened = cv2.morphologyEx(cv2.blur(value, (3, 3)), cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    subject = cv2.erode(ramp(opened, 0.42, 0.28), np.ones((5, 5), np.uint8))
    level = mean(value**4, subject * _MIDDLE * ramp(value, 0.7, 0.5)) ** 0.25  # but not the sky through its gaps

    against_light = ramp(mean(bright, _BEHIND) + mean(ramp(value, 0.88, 0.97), ramp(_Y, 0.8, 0.6)), 0.3, 0.6)
    large = ramp(mean(subject, _MIDDLE**3), 0.1, 0.27)
    # A thing that is merely dark stands on lit ground, or has a lit face. One in shade keeps its colours, all dim.
    dim_ground = ramp(mean(ramp(value, 0.3, 0.55), _GROUND), 0.5, 0.2)
    colour = (high - image[..., 2]) / (high + 0.08)  # not blue, which black takes from the sky
    dim_colours = ramp(level, 0.27, 0.21) * ramp(mean(colour, subject * _MIDDLE), 0.08, 0.17)
    no_lit_face = ramp(mean(_lit_skin(image, high), _MIDDLE), 0.015, 0.004)
    backlit = float(against_light * large * max(dim_ground, dim_colours) * no_lit_face)

    left = float(np.interp(level, np.linspace(0, 1, len(edit.curves)), edit.curves.mean(1)))
    gain = backlit * (np.clip(_GOAL / max(left, 1e-3), 1, _MOST) - 1)
    if not gain:
        return edit
    # Black stays where it is, and so does everything from the backdrop's brightness up.
    black, top = 0.7 * float(np.quantile(luma, 0.01)), np.clip(mean(luma, bright * _BEHIND), 0.6, 0.85)
    along = ramp(edit.curves, black, top)
    curves = edit.curves + gain * (top - black) * along * (1 - along) ** 2
    return replace(edit, curves=curves.astype(np.float32), keep_colour=0.7 * float(ramp(gain, 0, 0.8)))


def _lit_skin(image: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Where a skin's colour is well lit. A sunset has that colour too, but it lies round the sun, or right across."""
    red, green, blue = cv2.split(image / (high[..., None] + 1e-3))
    hue = ramp(red - green, 0.06, 0.12) * ramp(green - blue, -0.02, 0.03) * ramp(blue, 0.2, 0.35)
    sun = cv2.dilate(_central(ramp(image.min(2), 0.82, 0.92)), np.ones((31, 61), np.uint8))
    return _central(hue * ramp(high, 0.4, 0.55)) * (1 - sun)


def _central(found: np.ndarray) -> np.ndarray:
    """The blobs of a map that are in the middle of the picture, with none at its sides at that height."""
    sides = cv2.blur(found[:, _SIDE[0] > 0.7].mean(1, keepdims=True), (1, 15))
    return cv2.erode(found, np.ones((3, 3), np.uint8)) * ramp(sides, 0.2, 0.05) * (_SIDE < 0.6)
