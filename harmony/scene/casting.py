"""How much of the sun and of the sky an object hides from level ground."""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.filters import blurred, ramp
from .outline import Outline
from .shadow import Shadow

# These were fitted to path-traced figures, animals, bottles, boxes and furniture, seen from 6 to 34 degrees above.
_TILT = 0.34  # how far the ground is foreshortened
_BEHIND = 0.25  # in radii: how far up the picture from a ball's lower edge the ground under its middle is

_HIDES = 1.2  # makes up for the balls that are left out
_REFLECTS = 0.75  # of its brightness: how much of the hidden sky an object gives back
_CREASE = 2.0  # how dark the line under a sole is
_FAINTEST = 0.012  # a share of the light. Less is left out, so that a shadow ends
_BALLS = 40  # how many low balls hide the sky, and how many high ones
_LOW = 12  # cells
_COARSE = np.array([6, 2])
_CIRCLE = np.array([(math.cos(turn), math.sin(turn)) for turn in np.linspace(0, 2 * math.pi, 32, endpoint=False)])


class Cast(NamedTuple):
    """The share of the light that is lost, on an outline's grid."""

    loss: np.ndarray
    corner: np.ndarray  # its top left, in cells from the outline's


def cast(outline: Outline, shadow: Shadow, size: tuple[int, int], brightness: float) -> Cast | None:
    """The shadow on a scene of (width, height), or None. `brightness` is the object's, in linear light."""
    frame = (np.array([(0, 0), size]) - outline.corner) / outline.cell
    parts = []
    if shadow.opacity > 0 and (sun := _sun(outline, shadow, frame)):
        parts.append(Cast(sun.loss * np.float32(shadow.opacity), sun.corner))
    if shadow.contact > 0:
        sky = _sky(outline, shadow.contact * _HIDES * (1 - _REFLECTS * brightness))
        parts.append(Cast(sky.loss * np.float32(1 - shadow.opacity), sky.corner))
    if not parts:
        return None
    start = np.min([part.corner for part in parts], 0)
    stop = np.max([part.corner + part.loss.shape[::-1] for part in parts], 0)
    loss = np.zeros((stop - start)[::-1], np.float32)
    for part in parts:
        x, y = part.corner - start
        loss[y : y + part.loss.shape[0], x : x + part.loss.shape[1]] += part.loss
    loss *= outline.density
    loss = np.minimum(loss, 2 * (loss - _FAINTEST)).clip(0, 1)
    x, y, width, height = cv2.boundingRect((loss > 0).view(np.uint8))
    return Cast(loss[y : y + height, x : x + width], start + np.array([x, y])) if width else None


def foreshortening(shadow: Shadow) -> float:
    """The sine of the camera's angle to the ground. A shadow that runs far up or down the picture shows a high one."""
    return min(max(_TILT, abs(shadow.offset[1]) / 2), 0.8)


def _sun(outline: Outline, shadow: Shadow, frame: np.ndarray) -> Cast | None:
    """Each ball casts an ellipse. Their union is blurred by the height of what casts it."""
    x, y, radius = outline.balls.T
    offset, tilt = shadow.offset, foreshortening(shadow)
    ground = outline.ground(x, y) - _BEHIND * radius
    heights = np.maximum(ground - y, 0)
    centres = np.column_stack([x, ground]) + heights[:, None] * offset
    ellipse = np.diag([1, tilt**2]) + np.outer(offset, offset)
    ray = math.hypot(1, offset[0], offset[1] / tilt)
    tallest = max(heights.max(), 1)
    widest = 0.6 * math.tan(math.radians(shadow.softness)) * ray * tallest * np.sqrt(ellipse.diagonal())
    widest = np.minimum(widest, len(outline.alpha))
    rims = centres[:, None] + np.maximum(radius - 0.3, 0)[:, None, None] * (_CIRCLE @ np.linalg.cholesky(ellipse).T)
    margin = 3 * widest + 3
    start = np.floor(np.maximum(rims.min((0, 1)), frame[0]) - margin).astype(int)
    stop = np.ceil(np.minimum(rims.max((0, 1)), frame[1]) + margin).astype(int)
    if (stop <= start).any():
        return None
    drawn, polygons = np.zeros((stop - start)[::-1], np.uint8), ((rims - start - 0.5) * 16).round().astype(np.int32)
    for n in np.argsort(-heights):  # the lowest, whose shadow is sharpest, comes last
        cv2.fillConvexPoly(drawn, polygons[n], (1 + 254 * heights[n] / tallest,), cv2.LINE_8, 4)
    hidden = (drawn > 0).astype(np.float32)
    softest = blurred(hidden, *np.hypot(widest, 0.7))
    distance = blurred(drawn * np.float32(1 / 255), *np.hypot(widest, 0.7)) / (softest + 1e-6)
    loss, last = blurred(hidden, 0.7), 0.0
    for share in (1 / 8, 1 / 4, 1 / 2, 1):
        softer = softest if share == 1 else blurred(hidden, *np.hypot(share * widest, 0.7))
        loss += (softer - loss) * ((distance - last) / (share - last)).clip(0, 1)
        last = share
    return Cast(loss, start)


