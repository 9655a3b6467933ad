"""Inpainting: each hole is filled from a crop round it, at the finest scale at which the network can bridge it.

That fill is smooth where the hole is large. There it guides patches of the picture itself.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np
import torch

from ..edit.render import blend, windows
from ..imaging.arrays import Window, bounds, convert, peak, resize
from ..imaging.filters import ramp
from ..imaging.picture import Picture
from ..networks import PaperNetwork
from . import texture
from .holes import any_in_cells, grown, smooth_fill, starting_picture
from .views import to_array, to_tensor

_DEPTH = 0.13  # of the network's size: how far from known pixels it has learned to fill
_TILES = 7  # at most about this many tiles a side; a longer hole is filled at a coarser scale
_SURVEY = 1024  # holes are found on a mask of at most this many cells a side
_SPECK_TILES = 100  # the network fills so many tiles of specks, the largest first. It gains little on the rest
_SLENDER = 40  # a hole that is longer than so many depths, and than 5 tiles, is a line: it is filled in pieces
_LINE_AREA = 120_000  # the network fills so many pixels of lines that get no texture
_TEXTURED, _TEXTURED_LINE = (12, 20), (4, 7)  # the depths, in pixels, between which texture fades in
_PATCHES = 180  # about the most that all holes take together, though each may have 8


class _Hole(NamedTuple):
    window: Window  # round it
    own: np.ndarray  # which of the window's pixels are its own
    depth: float
    line: bool  # whether it is a piece of a long, thin hole
    share: float  # of texture in its fill
    step: int  # by how much the copy is shrunk on which that is chosen


def fill(network: PaperNetwork, picture: Picture, region: np.ndarray) -> Picture:
    """The picture with what a 0-255 mask selects filled in."""
    # The holes start at zero, so that not even rounding recalls what was in them.
    empty, tile = np.sign(region), network.config.size
    result = replace(picture, pixels=cv2.copyTo(picture.pixels, 1 - empty, np.zeros_like(picture.pixels)))

    def paste(window: Window, own: np.ndarray, filled: np.ndarray) -> None:
        for part in windows(own.shape[::-1], own.view(np.uint8)):
            blend(result.pixels[window][part], filled[part] * peak(result.pixels.dtype), own[part].view(np.uint8), 1)
        empty[window][own] = 0

    for rank, (window, own) in enumerate(_specks(region, tile)):
        crop, hole = picture.cropped(window), region[window] > 0
        paste(window, own, _fill(network, crop, hole, own, 1) if rank < _SPECK_TILES else _diffused(crop, hole))
    spent = 0
    for window, own, depth, line, share, step in _holes(empty, tile):
        crop, hole = result.cropped(window), empty[window] > 0
        spent += line * int(np.count_nonzero(own))
        own &= hole
        if line and not share and spent > _LINE_AREA:
            paste(window, own, _diffused(crop, hole))
            continue
        filled = _fill(network, crop, hole, own, depth)
        if share:
            smooth = filled.copy() if share < 1 else None
            texture.add_texture(filled, crop.pixels, _known(crop, hole), own, step)
            filled = filled if smooth is None else cv2.addWeighted(filled, share, smooth, 1 - share, 0)
        paste(window, own, filled)
    _soften(result.pixels, picture.pixels, region)
    return result


def _soften(pixels: np.ndarray, original: np.ndarray, region: np.ndarray) -> None:
    """Bring the original back as far as the mask is soft."""
    soft = cv2.inRange(region, np.array(1), np.array(254))
    for part in windows(soft.shape[::-1], soft):
        blend(pixels[part], original[part].astype(np.float32), soft[part], convert(~region[part], np.float32))


def _specks(mask: np.ndarray, tile: int) -> Iterator[tuple[Window, np.ndarray]]:
    """Thin holes of up to half a tile, the largest first: a tile's window, and which of its pixels are theirs.

    Those of up to a quarter share a tile with their neighbours.
    """
    left, top, width, height = bounds(mask)
    left, top, right, bottom = max(left - tile, 0), max(top - tile, 0), left + width + tile, top + height + tile
    _, labels, stats, centres = cv2.connectedComponentsWithStats(mask[top:bottom, left:right])
    core = cv2.erode(np.sign(mask[top:bottom, left:right]), np.ones((int(1.7 * _DEPTH * tile),) * 2, np.uint8))
    lengths = stats[:, 2:4].max(1)
    lengths[0] = lengths[labels[core > 0]] = tile  # the background and thick holes are no specks
    groups = defaultdict(list)
    for label in sorted(np.flatnonzero(lengths <= tile / 2), key=lambda label: -stats[label, cv2.CC_STAT_AREA]):
        groups[tuple(centres[label] // (tile / 2)) if lengths[label] <= tile / 4 else label].append(label)
    for group in groups.values():
        middle = (stats[group, :2].min(0) + (stats[group, :2] + stats[group, 2:4]).max(0)) // 2
        x, y = np.minimum(middle - tile // 2, np.subtract(labels.shape[::-1], tile)).clip(0)
        own = np.isin(labels[y : y + tile, x : x + tile], group)
        yield (slice(top + y, top + y + len(own)), slice(left + x, left + x + own.shape[1])), own


def _holes(mask: np.ndarray, tile: int) -> Iterator[_Hole]:
    """Each connected hole. One that is long and thin comes in pieces."""
    cell = math.ceil(max(mask.shape) / _SURVEY)
    coarse = any_in_cells(mask, cell).view(np.uint8)
    depths = cv2.distanceTransform(coarse, cv2.DIST_L2, 3) * cell
    number, labels, boxes, _ = cv2.connectedComponentsWithStats(coarse)
    total = cv2.countNonZero(coarse) * cell**2
    # A network at nearly full size does better than patches, the more so where holes leave little to copy.
    crowding = 1 + 0.6 * ramp(total / mask.size, 0.05, 0.12)
    for label in range(1, number):
        x, y, width, height, _ = boxes[label]
        whole = slice(y, y + height), slice(x, x + width)
        longest = max(5 * tile, _SLENDER * float(depths[whole][labels[whole] == label].max())) / cell
        pieces = list(product(*(_parts(side, longest) for side in whole)))
        for piece in pieces:
            inside = labels[piece] == label
            if not inside.any():
                continue
            depth = min(float(depths[piece][inside].max()), max(mask.shape))
            left, top, width, height = cv2.boundingRect(inside.view(np.uint8))
            box = _moved((slice(top, top + height), slice(left, left + width)), piece[0].start, piece[1].start)
            area, line = int(inside.sum()) * cell**2, len(pieces) > 1
            step = texture.step_for(area, depth, max(8, _PATCHES * area / total))
            between = _TEXTURED_LINE if line else np.multiply(_TEXTURED, crowding)
            share = float(ramp(depth / max(1, tile / 64), *between)) * (2 * step <= depth)
            cells = grown(box, math.ceil(max(tile / 2, 2.5 * depth, 32 * step * (share > 0)) / cell))
            own = np.zeros(labels[cells].shape, bool)
            own[_moved(box, -cells[0].start, -cells[1].start)] = labels[box] == label
            down, across = (slice(side.start * cell, side.stop * cell) for side in cells)
            rows, columns = mask[down, across].shape
            yield _Hole((down, across), own.repeat(cell, 1).repeat(cell, 0)[:rows, :columns], depth, line, share, step)


def _moved(window: Window, down: int, across: int) -> Window:
    rows, columns = window
    return slice(rows.start + down, rows.stop + down), slice(columns.start + across, columns.stop + across)


def _parts(side: slice, longest: float) -> list[slice]:
    ends = np.linspace(side.start, side.stop, 1 + max(1, math.ceil((side.stop - side.start) / longest)))
    return [slice(start, stop) for start, stop in pairwise(ends.round().astype(int).tolist())]


def _known(crop: Picture, hole: np.ndarray) -> np.ndarray:
    return ~hole if crop.alpha is None else ~hole & (crop.alpha > 0)


def _diffused(crop: Picture, hole: np.ndarray) -> np.ndarray:
    """As `_fill`, by OpenCV's Navier-Stokes method."""
    known = _known(crop, hole)
    planes = cv2.split(convert(crop.pixels, np.float32) * known[..., None] * 255)
    filled = cv2.merge([cv2.inpaint(plane, (~known).view(np.uint8), 2, cv2.INPAINT_NS) for plane in planes])
    return (filled / 255).clip(0, 1)


