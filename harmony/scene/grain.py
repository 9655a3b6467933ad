"""Measuring a photograph's noise, and making more of the same."""

from functools import cache

import cv2
import numpy as np

from ..imaging.arrays import convert
from ..imaging.filters import ramp
from ..imaging.picture import Picture

# Noise is a (2, 3) array of deviations, with white at 1: pixel by pixel and in clumps, along these axes of colour.
_AXES = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(np.float32)
_BLOCK, _BLOCKS = 16, 20  # pixels a side in a block, and the most blocks along a side of the picture
_CLUMP = 0.8  # pixels: the blur that demosaicing and compression leave in noise
_TILE = 384


def measure(picture: Picture) -> np.ndarray:
    """The noise in the flattest blocks of a picture's opaque part. Zeros if it has too few to tell."""
    starts = [np.linspace(0, side - _BLOCK, min(_BLOCKS, side // _BLOCK)).astype(int) for side in picture.size]
    columns, rows = ((start[:, None] + np.arange(_BLOCK)).ravel() for start in starts)

    def blocks(values: np.ndarray) -> np.ndarray:
        grid = values[rows].take(columns, 1).reshape(len(starts[1]), _BLOCK, len(starts[0]), _BLOCK, -1)
        return convert(grid.swapaxes(1, 2).reshape(-1, _BLOCK, grid.shape[-1]), np.float32)

    if len(rows) * len(columns) < 4 * _BLOCK**2:
        return np.zeros((2, 3))
    level, energies = cv2.transform(blocks(picture.pixels), _AXES), []
    for side in (_BLOCK // 2, _BLOCK // 4, _BLOCK // 8):  # at each octave, white noise has the same energy
        diagonal = (level[::2, ::2] - level[1::2, ::2] - level[::2, 1::2] + level[1::2, 1::2]) * (_BLOCK / side / 4)
        energies.append(_means(diagonal * diagonal, side))
        level = cv2.resize(level, diagonal.shape[1::-1], interpolation=cv2.INTER_AREA)
    usable = np.abs(_means(level, _BLOCK // 8)[:, 0] / 3**0.5 - 0.5) < 0.485  # black and white are clipped flat
    if picture.alpha is not None:
        usable &= blocks(picture.alpha).reshape(len(usable), -1).min(1) > 0.99
    if usable.sum() < 4:
        return np.zeros((2, 3))
    energy = np.stack(energies, 1)[usable]
    flattest = np.argsort(energy.sum(2) @ (1, 0.3, 0.05))[: max(4, len(energy) // 6)]
    fine, middle, coarse = energy[flattest].mean(0) * [[1.1], [1.2], [1.2]]  # the flattest are so partly by chance
    # Texture has about four times the energy with each octave. Clumped noise is faint, and soon levels off.
    white = np.clip((4 * fine - middle) / 3, 0, fine) * ramp(middle[0] / (fine[0] + 1e-12), 2.2, 1.6)
    clumped = np.maximum(middle - 1.2 * white, 0) ** 0.5 * ramp(fine[0] ** 0.5 * 255, 4, 2.5)
    clumped *= ramp(coarse[0] / (middle[0] + 1e-12), 3.6, 2.8) * ramp(clumped[0] * 255, 10, 6)
    return np.stack([white**0.5, clumped])


def _means(blocks: np.ndarray, side: int) -> np.ndarray:
    """The mean of each of a column of square blocks."""
    return cv2.resize(blocks, (1, len(blocks) // side), interpolation=cv2.INTER_AREA)[:, 0]


def missing(scene: np.ndarray, own: np.ndarray) -> np.ndarray:
    """What must be added to one noise to make it another. What is too faint to see is left out."""
    lack = np.maximum(scene**2 - own**2, 0) ** 0.5
    return lack * ramp(np.linalg.norm(lack) / 3**0.5 * 255, 0.9, 1.4)


def tile(noise: np.ndarray, moment: int = 0) -> np.ndarray:
    """A square of that noise in RGB, which is the same on every run, and another at each moment of a clip."""
    white, clumped = (cv2.transform(x, _AXES.T * size) for x, size in zip(_patterns(), noise, strict=True))
    return np.roll(white + clumped, (149 * moment, 61 * moment**2), (0, 1)) if moment else white + clumped


@cache
def _patterns() -> tuple[np.ndarray, np.ndarray]:
    white, other = np.random.default_rng(0).standard_normal((2, _TILE, _TILE, 3), np.float32)
    return white, cv2.GaussianBlur(other, (0, 0), _CLUMP) * 2.2  # to an energy of 1 in the middle octave
