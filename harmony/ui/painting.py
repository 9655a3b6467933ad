"""Brush strokes and edges as a mask, at any size."""

import cv2
import numpy as np

from ..imaging import masks
from ..imaging.arrays import bounds
from ..scene.layers import PlacedLayer
from .document import Shape, Stroke

_FRACTION_BITS = 3
_RIM = 0.005  # of the picture's longer side: how far a thing's colour reaches past a tight mask
_MISSED = 0.025  # of a large thing's size: how far its tips stand out of one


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


def region(mask: np.ndarray, shape: Shape) -> PlacedLayer:
    """What a mask selects, with a shape's edge, in a window of its own."""
    x, y, width, height = bounds(mask)
    shrink, feather = (value * max(width, height) / 100 for value in shape.edge)
    margin = int(max(-shrink, 0) + feather) + 3
    left, top = max(x - margin, 0), max(y - margin, 0)
    part = mask[top : y + height + margin, left : x + width + margin].copy()
    return PlacedLayer(masks.refine(part, shrink=shrink, feather=feather), None, left, top)


def inwards(mask: np.ndarray, shape: Shape, length: float) -> np.ndarray:
    """A cut-out of that length with a shape's edge, which stays within the old one since the cut-out ends there."""
    shrink, feather = (value * length / 100 for value in shape.edge)
    return np.minimum(mask, masks.refine(mask, shrink=max(shrink, 0) + feather, feather=feather))


def hole(mask: np.ndarray, shape: Shape) -> np.ndarray:
    """What must be filled for a selected thing to be gone: its soft edge and a rim round it too."""
    layer, rim = region(mask, shape), max(_RIM * max(mask.shape), _MISSED * cv2.countNonZero(mask) ** 0.5, 3)
    x, y, reach = layer.left, layer.top, int(2 * rim) + 2
    window = np.s_[max(y - reach, 0) : layer.window[0].stop + reach, max(x - reach, 0) : layer.window[1].stop + reach]
    result = np.zeros_like(mask)
    result[layer.window] = layer.mask
    result[window] = masks.refine((result[window] > 16) * np.uint8(255), shrink=-1.25 * rim, feather=rim / 4)
    return result


def traced(layer: PlacedLayer, size: tuple[int, int]) -> list[list[float]]:
    """A layer's outlines, each as x, y, x, y... in shares of a scene of (width, height)."""
    assert layer.mask is not None
    solid = (layer.mask > layer.mask.max() // 2).view(np.uint8)
    contours = sorted(cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0], key=len)[-200:]
    corner = np.array([layer.left, layer.top]) + 0.5
    return [((cv2.approxPolyDP(x, 0.8, True)[:, 0] + corner) / size).round(4).ravel().tolist() for x in contours]
