"""The one training loop, for every network and task, on one device or under torchrun."""

import copy
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import torch
from torch import Tensor, distributed, nn
from torch.utils.data import DataLoader
from tqdm import tqdm

from .. import checkpoints, devices
from ..errors import HarmonyError
from ..models import Network, build
from . import optimiser, records
from .config import Run
from .losses import masked_error
from .task import Batch, Outcome, Task
from .tasks import task_for

_SAVE_SECONDS = 120


class _Objective(nn.Module):
    """A network with its loss, so that DistributedDataParallel sees the whole step."""

    def __init__(self, network: Network, task: Task) -> None:
        super().__init__()
        self.network, self.task = network, task

    def forward(self, batch: Batch) -> Tensor:
        terms = self.task.losses(self.network, batch)
        return torch.stack(
            [weight * terms[name].float() for name, weight in self.task.run.loss.items() if weight]
        ).sum()


def train(run: Run) -> Path:
    """Train, or resume if the output folder holds this run. Returns the best checkpoint."""
    torch.set_flush_denormal(True)
    if run.threads:
        torch.set_num_threads(run.threads)
        cv2.setNumThreads(run.threads)
    with _process_group(devices.choose(run.device)) as (device, rank, world):
        if run.batch % world:
            raise HarmonyError(f"A batch of {run.batch} cannot be shared among {world} processes.")
        _train(run, device, rank, world)
    return run.output / "best.safetensors"


def _train(run: Run, device: torch.device, rank: int, world: int) -> None:
    task, validation = task_for(run, held_out=False), task_for(run, held_out=True)
    steps = run.steps or math.ceil(task.epoch / run.batch) * (run.epochs or 1)
    state = records.read_state(run)
    torch.manual_seed(run.seed)
    network = (build(run.model) if state else _starting_network(run)).to(device).train()
    task.prepare(network)
    for name, weight in network.named_parameters():
        if not name.startswith(run.only):
            weight.requires_grad_(False)
    if not any(weight.requires_grad for weight in network.parameters()):
        raise HarmonyError(f"No trainable weight's name starts with {run.only!r}, the value of only.")
    average = copy.deepcopy(network).eval()
    optimisers = optimiser.build(network, run.optimiser)
    parts = [network, average, *optimisers]
    step, log, seconds = 0, [], 0.0
    if state:
        step, log, seconds = state["step"], state["log"], state["seconds"]
        for part, saved in zip(parts, state["parts"], strict=True):
            _restore(part, saved)
    objective: nn.Module = _Objective(network, task)
    if world > 1:
        objective = nn.parallel.DistributedDataParallel(objective, find_unused_parameters=True)
    indices = range(step * run.batch + rank, steps * run.batch, world)
    loader = DataLoader(task, run.batch // world, sampler=indices, num_workers=run.data.workers)
    losses: list[float] = []
    clock = time.monotonic()
    progress = tqdm(loader, "training", steps, initial=step, unit="step", disable=rank > 0, mininterval=1)
    for batch in progress:
        share = optimiser.rate_share(run.optimiser, step, steps, None if run.steps else run.epochs)
        losses.append(_step(run, objective, optimisers, _moved(batch, device), share))
        step += 1
        _update_average(average, network, min(run.optimiser.average, step / (step + 9)))
        due = step % run.validate_every == 0 or step == steps
        if rank == 0 and (due or time.monotonic() - clock > _SAVE_SECONDS):
            seconds, clock = seconds + time.monotonic() - clock, time.monotonic()
            if due:
                error, untouched, shown = _validate(average, validation, device)
                loss, losses = sum(losses) / len(losses), []
                log.append({"step": step, "seconds": seconds, "loss": loss, "error": error, "untouched": untouched})
                progress.set_postfix_str(f"loss {loss:.4g}, validation MSE {error:.0f} (untouched {untouched:.0f})")
            state = {"step": step, "log": log, "seconds": seconds, "parts": [part.state_dict() for part in parts]}
            if due and len(log) == 1:  # weights with no state beside them would look like someone else's run
                records.write_state(run, state)
            if due:
                records.write_results(run, average, log, shown)
            records.write_state(run, state)


def _step(run: Run, objective: nn.Module, optimisers: list[torch.optim.Optimizer], batch: Batch, share: float) -> float:
    precision = torch.autocast(next(iter(batch.values())).device.type, torch.bfloat16, run.bfloat16)
    with precision:
        loss = objective(batch)
    if not loss.isfinite():
        raise HarmonyError("The loss is no longer finite: lower optimiser.rate and resume.")
    loss.backward()
    if run.optimiser.clip:
        nn.utils.clip_grad_norm_(objective.parameters(), run.optimiser.clip, foreach=True)
    for each in optimisers:
        for group in each.param_groups:
            group["lr"] = group["peak"] * share
        with precision:
            each.step()
        each.zero_grad()
    return float(loss.detach())


def _restore(part: nn.Module | torch.optim.Optimizer, saved: dict) -> None:
    """Load a saved state. An optimiser keeps today's settings, so that a resumed run can change its rate."""
    part.load_state_dict(saved if isinstance(part, nn.Module) else part.state_dict() | {"state": saved["state"]})


def _starting_network(run: Run) -> Network:
    network = build(run.model)
    if run.init:
        try:
            network.load_state_dict(checkpoints.load(run.init).state_dict())
        except RuntimeError as error:
            raise HarmonyError(f"The weights of {run.init} do not fit the model that the config describes.") from error
    return network


@torch.no_grad()
def _update_average(average: Network, network: Network, decay: float) -> None:
    for kept, current in zip(average.state_dict().values(), network.state_dict().values(), strict=True):
        kept.lerp_(current, 1 - decay) if kept.is_floating_point() else kept.copy_(current)


@torch.no_grad()
def _validate(network: Network, task: Task, device: torch.device) -> tuple[float, float, Outcome]:
    """The mean squared error, in levels, of the results and of the inputs, and the first batch to look at."""
    errors, shown = [], None
    data = task.run.data
    for batch in DataLoader(task, task.run.batch, sampler=range(data.validation_samples), num_workers=data.workers):
        outcome = task.outcome(network, _moved(batch, device))
        shown = shown or outcome
        pictures = (outcome.result.clamp(0, 1), outcome.before)
        errors.append(torch.stack([masked_error(picture, outcome.truth, outcome.scored) for picture in pictures], 1))
    assert shown is not None
    error, untouched = (torch.cat(errors).mean(0) * 255**2).tolist()
    return error, untouched, shown


def _moved(batch: Batch, device: torch.device) -> Batch:
    return {name: tensor.to(device) for name, tensor in batch.items()}


@contextmanager
def _process_group(device: torch.device) -> Iterator[tuple[torch.device, int, int]]:
    """This process's device, its rank and the number of processes, as torchrun set them."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield device, 0, 1
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device, distributed.get_rank(), distributed.get_world_size()
    finally:
        distributed.destroy_process_group()
