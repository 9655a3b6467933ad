"""What an inpainting network is given in place of the pixels that are gone."""

import cv2
import numpy as np

from ..imaging.arrays import resize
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
    filled = pyramid[-1][..., :3] / np.maximum(pyramid[-1][..., 3:], 1e-12)
    for level in reversed(pyramid):
        weight = level[..., 3:]
        trust = np.minimum(weight * 4, 1)
        filled = trust * level[..., :3] / np.maximum(weight, 1e-12) + (1 - trust) * resize(filled, level.shape[1::-1])
    return filled
