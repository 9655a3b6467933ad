"""Measuring how soft a picture's edges are."""

import cv2
import numpy as np

from ..imaging.arrays import Window, peak, resize
from ..imaging.picture import Picture

_TILE, _TILES = 48, 20  # pixels a side in a tile, and how many are read
_RIM = 6  # pixels of a tile's border, which its neighbour in the strip spoils
_INNER = np.pad(np.ones((_TILE - 2 * _RIM,) * 2, bool), _RIM)
_FINE, _COARSE = 1.0, 2.2
_SOBEL = 0.4  # the variance that the derivative's own kernel adds


def measure(picture: Picture) -> float | None:
    """The deviation, in pixels, of the Gaussian that blurs the strongest edges. None if there is no edge to tell by.

    Further blurring flattens a sharp edge more than a soft one (Zhuo and Sim, 2011). Transparency counts as an edge.
    """
    width, height = (max(1, min(side // 4, 96)) for side in picture.size)
    small = _grey(picture.decimated((2 * width, 2 * height)), np.s_[:, :], (width, height))
    contrast = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    y, x = np.nonzero(contrast >= cv2.dilate(contrast, np.ones((5, 5), np.uint8)))
    strongest = np.argsort(-contrast[y, x], kind="stable")[:_TILES]
    centres = (np.column_stack([x, y])[strongest] + 0.5) * np.divide(picture.size, small.shape[::-1])
    found = None
    for zoom in (1, 2, 4, 8):  # a wide blur is read on a smaller copy, where noise does not swamp it
        side = _TILE * zoom
        if side > min(picture.size):
            break
        corners = (centres - side / 2).clip(0, np.subtract(picture.size, side)).astype(int)
        step = max(zoom // 4, 1)
        windows = (np.s_[top : top + side : step, left : left + side : step] for left, top in corners)
        sigma = _width(np.hstack([_grey(picture, window, (_TILE, _TILE)) for window in windows]))
        if sigma is not None:
            found = max((sigma * zoom) ** 2 - (zoom**2 - 1) / 12, 0) ** 0.5
            if sigma < 1.6:
                break
    return found


def _grey(picture: Picture, window: Window, size: tuple[int, int]) -> np.ndarray:
    grey = picture.pixels[window][..., 1].astype(np.float32)
    white = peak(picture.pixels.dtype)
    if picture.alpha is not None:
        grey = (grey / white + 0.25) * picture.alpha[window].astype(np.float32)
    return resize(grey, size) / white


def _width(strip: np.ndarray) -> float | None:
    slopes = []
    for sigma in (_FINE, _COARSE):
        smooth = cv2.GaussianBlur(strip, (0, 0), sigma)
        slopes.append([cv2.Sobel(smooth, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))])
    # A step is steepest at one place under both blurs, which the flank of a thin line is not.
    scaled = [[(part * 16000).astype(np.int16) for part in slope] for slope in slopes]
    crests = [cv2.Canny(dx, dy, 100, 100, L2gradient=True) for dx, dy in scaled]
    steps = np.flatnonzero((cv2.bitwise_and(*crests) > 0) & np.tile(_INNER, strip.shape[1] // _TILE))
    fine, coarse = (np.array([part.take(steps) for part in slope]) for slope in slopes)
    if fine.shape[1] < 30:
        return None
    strength = np.square(coarse).sum(0)
    ratios = ((fine * coarse).sum(0) / strength)[strength >= np.quantile(strength, 0.6)]
    squared = max(np.median(ratios) ** 2, 1.02)
    return max((_COARSE**2 - squared * _FINE**2) / (squared - 1) - _SOBEL, 0) ** 0.5
