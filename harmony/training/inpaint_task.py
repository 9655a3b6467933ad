"""Inpainting, on photographs with generated holes."""

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ..data.photos import Photos
from ..imaging.arrays import convert, resize
from ..inference.holes import starting_picture
from ..inference.views import to_tensor
from ..networks.default.mobilenet import MobileNet
from ..networks.papers.paper import PaperConfig, PaperNetwork
from . import pretrained
from .config import Run
from .losses import colour_error, feature_terms, masked_error, root_error, ssim
from .task import Batch, Outcome, Task


class InpaintTask(Task):
    def __init__(self, run: Run, *, held_out: bool) -> None:
        super().__init__(run, held_out=held_out)
        self.check(("hole", "known", "colour", "perceptual", "style", "foreground", "ssim"))
        self.backbone: MobileNet | None = None

    def prepare(self, network: PaperNetwork) -> None:
        if self.run.loss.get("perceptual") or self.run.loss.get("style"):
            self.backbone = MobileNet().eval().requires_grad_(False).to(next(network.parameters()).device)
            if self.run.pretrained:
                pretrained.load(self.backbone)

    def from_photos(self, rng: Generator, photos: Photos) -> Batch:
        if self.run.data.holes == "paper":
            photo, hole = photos[int(rng.integers(len(photos)))][0], paper_hole(rng, self.size)
        else:  # a tile, as inference cuts them: from full sharpness to a third of it
            photo, hole = photos.pick(rng)[0], brush_hole(rng, self.size)
            side = min(round(self.size * 3 ** rng.random()), *photo.shape[:2])
            top, left = (rng.integers(n - side + 1) for n in photo.shape[:2])
            photo = photo[top : top + side, left : left + side]
        real = convert(resize(photo, (self.size, self.size)), np.float32)
        assert isinstance(self.run.model, PaperConfig)
        image = starting_picture(self.run.model, real, hole)
        return {"image": to_tensor(image), "hole": to_tensor(hole.astype(np.float32)), "real": to_tensor(real)}

    def losses(self, network: PaperNetwork, batch: Batch) -> dict[str, Tensor]:
        hole, real = batch["hole"], batch["real"]
        raw = network(batch["image"], 1 - hole).image
        error = (raw - real).abs()
        terms = {
            "hole": (error * hole).mean(),
            "known": (error * (1 - hole)).mean(),
            "foreground": root_error(masked_error(raw, real, hole)),
        }
        if "colour" in self.run.loss:
            terms["colour"] = colour_error(raw, real)
        if "ssim" in self.run.loss:
            terms["ssim"] = (1 - ssim(torch.lerp(real, raw, hole), real)) / 2
        return terms | (feature_terms(self.backbone, raw, real) if self.backbone else {})

    def outcome(self, network: PaperNetwork, batch: Batch) -> Outcome:
        image, hole = batch["image"], batch["hole"]
        return Outcome(image, torch.lerp(image, network(image, 1 - hole).image, hole), batch["real"], hole)


def _strokes(
    rng: Generator, size: int, count: int, lengths: tuple[float, float], widths: tuple[float, float]
) -> np.ndarray:
    canvas = np.zeros((size, size), np.uint8)
    for _ in range(count):
        angles = rng.uniform(0, 2 * np.pi, rng.integers(1, 6))
        steps = rng.uniform(*lengths, (len(angles), 1)) * np.stack([np.cos(angles), np.sin(angles)], 1)
        points = rng.uniform(0.1 * size, 0.9 * size, 2) + np.cumsum([[0, 0], *steps], 0)
        cv2.polylines(canvas, [points.astype(np.int32)], False, (1,), max(1, round(rng.uniform(*widths))))
    return canvas > 0


def brush_hole(rng: Generator, size: int) -> np.ndarray:
    """A few dabs or strokes, as someone paints over a blemish: boolean (size, size)."""
    reach = size * rng.choice([0.08, 0.3, 0.5])
    return _strokes(rng, size, int(rng.integers(1, 4)), (0, reach), (0.03 * size, 0.24 * size))


def paper_hole(rng: Generator, size: int) -> np.ndarray:
    """One of the three kinds in the authors' recipe: a box, many strokes, or blotches of noise."""
    kind, scale = rng.integers(3), size / 256
    if kind == 0:
        hole = np.zeros((size, size), bool)
        height, width = (rng.uniform(0.3, 0.7, 2) * size).astype(int)
        top, left = rng.integers(size - height), rng.integers(size - width)
        hole[top : top + height, left : left + width] = True
        return hole
    if kind == 1:
        return _strokes(rng, size, int(rng.integers(15, 24)), (10 * scale, 69 * scale), (5 * scale, 24 * scale))
    shrink = int(rng.choice([1, 2, 4]))
    noise: np.ndarray = rng.integers(2, size=(size // shrink,) * 2, dtype=np.uint8)
    for _ in range(rng.integers(2, 6)):
        noise = cv2.medianBlur(noise, 3)
    if shrink > 1:
        noise = cv2.dilate(cv2.resize(noise, (size, size), interpolation=cv2.INTER_NEAREST), np.ones((3, 3), np.uint8))
    return noise > 0
