"""Placing a cut-out on a background."""

import math
from dataclasses import replace
from itertools import product
from typing import Any, Literal, get_args

import cv2
import numpy as np

from ..errors import HarmonyError, finite
from ..imaging import colour
from ..imaging.arrays import Window, bands, convert, peak, resize, thin
from ..imaging.picture import Picture
from .layers import PlacedLayer
from .outline import SIDE, Outline, is_severed

_CACHED = 2**17  # values that stay in the processor's cache as floats
_TILE = 256  # a cut-out is warped in squares of this side, so that it never exists in floats at full size
_FAINT = 0.1  # of a cut-out's greatest opacity: what is fainter counts for neither its size nor its place
_BASELINE = 0.9  # of the scene's height: where a foot stands unless it is told

Anchor = Literal["centre", "foot", "frame"]


class OutOfView(HarmonyError):
    pass


def cut(picture: Picture, mask: np.ndarray) -> Picture:
    """What a 0-255 mask selects, on transparency. Nothing of the rest stays hidden in it."""
    alpha = convert(mask, picture.pixels.dtype).copy()
    if picture.alpha is not None:
        for rows in bands(alpha):
            alpha[rows] = convert(
                convert(mask[rows], np.float32) * convert(picture.alpha[rows], np.float32), alpha.dtype
            )
    return replace(picture, pixels=picture.pixels * (alpha > 0)[..., None], alpha=alpha)


def visible(cutout: Picture) -> Window:
    """The window round what can be seen of a cut-out."""
    outline = _outline(cutout)
    (left, top), (right, bottom) = outline.min(0), outline.max(0)
    return np.s_[top:bottom, left:right]


def position(
    size: tuple[int, int],
    cutout: Picture,
    at: tuple[float, float] | None,
    scale: float,
    rotate: float,
    flip: bool,
    fit: float | None = None,
    anchor: Anchor | None = None,
) -> tuple[np.ndarray, float]:
    """Where the middle of a cut-out's frame goes in a scene of (width, height), and its scale. `Layer` explains."""
    if at is not None and np.shape(at) != (2,):
        raise HarmonyError(f"at must be a pair (x, y), not {at!r}.")
    if anchor not in (None, *get_args(Anchor)):
        raise HarmonyError(f"anchor must be one of {', '.join(get_args(Anchor))}, not {anchor!r}.")
    if anchor is None:  # a layer of the scene's own size was made to lie where it is
        anchor = "frame" if at is None and fit is None and cutout.size == size else "centre"
    centre = np.array(size) / 2 if at is None else np.array([finite("at", value) for value in at])
    scale, turn = finite("scale", scale), _turn(rotate)
    outline = (_outline(cutout) - np.array(cutout.size) / 2) * (-1 if flip else 1, 1)
    turned = outline @ turn.T
    if fit is not None:
        scale *= finite("fit", fit, 0.001, 10) * size[1] / np.ptp(turned[:, 1])
    if not 0 < scale <= 1000:
        raise HarmonyError(f"scale must be above 0 and at most 1000, not {scale:g}.")
    if anchor == "centre":
        centre -= scale * turn @ (outline.min(0) + outline.max(0)) / 2
    elif anchor == "foot":
        (left, top), (right, bottom) = scale * turned.min(0), scale * turned.max(0)
        if at is None:
            centre[1] = max(_BASELINE * size[1], (size[1] + bottom - top) / 2)
        centre -= (left + right) / 2, bottom
    return centre, scale


