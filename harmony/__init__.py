"""Harmony makes a pasted object look lit by the scene that it was pasted into."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .analysis import Analysis, Decomposition
    from .enhancement import enhance
    from .errors import HarmonyError
    from .files import read, write
    from .inpainting import inpaint
    from .model import Model, load
    from .picture import Picture
    from .placing import compose

__version__ = "0.1.0"
__all__ = [
    "Analysis",
    "Decomposition",
    "HarmonyError",
    "Model",
    "Picture",
    "compose",
    "enhance",
    "inpaint",
    "load",
    "read",
    "write",
]

# Imported on first use: torch takes a second, which `harmony --help` should not wait for.
_HOMES = {
    "analysis": ("Analysis", "Decomposition"),
    "enhancement": ("enhance",),
    "errors": ("HarmonyError",),
    "files": ("read", "write"),
    "inpainting": ("inpaint",),
    "model": ("Model", "load"),
    "picture": ("Picture",),
    "placing": ("compose",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
