"""The one training loop, for every network and task, on one device or under torchrun."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import cv2
import torch
from torch import Tensor, distributed, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from ..errors import HarmonyError
from ..inference import devices
from ..networks import Network, build
from ..networks.default.network import MATCHING_PARTS, DefaultNetwork
from ..weights import checkpoints
from . import inventory, lineage, optimiser, pretrained, records, resuming
from .batches import batches
from .config import Run
from .losses import masked_error
from .task import Batch, Outcome, Task
from .tasks import task_for

_SAVE_SECONDS = 120
_DIVERGED = "The loss is no longer finite: lower optimiser.rate and resume."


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
    with _process_group(devices.for_training(run.device)) as (device, rank, world):
        if run.batch % world:
            raise HarmonyError(f"A batch of {run.batch} cannot be shared among {world} processes.")
        _train(run, device, rank, world)
    return run.output / records.BEST


def _train(run: Run, device: torch.device, rank: int, world: int) -> None:
    state = records.read_state(run.output)
    if state:
        resuming.check(run, state)
    task, validation = sides = task_for(run, held_out=False), task_for(run, held_out=True)
    steps = run.steps or math.ceil(task.epoch / run.batch) * (run.epochs or 1)
    data = inventory.fingerprints(sides)
    if not state:
        inventory.check(sides)
    elif _finished(run, state, steps, data):
        return _say(rank, f"The run in {run.output} has already taken its {steps} steps.")
    else:
        _say(rank, f"Resuming the run in {run.output} from step {state['step']}.")
    torch.manual_seed(run.seed)
    network = (build(run.model) if state else _starting_network(run)).to(device).train()
    if state:  # before the tasks are prepared, which may run its frozen parts
        _restore(network, state["parts"][0])
    origin = (state.get("lineage") or lineage.unrecorded(run)) if state else lineage.starting(run)
    _say(rank, f"The terms of these weights: {origin['terms']}.")
    for side in sides[: 1 if rank else 2]:
        side.prepare(network)
    for name, weight in network.named_parameters():
        if not name.startswith(run.only):
            weight.requires_grad_(False)
    if not any(weight.requires_grad for weight in network.parameters()):
        raise HarmonyError(f"No trainable weight's name starts with {run.only!r}, the value of only.")
    step, log, seconds = (state["step"], state["log"], state["seconds"]) if state else (0, [], 0.0)
    averaged = _moving_average(network, run.optimiser.average, step)
    average = cast(Network, averaged.module)
    optimisers = optimiser.build(network, run.optimiser)
    parts = [network, average, *optimisers]
    least = math.inf
    if state:
        for part, saved in zip(parts[1:], state["parts"][1:], strict=True):
            _restore(part, saved)
        least = _stored_best(validation, device) if rank == 0 else least
    elif rank == 0:
        records.write_settings(run)  # an output that cannot be written is found before the work
    objective: nn.Module = _Objective(network, task)
    if world > 1:
        objective = nn.parallel.DistributedDataParallel(objective, find_unused_parameters=True)
    indices = range(step * run.batch + rank, steps * run.batch, world)
    loader = batches(task, indices, run.batch // world, device)
    losses: list[float] = []
    clock = time.monotonic()
    progress = tqdm(loader, "training", steps, initial=step, unit="step", disable=rank > 0, mininterval=1)
    for batch in progress:
        share = optimiser.rate_share(run.optimiser, step, steps, None if run.steps else run.epochs)
        torch.manual_seed(hash((run.seed, step, rank)))  # dropout is the same after a resume
        losses.append(_step(run, objective, optimisers, batch, share))
        step += 1
        averaged.update_parameters(network)
        due = step % run.validate_every == 0 or step == steps
        if rank == 0 and (due or time.monotonic() - clock > _SAVE_SECONDS):
            seconds, clock = seconds + time.monotonic() - clock, time.monotonic()
            if due:
                error, untouched, shown = _validate(average, validation, device)
                if not math.isfinite(error):
                    raise HarmonyError(_DIVERGED)
                loss, losses = sum(losses) / len(losses), []
                log.append({"step": step, "seconds": seconds, "loss": loss, "error": error, "untouched": untouched})
                progress.set_postfix_str(f"loss {loss:.4g}, validation MSE {error:.0f} (untouched {untouched:.0f})")
            state = {"step": step, "log": log, "seconds": seconds, "parts": [part.state_dict() for part in parts]}
            state |= {"lineage": origin, "data": list(data)}
            if due and len(log) == 1:  # weights with no state beside them would look like someone else's run
                records.write_state(run, state)
            if due:
                records.write_results(run, average, origin, log, shown, best=error <= least)
                least = min(least, error)
            records.write_state(run, state)


def _finished(run: Run, state: dict[str, Any], steps: int, data: dict[str, Path]) -> bool:
    """Whether a stored run has no step left. Its old weights are never passed off as the result of another request."""
    known = set(state.get("data", data))
    if new := [path for fingerprint, path in data.items() if fingerprint not in known]:
        raise HarmonyError(
            f"The run in {run.output} began with other data, as {new[0]} is new or has changed: choose another output."
        )
    if state["step"] < steps:
        return False
    changed = [*resuming.changes(run, state), *["data"] * (known != data.keys()), *["steps"] * (state["step"] > steps)]
    if changed or not (run.output / records.BEST).exists():
        cause = f"changing {changed[0]} would do nothing" if changed else "its best weights are gone"
        raise HarmonyError(
            f"The run in {run.output} is at step {state['step']}, and {cause}: raise steps or choose another output."
        )
    return True


def _say(rank: int, message: str) -> None:
    if rank == 0:
        tqdm.write(message)


def _step(run: Run, objective: nn.Module, optimisers: list[torch.optim.Optimizer], batch: Batch, share: float) -> float:
    precision = torch.autocast(next(iter(batch.values())).device.type, torch.bfloat16, run.bfloat16)
    with precision:
        loss = objective(batch)
    if not loss.isfinite():
        raise HarmonyError(_DIVERGED)
    loss.backward()
    if run.optimiser.clip:
        nn.utils.clip_grad_norm_(objective.parameters(), run.optimiser.clip)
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
    """Fresh weights, under those of `init`. Default networks with and without a matcher share all the rest."""
    network = build(run.model)
    start = checkpoints.load(run.init) if run.init else None
    if isinstance(network, DefaultNetwork) and network.config.matcher and not hasattr(start, "matcher"):
        if run.pretrained:
            pretrained.load(network.backbone)
        if isinstance(start, DefaultNetwork) and start.config.width == network.config.width:
            network.gate.reader.load_state_dict(start.seam.state_dict(), strict=False)  # without its heads
    if start:
        try:
            partly = isinstance(network, DefaultNetwork) and isinstance(start, DefaultNetwork)
            unmatched = network.load_state_dict(start.state_dict(), strict=not partly)
            if any(not key.startswith(MATCHING_PARTS) for keys in unmatched for key in keys):
                raise RuntimeError("another depth")
        except RuntimeError as error:
            raise HarmonyError(f"The weights of {run.init} do not fit the model that the config describes.") from error
    return network


def _moving_average(network: Network, decay: float, taken: int) -> AveragedModel:
    """An average that forgets faster in a run's first steps. Its `n_averaged` is the number of the coming step."""

    def update(kept: Any, current: Any, step: Tensor | int) -> None:
        get_ema_multi_avg_fn(min(decay, int(step) / (int(step) + 9)))(kept, current, step)

    averaged = AveragedModel(network, multi_avg_fn=update).eval()
    averaged.n_averaged.fill_(taken + 1)
    return averaged


def _stored_best(validation: Task, device: torch.device) -> float:
    """The best weights are scored again: the log's errors may be from other samples, or of weights that are gone."""
    path = validation.run.output / records.BEST
    return _validate(checkpoints.load(path).to(device), validation, device)[0] if path.exists() else math.inf


@torch.no_grad()
def _validate(network: Network, task: Task, device: torch.device) -> tuple[float, float, Outcome]:
    """The mean squared error, in levels, of the results and of the inputs, and the first batch to look at."""
    errors, shown = [], None
    for batch in batches(task, range(task.run.data.validation_samples), task.run.batch, device):
        outcome = task.outcome(network, batch)
        shown = shown or outcome
        pictures = (outcome.result.clamp(0, 1), outcome.before)
        errors.append(torch.stack([masked_error(picture, outcome.truth, outcome.scored) for picture in pictures], 1))
    assert shown is not None
    error, untouched = (torch.cat(errors).mean(0) * 255**2).tolist()
    return error, untouched, shown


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
