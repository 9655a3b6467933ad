"""Teaching the default network to read light codes, from parts of one photograph under known changes of light."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ..data import recolour
from ..data.photos import Photos, choose_region, crop
from ..edit.axes import AXES
from ..imaging.picture import Picture
from ..inference.views import to_tensor, view
from ..networks.default.light import Change, Reading, extent, grid
from ..networks.default.network import DefaultNetwork
from .config import Run
from .losses import clip_softly, root_error
from .task import Batch, Outcome, Task


class LightTask(Task):
    """`source` is one part under light A; `target` is another under light B, and `truth` is that part under A.

    transfer  the source's code must turn the target into the truth: codes hold light, which parts share
    follow    so must the truth's own code: a change of light moves the code by just that much
    axes      a known step along each axis must be read back on that axis
    neutral   the zero code must give the plain photograph: codes hold little content

    A few sources are strangers, from another photograph. Its own dusk or lamplight should carry over, so little is
    asked of them but the right tint: daylight is hardly ever green, and lawns are.
    """

    def __init__(self, run: Run, *, held_out: bool) -> None:
        super().__init__(run, held_out=held_out)
        self.check(("transfer", "follow", "axes", "neutral"))

    def prepare(self, network: DefaultNetwork) -> None:
        network.requires_grad_(False).reader.requires_grad_(True)

    def from_photos(self, rng: Generator, photos: Photos) -> Batch:
        pieces, stranger = _split(rng, *photos.pick(rng)), not self.held_out and rng.random() < 0.15
        if stranger:
            photo = photos.pick(rng)[0]
            pieces[0] = photo[crop(rng, photo.shape, 0.15)], None
        parts = [view(Picture(part), mask, self.size) for part, mask in pieces]
        # The reader takes every second pixel, so only those are relit.
        other, plain = (np.ascontiguousarray(part.image[::2, ::2]) for part in parts)
        if self.held_out:
            seeds = rng.integers(2**31, size=2)
            lit = [recolour.unseen(np.random.default_rng(seeds[i]), x) for i, x in ((0, other), (1, plain), (0, plain))]
        else:
            grades, seeds, sided = (
                [recolour.any_light(rng), recolour.any_light(rng)],
                rng.integers(2**31, size=2),
                rng.random() < 0.2,
            )
            lit = [
                grades[i](recolour.shade(np.random.default_rng(seeds[i]), x, 0.2) if sided else x)
                for i, x in ((0, other), (1, plain), (0, plain))
            ]
        regions = [parts[i].foreground[::2, ::2] for i in (0, 1, 1)]
        return {
            "lit": torch.stack([to_tensor(x) for x in lit]),
            "regions": torch.stack([to_tensor(x) for x in regions]),
            "plain": to_tensor(plain),
            "stranger": torch.tensor(stranger),
            "step": torch.from_numpy(rng.normal(0, 1.3, len(AXES)) * (rng.random(len(AXES)) < 0.4)).float(),
        }

    @staticmethod
    def _read(network: DefaultNetwork, batch: Batch) -> tuple[Change, Tensor, Tensor]:
        """The transfer from the source to the target, and the codes of the target and of the truth on their own."""
        readings = network.reader(batch["lit"].flatten(0, 1), batch["regions"].flatten(0, 1))
        source, target, truth = (Reading(*(x[n::3, 0] for x in readings)) for n in range(3))
        return network.reader.transfer(target, source, extent(batch["regions"][:, 1])[:, 0]), target.code, truth.code

    def losses(self, network: DefaultNetwork, batch: Batch) -> dict[str, Tensor]:
        transfer, target, truth = self._read(network, batch)
        lit, region, some = batch["lit"], batch["regions"][:, 1], slice(None, None, 13)
        xy = grid(lit.shape[-1], lit.device)[some].expand(len(lit), -1, -1)
        weights = region.flatten(1)[:, some] + 1e-6

        def towards(code: Tensor) -> Change:
            return Change(target, code, transfer.extent)

        def error(change: Change, wanted: Tensor, strangers: bool = False) -> Tensor:
            result = clip_softly(change(lit[:, 1].flatten(2)[..., some].mT, xy))
            wanted = wanted.flatten(2)[..., some].mT
            squared = ((result - wanted).square().mean(2) * weights).sum(1) / weights.sum(1)
            if strangers:
                tinted = (_greenness(result) - _greenness(wanted)).square() + 0.1 * squared
                squared = torch.where(batch["stranger"], tinted, squared)
            return root_error(squared, floor=30)

        terms = {
            "transfer": 0.75 * error(transfer, lit[:, 2], True)
            + 0.25 * error(towards(transfer.target), lit[:, 2], True),
            "follow": error(towards(truth), lit[:, 2]),
            "neutral": error(towards(torch.zeros_like(target)), batch["plain"]),
        }
        if self.run.loss.get("axes"):
            with torch.no_grad():
                stepped = towards(target + batch["step"]).picture(lit[:, 1]).clamp(0, 1)
            terms["axes"] = F.smooth_l1_loss(network.reader(stepped, region).code[:, 0] - target, batch["step"])
        return terms

    def outcome(self, network: DefaultNetwork, batch: Batch) -> Outcome:
        before, truth = batch["lit"][:, 1], batch["lit"][:, 2]
        return Outcome(before, self._read(network, batch)[0].picture(before), truth, batch["regions"][:, 1])


def _greenness(colours: Tensor) -> Tensor:
    red, green, blue = (colours.clamp_min(0).mean(1) + 0.05).log().unbind(1)
    return green - (red + blue) / 2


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
