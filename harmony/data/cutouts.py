"""Turning a region of a photograph into a cut-out, whose right colours are still known.

Where a region is recoloured in place, the surfaces that cross its edge give the change away. A real cut-out has no such
surfaces, and a network that never meets one is misled by its edge.
"""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike


def move(rng: Generator, photo: np.ndarray, region: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """The photograph with its region cut out and put elsewhere, the new region, and whether there was room for that."""
    height, width = region.shape
    hole: np.ndarray = cv2.dilate(region, np.ones((9, 9), np.uint8))
    trimmed = cv2.erode(region, np.ones((3, 3), np.uint8))
    if cv2.countNonZero(hole) > 0.75 * hole.size or cv2.countNonZero(trimmed) < cv2.countNonZero(region) / 2:
        return photo, region, False
    known = ~hole
    scene = cv2.copyTo(photo, known, _flat(photo, cv2.mean(photo, known)[:3]))
    for _ in range(6):  # patched from elsewhere in the scene
        shift = rng.integers(-height // 3, height // 3 + 1), rng.integers(width)
        patch = hole & np.roll(known, shift, (0, 1))
        scene, hole = cv2.copyTo(np.roll(photo, shift, (0, 1)), patch, scene), hole ^ patch
    if rng.random() < 0.55:  # it keeps its own rim, tinged by wherever it was cut
        tinge, colour = rng.uniform(0.05, 0.4), rng.uniform(0, 255) + rng.normal(0, 25, 3)
        fringe = cv2.addWeighted(photo, 1 - tinge, _flat(photo, colour), tinge, 0)
        photo, trimmed = cv2.copyTo(photo, trimmed, fringe), region
    left, top, across, down = cv2.boundingRect(trimmed)
    rise = rng.integers(max(-top, -height // 8), min(height - top - down, height // 8) + 1)
    shift = rise, rng.integers(-left, width - left - across + 1)
    region = np.roll(trimmed, shift, (0, 1))
    return cv2.copyTo(np.roll(photo, shift, (0, 1)), region, scene), region, True


def crisp(rng: Generator, photo: np.ndarray, region: np.ndarray) -> np.ndarray:
    """The photograph with less of each side's colour spilt across the region's edge.

    Recolouring turns that spill into a halo, which a careful mask or a small copy of a large composite does not show.
    """
    square, result = np.ones((3, 3), np.uint8), photo.copy()
    for side in (region, ~region):
        core: np.ndarray = cv2.erode(side, square)
        # Halfway between the brightest and the darkest neighbour that is clear of the edge.
        high, deep = (cv2.dilate(cv2.copyTo(x, core), square) for x in (photo, ~photo))
        cv2.copyTo(cv2.addWeighted(high, 0.5, deep, -0.5, 127.5), core ^ cv2.dilate(core, square), result)
    share = min(1.0, rng.uniform(0.4, 1.3))
    return cv2.addWeighted(result, share, photo, 1 - share, 0)


def matte(rng: Generator, region: np.ndarray, pictures: list[np.ndarray]) -> list[np.ndarray]:
    """A soft alpha, and then the pictures, in which the edge's two sides blend as they would under that alpha."""
    sigma = rng.uniform(0.4, 0.8) if rng.random() < 0.7 else rng.uniform(0.8, 1.6)
    alpha = cv2.GaussianBlur(region, (7, 7), sigma)
    band = cv2.inRange(alpha, np.array(8), np.array(247))
    return [alpha, *(cv2.copyTo(cv2.GaussianBlur(x, (7, 7), sigma), band, x.copy()) for x in pictures)]


def _flat(like: np.ndarray, colour: ArrayLike) -> np.ndarray:
    return np.tile(np.clip(colour, 0, 255).astype(np.uint8), (*like.shape[:2], 1))