def place(
    scene: Picture, cutout: Picture, at: tuple[float, float] | None, scale: float, rotate: float, flip: bool, *rest: Any
) -> PlacedLayer:
    """The cut-out at its `position` on the scene's pixel grid, with the scene's depth and colour space."""
    (centre, scale), turn = position(scene.size, cutout, at, scale, rotate, flip, *rest), _turn(rotate)
    size = np.array(cutout.size) * scale
    # Warping alone would alias.
    shrunk = _shrunk(cutout, (max(1, round(size[0])), max(1, round(size[1])))) if scale < 1 else None
    own = np.array(cutout.size if shrunk is None else shrunk.shape[1::-1])
    size = size if scale > 1 else own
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
        only_moved = shrunk is None and (linear == np.eye(2)).all()
        ends = (corners.min(0), corners.max(0)) if only_moved else (corners.min(0) - 2, corners.max(0) + 3)
        start, stop = (np.clip(end, 0, own).astype(int) for end in ends)
        window = slice(start[1], stop[1]), slice(start[0], stop[0])
        if (stop <= start).any() or (shrunk is None and cutout.alpha is not None and not cutout.alpha[window].any()):
            continue
        if only_moved:
            part, (x, y) = (
                _shown(cutout.cropped(window).astype(depth.pixels.dtype)),
                (centre - reach + start).astype(int),
            )
        else:
            rgba = cutout.cropped(window).premultiplied() if shrunk is None else shrunk[window]
            shift = centre - (x, y) - 0.5 - linear @ (own / 2 - 0.5 - start)
            part = depth.with_premultiplied(cv2.warpAffine(rgba, np.column_stack([linear, shift]), (width, height)))
        part = replace(part, pixels=colour.transform(part.pixels, cutout.profile, scene.profile)).astype(layer.dtype)
        tile = np.s_[y - top : y - top + part.size[1], x - left : x - left + part.size[0]]
        layer[tile], opacity[tile] = part.pixels, part.alpha
    placed = PlacedLayer.of(replace(scene, pixels=layer, alpha=opacity, credits=cutout.credits), int(left), int(top))
    if not np.any(placed.mask):
        raise OutOfView(f"No visible part of the cut-out lands on the {scene.size[0]}x{scene.size[1]} background.")
    assert placed.mask is not None
    severed = cutout.alpha is not None and is_severed(cutout.alpha)
    if (centre - reach < 0).any() or (centre + reach > scene.size).any():  # what is out of view casts a shadow too
        return replace(placed, outline=_unclipped(cutout, linear * own, centre, reach, severed))
    return replace(placed, outline=Outline.of(placed.mask, (placed.left, placed.top), severed=severed))


def _shown(cutout: Picture) -> Picture:
    """With an alpha, under which no colour is hidden."""
    if cutout.alpha is None:
        return replace(cutout, alpha=np.full(cutout.size[::-1], peak(cutout.pixels.dtype), cutout.pixels.dtype))
    return replace(cutout, pixels=cv2.copyTo(cutout.pixels, (cutout.alpha > 0).view(np.uint8)))


def _turn(degrees: float) -> np.ndarray:
    angle = math.radians(finite("rotate", degrees))
    return np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])


def _unclipped(cutout: Picture, edges: np.ndarray, centre: np.ndarray, reach: np.ndarray, severed: bool) -> Outline:
    """The outline of a cut-out whose frame has the columns of `edges` as its top and its side in the scene."""
    pixel = max(reach.max() / (1.5 * SIDE), 1)
    own = np.ceil(np.linalg.norm(edges, axis=0) / pixel).astype(int)
    size = int(own[0]), int(own[1])
    alpha = np.full((1, 1), 255, np.uint8) if cutout.alpha is None else convert(thin(cutout.alpha, size), np.uint8)
    linear = edges / own / pixel
    matrix = np.column_stack([linear, reach / pixel - 0.5 - linear @ (own / 2 - 0.5)])
    mask = cv2.warpAffine(resize(alpha, size), matrix, np.ceil(2 * reach / pixel).astype(int).tolist())
    return Outline.of(mask, tuple(centre - reach), pixel, severed)


def _outline(cutout: Picture) -> np.ndarray:
    """(N, 2): the corners of the outermost pixels that can be seen, or of the frame if none can."""
    corners = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
    if cutout.alpha is not None:
        alpha = convert(cutout.alpha, np.uint8)
        seen = (alpha > int(_FAINT * alpha.max())).view(np.uint8)
        if contours := cv2.findContours(seen, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            return (cv2.convexHull(np.concatenate(contours)).reshape(-1, 1, 2) + corners).reshape(-1, 2)
    return corners * cutout.size


def _shrunk(cutout: Picture, size: tuple[int, int]) -> np.ndarray:
    """Premultiplied, and averaged down to (width, height): across and then down, a band at a time, in one array."""
    rgba = np.empty((cutout.size[1], size[0], 4), np.float32)
    for rows in bands(cutout.pixels, _CACHED):
        band = cutout.cropped((rows, slice(None))).premultiplied()
        rgba[rows] = cv2.resize(band, (size[0], len(band)), interpolation=cv2.INTER_AREA)
    for columns in bands(rgba.swapaxes(0, 1)):
        band = rgba[:, columns]
        band[: size[1]] = cv2.resize(band, (band.shape[1], size[1]), interpolation=cv2.INTER_AREA)
    return rgba[: size[1]]
