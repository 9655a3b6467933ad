"""Cutting a subject out and cleaning its edge, on two threads. Run it alone, so that the memory is its own."""

import math
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import psutil
import torch

import harmony
from harmony.scene import fringe

from .common import EXAMPLES, SIZES, ellipse, photo, seconds, table, watching_memory


def _measure(function: Callable[[], object]) -> list[str]:
    with watching_memory(psutil.Process()) as memory:
        taken = seconds(function, 3)
    return [f"{taken:.2f}", f"{max(memory):.0f}"]


def _dirty(size: tuple[int, int]) -> harmony.Picture:
    """An ellipse whose soft edge, five pixels wide, holds a green backdrop."""
    alpha = cv2.blur(ellipse(size), (5, 5))
    share = alpha.astype(np.float32) / 255
    green = np.full((*alpha.shape, 3), (40, 190, 60), np.uint8)
    return harmony.Picture(cv2.blendLinear(photo(size, "portrait"), green, share, 1 - share), alpha)


def run() -> None:
    torch.set_num_threads(2)
    cv2.setNumThreads(2)
    rows = []
    for name, hinted in (("1080p", False), ("12 MP", False), ("12 MP", True)):
        image, mask = harmony.compose(photo(SIZES[name], "lake"), EXAMPLES / "cutouts/astronaut.png", fit=0.85)
        hint = cv2.dilate(mask, np.ones((81, 81), np.uint8)) if hinted else None
        rows.append([name + ", with a hint" * hinted, *_measure(partial(harmony.cutout, image, hint))])
    table("Cutting out, once the models are loaded", ["", "Seconds", "Peak MB of the process"], rows)
    rows = []
    for name in ("1080p", "12 MP", "48 MP"):
        cutout = _dirty(SIZES[name])
        edge = np.count_nonzero(np.asarray(cutout.alpha) % 255)
        taken = seconds(partial(fringe.cleaned, cutout))
        rows.append([name, f"{edge:,} of {math.prod(cutout.size):,}", f"{taken * 1000:.0f}"])
    table("Cleaning an edge", ["", "Soft pixels", "ms"], rows)
