"""What the public interface asks of a network. Pictures are already read, and light codes are in slider units."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from .picture import Picture
from .render import Edit


class Look(NamedTuple):
    """What a network saw in one picture: all that is needed to render it again under any light."""

    edit: Callable[[np.ndarray], Edit]  # for an offset to the target light, one number for each axis
    neutral: Callable[[], tuple[Edit, Edit]]  # the edits that give the reflectance: inside the mask, and outside


class Engine(Protocol):
    axes: tuple[str, ...]  # empty for a network with no light code
    decomposes: bool

    def harmonizing(self, picture: Picture, mask: np.ndarray, *, pasted: bool = False) -> Look:
        """Towards the light of what lies outside the mask."""

    def relighting(self, picture: Picture, mask: np.ndarray | None, like: Picture | None) -> Look:
        """Towards the light of another picture, or else the region's own."""

    def light(self, picture: Picture, mask: np.ndarray | None) -> np.ndarray:
        """The code of a picture or of a region of it."""

    def native(self, picture: Picture, mask: np.ndarray) -> Picture:
        """The network's own harmonized picture, at its own size."""
