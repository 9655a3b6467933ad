"""The small copies that networks look at. Training and inference both make them here."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from ..imaging.arrays import Window, bounds, convert, everything, resize, thin
from ..imaging.picture import Picture

_CORNER = 0.6  # of a side


class View(NamedTuple):
    """Square uint8 arrays: an sRGB picture, and how much of each pixel is visible foreground and background."""

    image: np.ndarray
    foreground: np.ndarray
    background: np.ndarray


def view(picture: Picture, mask: np.ndarray | None, size: int) -> View:
    """Squeeze a picture and its mask to size x size. With no mask, all of it is foreground."""
    square = (size, size)
    small = picture.resized(square)
    visible = np.full(square, 255, np.uint8) if small.alpha is None else convert(small.alpha, np.uint8)
    if mask is None:
        return View(small.srgb8(), visible, np.zeros_like(visible))
    mask = thin(mask, square)
    if picture.alpha is not None:
        mask = (mask * convert(thin(picture.alpha, square), np.float32)).round().astype(np.uint8)
    foreground = np.minimum(resize(mask, square), visible)
    return View(small.srgb8(), foreground, visible - foreground)


def closer(mask: np.ndarray, margin: float, most: float = 8) -> Window:
    """A window round a mask, with a margin given as a share of its size. It magnifies by `most` times at most."""
    left, top, width, height = bounds(mask)
    reach = math.ceil(max(margin * max(width, height), (max(mask.shape) / most - max(width, height)) / 2))
    return (
        slice(max(top - reach, 0), min(top + height + reach, mask.shape[0])),
        slice(max(left - reach, 0), min(left + width + reach, mask.shape[1])),
    )


def context(picture: Picture, mask: np.ndarray, margin: float, most: float = 8) -> Window:
    """The part of the scene that lights the object: what is near it or, if that is all transparent, everything."""
    near = closer(mask, margin, most)
    if picture.alpha is None:
        return near
    alpha, region = (x[near][::4, ::4] for x in (picture.alpha, mask))  # a sample is enough
    return near if alpha[region < 128].any() else everything(picture.size)


def corners(mask: np.ndarray) -> list[Window]:
    """Those of four overlapping windows, one in each corner, through which a mask's edge runs."""
    rows, columns = ((slice(math.ceil(_CORNER * n)), slice(int((1 - _CORNER) * n), n)) for n in mask.shape)
    return [window for window in product(rows, columns) if 0.02 < (mask[window] > 127).mean() < 0.95]


def to_tensor(array: np.ndarray) -> Tensor:
    """(H, W) or (H, W, C) of any depth -> (C, H, W) float32 in [0, 1]."""
    return torch.from_numpy(np.array(np.atleast_3d(convert(array, np.float32)).transpose(2, 0, 1), order="C"))


def to_array(tensor: Tensor) -> np.ndarray:
    """(C, H, W) -> (H, W, C) float32."""
    return np.ascontiguousarray(tensor.detach().float().cpu().numpy().transpose(1, 2, 0))


def squeeze(image: np.ndarray, size: int, method: Image.Resampling = Image.Resampling.BILINEAR) -> np.ndarray:
    """Resize a uint8 picture to a square as the papers do, with Pillow's antialiased filters."""
    return np.asarray(Image.fromarray(image).resize((size, size), method))


def squeeze_mask(mask: np.ndarray, size: int) -> np.ndarray:
    """A 0-255 mask as the papers' networks take it: 0 or 255, resized by nearest neighbour."""
    return squeeze((mask > 127) * np.uint8(255), size, Image.Resampling.NEAREST)
