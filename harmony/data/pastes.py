"""Composites as people make them: an object or a sky from one photograph, in another."""

import cv2
import numpy as np
from numpy.random import Generator

from ..imaging.arrays import resize
from . import recolour
from .photos import Photos, choose_region, magnified, roughen
from .skies import sky_of


def paste(rng: Generator, photos: Photos) -> tuple[np.ndarray, np.ndarray]:
    """A composite and its mask, with any of the edges, scales and compression that real ones have."""
    (photo, labels), (scene, others) = photos.pick(rng), photos.pick(rng)
    if rng.random() < 0.6:
        scene = (recolour.mood if rng.random() < 0.5 else recolour.any_light)(rng)(scene)
    if rng.random() < 0.3:
        photo = recolour.retouch(rng, 0.8)(photo)
    if (sky := sky_of(photo, labels)) is not None and rng.random() < 0.8:
        scene = resize(scene[: max(1, len(scene) // 3)], photo.shape[1::-1])  # its top stands for the new sky
        alpha = painted(rng, ~sky) if rng.random() < 0.7 else ~sky  # which leaves some of the old sky
        composite, alpha = blended(photo, scene, alpha), alpha if rng.random() < 0.6 else ~alpha
    else:
        photo, alpha = _placed(rng, photo, _edge(rng, choose_region(rng, photo, labels, 0.03)), scene.shape[:2])
        if others.any() and rng.random() < 0.6:
            scene = emptied(rng, scene, np.maximum(alpha, (others > 0) * np.uint8(255)))
        composite = blended(photo, scene, alpha)
    if rng.random() < 0.25:
        (composite,) = magnified(rng, composite)
    mask = alpha if rng.random() < 0.5 else (alpha > 127) * np.uint8(255)
    mask = painted(rng, (mask > 127) * np.uint8(255)) if rng.random() < 0.35 else mask
    return composite, ~mask if rng.random() < 0.06 else mask


def painted(rng: Generator, region: np.ndarray) -> np.ndarray:
    """A region as a brush gives it: mostly too wide, by up to 2.4% of the picture."""
    if rng.random() < 0.3:
        return roughen(rng, region)
    reach = max(1, round(max(region.shape) * rng.uniform(0.003, 0.024)))
    return cv2.dilate(region, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2))


def compressed(rng: Generator, image: np.ndarray) -> np.ndarray:
    """After a trip through JPEG."""
    _, data = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 98))])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))


def _edge(rng: Generator, region: np.ndarray) -> np.ndarray:
    """A cut-out's alpha: trimmed or with a rim of its old backdrop, hard or feathered."""
    if rng.random() < 0.5:
        region = (cv2.erode if rng.random() < 0.7 else cv2.dilate)(region, np.ones((3, 3), np.uint8))
    return cv2.GaussianBlur(region, (7, 7), rng.uniform(0.3, 1.5)) if rng.random() < 0.6 else region


def _placed(rng: Generator, photo: np.ndarray, alpha: np.ndarray, shape: tuple[int, ...]) -> list[np.ndarray]:
    """A photograph and its alpha, scaled and shifted onto a canvas of another shape."""
    scale = min(rng.uniform(0.5, 1.3), 1.2 * max(shape) / max(alpha.shape)) if rng.random() < 0.7 else 1.0
    size = max(1, round(alpha.shape[1] * scale)), max(1, round(alpha.shape[0] * scale))
    x, y = (np.array(shape[::-1]) - size) // 2 + np.rint(rng.normal(0, 0.07, 2) * shape[::-1])
    shift = np.array([[1.0, 0, x], [0, 1, y]])
    return [cv2.warpAffine(resize(a, size), shift, shape[::-1], flags=cv2.INTER_NEAREST) for a in (photo, alpha)]


def emptied(rng: Generator, scene: np.ndarray, region: np.ndarray) -> np.ndarray:
    """A scene that is smooth in and round a region, as a studio sweep, a blurred backdrop or a filled hole is."""
    hole = cv2.dilate(region, np.ones((2 * int(rng.integers(1, 8)) + 1,) * 2, np.uint8))
    smooth = cv2.inpaint(resize(scene, (48, 48)), resize(hole, (48, 48)), 2, cv2.INPAINT_TELEA)
    return blended(resize(smooth, scene.shape[1::-1]), scene, hole)


def blended(pasted: np.ndarray, scene: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    if not cv2.hasNonZero(np.minimum(alpha, ~alpha)):
        return cv2.copyTo(pasted, alpha, scene.copy())
    weight = alpha.astype(np.float32) / 255
    return cv2.blendLinear(pasted, scene, weight, 1 - weight)
