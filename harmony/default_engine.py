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
from .views import closer, to_tensor, view

_CLOSER = ((0.5, -1), (0.15, 1))  # the margin round the object, as a share of its size, and -1 to mirror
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
        """The whole picture and closer views of the object each give a change, and their mean is better than any."""
        views, frames = [self._view(picture, mask)], [[0.0, 0.0, 1.0, 1.0]]
        for margin, mirror in _CLOSER:
            rows, columns = window = closer(mask, margin)
            near = self._view(picture.cropped(window), mask[window])
            if near[2].any():  # transparency may leave it no background
                start, stop = np.array([[columns.start, rows.start], [columns.stop, rows.stop]]) / picture.size
                views.append([x.flip(-1) if mirror < 0 else x for x in near])
                frames.append([*(start + stop - 1), *((stop - start) * (mirror, 1))])
        with torch.inference_mode():
            changes = self.network(*map(torch.cat, zip(*views, strict=True)))
            change = changes.mean(changes.source.new_tensor(frames), _GAIN_SIZE)
        return self._look(change, Change(changes.target[:1], changes.target[:1], extent(views[0][2])[:, 0]))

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
        inside, outside = inside.cpu(), outside.cpu()

        def edit(offset: np.ndarray) -> Edit:
            return _to_edit(replace(inside, target=inside.target + torch.from_numpy(offset) * self.units))

        def neutral() -> tuple[Edit, Edit]:
            return _to_edit(replace(inside, target=self.centre)), _to_edit(replace(outside, target=self.centre))

        return Look(edit, neutral)


def _to_edit(change: Change) -> Edit:
    gain = change.gain(_GRID).reshape(_GAIN_SIZE, _GAIN_SIZE, 3)
    return Edit(*(np.ascontiguousarray(x.numpy()) for x in (change.curves(_RAMP)[0], change.matrix()[0], gain)))
