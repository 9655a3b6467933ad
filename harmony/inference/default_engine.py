"""The default network behind the public interface."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
import torch
from torch import Tensor

from ..edit.axes import AXES
from ..edit.edit import Edit
from ..edit.intrinsic import Lighting
from ..edit.lighting import GAIN_SIZE, POINTS, LightEstimate
from ..edit.render import LEVELS, apply
from ..errors import HarmonyError
from ..imaging.filters import ramp
from ..imaging.picture import Picture
from ..networks.default.light import Change, Reading, extent, interpolated
from ..networks.default.matcher import PLACE, SIZE, Region
from ..networks.default.network import DefaultNetwork
from ..scene.layers import PlacedLayer, Scene
from . import devices, seam_reading
from .engine import Engine, Estimate
from .regions import RegionView, colours_of, cutout_view, place_of, region_view
from .views import to_tensor, view

_SHIFTS = ((0, 0), (3, 3), (-3, 4), (4, -3), (-2, -2), (1, -5), (-4, 1), (-5, -5))
_RAMP = torch.from_numpy(LEVELS)[None, :, None].expand(1, -1, 3)
_SEAM_ODDS = (1.5, 3.5)  # the gate's log odds at which the seam begins to count, and at which it alone does
_SEAM_VIEWS = (0.25, 0.75)  # the weights of its verdicts on the coarse strips and on the fine
_DOUBT = 5.5  # levels: a smaller change is mostly the matcher's noise, and fades out
_SAME = 1.5  # levels: two pictures that differ by less are one picture, in one light


class DefaultEngine(Engine):
    axes: tuple[str, ...] = AXES
    decomposes = True

    def __init__(self, network: DefaultNetwork, device: torch.device) -> None:
        self.device, self.config = device, network.config
        with devices.turn_on(device):
            self.network = network.requires_grad_(False).to(device)
            if self.config.matcher:
                network.backbone.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.centre, self.units = (np.array(x, np.float32) for x in (self.config.centre, self.config.units))

    def harmonizing(self, picture: Picture, mask: np.ndarray) -> Estimate:
        """The matcher reads the region and its scene apart. The seam is read only as far as it shows an edit."""
        place, share, edits = place_of(mask), 0.0, []
        with self._running():
            if doubt := (1 - _horizon(place) if self.config.matcher else 1):
                evidence = seam_reading.gather(picture, mask, self.config.strips, self.device)
                share = doubt * self._seam_share(evidence.strips, place)
            if share > 0:
                edits.append(_to_edit(seam_reading.change_for(self.network, evidence)))
            if share < 1:
                edits.append(self._matched(region_view(picture, mask), region_view(picture, ~mask), transfer=False))
        base = edits[0] if len(edits) == 1 else Edit.mean(edits, (share, 1 - share))
        return _Deferred(base, lambda: self._in_scene(base, picture, mask))

    def composing(self, background: Picture, cutout: PlacedLayer, invert: bool) -> Estimate:
        """A cut-out has no seam to read. Its background is read whole: what it hides still lights it, and a drag
        leaves its colour steady.
        """
        if not self.config.matcher:
            return super().composing(background, cutout, invert)
        small = Scene(background, (cutout,)).sampled(4 * SIZE)
        mask = small.layers[0].coverage(small.background.size)
        assert mask is not None
        own, other = cutout_view(cutout, background.size, place_of(mask)), region_view(background, None)
        with self._running():
            base = self._matched(*((other, own) if invert else (own, other)), transfer=False)
        return _Deferred(base, lambda: self._in_scene(base, small.render(), ~mask if invert else mask))

    def relighting(self, picture: Picture, mask: np.ndarray | None, like: Picture | None) -> Estimate:
        with self._running():
            image, region, _ = self._view(picture, mask)
            if like is None:
                return self._estimate(Edit(), self.network.read(image, region).code, region)
            source = self._view(like, None)[:2]
            if self.config.matcher:
                base = self._matched(region_view(picture, mask), region_view(like, None), transfer=True)
            else:
                readings = self._readings(image, region), self._readings(*source)
                base = _to_edit(self.network.reader.transfer(*readings, extent(region)[:, 0]).mean())
            return self._estimate(base, self.network.read(*source).code, region)

    def light(self, picture: Picture, mask: np.ndarray | None) -> np.ndarray:
        with self._running():
            code = self.network.read(*self._view(picture, mask)[:2]).code
            return (code[0].cpu().numpy() - self.centre) / self.units

    def native(self, picture: Picture, mask: np.ndarray) -> Picture:
        raise HarmonyError(
            "This model predicts an edit and has no picture of its own: native is for the papers' networks."
        )

    @contextmanager
    def _running(self) -> Iterator[None]:
        with devices.turn_on(self.device), torch.inference_mode():
            yield

    def _seam_share(self, strips: Tensor, place: np.ndarray) -> float:
        if not self.config.matcher:
            return 1.0
        odds = self.network.gate(strips, strips.new_tensor(place).expand(len(strips), -1)).cpu().numpy() @ _SEAM_VIEWS
        return float(ramp(odds, *_SEAM_ODDS))

    def _matched(self, own: RegionView, other: RegionView, *, transfer: bool) -> Edit:
        inputs = [(x.image, *colours_of(x.pixels, x.weights), x.place) for x in (own, other)]
        images, colours, weights, place = (
            torch.from_numpy(np.stack(x)).to(self.device) for x in zip(*inputs, strict=True)
        )
        fine, coarse = (x.flatten(2).mT for x in self.network.backbone(images.permute(0, 3, 1, 2)))
        regions = Region(fine, coarse, colours, weights, place)
        correction = self.network.matcher(regions, colours.new_tensor([transfer]))
        curves, matrix = interpolated(correction.curves.cpu(), _RAMP), correction.gains.exp().mT * correction.matrix()
        edit = _balanced(curves[0].numpy(), matrix[0].cpu().numpy())
        if transfer:
            held = np.exp(-np.square(cv2.absdiff(own.pixels, other.pixels) / _SAME).mean())
        else:
            moved = np.square(cv2.absdiff(apply(Picture(own.pixels), edit).pixels, own.pixels) / _DOUBT).mean(2)
            held = np.exp(-np.average(moved, weights=own.weights))
        return Edit.mean([Edit(), edit], (held, 1 - held))

    def _view(self, picture: Picture, mask: np.ndarray | None) -> list[Tensor]:
        """A picture, its foreground and its background as (1, C, size, size) tensors."""
        return [to_tensor(x)[None].to(self.device) for x in view(picture, mask, self.config.size)]

    def _readings(self, image: Tensor, region: Tensor) -> Reading:
        """The reader samples a picture sparsely, so it sees other pixels after each small shift."""
        return self.network.read(*(torch.cat([x.roll(shift, (2, 3)) for shift in _SHIFTS]) for x in (image, region)))

    def _in_scene(self, base: Edit, picture: Picture, mask: np.ndarray) -> Estimate:
        with self._running():
            image, region, scene = self._view(picture, mask)
            return self._estimate(base, self.network.read(image, scene).code, region)

    def _estimate(self, base: Edit, code: Tensor, region: Tensor) -> Estimate:
        span = extent(region)[0, 0].cpu().numpy()
        return LightEstimate(base, code[0].cpu().numpy(), span, self.centre, self.units)


@dataclass(frozen=True, eq=False)
class _Deferred:
    """Only the sliders and the decomposition need the scene's light, so it is read when they ask."""

    base: Edit
    read: Callable[[], Estimate]

    @cached_property
    def settled(self) -> Estimate:
        return self.read()

    def edit(self, offset: np.ndarray) -> Edit:
        return self.settled.edit(offset) if offset.any() else self.base

    def lighting(self) -> Lighting:
        return self.settled.lighting()


def _horizon(place: np.ndarray) -> float:
    """How surely a mask parts the sky from the land, from 0 to 1. No surface runs across that seam."""
    corners = place.reshape(PLACE, PLACE)[:: PLACE - 1, :: PLACE - 1]
    return float(ramp(abs(np.diff(corners, axis=0).sum()), 1.2, 1.6))


def _to_edit(change: Change) -> Edit:
    change = change.cpu()
    gain = change.gain(torch.from_numpy(POINTS)[None]).reshape(GAIN_SIZE, GAIN_SIZE, 3)
    edit = _balanced(change.curves(_RAMP)[0].numpy(), change.matrix()[0].numpy())
    return replace(edit, gain=np.ascontiguousarray(gain.numpy()))


def _balanced(curves: np.ndarray, matrix: np.ndarray) -> Edit:
    """An edit with its matrix's gains moved into its curves, so that edits can be averaged and toned alike."""
    gains = matrix.sum(1)
    return Edit(curves * gains, matrix / gains)
