"""Click-to-select with SAM 2.1, which is downloaded on first use."""

import threading
from functools import cache
from typing import Any

import cv2
import numpy as np
import torch
from tqdm import tqdm

from .. import progress
from ..errors import HarmonyError
from ..imaging.arrays import resize
from ..weights import checkpoints
from .views import to_tensor

REPO = "facebook/sam2.1-hiera-tiny"
_SIZE = 1024
_lock = threading.Lock()  # one download, and one large pass at a time


@cache
def _network() -> Any:
    report = progress.current()

    class Download(tqdm):
        def update(self, n: float | None = 1) -> None:
            super().update(n)
            report("Downloading the selection model", self.n / (self.total or 1))

    report("Downloading the selection model", 0)
    try:
        config = checkpoints.download(REPO, "config.json")
        checkpoints.download(REPO, "model.safetensors", Download)
    except HarmonyError as error:
        raise HarmonyError(
            "Click-to-select must download its model once, and cannot: paint or upload the mask."
        ) from error
    report("Loading the selection model", 0.2)
    from transformers import Sam2Model

    return Sam2Model.from_pretrained(config.parent).eval()


def embed(pixels: np.ndarray) -> Any:
    """The slow half, once for each (H, W, 3) uint8 picture."""
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    with _lock, torch.inference_mode():
        network = _network()
        progress.current()("Looking at the picture", 0.6)
        return network.get_image_embeddings((to_tensor(resize(pixels, (_SIZE, _SIZE)))[None] - mean) / deviation)


def select(embedding: Any, x: float, y: float, size: tuple[int, int]) -> np.ndarray:
    """The 0-255 mask, of (width, height), of the object at a point given in shares of the picture."""
    with torch.inference_mode():
        points, labels = torch.tensor([[[[x, y]]]]) * _SIZE, torch.ones(1, 1, 1, dtype=torch.int)
        found = _network()(image_embeddings=embedding, input_points=points, input_labels=labels, multimask_output=True)
    logits, scores = found.pred_masks[0, 0], found.iou_scores[0, 0]
    # People mean the whole object rather than a part, so the largest of the plausible masks wins.
    areas = (logits > 0).float().mean((1, 2))
    plausible = (scores >= 0.6 * scores.max()) & (areas < 0.9)
    best = logits[(areas * plausible + 1e-6 * scores).argmax()].numpy()
    mask = (cv2.resize(cv2.GaussianBlur(best, (0, 0), 1), size, interpolation=cv2.INTER_CUBIC) > 0) * np.uint8(255)
    speck = 0.02 * np.count_nonzero(mask)
    return cv2.GaussianBlur(~_without_specks(~_without_specks(mask, speck), speck), (3, 3), 0)


def _without_specks(mask: np.ndarray, area: float) -> np.ndarray:
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask)
    return mask * (statistics[:, cv2.CC_STAT_AREA] >= area)[labels.astype(int)]
