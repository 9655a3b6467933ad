"""An object without its scene, or a scene without its object, as a small square. Training and inference share this.

A rim along the mask's edge is left out of both, so a painted mask, a fringe or JPEG's blocks hardly change the view.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.arrays import Window, bounds, convert, resize, thin, within
from ..imaging.picture import Picture
from ..networks.default.matcher import CELLS, LEVELS, PATCHES, PLACE, SIZE
from ..scene.layers import PlacedLayer

DETAIL = 64  # pixels a side that colours are measured on
_RIM = 0.022  # as a share of the picture's longer side
_TRACE = np.float32(1e-7)  # the least weight, so that no mean is of nothing
_BLACK = 4  # levels added before dividing, so that the noise in a black picture is not blown up
# Fixed grain, under which a smooth backdrop looks the same to the backbone with or without JPEG's faint blocks.
_DITHER = np.random.RandomState(0).normal(0, 0.025, (SIZE, SIZE, 3)).astype(np.float32)
_POWER = 8  # of the means that stand for a patch's highlights and shadows
_VALUES = np.linspace(0, 1, 256, dtype=np.float32)
_POWERS = (_VALUES + 1e-3) ** _POWER, (1 + 1e-3 - _VALUES) ** _POWER
_LEVELS, _TOPS = np.array(LEVELS), np.arange(256) + 0.5


class RegionView(NamedTuple):
    image: np.ndarray  # (SIZE, SIZE, 3) float32: divided by its mean colour, so that it looks alike in any light
    pixels: np.ndarray  # (DETAIL, DETAIL, 3) uint8: its true colours
    weights: np.ndarray  # (DETAIL, DETAIL) float32: how much each of those counts
    place: np.ndarray  # from `place_of`


def region_view(picture: Picture, mask: np.ndarray | None) -> RegionView:
    """The view of what a 0-255 mask selects, or with no mask of the whole picture."""
    window = window_of(mask)
    weights = np.ones((SIZE, SIZE), np.float32) if mask is None else _core(mask[window], _RIM * max(mask.shape))
    return _view(picture.cropped(window), weights, place_of(mask))


def cutout_view(cutout: PlacedLayer, size: tuple[int, int], place: np.ndarray) -> RegionView:
    """What `region_view` would make of a cut-out in a scene of (width, height), without that scene."""
    assert cutout.mask is not None
    x, y, width, height = bounds(cutout.mask)
    rows, columns = _around(cutout.left + x, cutout.top + y, width, height)
    shape = min(columns.stop, size[0]) - columns.start, min(rows.stop, size[1]) - rows.start
    near = cutout.reframed(columns.start, rows.start, shape)
    assert near.mask is not None
    assert near.picture is not None
    return _view(near.picture, _core(near.mask, _RIM * max(size)), place)


def _view(picture: Picture, weights: np.ndarray, place: np.ndarray) -> RegionView:
    small = picture.resized((SIZE, SIZE))
    if small.alpha is not None:
        weights = weights * convert(small.alpha, np.float32)
    weights = weights / max(float(weights.max()), 1e-6) + _TRACE
    values, spread = small.srgb8().astype(np.float32), cv2.merge([weights] * 3)
    weighted, shares = (resize(x, (DETAIL, DETAIL)) for x in (values * spread, spread))
    scale = 0.45 / (np.divide(cv2.sumElems(weighted)[:3], cv2.sumElems(shares)[0]) + _BLACK)
    image = np.minimum(cv2.transform(values, np.column_stack([np.diag(scale), _BLACK * scale])), 1.5)
    image += _DITHER
    pixels = cv2.convertScaleAbs(weighted / shares)
    return RegionView((image - 0.45) * spread + 0.45, pixels, shares[..., 0].copy(), place)


def colours_of(pixels: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A view's `colours` and `weights`, as a `Region` holds them.

    Training must relight the pixels and then call this. Were it to relight these summaries instead, they would disagree
    with each other in a way that gives the light away, and the network would learn nothing else.
    """
    spread, shares = cv2.merge([weights] * 3), resize(weights, (CELLS, CELLS))
    cells = resize(cv2.LUT(pixels, _VALUES) * spread, (CELLS, CELLS)) / shares[..., None]
    high, low = (
        (resize(cv2.LUT(pixels, table) * spread, (PATCHES, PATCHES)) / resize(shares, (PATCHES, PATCHES))[..., None])
        ** (1 / _POWER)
        for table in _POWERS
    )
    parts = [x.reshape(-1, 3) for x in (cells, high, 1 - low, quantiles(pixels, weights) / 255)]
    return np.concatenate(parts), shares


def quantiles(pixels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each channel's value at the `LEVELS`, from 0 to 255: (len(LEVELS), 3) float32."""
    found, shares = np.empty((len(LEVELS), 3), np.float32), weights.ravel().astype(float)
    for n, channel in enumerate(pixels.reshape(-1, 3).T):
        total = np.bincount(channel, shares, 256).cumsum()
        found[:, n] = np.interp(_LEVELS * total[-1], total, _TOPS)
    return found.clip(0, 255)


def place_of(mask: np.ndarray | None) -> np.ndarray:
    """How much of each part of the picture a mask selects: (PLACE * PLACE,)."""
    if mask is None:
        return np.ones(PLACE**2, np.float32)
    return resize(convert(thin(mask, (4 * PLACE,) * 2), np.float32), (PLACE, PLACE)).ravel()


def window_of(mask: np.ndarray | None) -> Window:
    """The part of a picture that the view of a mask shows."""
    return _around(*bounds(mask)) if mask is not None and cv2.hasNonZero(mask) else np.s_[:, :]


def _around(left: int, top: int, width: int, height: int) -> Window:
    """A box, with a margin in which a region's edge shows."""
    x, y = math.ceil(width / 50), math.ceil(height / 50)
    return np.s_[max(top - y, 0) : top + height + y, max(left - x, 0) : left + width + x]


def _core(mask: np.ndarray, rim: float) -> np.ndarray:
    """(SIZE, SIZE) weights that fade in at about `rim` pixels inside a mask's edge, or less in a thin one."""
    size = within(mask.shape[::-1], 192)
    small = resize(thin(mask, size), size)
    depth = cv2.distanceTransform((small > small.max() // 2).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    reach = max(min(rim * max(size) / max(mask.shape), 0.4 * float(depth.max())), 0.5)
    return resize((np.minimum(depth, 2 * reach) / (0.6 * reach) - 1).clip(0, 1), (SIZE, SIZE))
