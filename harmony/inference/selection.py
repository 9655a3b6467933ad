"""Selecting the object that a click or a rough mask means, with SAM 2.1."""

import threading
from typing import Any

import cv2
import numpy as np
import torch

from .. import progress
from ..imaging.arrays import resize, within
from ..imaging.picture import Picture
from ..networks.cutout.dino import normalised
from ..weights import hub
from . import matting
from .views import to_tensor

_SIZE, _LOGITS = 1024, 256  # the sides of what SAM sees, and of what it gives
_lock = threading.Lock()  # one large pass at a time


def embed(picture: Picture) -> Any:
    """The slow half, once for each picture."""
    with _lock, torch.inference_mode():
        network = hub.segmenter()
        progress.current()("Looking at the picture", 0.6)
        image = to_tensor(resize(matting.small_copy(picture), (_SIZE, _SIZE)))
        return network.get_image_embeddings(normalised(image[None]))


def at_point(picture: Picture, embedding: Any, x: float, y: float) -> np.ndarray:
    """The 0-255 opacity of the object at a point that is given in shares of the picture."""
    logits, scores = _candidates(embedding, points=np.array([[x, y]]))
    # People mean the whole object rather than a part, so the largest of the plausible masks wins.
    areas = (logits > 0).mean((1, 2))
    plausible = (scores >= 0.6 * scores.max()) & (areas < 0.9)
    return _matted(picture, [logits[(areas * plausible + 1e-6 * scores).argmax()]])


def under_mask(picture: Picture, embedding: Any, hint: np.ndarray) -> np.ndarray:
    """The 0-255 opacity of the objects that a rough 0-255 mask covers: one for each of its parts."""
    small = resize(hint, (_LOGITS, _LOGITS))
    _, labels, boxes, _ = cv2.connectedComponentsWithStats((small > small.max() // 2).view(np.uint8))
    areas = boxes[1:, cv2.CC_STAT_AREA]
    parts = [labels == n + 1 for n in np.argsort(-areas) if areas[n] >= 0.01 * areas.max()]
    return _matted(picture, [_fitting(embedding, part) for part in parts])


def _fitting(embedding: Any, part: np.ndarray) -> np.ndarray:
    """Of SAM's answers to a region's box, with and without points deep inside it, the one that is most like it."""
    left, top, width, height = cv2.boundingRect(part.view(np.uint8))
    box = np.array([left, top, left + width, top + height]) / _LOGITS
    answers = [_candidates(embedding, box=box, points=points) for points in (None, _deep_points(part))]
    logits, scores = (np.concatenate(x) for x in zip(*answers, strict=True))
    found = logits > 0
    overlaps = (found & part).sum((1, 2)) / (found | part).sum((1, 2))
    return logits[(overlaps + 0.5 * scores).argmax()]


def _deep_points(part: np.ndarray) -> np.ndarray:
    """A few points, in shares of the picture, that are far from a region's edge and from each other."""
    depth, points = cv2.distanceTransform(np.pad(part, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1].copy(), []
    deepest = depth.max()
    while len(points) < 5 and depth.max() >= 0.5 * deepest:
        points.append(cv2.minMaxLoc(depth)[3])
        cv2.circle(depth, points[-1], int(deepest) + 1, (0,), -1)
    return (np.array(points) + 0.5) / _LOGITS


@torch.inference_mode()
def _candidates(
    embedding: Any, *, points: np.ndarray | None = None, box: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """SAM's three masks for a prompt, as logits, and its own score for each."""
    prompt = {}
    if points is not None:
        prompt["input_points"] = torch.tensor(points * _SIZE, dtype=torch.float32)[None, None]
        prompt["input_labels"] = torch.ones(1, 1, len(points), dtype=torch.int)
    if box is not None:
        prompt["input_boxes"] = torch.tensor(box * _SIZE, dtype=torch.float32)[None, None]
    found = hub.segmenter()(image_embeddings=embedding, multimask_output=True, **prompt)
    return found.pred_masks[0, 0].numpy(), found.iou_scores[0, 0].numpy()


def _matted(picture: Picture, objects: list[np.ndarray]) -> np.ndarray:
    size = within(picture.size, matting.SMALL)
    mask = np.zeros(size[::-1], np.uint8)
    for logits in objects:
        found = (cv2.resize(logits, size, interpolation=cv2.INTER_CUBIC) > 0) * np.uint8(255)
        area = np.count_nonzero(found)
        mask |= ~_without_specks(~_without_specks(found, 0.02 * area), 0.001 * area)
    return matting.matte(picture, mask)


def _without_specks(mask: np.ndarray, area: float) -> np.ndarray:
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask)
    return mask * (statistics[:, cv2.CC_STAT_AREA] >= area)[labels.astype(int)]
