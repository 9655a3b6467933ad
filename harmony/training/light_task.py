"""Teaching the default network to read light codes, from parts of one photograph under known changes of light."""

from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ..models.default import DefaultNetwork
from ..models.light import AXES, Change, Reading, extent, grid
from ..picture import Picture
from ..views import to_tensor, view
from . import recolour
from .config import Run
from .losses import clip_softly, root_error
from .photos import Photos, choose_region, crop
from .task import Batch, Outcome, Task


class LightTask(Task):
    """`source` is one part under light A; `target` is another under light B, and `truth` is that part under A.

    transfer  the source's code must turn the target into the truth: codes hold light, which parts share
    follow    so must the truth's own code: a change of light moves the code by just that much
    axes      a known step along each axis must be read back on that axis
    neutral   the zero code must give the plain photograph: codes hold little content
    """

    def __init__(self, run: Run, *, held_out: bool) -> None:
        super().__init__(run, held_out=held_out)
        self.check(("transfer", "follow", "axes", "neutral"))

    def prepare(self, network: DefaultNetwork) -> None:
        network.requires_grad_(False).reader.requires_grad_(True)

    def from_photos(self, rng: Generator, photos: Photos) -> Batch:
        parts = [view(Picture(part), mask, self.size) for part, mask in _split(rng, *photos.pick(rng))]
        # The reader takes every second pixel, so only those are relit.
        other, plain = (np.ascontiguousarray(part.image[::2, ::2]) for part in parts)
        if self.held_out:
            seeds = rng.integers(2**31, size=2)
            lit = [recolour.unseen(np.random.default_rng(seeds[i]), x) for i, x in ((0, other), (1, plain), (0, plain))]
        else:
            grades, seeds, sided = [_light(rng), _light(rng)], rng.integers(2**31, size=2), rng.random() < 0.2
            lit = [
                grades[i](recolour.shade(np.random.default_rng(seeds[i]), x, 0.2) if sided else x)
                for i, x in ((0, other), (1, plain), (0, plain))
            ]
        regions = [parts[i].foreground[::2, ::2] for i in (0, 1, 1)]
        return {
            "lit": torch.stack([to_tensor(x) for x in lit]),
            "regions": torch.stack([to_tensor(x) for x in regions]),
            "plain": to_tensor(plain),
            "step": torch.from_numpy(rng.normal(0, 1.3, len(AXES)) * (rng.random(len(AXES)) < 0.4)).float(),
        }

    @staticmethod
    def _codes(network: DefaultNetwork, batch: Batch) -> tuple[Tensor, ...]:
        """The codes of the source, the target, the truth, and the target beside the source; and the target's extent."""
        readings = network.reader(batch["lit"].flatten(0, 1), batch["regions"].flatten(0, 1))
        source, target, truth = (Reading(*(x[n::3, 0] for x in readings)) for n in range(3))
        return (
            source.code,
            target.code,
            truth.code,
            network.reader.beside(target, source),
            extent(batch["regions"][:, 1])[:, 0],
        )

    def losses(self, network: DefaultNetwork, batch: Batch) -> dict[str, Tensor]:
        source, target, truth, beside, span = self._codes(network, batch)
        lit, some = batch["lit"], slice(None, None, 13)
        xy = grid(lit.shape[-1], lit.device)[some].expand(len(lit), -1, -1)
        weights = batch["regions"][:, 1].flatten(1)[:, some] + 1e-6

        def error(start: Tensor, end: Tensor, wanted: Tensor) -> Tensor:
            result = clip_softly(Change(start, end, span)(lit[:, 1].flatten(2)[..., some].mT, xy))
            squared = (result - wanted.flatten(2)[..., some].mT).square().mean(2)
            return root_error((squared * weights).sum(1) / weights.sum(1), floor=30)

        with torch.no_grad():
            stepped = Change(target, target + batch["step"], span).picture(lit[:, 1]).clamp(0, 1)
        moved = network.reader(stepped, batch["regions"][:, 1]).code[:, 0] - target
        return {
            "axes": F.smooth_l1_loss(moved, batch["step"]),
            "transfer": 0.75 * error(beside, source, lit[:, 2]) + 0.25 * error(target, source, lit[:, 2]),
            "follow": error(target, truth, lit[:, 2]),
            "neutral": error(target, torch.zeros_like(target), batch["plain"]),
        }

    def outcome(self, network: DefaultNetwork, batch: Batch) -> Outcome:
        source, _, _, beside, span = self._codes(network, batch)
        before = batch["lit"][:, 1]
        return Outcome(before, Change(beside, source, span).picture(before), batch["lit"][:, 2], batch["regions"][:, 1])


def _light(rng: Generator) -> recolour.Grade:
    """Mostly what lamps and skies do, which is to scale the channels. Tone and saturation vary less."""
    kind = rng.random()
    if kind < 0.1:
        return recolour.Grade()
    if kind < 0.2:
        return recolour.mood(rng)
    exposure, warmth, tint = rng.normal((-0.35, 0, 0), (0.85, 0.33, 0.13))
    tone = recolour.retouch(rng, rng.uniform(0, 0.8))
    return replace(tone, exposure=exposure, warmth=warmth, tint=tint, shoulder=tone.shoulder * (rng.random() < 0.4))


def _split(rng: Generator, photo: np.ndarray, labels: np.ndarray) -> list[tuple[np.ndarray, np.ndarray | None]]:
    """Two parts of a photograph, in either order: two sides of a cut, two crops, or a region and the rest."""
    kind = rng.random()
    parts: list[tuple[np.ndarray, np.ndarray | None]]
    if kind < 0.65 and min(photo.shape[:2]) > 3:
        axis = int(rng.random() < 0.75)
        parts = [(half, None) for half in np.split(photo, [round(photo.shape[axis] * rng.uniform(0.35, 0.65))], axis)]
    elif kind < 0.8:
        parts = [(photo[crop(rng, photo.shape, 0.3)], None), (photo, None)]
    else:
        region = choose_region(rng, photo, labels, 0.2)
        parts = [(photo, region if rng.random() < 0.4 else None), (photo, ~region)]
    return parts[:: rng.choice([1, -1])]
