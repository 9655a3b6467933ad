"""Finding a picture's main subject, with no help."""

import cv2
import numpy as np
import torch

from ..imaging.arrays import resize
from ..imaging.picture import Picture
from ..networks.cutout.dino import PATCH
from ..networks.cutout.subject import CELL, SubjectNetwork
from ..weights import hub
from . import matting
from .views import closer, to_tensor

_GLANCE, _LOOK = 16, 24  # patches a side: of the whole picture, and of the window round its subject
_SURE = 0.9  # a part with no pixel this likely is left out
_LEAST = 0.001  # of the picture: a smaller subject is none


def views_of(pixels: np.ndarray, patches: int) -> tuple[np.ndarray, np.ndarray]:
    """A picture squeezed to the squares that DINOv2 and the head see."""
    seen = resize(pixels, (patches * PATCH,) * 2)
    return seen, resize(seen, (patches * CELL,) * 2)


def find(network: SubjectNetwork, picture: Picture) -> np.ndarray:
    """The subject's 0-255 opacity at the picture's size. It is all 0 if there is none."""
    pixels = matting.small_copy(picture)
    logits = _logits(network, pixels, _GLANCE)
    if (mask := _decided(logits)).any():
        window = closer(mask, 0.2)
        logits[window] = 0.15 * logits[window] + 0.85 * _logits(network, pixels[window], _LOOK)
        mask = _decided(logits)
    return matting.matte(picture, mask)


@torch.inference_mode()
def _logits(network: SubjectNetwork, pixels: np.ndarray, patches: int) -> np.ndarray:
    seen, small = (to_tensor(x)[None] for x in views_of(pixels, patches))
    return cv2.resize(network(hub.features()(seen), small)[0, 0].numpy(), pixels.shape[1::-1])


def _decided(logits: np.ndarray) -> np.ndarray:
    """A hard mask of the parts that hold enough sure pixels, beside the picture and beside the largest part."""
    count, parts = cv2.connectedComponents((logits > 0).view(np.uint8))
    sure = np.bincount(parts[logits > np.log(_SURE / (1 - _SURE))], minlength=count)
    kept = (sure > 0.02 * sure.max()) & (sure.sum() > _LEAST * logits.size)
    return (kept * np.uint8(255))[parts]
