"""Enhancement, on paired exposures and on photographs that are underexposed on the fly."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ..data import datasets, recolour
from ..data.photos import Photos, crop, flipped
from ..imaging import files
from ..imaging.arrays import convert, resize
from ..inference.views import to_tensor
from ..networks.papers.paper import PaperNetwork
from .config import Run
from .losses import masked_error, root_error, ssim
from .task import Batch, Outcome, Task


class EnhanceTask(Task):
    def __init__(self, run: Run, *, held_out: bool) -> None:
        super().__init__(run, held_out=held_out)
        cases = datasets.exposures(run.data.pairs) if run.data.pairs else []
        datasets.refuse(datasets.missing(cases))
        self.paired = self.split(cases)
        self.check(("rec", "ssim", "foreground", "scaled"), "data.photos or data.pairs")

    def from_photos(self, rng: Generator, photos: Photos) -> Batch:
        for _ in range(8):  # the answer must itself be well exposed
            photo = resize(photos.pick(rng)[0], (2 * self.size,) * 2)
            if 90 < photo.mean() < 200:
                break
        kind = rng.random()
        if kind < 0.3:
            return self._sample(photo, photo)
        stops = rng.uniform(0.5, 2.5) if kind < 0.75 else rng.uniform(2.5, 6.5)
        dark = replace(recolour.retouch(rng, 0.3, punch=-0.3), exposure=-stops, lift=0)(photo)
        return self._sample(recolour.shade(rng, dark, 0.2) if rng.random() < 0.2 else dark, photo)

    def from_pair(self, rng: Generator, case: datasets.Case) -> Batch:
        low, high = (_load(path, 3 * self.size) for path in (case.image, case.truth))
        if self.run.data.crop_pairs and not self.held_out:
            window = crop(rng, low.shape, 0.5)
            low, high = low[window], high[window]
        return self._sample(*flipped(rng, [low, high]))

    def _sample(self, dark: np.ndarray, real: np.ndarray) -> Batch:
        # Shrunk as floats: a very dark picture has too few levels to be rounded again.
        image, real = (resize(convert(x, np.float32), (self.size, self.size)) for x in (dark, real))
        return {"image": to_tensor(image), "real": to_tensor(real)}

    def losses(self, network: PaperNetwork, batch: Batch) -> dict[str, Tensor]:
        _, result, real, whole = self.outcome(network, batch)
        scaled = result * real.mean((1, 2, 3), keepdim=True) / result.mean((1, 2, 3), keepdim=True).clamp_min(0.02)
        return {
            "rec": F.l1_loss(result, real),
            "ssim": (1 - ssim(result, real)) / 2,
            "foreground": root_error(masked_error(result, real, whole)),
            "scaled": root_error(masked_error(scaled, real, whole)),  # tone and colour, whatever the brightness
        }

    def outcome(self, network: PaperNetwork, batch: Batch) -> Outcome:
        image = batch["image"]
        nothing = torch.zeros_like(image[:, :1])
        return Outcome(image, network(image, nothing).image, batch["real"], 1 - nothing)


@lru_cache(2000)
def _load(path: Path, size: int) -> np.ndarray:
    return files.read(path).resized((size, size)).srgb8()
