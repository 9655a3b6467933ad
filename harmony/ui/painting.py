"""Brush strokes as a mask, at any size."""

import cv2
import numpy as np

from .document import Stroke

_FRACTION_BITS = 3


def combine(mask: np.ndarray, mark: np.ndarray, erase: bool) -> None:
    """Add a mark to a mask of its size, or take it away, in place."""
    np.minimum(mask, ~mark, out=mask) if erase else np.maximum(mask, mark, out=mask)


def paint(mask: np.ndarray, stroke: Stroke) -> None:
    """Draw a stroke in place. Its softness lies within the brush's outline."""
    size = np.array(mask.shape[::-1])
    points, diameter = np.array(stroke.points) * size - 0.5, stroke.size * size.max()
    left, top = np.clip(points.min(0) - diameter / 2 - 2, 0, size).astype(int)
    right, bottom = np.clip(points.max(0) + diameter / 2 + 3, 0, size).astype(int)
    if right <= left or bottom <= top:
        return
    mark, fade = np.zeros((bottom - top, right - left), np.uint8), diameter * stroke.softness / 2
    line = ((np.concatenate([points, points[-1:]]) - (left, top)) * 2**_FRACTION_BITS).round().astype(np.int32)
    cv2.polylines(mark, [line], False, (255,), max(1, round(diameter - fade)), cv2.LINE_AA, _FRACTION_BITS)
    width = 2 * round(fade / 4) + 1
    combine(mask[top:bottom, left:right], cv2.blur(cv2.blur(mark, (width, width)), (width, width)), stroke.erase)
