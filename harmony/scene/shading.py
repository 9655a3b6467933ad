"""Lighting one side of an object, by the shape that its outline suggests."""

import math

import cv2
import numpy as np

from ..imaging.arrays import resize, within
from ..imaging.filters import Field, blurred
from .casting import foreshortening
from .outline import Outline
from .shadow import Shadow

_SIDE = 96
_DEPTH = 0.9  # of the true contrast: a photographed object has shading of its own already
_SIDELIT = 0.25  # how far an object that is lit from the side faces the sun, on the whole
_BACKLIT = 2.2  # a camera that faces the sun exposes for the sky, which darkens the object further
_TERMINATOR = 0.3  # how gradually light gives way to shade, since the shape is a guess


def gains(outline: Outline, shadow: Shadow, powers: np.ndarray) -> Field:
    """Gains for encoded values, which leave the object as bright as it was unless the sun is behind it.

    `powers` deepen each channel's.
    """
    size = within((outline.alpha.shape[1], outline.alpha.shape[0]), _SIDE)
    inside, cell = resize(outline.alpha, size) + np.float32(1e-6), outline.extent / size
    relief = blurred(np.pad(resize(outline.relief, size), 4), 1) * (size[0] / outline.alpha.shape[1])
    down, across = (slope[4:-4, 4:-4] for slope in np.gradient(relief))
    normals = np.dstack([-across, -down, np.ones_like(down)])
    facing = normals @ _towards_sun(shadow) / np.linalg.norm(normals, axis=2)
    logs = blurred((_log_light(facing, shadow) * inside).astype(np.float32), 1.5) / blurred(inside, 1.5)
    mean = np.average(logs, weights=inside)
    logs += _BACKLIT * min(mean - _log_light(_SIDELIT, shadow), 0) - mean
    return Field(cv2.exp(logs[..., None] * (powers * (_DEPTH / 2.2)).astype(np.float32)), outline.corner, cell)


def _log_light(facing: np.ndarray | float, shadow: Shadow) -> np.ndarray:
    """From the sun, the sky and the sunlit ground, by the cosine between a surface's normal and the sun."""
    return np.log(1 - 0.85 * shadow.opacity + 0.65 * shadow.opacity * (facing + np.hypot(facing, _TERMINATOR)))


def _towards_sun(shadow: Shadow) -> np.ndarray:
    """A unit vector: right, down the picture, and out of it."""
    sine = foreshortening(shadow)
    cosine = math.sqrt(1 - sine**2)
    right, near = -shadow.offset * cosine / (1, sine)  # along the ground, for each unit of height
    vector = np.array([right, near * sine - cosine, near * cosine + sine])
    return vector / np.linalg.norm(vector)
