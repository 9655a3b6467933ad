"""Inpainting: each hole is filled from a crop round it, at the finest scale at which the network can bridge it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import torch

from ..edit.render import blend, windows
from ..imaging.arrays import Window, convert, peak, resize
from ..imaging.picture import Picture
from ..networks import PaperNetwork
from .holes import smooth_fill, starting_picture
from .views import to_array, to_tensor

_DEPTH = 0.13  # of the network's size: how far from known pixels it has learned to fill
_TILES = 7  # at most about this many tiles a side; a longer hole is filled at a coarser scale
_SURVEY = 1024  # holes are found on a mask of at most this many cells a side
_SPECK_TILES = 100  # the network fills so many tiles of specks, the largest first. It gains little on the rest


def fill(network: PaperNetwork, picture: Picture, region: np.ndarray) -> Picture:
    """The picture with what a 0-255 mask selects filled in."""
    # The holes start at zero, so that not even rounding recalls what was in them.
    pixels = cv2.copyTo(picture.pixels, ~region, np.zeros_like(picture.pixels))

    def paste(window: Window, own: np.ndarray, filled: np.ndarray) -> None:
        weights = region[window] * own
        for part in windows(weights.shape[::-1], weights):
            share = convert(weights[part], np.float32)
            blend(pixels[window][part], filled[part] * peak(pixels.dtype), weights[part], share)

    larger = region.copy()
    for rank, (window, own) in enumerate(_specks(region, network.config.size)):
        crop, hole = picture.cropped(window), region[window] > 0
        paste(window, own, _fill(network, crop, hole, 1) if rank < _SPECK_TILES else _diffused(crop, hole))
        larger[window][own] = 0
    for window, own, depth in _holes(larger, network.config.size):
        paste(window, own & (larger[window] > 0), _fill(network, picture.cropped(window), region[window] > 0, depth))
    return replace(picture, pixels=pixels)


def _specks(mask: np.ndarray, tile: int) -> Iterator[tuple[Window, np.ndarray]]:
    """Thin holes of up to half a tile, the largest first: a tile's window, and which of its pixels are theirs.

    Those of up to a quarter share a tile with their neighbours.
    """
    left, top, width, height = cv2.boundingRect(mask)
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


def _holes(mask: np.ndarray, tile: int) -> Iterator[tuple[Window, np.ndarray, float]]:
    """For each connected hole: a window round it, which of the window's pixels are its own, and its depth."""
    cell = math.ceil(max(mask.shape) / _SURVEY)
    coarse = cv2.dilate(mask, np.ones((cell, cell), np.uint8), anchor=(0, 0))[::cell, ::cell]
    coarse = np.ascontiguousarray(coarse > 0).view(np.uint8)
    depths = cv2.distanceTransform(coarse, cv2.DIST_L2, 3) * cell
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(coarse)
    for label in range(1, count):
        x, y, width, height, _ = boxes[label]
        box = slice(y, y + height), slice(x, x + width)
        depth = min(float(depths[box][labels[box] == label].max()), max(mask.shape))
        margin = math.ceil(max(tile / 2, 2.5 * depth) / cell)
        cells = tuple(slice(max(0, side.start - margin), side.stop + margin) for side in box)
        window = slice(cells[0].start * cell, cells[0].stop * cell), slice(cells[1].start * cell, cells[1].stop * cell)
        rows, columns = mask[window].shape
        yield window, (labels[cells] == label).repeat(cell, 1).repeat(cell, 0)[:rows, :columns], depth


def _known(crop: Picture, hole: np.ndarray) -> np.ndarray:
    return ~hole if crop.alpha is None else ~hole & (crop.alpha > 0)


def _diffused(crop: Picture, hole: np.ndarray) -> np.ndarray:
    """As `_fill`, by OpenCV's Navier-Stokes method."""
    known = _known(crop, hole)
    planes = cv2.split(convert(crop.pixels, np.float32) * known[..., None] * 255)
    filled = cv2.merge([cv2.inpaint(plane, (~known).view(np.uint8), 2, cv2.INPAINT_NS) for plane in planes])
    return (filled / 255).clip(0, 1)


def _fill(network: PaperNetwork, crop: Picture, hole: np.ndarray, depth: float) -> np.ndarray:
    """The crop with its holes filled, as float32 of its own size. Nothing under the holes is read."""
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
    filled = _run_tiles(network, small, gone)
    filled = cv2.resize(filled, crop.size, interpolation=cv2.INTER_CUBIC)
    return filled.clip(0, 1, out=filled)


def _run_tiles(network: PaperNetwork, image: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Fill a picture of any size from overlapping tiles, each trusted most at its middle."""
    tile, (height, width) = network.config.size, hole.shape
    padding = ((0, max(0, tile - height)), (0, max(0, tile - width)))
    image, hole = np.pad(image, (*padding, (0, 0)), "symmetric"), np.pad(hole, padding, "symmetric")
    starts = [np.linspace(0, n - tile, math.ceil(2 * (n - tile) / tile) + 1).astype(int) for n in hole.shape]
    windows = [(slice(y, y + tile), slice(x, x + tile)) for y, x in product(*starts)]
    trust = np.outer(*[np.hanning(tile + 2)[1:-1]] * 2).astype(np.float32)[..., None]
    # Where every tile is all hole, nothing is added to this smooth fill.
    total, weight = smooth_fill(image, (~hole).astype(np.float32)) * 1e-8, np.full((*hole.shape, 1), 1e-8, np.float32)
    device = next(network.parameters()).device
    for window in windows:
        if hole[window].any() and not hole[window].all():
            start = to_tensor(starting_picture(network.config, image[window], hole[window]))
            with torch.inference_mode():
                result = network(start[None].to(device), to_tensor((~hole[window]).astype(np.float32))[None].to(device))
            total[window] += to_array(result.image[0]) * trust
            weight[window] += trust
    return np.where(hole[..., None], total / weight, image)[:height, :width]
