"""Undoing an edit that was made in place, from the surfaces that run across its seam."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..edit.lighting import GAIN_SIZE
from ..imaging.arrays import resize
from ..imaging.picture import Picture
from ..networks.default.light import Change
from ..networks.default.network import DefaultNetwork
from ..networks.default.seam import Auxiliary
from . import seam
from .views import closer, context, to_tensor, view

_CONTEXT = 5  # how much of the scene counts round a small object, in its own sizes
_CLOSER = 0.25  # the margin round the object in the closer view, as a share of its size
_LARGE, _COARSE = 512, 384  # a longer side above the first is also read in a copy of the second


class SeamEvidence(NamedTuple):
    frame: np.ndarray  # (4,): the centre and half size of the part that was studied, from -1 to 1
    found: seam.Seam
    strips: Tensor  # (2, count, LENGTH, BREADTH, 3) in [0, 1]: a set for each of two views


def gather(picture: Picture, mask: np.ndarray, count: int, device: torch.device) -> SeamEvidence:
    window = context(picture, mask, _CONTEXT)
    scene = picture.cropped(window)
    found = seam.locate(scene, mask[window], 2 * count, max(picture.size) / max(scene.size))
    strips = torch.from_numpy(_strips(found) / np.float32(255)).to(device)
    return SeamEvidence(np.concatenate(_frame(window, picture.size)), found, strips)


def change_for(network: DefaultNetwork, evidence: SeamEvidence) -> Change:
    """Two views of the object, with strips of their own, each give a change. Their mean is better than either."""
    (small, region, _), (centre, half) = evidence.found, np.split(evidence.frame, 2)
    views, frames = [[to_tensor(x) for x in view(small, region, network.config.size)]], [evidence.frame]
    near = closer(region, _CLOSER)
    close = view(small.cropped(near), region[near], network.config.size)
    if close.background.max() > close.foreground.max() / 2:  # transparency may leave it none
        offset, share = _frame(near, small.size)
        views.append([to_tensor(x).flip(-1) for x in close])  # mirrored, for a second opinion
        frames.append(np.r_[centre + half * offset, half * share * (-1, 1)])
    strips = evidence.strips[: len(views)]
    changes, auxiliary = network(*(torch.stack(x).to(strips.device) for x in zip(*views, strict=True)), strips)
    change = changes.placed(strips.new_tensor(np.array(frames)), GAIN_SIZE).mean()
    return change.scaled(1 - _belongs(auxiliary, strips))


def _strips(found: seam.Seam) -> np.ndarray:
    """Strips for each of two views. In a large picture the first's are coarser: a soft seam is sudden only there."""
    strips = seam.strips(found.picture, found.crossings)
    first, second = strips[::2], strips[1::2]
    if max(found.picture.size) > _LARGE:
        copy = found.picture.preview(_COARSE)
        first = seam.strips(copy, seam.locate(copy, resize(found.mask, copy.size), len(first)).crossings)
    return np.stack([first, second])


def _belongs(auxiliary: Auxiliary, strips: Tensor) -> Tensor:
    """How sure the network is that the region was photographed where it stands and never edited, from 0 to 1.

    The odds are sharpened and raised: such a region should stay as it is, and not get the mean of what might be wrong.
    Only a seam that can be seen vouches for it.
    """
    seen = strips.flatten(2).any(2).float().mean()
    return seen * (2 * auxiliary.right.mean() + 2).sigmoid() * (-auxiliary.moved.mean()).sigmoid()


def _frame(window: tuple[slice, slice], size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """A window's centre and half size, in its picture's grid coordinates."""
    rows, columns = window
    start, stop = np.array([[columns.start, rows.start], [columns.stop, rows.stop]]) / size
    return start + stop - 1, stop - start
