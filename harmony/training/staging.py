"""Pictures that sets of salient objects lack: studio shots, boxes, pairs, straps, lettering and empty frames."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from ..data.photos import Photos
from ..imaging.arrays import resize

SIDE = 256
Shot = tuple[np.ndarray, np.ndarray]  # uint8 colours, and a 0-255 mask


def staged(rng: Generator, photos: Photos) -> Shot:
    """A square picture of subjects on a backdrop, or of none, and their mask."""
    kind = rng.choice(["product", "printed", "pair", "empty"], p=[0.47, 0.28, 0.19, 0.06])
    tone = rng.choice([rng.uniform(225, 255), rng.uniform(5, 45), rng.uniform(60, 225)], p=[0.5, 0.2, 0.3])
    studio = rng.random() < {"product": 0.85, "empty": 1}.get(kind, 0.5)
    canvas = sweep(rng, tone, SIDE) if studio else resize(scenery(rng, photos), (SIDE, SIDE)).astype(np.float32)
    mask, count = np.zeros((SIDE, SIDE), np.float32), {"pair": 2, "empty": 0}.get(kind, 1)
    if rng.random() < 0.45:
        canvas = _lettered(rng, canvas.clip(0, 255).astype(np.uint8)).astype(np.float32)
    for n in range(count):
        colours, alpha = _box(rng, photos) if kind == "printed" else _object(rng, photos)
        if kind == "product" and studio and rng.random() < 0.55:  # white on white, or black on black
            grey = colours.mean(2, keepdims=True).repeat(3, 2)
            shading = (grey - cv2.mean(grey, alpha)[0]) * rng.uniform(0.1, 0.3)
            colours = cv2.convertScaleAbs((shading + tone + np.sign(128 - tone) * rng.uniform(0, 22)).clip(0))
        scale = SIDE * rng.uniform(0.4, 0.9) / max(alpha.shape[0], alpha.shape[1] * (1 + 0.7 * (count - 1)))
        size = np.array(alpha.shape[::-1]) * scale
        corner = (SIDE - size) * (rng.uniform(0.1, 0.9) if count == 1 else abs(n - rng.uniform(0, 0.25)), rng.random())
        matrix = np.column_stack([np.eye(2) * scale, corner])
        colours = cv2.warpAffine(colours, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        alpha = cv2.warpAffine(alpha, matrix, (SIDE, SIDE))
        if kind == "product" and rng.random() < 0.35 and alpha.any():
            _add_strap(rng, colours, alpha)
        share = alpha.astype(np.float32) / 255
        fall = np.array([[1, 0, rng.normal(0, 8)], [0, 0.25, 0.75 * (corner[1] + size[1]) + 4]])
        shadow = cv2.GaussianBlur(cv2.warpAffine(share, fall, (SIDE, SIDE)), (0, 0), rng.uniform(2, 8))
        canvas *= 1 - rng.uniform(0, 0.6) * (shadow * (1 - mask))[..., None]
        canvas += (colours - canvas) * share[..., None]
        mask = np.maximum(mask, share)
    return canvas.clip(0, 255).astype(np.uint8), cv2.convertScaleAbs(mask, alpha=255)


def sweep(rng: Generator, tone: float, side: int) -> np.ndarray:
    """A plain backdrop, unevenly lit: float32 from about 0 to 255."""
    light = tone + rng.normal(0, rng.choice([0, 4, 12]), (3, 2, 1)) + rng.normal(0, rng.choice([1, 3, 45]), 3)
    return cv2.resize(light.clip(0, 255).astype(np.float32), (side, side), interpolation=cv2.INTER_CUBIC)


def scenery(rng: Generator, photos: Photos) -> np.ndarray:
    """The larger of two squares of photographs that hold no subject."""
    squares = []
    for _ in range(2):
        image, labels = photos[int(rng.integers(len(photos)))]
        room = cv2.distanceTransform(np.pad(labels == 0, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
        _, most, _, (x, y) = cv2.minMaxLoc(room)
        reach = max(int(most) - 1, 0)
        squares.append(image[y - reach : y + reach + 1, x - reach : x + reach + 1])
    return max(squares, key=len)


def _object(rng: Generator, photos: Photos) -> Shot:
    """A subject, cropped: if one is soon found, one that its photograph shows whole."""
    for _ in range(8):
        image, labels = photos[int(rng.integers(len(photos)))]
        if labels.mean() > 0.05 and np.count_nonzero(labels) == np.count_nonzero(labels[1:-1, 1:-1]):
            break
    x, y, width, height = cv2.boundingRect(labels) if labels.any() else (0, 0, *labels.shape[::-1])
    alpha = cv2.GaussianBlur(cv2.erode((labels > 0) * np.uint8(255), np.ones((2, 2), np.uint8)), (3, 3), 0.6)
    return image[y : y + height, x : x + width], alpha[y : y + height, x : x + width]


def _box(rng: Generator, photos: Photos) -> Shot:
    """A box or a book, with a photograph and lettering on its front."""
    width, height = int(rng.integers(110, 200)), 190
    front = resize(photos.pick(rng)[0], (width, height))
    if rng.random() < 0.5:
        top, bottom, left, right = (rng.integers(4, 60, 4) // (1, 1, 3, 3)).tolist()
        framed = cv2.copyMakeBorder(front, top, bottom, left, right, cv2.BORDER_CONSTANT, value=_ink(rng))
        front = resize(framed, (width, height))
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    face = (corners + 44 + rng.normal(0, 4, (4, 2))).astype(np.float32)
    shape = (width + 88, height + 88)
    colours, alpha = np.full((*shape[::-1], 3), _ink(rng), np.float32), np.zeros(shape[::-1], np.uint8)
    colours *= np.linspace(1, 0.6, shape[1], dtype=np.float32)[:, None, None]
    solid = np.vstack([face, face + rng.uniform((-30, -24), (30, 0))]).astype(np.int32)
    cv2.fillConvexPoly(alpha, cv2.convexHull(solid), (255,), cv2.LINE_AA)
    view = cv2.getPerspectiveTransform(corners, face)
    box = cv2.warpPerspective(_lettered(rng, front), view, shape, colours.astype(np.uint8), 1, cv2.BORDER_TRANSPARENT)
    return box[20:-30], alpha[20:-30]


def _add_strap(rng: Generator, colours: np.ndarray, alpha: np.ndarray) -> None:
    """A thin loop between two points of an object, in place."""
    inside = np.argwhere(alpha >= alpha.max())[:, ::-1]
    start, end = inside[rng.integers(len(inside), size=2)]
    ink, t = colours[start[1], start[0]].tolist(), np.linspace(0, 1, 24)[:, None]
    pulls = rng.normal((0, -70), 70) + rng.normal(0, 40, (2, 2))
    line = start * (1 - t) + end * t + 3 * t * (1 - t) * (pulls[0] * (1 - t) + pulls[1] * t)
    strap = cv2.polylines(
        np.zeros_like(alpha), [line.astype(np.int32)], False, (255,), int(rng.integers(1, 6)), cv2.LINE_AA
    )
    colours[strap > alpha] = ink
    np.maximum(alpha, strap, out=alpha)


def _lettered(rng: Generator, image: np.ndarray) -> np.ndarray:
    """A copy with a few words near its borders, and perhaps a badge."""
    image, size = image.copy(), np.array(image.shape[1::-1])
    for _ in range(rng.integers(1, 4)):
        at = (size * (rng.uniform(0, 0.65), rng.choice([rng.uniform(0.08, 0.25), rng.uniform(0.8, 0.98)]))).astype(int)
        word = "".join(rng.choice(list(string.ascii_letters + string.digits + "% "), rng.integers(3, 11)))
        if rng.random() < 0.3:
            centre, axes = (at + np.array([16, -5])).tolist(), rng.integers(10, 24, 2).tolist()
            cv2.ellipse(image, centre, axes, 0, 0, 360, _ink(rng), int(rng.choice([-1, -1, 3])), cv2.LINE_AA)
            word = word[:3]
        font, scale, weight = int(rng.integers(5)), rng.uniform(0.4, 1.1), int(rng.integers(1, 3))
        cv2.putText(image, word, at.tolist(), font, scale, _ink(rng), weight, cv2.LINE_AA)
    return image


def _ink(rng: Generator) -> list[int]:
    return (rng.integers(256, size=3) if rng.random() < 0.6 else np.full(3, rng.choice([15, 240]))).tolist()
