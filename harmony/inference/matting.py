"""From a selection to true opacity at the picture's own size. The work grows with the edge, not with the area."""

import math
from itertools import product

import cv2
import numpy as np
import torch

from ..imaging.arrays import convert, resize, within
from ..imaging.picture import Picture
from ..networks.cutout.matte import STRIDE
from ..weights import checkpoints
from .views import closer

SMALL = 1024  # the longer side of the copy that selections are made on
_FIRST = 576  # the longer side of the subject's window in the first pass
_REACH = 20  # pixels of that pass by which strands may stand out of the selection, or its edge be wrong
_GROWTH = 3  # the most that a pass enlarges the one before it
_TILE, _MARGIN = 96, 16
_BATCH = 8
_FAINT = 5  # levels: an opacity nearer than this to 0 or 255 is noise


def small_copy(picture: Picture) -> np.ndarray:
    """What selections look at: 8-bit sRGB, and white where the picture is transparent."""
    small = picture.preview(SMALL)
    if small.alpha is None:
        return small.pixels
    return cv2.bitwise_not(cv2.multiply(~small.pixels, cv2.merge([small.alpha] * 3), scale=1 / 255))


def matte(picture: Picture, selection: np.ndarray) -> np.ndarray:
    """The 0-255 opacity, at the picture's size, of what a 0-255 mask of any size selects."""
    result = np.zeros(picture.size[::-1], np.uint8)
    selection = resize(selection, picture.size)
    if not cv2.hasNonZero(selection):
        return result
    window = closer(selection, 0.08)
    part, selection = picture.cropped(window), selection[window]
    size = within(part.size, _FIRST)
    alpha = _first_pass(part.resized(size), (resize(selection, size) > 127) * np.uint8(255))
    result[window] = enlarged(part, alpha)
    return result


def enlarged(picture: Picture, alpha: np.ndarray) -> np.ndarray:
    """The 0-255 opacity that was found on a smaller copy, with the detail of the picture's own pixels."""
    passes = math.ceil(math.log(max(picture.size) / max(alpha.shape), _GROWTH))
    for longest in np.geomspace(max(alpha.shape), max(picture.size), passes + 1)[1:]:
        size = within(picture.size, round(longest))
        alpha = _finer_pass(picture.resized(size), resize(alpha, size))
    return alpha


def _first_pass(picture: Picture, guess: np.ndarray) -> np.ndarray:
    padding = [(0, -side % STRIDE) for side in guess.shape]
    image, padded = np.pad(picture.srgb8(), [*padding, (0, 0)], "edge"), np.pad(guess, padding, "edge")
    found = _opacity([image], [padded], rough=True)[0, : guess.shape[0], : guess.shape[1]]
    distance = np.maximum(*(cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (guess, ~guess)))
    trust = ((_REACH - distance) / 4).clip(0, 1).astype(np.float32)
    alpha = cv2.blendLinear(found, guess, trust, 1 - trust)
    count, parts = cv2.connectedComponents(alpha)
    attached = np.bincount(parts[guess > 0].astype(int), minlength=count) > 0  # the rest are specks of the backdrop
    return alpha * attached[parts.astype(int)]


def _finer_pass(picture: Picture, guess: np.ndarray) -> np.ndarray:
    """Only the tiles that hold some of the edge are looked at."""
    result, side = guess.copy(), _TILE + 2 * _MARGIN
    corners = product(range(0, guess.shape[0], _TILE), range(0, guess.shape[1], _TILE))
    tiles = [(y, x) for y, x in corners if _is_edge(guess[y : y + _TILE, x : x + _TILE])]
    for start in range(0, len(tiles), _BATCH):
        batch, images, guesses = tiles[start : start + _BATCH], [], []
        for y, x in batch:
            top, left = max(y - _MARGIN, 0), max(x - _MARGIN, 0)
            window = np.s_[top : y + _TILE + _MARGIN, left : x + _TILE + _MARGIN]
            above, before, (height, width) = top - y + _MARGIN, left - x + _MARGIN, guess[window].shape
            border = above, side - height - above, before, side - width - before
            images.append(cv2.copyMakeBorder(picture.cropped(window).srgb8(), *border, cv2.BORDER_REPLICATE))
            guesses.append(cv2.copyMakeBorder(guess[window], *border, cv2.BORDER_REPLICATE))
        for (y, x), found, given in zip(batch, _opacity(images, guesses, rough=False), guesses, strict=True):
            near = cv2.dilate(cv2.inRange(given, np.array(1), np.array(254)), np.ones((7, 7), np.uint8))
            tile = result[y : y + _TILE, x : x + _TILE]
            tile[:] = np.where(near, found, given)[_MARGIN:, _MARGIN:][: tile.shape[0], : tile.shape[1]]
    return result


def _is_edge(tile: np.ndarray) -> bool:
    lowest, highest, _, _ = cv2.minMaxLoc(tile)
    return highest > 0 and lowest < 255


@torch.inference_mode()
def _opacity(images: list[np.ndarray], guesses: list[np.ndarray], *, rough: bool) -> np.ndarray:
    image, guess = (torch.from_numpy(np.stack(x)) / 255 for x in (images, guesses))
    network = checkpoints.load_for("matte", "matte")
    found = network(image.permute(0, 3, 1, 2), guess[:, None], torch.full((len(guess),), float(rough)))[:, 0].numpy()
    return convert((found * 255 - _FAINT) / (255 - 2 * _FAINT), np.uint8)
