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
_SLACK = 8  # of those it gives: how far a rough mask usually overshoots its object, at most
_MOST_PARTS = 32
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


def part_at(picture: Picture, embedding: Any, x: float, y: float, selected: np.ndarray) -> np.ndarray:
    """As `at_point`, for a part of what a 0-255 mask selects: the likeliest that leaves most of it."""
    logits, scores = _candidates(embedding, points=np.array([[x, y]]))
    inside = resize(selected, (_LOGITS, _LOGITS)) > 127
    taken = ((logits > 0) & inside).sum((1, 2)) / max(int(inside.sum()), 1)
    return _matted(picture, [logits[np.where(taken < 0.55, scores - taken / 2, -taken).argmax()]])


def under_mask(picture: Picture, embedding: Any, hint: np.ndarray) -> np.ndarray:
    """The 0-255 opacity of the objects that a rough 0-255 mask covers: one for each of its parts."""
    small = resize(hint, (_LOGITS, _LOGITS))
    painted = small > small.max() // 2
    objects = [_fitting(embedding, part) for part in _parts(painted, 0)]
    # One stretch of paint may cover several objects: those that are thick and were missed get their own turn.
    found = _without_specks(np.any(np.array(objects) > 1, 0).view(np.uint8), 0.02 * painted.sum())
    missed = painted & (_depth(found == 0) > _SLACK)
    missed = cv2.morphologyEx(missed.view(np.uint8), cv2.MORPH_OPEN, np.ones((_SLACK, _SLACK), np.uint8)) > 0
    others = [_fitting(embedding, part) for part in _parts(missed, 0.03 * painted.sum())]
    return _matted(picture, objects + [x for x in others if _is_within(x > 0, painted)])


def _parts(region: np.ndarray, least: float) -> list[np.ndarray]:
    """A region's largest connected parts."""
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(region.view(np.uint8))
    areas = statistics[1:, cv2.CC_STAT_AREA]
    return [labels == n + 1 for n in np.argsort(-areas)[:_MOST_PARTS] if areas[n] >= max(least, 0.01 * areas.max())]


def _is_within(found: np.ndarray, painted: np.ndarray) -> bool:
    """Whether it is an object under the paint, rather than a backdrop that the paint ends on."""
    return bool((found & (_depth(painted) > 2)).sum() > 0.9 * found.sum())


def _fitting(embedding: Any, part: np.ndarray) -> np.ndarray:
    """Of SAM's answers to several prompts for a region, the one that it is most like a rough painting of."""
    left, top, width, height = cv2.boundingRect(part.view(np.uint8))
    box = np.array([left, top, left + width, top + height]) / _LOGITS
    tight = box + np.array([1, 1, -1, -1]) * min(0.02, 0.1 * min(width, height) / _LOGITS) * (box % 1 > 0)
    prompts = (box, None), (tight, None), (tight, _deep_points(part))
    answers = [_candidates(embedding, box=box, points=points) for box, points in prompts]
    logits, scores = (np.concatenate(x) for x in zip(*answers, strict=True))
    return logits[np.argmax([_likeness(x > 0, part) for x in logits] + 0.25 * scores)]


def _likeness(found: np.ndarray, part: np.ndarray) -> float:
    """The best IoU of a mask with a region, when the mask may be grown evenly by a little."""
    distance = _depth(~found)
    return max(((distance <= n) & part).sum() / ((distance <= n) | part).sum() for n in range(_SLACK + 1))


def _depth(region: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(region.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)


def _deep_points(part: np.ndarray) -> np.ndarray:
    """A few points, in shares of the picture, that are far from a region's edge and from each other."""
    depth = _depth(np.pad(part, 1))[1:-1, 1:-1].copy()
    deepest, points = depth.max(), list[Any]()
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
