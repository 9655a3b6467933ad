"""Harmonization by the papers' networks, which draw the whole small picture."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ..data import recolour
from ..data.photos import Photos, crop
from ..data.synthesis import Triplet
from ..inference.views import closer, corners, squeeze, squeeze_mask, to_tensor
from ..networks.papers.paper import Output, PaperConfig, PaperNetwork
from .config import Run
from .harmonize_task import HarmonizeTask
from .losses import intrinsic_terms, masked_error, root_error, shading_of
from .task import Batch, Outcome


class PaperTask(HarmonizeTask):
    """The papers' losses on the whole raw output. `foreground`, `shading`, `data.relit` and `model.closer` are ours."""

    def __init__(self, run: Run, *, held_out: bool) -> None:
        super().__init__(run, held_out=held_out)
        assert isinstance(run.model, PaperConfig)
        self.closer = run.model.closer
        split = ("RH", "IH", "IS", "shading") if run.model.architecture in ("intrinsic", "dht", "dhc") else ()
        guided = ("IF",) if getattr(run.model, "guiding_blocks", 0) else ()
        self.check(("rec", "foreground", *split, *guided), "data.photos or data.triplets")
        self.relit = run.data.relit if split and getattr(run.model, "lighting", True) and not held_out else 0

    def from_photos(self, rng: Generator, photos: Photos) -> Batch:
        if self.relit and rng.random() < self.relit:
            return self._transfer(rng, photos.pick(rng)[0])
        return super().from_photos(rng, photos)

    def encode(self, rng: Generator, triplet: Triplet) -> Batch:
        if self.closer and triplet.mask.any():
            triplet = _close_up(rng, triplet, varied=not self.held_out)
        image = to_tensor(squeeze(triplet.composite, self.size))
        return {
            "image": image,
            "real": to_tensor(squeeze(triplet.real, self.size)),
            "mask": to_tensor(squeeze_mask(triplet.mask, self.size)),
            "source": image,
            "relit": torch.tensor(False),
        }

    def _transfer(self, rng: Generator, photo: np.ndarray) -> Batch:
        """A whole photograph takes the light of a part of itself. Composites alone let a network ignore its code."""
        lit = recolour.any_light(rng)(photo)
        lit = recolour.shade(rng, lit, 0.3) if rng.random() < 0.4 else lit
        before = recolour.any_light(rng)(photo) if rng.random() < 0.4 else photo
        pictures = {"image": before, "real": lit, "source": lit[crop(rng, lit.shape, 0.6)]}
        sample = {name: to_tensor(squeeze(pixels, self.size)) for name, pixels in pictures.items()}
        return sample | {"mask": torch.ones(1, self.size, self.size), "relit": torch.tensor(True)}

    def losses(self, network: PaperNetwork, batch: Batch) -> dict[str, Tensor]:
        output, real = _output(network, batch), batch["real"]
        terms = {
            "rec": F.l1_loss(output.image, real),
            "foreground": root_error(masked_error(output.image, real, batch["mask"])),
        }
        if "shading" in self.run.loss and output.illumination is not None:
            terms["shading"] = F.l1_loss(output.illumination, shading_of(real))
        return terms if self.run.loss.keys() <= terms.keys() else terms | intrinsic_terms(output, real)

    def outcome(self, network: PaperNetwork, batch: Batch) -> Outcome:
        image, mask = batch["image"], batch["mask"]
        return Outcome(image, torch.lerp(image, network(image, mask).image, mask), batch["real"], mask)


def _close_up(rng: Generator, triplet: Triplet, *, varied: bool) -> Triplet:
    """The object, as inference shows it. If `varied`, it may be a corner of that, or the whole picture."""
    if varied and rng.random() < 0.1:
        return triplet
    window = closer(triplet.mask, rng.uniform(0.05, 0.3))
    triplet = triplet.each(lambda array: array[window])
    if varied and rng.random() < 0.45 and (parts := corners(triplet.mask)):
        corner = parts[rng.integers(len(parts))]
        triplet = triplet.each(lambda array: array[corner])
    return triplet


def _output(network: PaperNetwork, batch: Batch) -> Output:
    relit = batch["relit"]
    state = network.encode(batch["image"], torch.where(relit[:, None, None, None], network.relight_mask, batch["mask"]))
    if relit.any():
        sources = batch["source"][relit]
        state["light"] = state["light"].index_put((relit,), network.read_light(sources, 0 * sources[:, :1]))
    return network.decode(state)
