"""A task's samples as batches on a device."""

import sys
from collections.abc import Iterator

import torch
from torch.utils.data import DataLoader, Dataset, default_collate

from ..errors import HarmonyError
from .task import Batch, Task


class _Batches(Dataset[Batch | HarmonyError]):
    """An error is handed over as a value: were a worker to raise it, its message would become a traceback."""

    def __init__(self, task: Task, indices: range, size: int) -> None:
        self.task, self.indices, self.size = task, indices, size

    def __getitem__(self, start: int) -> Batch | HarmonyError:
        try:
            return default_collate([self.task[index] for index in self.indices[start : start + self.size]])
        except HarmonyError as error:
            return error


def batches(task: Task, indices: range, size: int, device: torch.device) -> Iterator[Batch]:
    starts, workers = range(0, len(indices), size), task.run.data.workers
    # Forked workers share the task's gigabytes of views. Started afresh, each would be sent a copy at every validation.
    context = "fork" if workers and sys.platform == "linux" else None
    source = _Batches(task, indices, size)
    for batch in DataLoader(source, None, sampler=starts, num_workers=workers, multiprocessing_context=context):
        if isinstance(batch, HarmonyError):
            raise batch
        yield {name: tensor.to(device) for name, tensor in batch.items()}
