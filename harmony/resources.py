"""The weights and examples that come with the package."""

from pathlib import Path
from typing import Literal


def folder(name: Literal["checkpoints", "examples"]) -> Path:
    """A wheel keeps these folders inside the package, and a clone beside it."""
    package = Path(__file__).parent
    return (package / "bundled" if (package / "bundled").is_dir() else package.parent) / name
