"""Harmony makes a pasted object look lit by the scene that it was pasted into."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.analysis import Analysis, Decomposition
    from .api.clips import Clip
    from .api.cutting import cutout
    from .api.figures import Figures
    from .api.layer import Layer, compose
    from .api.model import Model, load
    from .api.restoration import enhance, inpaint
    from .edit.edit import Edit
    from .errors import HarmonyError
    from .imaging.files import read, write
    from .imaging.picture import Picture
    from .scene.composite import Composite
    from .scene.shadow import Shadow

__version__ = "0.1.0"
__all__ = [
    "Analysis",
    "Clip",
    "Composite",
    "Decomposition",
    "Edit",
    "Figures",
    "HarmonyError",
    "Layer",
    "Model",
    "Picture",
    "Shadow",
    "compose",
    "cutout",
    "enhance",
    "inpaint",
    "load",
    "read",
    "write",
]

# Imported on first use: torch takes a second, which `harmony --help` should not wait for.
_HOMES = {
    "api.analysis": ("Analysis", "Decomposition"),
    "api.clips": ("Clip",),
    "api.cutting": ("cutout",),
    "api.figures": ("Figures",),
    "api.layer": ("Layer", "compose"),
    "api.model": ("Model", "load"),
    "api.restoration": ("enhance", "inpaint"),
    "edit.edit": ("Edit",),
    "errors": ("HarmonyError",),
    "imaging.files": ("read", "write"),
    "imaging.picture": ("Picture",),
    "scene.composite": ("Composite",),
    "scene.shadow": ("Shadow",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
