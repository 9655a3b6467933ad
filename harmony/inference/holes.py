"""Holes: smooth fills, what an inpainting network is given in their place, and the cells and windows round them."""

import cv2
import numpy as np

from ..imaging.arrays import Window, resize
from ..networks.papers.paper import PaperConfig


def starting_picture(config: PaperConfig, image: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Black holes, as in the paper, or a smooth fill for a network that corrects one. Floats, and a boolean hole."""
    known = (~hole).astype(np.float32)
    return smooth_fill(image, known) if getattr(config, "output", "") == "residual" else image * known[..., None]


def smooth_fill(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Spread the known colours of a float32 (H, W, 3) picture inwards, coarse to fine. `known` is (H, W) in [0, 1]."""
    pyramid = [np.dstack([image * known[..., None], known])]
    while max(pyramid[-1].shape[:2]) > 1:
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    filled = pyramid[-1][..., :3] / pyramid[-1][..., 3:].clip(1e-12)
    for level in reversed(pyramid):
        weight = level[..., 3:]
        trust = np.minimum(weight * 4, 1)
        filled = trust * level[..., :3] / np.maximum(weight, 1e-12) + (1 - trust) * resize(filled, level.shape[1::-1])
    return filled


def any_in_cells(mask: np.ndarray, cell: int) -> np.ndarray:
    """Whether each square cell of a boolean or uint8 mask holds anything."""
    return cv2.dilate(mask.view(np.uint8), np.ones((cell, cell), np.uint8), anchor=(0, 0))[::cell, ::cell] > 0


def grown(window: Window, by: int) -> Window:
    rows, columns = (slice(max(0, side.start - by), side.stop + by) for side in window)
    return rows, columns
