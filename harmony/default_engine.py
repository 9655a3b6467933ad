"""The default network behind the public interface."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from . import seam
from .engine import Look
from .errors import HarmonyError
from .models.default import DefaultNetwork
from .models.light import AXES, Change, Reading, extent, grid
from .models.seam import Findings
from .picture import Picture, resize
from .render import LEVELS, Edit
from .views import closer, to_tensor, view

_CONTEXT = 5  # how much of the scene counts round a small object, in its own sizes
_CLOSER = 0.25  # the margin round the object in the closer view, as a share of its size
_LARGE, _COARSE = 512, 384  # a longer side above the first is also read in a copy of the second
_SHIFTS = ((0, 0), (3, 3), (-3, 4), (4, -3), (-2, -2), (1, -5), (-4, 1), (-5, -5))
_GAIN_SIZE = 48
_GRID = grid(_GAIN_SIZE)[None]
_RAMP = torch.from_numpy(LEVELS)[None, :, None].expand(1, -1, 3)


class _View(NamedTuple):
    """A `View` as (1, C, size, size) tensors."""

    image: Tensor
    foreground: Tensor
    background: Tensor


class DefaultEngine:
    axes: tuple[str, ...] = AXES
    decomposes = True

    def __init__(self, network: DefaultNetwork, device: torch.device) -> None:
        self.network, self.device = network.requires_grad_(False).to(device), device
        self.centre, self.units = torch.tensor([network.config.centre]), torch.tensor(network.config.units)

    def harmonizing(self, picture: Picture, mask: np.ndarray) -> Look:
        """Two views of the object, with strips of their own, each give a change. Their mean is better than either."""
        context, count = _context(picture, mask), self.network.config.strips
        scene = picture.cropped(context)
        small, region, _ = study = seam.study(scene, mask[context], 2 * count, max(picture.size) / max(scene.size))
        centre, half = _frame(context, picture.size)
        views, frames = [self._view(small, region)], [np.r_[centre, half]]
        near = closer(region, _CLOSER)
        close = self._view(small.cropped(near), region[near])
        if close.background.max() > close.foreground.max() / 2:  # transparency may leave it none
            offset, share = _frame(near, small.size)
            views.append(_View(*(x.flip(-1) for x in close)))  # mirrored, for a second opinion
            frames.append(np.r_[centre + half * offset, half * share * (-1, 1)])
        with torch.inference_mode():
            strips = torch.from_numpy(_strips(study)[: len(views)] / np.float32(255)).to(self.device)
            changes, findings = self.network(*map(torch.cat, zip(*views, strict=True)), strips)
            change = changes.placed(strips.new_tensor(np.array(frames)), _GAIN_SIZE).mean()
            change = change.scaled(1 - _belongs(findings, strips))
        return self._look(change, Change(changes.target[:1], changes.target[:1], extent(views[0].background)[:, 0]))

    def relighting(self, picture: Picture, mask: np.ndarray | None, like: Picture | None) -> Look:
        image, region, _ = self._view(picture, mask)
        span = extent(region)[:, 0]
        if like is None:
            code = self.network.read(image, region).code
            change = Change(code, code, span)
        else:
            own, other = self._readings(image, region), self._readings(*self._view(like, None)[:2])
            change = self.network.reader.transfer(own, other, span).mean()
        return self._look(change, change)

    def light(self, picture: Picture, mask: np.ndarray | None) -> np.ndarray:
        code = self.network.read(*self._view(picture, mask)[:2]).code
        return ((code.cpu() - self.centre) / self.units)[0].numpy()

    def native(self, picture: Picture, mask: np.ndarray) -> Picture:
        raise HarmonyError(
            "This model predicts an edit and has no picture of its own: native is for the papers' networks."
        )

    def _view(self, picture: Picture, mask: np.ndarray | None) -> _View:
        return _View(*(to_tensor(x)[None].to(self.device) for x in view(picture, mask, self.network.config.size)))

    def _readings(self, image: Tensor, region: Tensor) -> Reading:
        """The reader samples a picture sparsely, so it sees other pixels after each small shift."""
        return self.network.read(*(torch.cat([x.roll(shift, (2, 3)) for shift in _SHIFTS]) for x in (image, region)))

    def _look(self, inside: Change, outside: Change) -> Look:
        inside, outside = inside.cpu(), outside.cpu()

        def edit(offset: np.ndarray) -> Edit:
            return _to_edit(replace(inside, target=inside.target + torch.from_numpy(offset) * self.units))

        def neutral() -> tuple[Edit, Edit]:
            return _to_edit(replace(inside, target=self.centre)), _to_edit(replace(outside, target=self.centre))

        return Look(edit, neutral)


def _context(picture: Picture, mask: np.ndarray) -> tuple[slice, slice]:
    """The part of the scene that lights the object: what is near it or, if that is all transparent, everything."""
    near = closer(mask, _CONTEXT)
    if picture.alpha is None:
        return near
    alpha, region = (x[near][::4, ::4] for x in (picture.alpha, mask))  # a sample is enough
    return near if alpha[region < 128].any() else (slice(0, mask.shape[0]), slice(0, mask.shape[1]))


def _strips(study: seam.Study) -> np.ndarray:
    """Strips for each of two views. In a large picture the first's are coarser: a soft seam is sudden only there."""
    strips = seam.strips(study.picture, study.crossings)
    first, second = strips[::2], strips[1::2]
    if max(study.picture.size) > _LARGE:
        copy = study.picture.preview(_COARSE)
        first = seam.strips(copy, seam.study(copy, resize(study.mask, copy.size), len(first)).crossings)
    return np.stack([first, second])


def _belongs(findings: Findings, strips: Tensor) -> Tensor:
    """How sure the network is that the region was photographed where it stands and never edited, from 0 to 1.

    The odds are sharpened and raised: such a region should stay as it is, and not get the mean of what might be wrong.
    Only a seam that can be seen vouches for it.
    """
    seen = strips.flatten(2).any(2).float().mean()
    return seen * (2 * findings.right.mean() + 2).sigmoid() * (-findings.moved.mean()).sigmoid()


def _frame(window: tuple[slice, slice], size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """A window's centre and half size, in its picture's grid coordinates."""
    rows, columns = window
    start, stop = np.array([[columns.start, rows.start], [columns.stop, rows.stop]]) / size
    return start + stop - 1, stop - start


def _to_edit(change: Change) -> Edit:
    gain = change.gain(_GRID).reshape(_GAIN_SIZE, _GAIN_SIZE, 3)
    return Edit(*(np.ascontiguousarray(x.numpy()) for x in (change.curves(_RAMP)[0], change.matrix()[0], gain)))
