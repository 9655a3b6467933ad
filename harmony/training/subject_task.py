"""Finding the main subject. The frozen features of each view are computed once."""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor
from tqdm import tqdm

from ..data.photos import Photos, crop, flipped
from ..imaging.arrays import resize
from ..inference.subject import views_of
from ..inference.views import closer, to_tensor
from ..networks.cutout.dino import FEATURES, Dino
from ..networks.cutout.subject import CELL, SubjectNetwork
from ..weights import hub
from .config import Run
from .labelling import require_masks
from .staging import staged
from .task import Batch, Outcome, Task

_MOST_PHOTOS = 20_000  # each view takes about 0.26 MB
_STAGED = 0.25  # views, for each photograph
_BATCH = 4
_RUN = 128  # photographs that are read together: read between the trunk's batches, they would fragment the heap


class SubjectTask(Task):
    def __init__(self, run: Run, *, held_out: bool) -> None:
        super().__init__(run, held_out=held_out)
        self.check(("entropy", "overlap"))
        require_masks(self.photos)
        self.views: Batch = {}

    @torch.no_grad()
    def prepare(self, network: SubjectNetwork) -> None:
        assert self.photos is not None
        device = next(network.parameters()).device
        trunk = (hub.features() if self.run.pretrained else Dino()).to(device)
        rng = np.random.default_rng([self.run.seed, self.held_out])
        chosen: list[int | None] = [*rng.permutation(len(self.photos))[:_MOST_PHOTOS].tolist()]
        chosen += [None] * round(len(chosen) * _STAGED)
        features = torch.empty(len(chosen), 1 + (self.size // CELL) ** 2, FEATURES, dtype=torch.int8)
        images, masks = (np.empty((len(chosen), self.size, self.size, n), np.uint8) for n in (3, 1))
        with torch.autocast(device.type, torch.bfloat16, self.run.bfloat16):
            for start in tqdm(range(0, len(chosen), _RUN), "viewing", delay=2, leave=False):
                shots = [self._shot(rng, self.photos, index) for index in chosen[start : start + _RUN]]
                seen, small = zip(*(views_of(image, self.size // CELL) for image, _ in shots), strict=True)
                rows = slice(start, start + _RUN)
                batches = torch.stack([to_tensor(x) for x in seen]).split(_BATCH)
                for batch, target in zip(batches, features[rows].split(_BATCH), strict=True):
                    target.copy_(trunk(batch.to(device)))
                images[rows], masks[rows, ..., 0] = small, [resize(mask, (self.size,) * 2) for _, mask in shots]
        image, mask = (torch.from_numpy(x).permute(0, 3, 1, 2) for x in (images, masks))
        self.views = {"features": features, "image": image, "mask": mask}

    @staticmethod
    def _shot(rng: Generator, photos: Photos, index: int | None) -> tuple[np.ndarray, np.ndarray]:
        """A photograph, most of it or close to its subject, or else a staged picture."""
        if index is None:
            return staged(rng, photos)
        image, labels = photos[index]
        near = labels.any() and rng.random() < 0.25
        window = closer(labels, rng.uniform(0.08, 0.3)) if near else crop(rng, image.shape, 0.9)
        image, mask = flipped(rng, [image[window], (labels[window] > 0) * np.uint8(255)])
        return image, mask

    def from_photos(self, rng: Generator, photos: Photos) -> Batch:
        index = rng.integers(len(self.views["mask"]))
        return {name: values[index] for name, values in self.views.items()}

    def losses(self, network: SubjectNetwork, batch: Batch) -> dict[str, Tensor]:
        logits, truth = network(batch["features"], batch["image"] / 255), batch["mask"] / 255
        found, slack = logits.sigmoid(), 0.005
        shared, either = ((x.mean((1, 2, 3)) + slack) for x in (found * truth, found + truth - found * truth))
        return {"entropy": F.binary_cross_entropy_with_logits(logits, truth), "overlap": (1 - shared / either).mean()}

    def outcome(self, network: SubjectNetwork, batch: Batch) -> Outcome:
        image, truth = batch["image"] / 255, batch["mask"] / 255
        found = network(batch["features"], image).sigmoid()
        return Outcome(image, found.expand_as(image), truth.expand_as(image), torch.ones_like(truth))
