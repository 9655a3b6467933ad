"""Finding a picture's main subject, with no help."""

import cv2
import numpy as np
import torch

from ..imaging.arrays import Window, resize
from ..imaging.picture import Picture
from ..networks.cutout.dino import PATCH
from ..networks.cutout.subject import CELL, SubjectNetwork
from ..weights import hub
from . import matting
from .views import closer, to_tensor

_GLANCE, _LOOK = 16, 24  # patches a side: of the whole picture, and of the window round its subject
_SURE = 2.2  # the logit of 90%
_LEAST = 0.001  # of the picture: a smaller subject is none
_BYSTANDER = 0.2  # of the subject: a smaller island at the picture's side is something else


def views_of(pixels: np.ndarray, patches: int) -> tuple[np.ndarray, np.ndarray]:
    """A picture squeezed to the squares that DINOv2 and the head see."""
    seen = resize(pixels, (patches * PATCH,) * 2)
    return seen, resize(seen, (patches * CELL,) * 2)


def find(network: SubjectNetwork, picture: Picture) -> np.ndarray:
    """The subject's 0-255 opacity at the picture's size. It is all 0 if there is none."""
    pixels = matting.small_copy(picture)
    logits = _logits(network, pixels, _GLANCE)
    mask = _decided(logits)
    if (logits > 0).any():  # a subject that is in doubt may be plain from closer by
        window = closer(mask if mask.any() else (logits > 0).view(np.uint8), 0.2)
        logits[window] = _joined(logits, window, _logits(network, pixels[window], _LOOK))
        mask = _decided(logits)
    return matting.matte(picture, mask)


@torch.inference_mode()
def _logits(network: SubjectNetwork, pixels: np.ndarray, patches: int) -> np.ndarray:
    seen, small = (to_tensor(x)[None] for x in views_of(pixels, patches))
    return cv2.resize(network(hub.features()(seen), small)[0, 0].numpy(), pixels.shape[1::-1])


def _joined(glance: np.ndarray, window: Window, look: np.ndarray) -> np.ndarray:
    """The closer look gives the edge. It may mistake a part for the whole, so the glance keeps what it is sure of."""
    core = cv2.erode(glance, np.ones([2 * round(0.015 * side) + 1 for side in glance.shape], np.uint8))[window] - _SURE
    if np.count_nonzero((core > 0) & (look < 0)) > 0.1 * np.count_nonzero(core > 0):
        return glance[window]
    return np.maximum(0.15 * glance[window] + 0.85 * look, core)


def _decided(logits: np.ndarray) -> np.ndarray:
    """A hard mask, without the islands and the holes that the network is in doubt of."""
    islands, sure = _parts(logits)
    kept = (sure > 0.02 * sure.max()) & (sure.sum() > _LEAST * logits.size)
    cut_off = np.isin(np.arange(len(sure)), islands[:, [0, -1]])
    kept &= ~cut_off | (sure > _BYSTANDER * sure.max())
    holes, clear = _parts(-np.pad(logits, 1, constant_values=-99))
    return (kept[islands] | ((clear == 0)[holes[1:-1, 1:-1]] & (logits < 0))) * np.uint8(255 * kept.any())


def _parts(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels of the likely regions, and how many sure pixels each one holds."""
    count, labels = cv2.connectedComponents((logits > 0).view(np.uint8))
    return labels, np.bincount(labels[logits > _SURE].astype(int), minlength=count)