@lru_cache(8)  # it stays as it is while the sun is dragged
def _sky(outline: Outline, contact: float) -> Cast:
    """A ball hides radius ** 2 * height / distance ** 3 of the sky. High balls are summed on a coarse grid."""
    x, y, radius = outline.balls.T
    ground = outline.ground(x, y) - _BEHIND * radius
    heights = np.maximum(ground - y, 0.3 * radius) + 0.5
    balls = np.column_stack([x, ground, heights, radius**2 * heights, outline.shares]).astype(np.float32)
    order = np.argsort(-outline.shares * radius**1.5, kind="stable")
    low, high = (balls[order[chosen[order]][:_BALLS]] for chosen in (heights < _LOW, heights >= _LOW))
    reach = (1.7 * len(outline.alpha) + 8 * _LOW) * np.array([1, _TILT])
    start = np.floor((0, ground.min()) - reach).astype(int)
    cells = np.ceil((reach - start + (outline.alpha.shape[1], ground.max())) / _COARSE).astype(int)
    across, down = ((start[n] + (np.arange(cells[n]) + 0.5) * _COARSE[n]).astype(np.float32) for n in (0, 1))
    total = sum((_hidden(ball, across, down) for ball in high), np.zeros(cells[::-1], np.float32))
    total *= _taper(cells[1], reach[1] / _COARSE[1])[:, None] * _taper(cells[0], reach[0] / _COARSE[0])
    total = cv2.resize(total, (cells * _COARSE).tolist())
    across, down = (np.arange(side, dtype=np.float32) + start[n] + 0.5 for n, side in enumerate(total.shape[::-1]))
    for ball in low:
        near = 7 * ball[2] * np.array([1, _TILT])
        (left, top), (right, bottom) = (ball[:2] - start + (-near, near + 1)).astype(int)
        hidden = _hidden(ball, across[left:right], down[top:bottom])
        total[top:bottom, left:right] += np.maximum(hidden - hidden[:, 0].max(), 0)
    crease, corner = _crease(outline)
    left, top = corner - start
    total[top : top + crease.shape[0], left : left + crease.shape[1]] += crease
    return Cast(1 - cv2.exp(total * -contact), start)


def _crease(outline: Outline) -> Cast:
    """The dark line where a sole meets the ground, which balls are too round to make."""
    x, y, touch = outline.soles.T
    width = max(0.008 * max(outline.alpha.shape), 0.7)
    margin = math.ceil(4 * width)
    corner = np.array([-margin, int(y.min()) - margin])
    line = np.zeros((int(np.ptp(y)) + 2 * margin, outline.alpha.shape[1] + 2 * margin), np.float32)
    line[y.astype(int) - 1 - corner[1], x.astype(int) + margin] = touch
    return Cast(blurred(line, 1.3 * width, width) * (_CREASE * width), corner)


def _hidden(ball: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    x, ground, height, size, share = ball
    squared = np.square(across - x) + (np.square((down - ground) / _TILT) + height**2)[:, None]
    return np.minimum(size / (squared * np.sqrt(squared)), 1.5) * share


def _taper(count: int, margin: float) -> np.ndarray:
    return ramp(np.minimum(np.arange(count), np.arange(count)[::-1]), 0, margin / 4).astype(np.float32)
