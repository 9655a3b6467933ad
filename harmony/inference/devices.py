"""Where networks run."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from ..errors import HarmonyError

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


@contextmanager
def shared_by(workers: int) -> Iterator[None]:
    """Within the block each worker's networks keep to its share of the cores: idle threads spin, and would take all."""
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, threads // workers))
    try:
        yield
    finally:
        torch.set_num_threads(threads)
