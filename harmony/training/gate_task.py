"""Teaching the default network's gate to tell a region that was photographed in its place from a cut-out."""

import cv2
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ..data.pastes import compressed, paste
from ..data.photos import Enlarged, Photos
from ..data.synthesis import synthesize
from ..imaging.arrays import resize
from ..imaging.picture import Picture
from ..inference import seam
from ..inference.regions import place_of
from ..inference.views import to_tensor, view
from ..networks.default.network import DefaultNetwork
from .config import Run
from .task import Batch, Outcome, Task

_STRIPS = 48
_SHOWN = 64
_UNEDITED = 0.3  # the weight of an object that is in place and right, which looks much like a good cut-out


class GateTask(Task):
    longest = seam.SIZE  # a seam looks different in a picture that really is large

    def __init__(self, run: Run, *, held_out: bool) -> None:
        super().__init__(run, held_out=held_out)
        self.check(("verdict",))
        self.mix = run.data.mix.model_copy(update={"moved": 0, "harmonized": 0})
        self.patches = self.mix.model_copy(update={"untouched": 1, "scenery": 1, "rough": 0, "crisp": 0})
        if root := run.data.photos:
            self.enlarged = Enlarged(root, held_out=held_out, share=run.data.held_out, longest=self.longest)

    def prepare(self, network: DefaultNetwork) -> None:
        network.requires_grad_(False).gate.requires_grad_(True)

    def from_photos(self, rng: Generator, photos: Photos) -> Batch:
        weight, zoom = 1.0, float(rng.choice([1, 1, 2.5]))
        photos = self.enlarged if rng.random() < 0.4 else photos
        if in_place := rng.random() < 0.5:
            patch = rng.random() < 0.14
            image, mask, real, scored, _, zoom = synthesize(rng, photos, self.patches if patch else self.mix)
            if not patch and cv2.norm(image, real, cv2.NORM_L2SQR, scored) < 3 * 80 * cv2.countNonZero(scored):
                weight = _UNEDITED
        else:
            image, mask = paste(rng, photos)
        if rng.random() < (0.3 if in_place else 0.55):  # `synthesize` has compressed some already
            image = compressed(rng, image)
        if rng.random() < 0.45:  # as the coarse strips of a large picture are, or as an enlarged one is
            scale = rng.uniform(min(0.7, 300 / max(mask.shape)), 0.95) if rng.random() < 0.75 else rng.uniform(1.2, 2)
            size = max(1, round(mask.shape[1] * scale)), max(1, round(mask.shape[0] * scale))
            image, mask = resize(image, size), resize(mask, size)
        found = seam.locate(Picture(image), mask, _STRIPS, zoom)
        sample = {
            "strips": torch.from_numpy(seam.strips(found.picture, found.crossings)),
            "place": torch.from_numpy(place_of(mask)),
            "in_place": torch.tensor(float(in_place)),
            "weight": torch.tensor(weight),
        }
        return sample | {"image": to_tensor(view(Picture(image), mask, _SHOWN).image)} if self.held_out else sample

    def losses(self, network: DefaultNetwork, batch: Batch) -> dict[str, Tensor]:
        odds = network.gate(batch["strips"] / 255, batch["place"])
        return {"verdict": F.binary_cross_entropy_with_logits(odds, batch["in_place"], batch["weight"])}

    def outcome(self, network: DefaultNetwork, batch: Batch) -> Outcome:
        """The verdict as a grey, white for in place, so that the validation error is a Brier score."""
        image, chance = batch["image"], network.gate(batch["strips"] / 255, batch["place"]).sigmoid()
        result, truth = (x[:, None, None, None].expand_as(image) for x in (chance, batch["in_place"]))
        return Outcome(image, result, truth, torch.ones_like(image[:, :1]))
