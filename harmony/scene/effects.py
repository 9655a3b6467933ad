"""The controls of what makes a placed object belong, beyond its colour."""

from dataclasses import dataclass

from ..errors import finite
from .shadow import Choice, check_shadow

AMOUNTS = ("shadow_strength", "shading", "wrap", "grain", "focus")
MOST = 4


@dataclass(frozen=True)
class Effects:
    """For each amount, 0 is none and 1 is what the scene calls for."""

    shadow: Choice = None  # also the sun that `shading` follows
    shadow_strength: float = 1.0
    shading: float = 1.0
    wrap: float = 1.0
    grain: float = 1.0
    focus: float = 1.0

    def __post_init__(self) -> None:
        check_shadow(self.shadow)
        for name in AMOUNTS:
            object.__setattr__(self, name, finite(name, getattr(self, name), 0, MOST))


NONE = Effects(shading=0, wrap=0, grain=0, focus=0)
