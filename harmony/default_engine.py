"""The default network behind the public interface."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from .engine import Look
from .errors import HarmonyError
from .models.default import DefaultNetwork
from .models.light import AXES, Change, extent, grid
from .picture import Picture
from .render import LEVELS, Edit
from .views import to_tensor, view

_GAIN_SIZE = 48
_GRID = grid(_GAIN_SIZE)[None]
_RAMP = torch.from_numpy(LEVELS)[None, :, None].expand(1, -1, 3)


class DefaultEngine:
    axes: tuple[str, ...] = AXES
    decomposes = True

    def __init__(self, network: DefaultNetwork, device: torch.device) -> None:
        network.trunk.fuse()
        self.network, self.device = network.requires_grad_(False).to(device), device
        self.centre, self.units = torch.tensor([network.config.centre]), torch.tensor(network.config.units)

    def harmonizing(self, picture: Picture, mask: np.ndarray) -> Look:
        image, foreground, background = self._view(picture, mask)
        with torch.inference_mode():
            change = self.network.both_ways(image, foreground, background)
        return self._look(change, Change(change.target, change.target, extent(background)[:, 0]))

    def relighting(self, picture: Picture, mask: np.ndarray | None, like: Picture | None) -> Look:
        image, region, _ = self._view(picture, mask)
        own, span = self.network.read(image, region), extent(region)[:, 0]
        change = Change(own.code, own.code, span)
        if like is not None:
            change = self.network.reader.transfer(own, self.network.read(*self._view(like, None)[:2]), span)
        return self._look(change, change)

    def light(self, picture: Picture, mask: np.ndarray | None) -> np.ndarray:
        code = self.network.read(*self._view(picture, mask)[:2]).code
        return ((code.cpu() - self.centre) / self.units)[0].numpy()

    def native(self, picture: Picture, mask: np.ndarray) -> Picture:
        raise HarmonyError(
            "This model predicts an edit and has no picture of its own: native is for the papers' networks."
        )

    def _view(self, picture: Picture, mask: np.ndarray | None) -> list[Tensor]:
        return [to_tensor(array)[None].to(self.device) for array in view(picture, mask, self.network.config.size)]

    def _look(self, inside: Change, outside: Change) -> Look:
        inside, outside = (Change(*(x if x is None else x.cpu() for x in vars(c).values())) for c in (inside, outside))

        def edit(offset: np.ndarray) -> Edit:
            return _to_edit(replace(inside, target=inside.target + torch.from_numpy(offset) * self.units))

        def neutral() -> tuple[Edit, Edit]:
            return _to_edit(replace(inside, target=self.centre)), _to_edit(replace(outside, target=self.centre))

        return Look(edit, neutral)


def _to_edit(change: Change) -> Edit:
    gain = change.gain(_GRID).reshape(_GAIN_SIZE, _GAIN_SIZE, 3)
    return Edit(*(np.ascontiguousarray(x.numpy()) for x in (change.curves(_RAMP)[0], change.matrix()[0], gain)))
