"""Texture for a smooth fill: pieces of the picture itself, copied at full size and joined without seams."""

import math

import cv2
import numpy as np

from ..imaging.arrays import bands, convert
from . import patches
from .holes import any_in_cells, smooth_fill

_DEPTH = 34  # of the hole, in the pixels of the copy on which patches are chosen
_REACH = 2.5  # how far a patch may come from, in depths of the hole
_SHIFT = 0.04  # a seam's differences of up to this much spread over a whole patch. Larger ones would stain it


def step_for(area: int, depth: float, allowance: float) -> int:
    """By how much to shrink the copy on which patches are chosen, so that a hole takes about so many at most."""
    step = max(1, round(depth / _DEPTH))
    while area / (80 * step**2) + area / (15 * depth * step) > allowance:  # for its inside, and along its edge
        step += 1
    return step


def add_texture(canvas: np.ndarray, pixels: np.ndarray, known: np.ndarray, hole: np.ndarray, step: int) -> None:
    """Replace a hole's part of a smooth float32 fill, in place, with patches of the `known` pixels."""
    wanted, whole, smooth = any_in_cells(hole, step), ~any_in_cells(~known, step), _shrunk(canvas, step)
    if not whole.any():
        return
    for rows in bands(canvas):
        cv2.copyTo(convert(pixels[rows], np.float32), known[rows].view(np.uint8), canvas[rows])
    # The smooth fill was made so small that things near the hole have bled into it: it is made to meet the rim.
    guide = _shrunk(canvas, step)
    guide += smooth_fill(guide - smooth, (whole & _widened(wanted, 2)).astype(np.float32)) * ~whole[..., None]
    done, reach = known.copy(), max(48, round(_REACH * min(float(_distance(whole)[wanted].max()), max(whole.shape))))
    for patch in patches.choose(guide, _grain(canvas, step), whole, wanted, reach):
        _paste(canvas, done, hole, patch, step)


def _shrunk(values: np.ndarray, step: int) -> np.ndarray:
    """The mean of each whole cell. Those that the border cuts short repeat their neighbours."""
    rows, columns = (max(1, n // step) for n in values.shape[:2])
    small = cv2.resize(values[: rows * step, : columns * step], (columns, rows), interpolation=cv2.INTER_AREA)
    below, beside = (math.ceil(n / step) - kept for n, kept in zip(values.shape, (rows, columns), strict=False))
    return cv2.copyMakeBorder(small, 0, below, 0, beside, cv2.BORDER_REPLICATE)


def _widened(mask: np.ndarray, by: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8)) > 0


def _distance(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)


def _grain(canvas: np.ndarray, step: int) -> np.ndarray:
    detail = _detail(canvas, step // 4 + 1)
    return 2 * _shrunk(np.abs(detail, out=detail), step)


def _detail(pixels: np.ndarray, radius: int) -> np.ndarray:
    grey: np.ndarray = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    grey -= cv2.blur(grey, (2 * radius + 1,) * 2)
    return grey


def _paste(canvas: np.ndarray, done: np.ndarray, hole: np.ndarray, patch: patches.Patch, step: int) -> None:
    """Copy a patch at full size. Its difference from what it meets fades inwards, which hides the seam."""
    window = tuple(slice(side.start * step, side.stop * step) for side in patch.window)
    old, done = canvas[window], done[window]
    new = _aligned(canvas, patch.matrix, old, done, step)
    outline = cv2.resize(patch.taken * np.uint8(255), None, fx=step, fy=step)[: len(old), : old.shape[1]]
    taken = hole[window] & ((outline > 127) | ((outline > 0) & ~done))
    seam = done & ~taken & _widened(taken, 1)
    if seam.any():
        gap = old - new
        # A patch that is off by the same all along its seam is moved as a whole.
        offset = np.median(gap[seam], 0)
        offset /= 1 + (np.abs(gap[seam] - offset).mean() / _SHIFT) ** 2
        change = smooth_fill(gap - offset, seam * np.float32(step))
        limit = _SHIFT + np.exp(_distance(seam) / (-1.5 * step))
        new = new + offset + change * cv2.merge([limit / np.maximum.reduce([*cv2.split(np.abs(change)), limit])] * 3)
    # Over earlier patches it fades out within a cell.
    share = np.maximum(taken, (hole[window] & done) * (1 - _distance(taken) / step))
    old += (new.clip(0, 1) - old) * cv2.merge([share] * 3)
    done |= taken


def _aligned(canvas: np.ndarray, matrix: np.ndarray, old: np.ndarray, done: np.ndarray, step: int) -> np.ndarray:
    """A patch's pixels, from within half a step of where the small copy's map puts them."""
    slack, centre = step // 2, (step - 1) / 2
    shift = matrix[:, 2] * step + centre - matrix[:, :2].sum(1) * (centre + slack)
    area = patches.warped(canvas, np.column_stack([matrix[:, :2], shift]), tuple(n + 2 * slack for n in done.shape))
    around, wanted = (_detail(x, 2 * step) for x in (area, old))
    x, y = cv2.minMaxLoc(cv2.matchTemplate(around, wanted * done, cv2.TM_CCORR))[3]
    return area[y : y + len(old), x : x + old.shape[1]]
