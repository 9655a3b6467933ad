"""A 1 MP cut-out on a 12 MP scene, soft and noisy enough for every effect, on one thread; and a drag in the app."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import torch

import harmony

from .common import EXAMPLES, SIZES, seconds, table

_OFF = {"shading": 0, "wrap": 0, "grain": 0, "focus": 0}


def inputs() -> tuple[np.ndarray, harmony.Picture]:
    scene = cv2.resize(harmony.read(EXAMPLES / "backgrounds/shore.jpg").pixels, SIZES["12 MP"])
    noise = np.random.default_rng(0).integers(14, size=(*scene.shape[:2], 3), dtype=np.uint8)
    return cv2.add(scene, np.asarray(noise)), harmony.read(EXAMPLES / "cutouts/robot.webp").resized((850, 1180))


def calls(scene: np.ndarray, cutout: harmony.Picture) -> dict[str, Callable[[], object]]:
    compose = partial(harmony.load(device="cpu").compose, scene, cutout, (3100, 2150))
    sun = harmony.Shadow(170, 0.9, 0.7)
    return {
        "colour alone": partial(compose, **_OFF),
        "with wrap, grain and focus": compose,
        "everything, on auto": partial(compose, shadow="auto"),
        "everything, under a low sun": partial(compose, shadow=sun),
    }


def run() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    scene, cutout = inputs()
    rows = [[name, f"{seconds(call, 1.5) * 1000:.0f}"] for name, call in calls(scene, cutout).items()]
    table("Effects, a 1 MP cut-out on a 12 MP scene", ["", "ms"], rows)
