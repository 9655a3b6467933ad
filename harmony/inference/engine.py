"""What the public interface asks of a network. Pictures are already read, and light codes are in slider units."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from ..edit.edit import Edit
from ..edit.intrinsic import Lighting
from ..imaging import masks
from ..imaging.picture import Picture
from ..scene.layers import PlacedLayer, Scene
from .axes import Axis, measure


class Estimate(Protocol):
    """What a network found in one picture: all that is needed to render it again under any light."""

    @property
    def settled(self) -> "Estimate":
        """The same, with nothing left to read from the picture, which may then change or go."""

    def edit(self, offset: np.ndarray) -> Edit:
        """For an offset to the target light, one number for each axis."""

    def lighting(self) -> Lighting:
        """The light that the result lies in, if the network decomposes."""


class Engine(ABC):
    axes: tuple[str, ...]  # empty for a network with no light code
    decomposes: bool
    slow = False  # whether one run of the network takes seconds on a CPU

    @cached_property
    def described_axes(self) -> tuple[Axis, ...]:
        return measure(self)

    @abstractmethod
    def harmonizing(self, picture: Picture, mask: np.ndarray) -> Estimate:
        """Towards the light of what lies outside the mask."""

    def composing(self, background: Picture, cutout: PlacedLayer, invert: bool) -> Estimate:
        """A cut-out towards the light of its background, or with `invert` the other way round."""
        picture, mask = Scene(background, (cutout,)).render(), cutout.coverage(background.size)
        assert mask is not None
        return self.harmonizing(picture, masks.read(masks.Exact(mask), picture, invert=invert))

    @abstractmethod
    def relighting(self, picture: Picture, mask: np.ndarray | None, like: Picture | None) -> Estimate:
        """Towards the light of another picture, or else the region's own."""

    def transferring(self, picture: Picture, mask: np.ndarray | None, likes: Sequence[Picture]) -> list[Estimate]:
        """`relighting` towards each of several pictures."""
        return [self.relighting(picture, mask, like) for like in likes]

    @abstractmethod
    def light(self, picture: Picture, mask: np.ndarray | None) -> np.ndarray:
        """The code of a picture or of a region of it."""

    @abstractmethod
    def native(self, picture: Picture, mask: np.ndarray) -> Picture:
        """The network's own harmonized picture, at its own size."""
