"""Where networks run."""

import os

import torch

from .errors import HarmonyError


def choose(name: str | None = None) -> torch.device:
    """The named device, or else CUDA, Apple's MPS or the CPU, whichever is there first."""
    if name is None:
        if os.environ.get("SPACES_ZERO_GPU"):  # it reports CUDA, but lends it only for minutes a day
            return torch.device("cpu")
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise HarmonyError(f"The device {name} is not available.") from error
