"""Placing a cut-out on a background."""

import math
from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from ..errors import HarmonyError, finite
from ..imaging import colour
from ..imaging.arrays import bands, convert
from ..imaging.picture import Picture
from .layers import PlacedLayer

_TILE = 512  # a cut-out is warped in squares of this side, so that it never exists in floats at full size


def cut(picture: Picture, mask: np.ndarray) -> Picture:
    """What a 0-255 mask selects, on transparency. Nothing of the rest stays hidden in it."""
    opacity = convert(mask, np.float32) * (1 if picture.alpha is None else convert(picture.alpha, np.float32))
    alpha = convert(opacity, picture.pixels.dtype)
    return replace(picture, pixels=picture.pixels * (alpha > 0)[..., None], alpha=alpha)


def place(
    scene: Picture, cutout: Picture, at: tuple[float, float] | None, scale: float, rotate: float, flip: bool
) -> PlacedLayer:
    """The cut-out on the scene's pixel grid, with the scene's depth and colour space."""
    if at is not None and np.shape(at) != (2,):
        raise HarmonyError(f"at must be a pair (x, y), not {at!r}.")
    centre = np.array(scene.size) / 2 if at is None else np.array([finite("at", value) for value in at])
    scale, angle = finite("scale", scale), math.radians(finite("rotate", rotate))
    if not 0 < scale <= 1000:
        raise HarmonyError(f"scale must be above 0 and at most 1000, not {scale:g}.")
    size = np.array(cutout.size) * scale
    # Warping alone would alias.
    shrunk = _shrunk(cutout, (max(1, round(size[0])), max(1, round(size[1])))) if scale < 1 else None
    own = np.array(cutout.size if shrunk is None else shrunk.shape[1::-1])
    size = size if scale > 1 else own
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    linear = turn * size / own * (-1 if flip else 1, 1)
    reach = np.abs(turn) @ size / 2
    centre = np.round(centre - reach) + reach  # on whole pixels, so that a plain paste is not blurred
    margin = math.ceil(scale)
    left, top = np.clip(centre - reach - margin, 0, scene.size).astype(int)
    right, bottom = np.clip(centre + reach + margin + 1, 0, scene.size).astype(int)
    layer = np.zeros((bottom - top, right - left, 3), scene.pixels.dtype)
    opacity = np.zeros(layer.shape[:2], layer.dtype)
    inverse = np.linalg.inv(linear)
    depth = replace(cutout, pixels=np.empty(0, max(scene.pixels.dtype, cutout.pixels.dtype, key=lambda x: x.itemsize)))
    for y, x in product(range(top, bottom, _TILE), range(left, right, _TILE)):
        width, height = min(_TILE, right - x), min(_TILE, bottom - y)
        corners = (np.array([*product((x, x + width), (y, y + height))]) - centre) @ inverse.T + own / 2
        start, stop = (np.clip(end, 0, own).astype(int) for end in (corners.min(0) - 2, corners.max(0) + 3))
        if (stop <= start).any():
            continue
        window = slice(start[1], stop[1]), slice(start[0], stop[0])
        rgba = cutout.cropped(window).premultiplied() if shrunk is None else shrunk[window]
        shift = centre - (x, y) - 0.5 - linear @ (own / 2 - 0.5 - start)
        part = depth.with_premultiplied(cv2.warpAffine(rgba, np.column_stack([linear, shift]), (width, height)))
        part = replace(part, pixels=colour.transform(part.pixels, cutout.profile, scene.profile)).astype(layer.dtype)
        tile = np.s_[y - top : y - top + height, x - left : x - left + width]
        layer[tile], opacity[tile] = part.pixels, part.alpha
    placed = PlacedLayer.of(replace(scene, pixels=layer, alpha=opacity, credits=cutout.credits), int(left), int(top))
    if not np.any(placed.mask):
        raise HarmonyError(f"No visible part of the cut-out lands on the {scene.size[0]}x{scene.size[1]} background.")
    return placed


def _shrunk(cutout: Picture, size: tuple[int, int]) -> np.ndarray:
    """Premultiplied, and averaged down to (width, height): across and then down, a band at a time, in one array."""
    rgba = np.empty((cutout.size[1], size[0], 4), np.float32)
    for rows in bands(cutout.pixels):
        band = cutout.cropped((rows, slice(None))).premultiplied()
        rgba[rows] = cv2.resize(band, (size[0], len(band)), interpolation=cv2.INTER_AREA)
    for columns in bands(rgba.swapaxes(0, 1)):
        band = rgba[:, columns]
        band[: size[1]] = cv2.resize(band, (band.shape[1], size[1]), interpolation=cv2.INTER_AREA)
    return rgba[: size[1]]