def _fill(network: PaperNetwork, crop: Picture, hole: np.ndarray, own: np.ndarray, depth: float) -> np.ndarray:
    """The crop with its holes filled, as float32 of its own size. Nothing under the holes is read.

    The network runs only where `own` says.
    """
    tile = network.config.size
    scale = min(1.0, _DEPTH * tile / depth, _TILES * tile / max(crop.size))
    size = max(1, round(crop.size[0] * scale)), max(1, round(crop.size[1] * scale))
    known = _known(crop, hole)
    # Shrunk by whole steps first, while that is cheap, and only then in floats.
    step = max(1, int(1 / scale / 3))
    step = step if known[::step, ::step].any() else 1
    weights = known[::step, ::step].astype(np.float32)
    colours = resize(convert(crop.pixels[::step, ::step], np.float32) * weights[..., None], size)
    weights = resize(weights, size)
    small, gone = colours / np.maximum(weights, 1e-12)[..., None], weights <= 0.3 * weights.max()
    filled = _run_tiles(network, small, gone, gone & (resize(own * np.uint8(255), size) > 0))
    filled = cv2.resize(filled, crop.size, interpolation=cv2.INTER_CUBIC)
    return filled.clip(0, 1, out=filled)


def _run_tiles(network: PaperNetwork, image: np.ndarray, hole: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Fill a picture of any size from overlapping tiles, each trusted most at its middle."""
    tile, (height, width) = network.config.size, hole.shape
    padding = ((0, max(0, tile - height)), (0, max(0, tile - width)))
    image = np.pad(image, (*padding, (0, 0)), "symmetric")
    hole, wanted = (np.pad(x, padding, "symmetric") for x in (hole, wanted))
    starts = [np.linspace(0, n - tile, math.ceil(2 * (n - tile) / tile) + 1).astype(int) for n in hole.shape]
    windows = [(slice(y, y + tile), slice(x, x + tile)) for y, x in product(*starts)]
    trust = np.outer(*[np.hanning(tile + 2)[1:-1]] * 2).astype(np.float32)[..., None]
    # Where every tile is all hole, nothing is added to this smooth fill.
    total, weight = smooth_fill(image, (~hole).astype(np.float32)) * 1e-8, np.full((*hole.shape, 1), 1e-8, np.float32)
    device = next(network.parameters()).device
    for window in windows:
        if wanted[window].any() and not hole[window].all():
            start = to_tensor(starting_picture(network.config, image[window], hole[window]))
            with torch.inference_mode():
                result = network(start[None].to(device), to_tensor((~hole[window]).astype(np.float32))[None].to(device))
            total[window] += to_array(result.image[0]) * trust
            weight[window] += trust
    return np.where(hole[..., None], total / weight, image)[:height, :width]
