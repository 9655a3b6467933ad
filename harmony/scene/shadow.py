"""The light that an object's shadow is cast by, as a user describes it."""

import math
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np

from ..errors import HarmonyError, finite

LIMITS = {
    "direction": (-math.inf, math.inf),
    "length": (0, 10),
    "opacity": (0, 1),
    "softness": (0, 45),
    "contact": (0, 4),
}


@dataclass(frozen=True)
class Shadow:
    """A sun and a sky.

    `direction` is where the shadow of the object's top falls, seen from its foot, in degrees anticlockwise from the
    picture's right. `length` is how far that is, in the object's heights. `opacity` is the sun's share of the light on
    the ground: 0 is an overcast day. `softness` is the sun's angular radius in degrees. `contact` is how much the
    object hides the sky from the ground near it: 1 is physical.
    """

    direction: float = 45
    length: float = 0.5
    opacity: float = 0.5
    softness: float = 2
    contact: float = 1

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            object.__setattr__(self, name, finite(f"A shadow's {name}", getattr(self, name), *LIMITS[name]))

    @property
    def offset(self) -> np.ndarray:
        """How far right and down on the picture a point's shadow falls, for each unit of the point's height."""
        angle = math.radians(self.direction)
        return self.length * np.array([math.cos(angle), -math.sin(angle)])


Choice = Shadow | Literal["auto"] | None


def check_shadow(value: Any) -> Choice:
    if not (value is None or isinstance(value, Shadow) or (isinstance(value, str) and value == "auto")):
        raise HarmonyError(f'shadow must be None, "auto" or a harmony.Shadow, not {value!r}.')
    return value  # type: ignore[return-value]
