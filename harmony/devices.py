"""Where networks run."""

import os
import threading
from contextlib import AbstractContextManager, nullcontext

import torch

from .errors import HarmonyError

_accelerator = threading.RLock()


def choose(name: str | None = None) -> torch.device:
    """The named device, or else the one in HARMONY_DEVICE, or else the CPU."""
    name = name or os.environ.get("HARMONY_DEVICE") or "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise HarmonyError(f"The device {name} is not available.") from error


def for_training(name: str | None = None) -> torch.device:
    """The named device, or else CUDA if it is there: whole batches do gain from it."""
    return choose(name or ("cuda" if torch.cuda.is_available() else "cpu"))


def turn_on(device: torch.device) -> AbstractContextManager[object]:
    """Within the block no other thread uses an accelerator: MPS cannot be shared, and memory is scarce on any."""
    return nullcontext() if device.type == "cpu" else _accelerator
