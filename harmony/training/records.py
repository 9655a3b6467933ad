"""A run's folder: its config, weights, log, pictures, and the state that it resumes from."""

import csv
import io
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter

from .. import checkpoints, files, sheets
from ..errors import HarmonyError
from ..models import Config, Network
from ..picture import convert
from ..views import to_array
from .config import Run
from .task import Outcome

FORMAT = 1


def read_state(run: Run) -> dict[str, Any] | None:
    """The state that an earlier start of this run left, if any."""
    path = run.output / "state.pt"
    if not path.exists():
        if (run.output / "best.safetensors").exists():
            raise HarmonyError(f"{run.output} holds weights but no state.pt to resume from: choose another output.")
        return None
    try:
        state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
        version = state["format_version"]
    except Exception as error:  # torch.load has no error type of its own
        raise HarmonyError(f"{path} is damaged, or is not a training state.") from error
    if version != FORMAT:
        raise HarmonyError(f"{path} has format {version}, but this release reads {FORMAT}: upgrade Harmony.")
    stage, model, kind = state["identity"]
    if (stage, TypeAdapter(Config).validate_json(model), kind) != (run.stage, run.model, run.optimiser.kind):
        raise HarmonyError(f"{run.output} holds a run of another stage, model or optimiser: choose another output.")
    return state


def write_state(run: Run, state: dict[str, Any]) -> None:
    data, identity = io.BytesIO(), [run.stage, run.model.model_dump_json(), run.optimiser.kind]
    torch.save(state | {"format_version": FORMAT, "identity": identity}, data)
    _write(run, "state.pt", data.getvalue())
    _write(run, "config.json", run.model_dump_json(indent=2).encode())


def write_results(run: Run, network: Network, log: list[dict[str, float]], shown: Outcome) -> None:
    """The latest weights, and the best if these are; the log, its curves and a contact sheet."""
    best = log[-1]["error"] <= min(row["error"] for row in log)
    for name in ("last", "best") if best else ("last",):
        checkpoints.save(
            network, run.output / f"{name}.safetensors", half=run.half, notes={"stage": run.stage} | log[-1]
        )
    table = io.StringIO()
    writer = csv.DictWriter(table, list(log[0]))
    writer.writeheader()
    writer.writerows({key: f"{value:.8g}" for key, value in row.items()} for row in log)
    _write(run, "log.csv", table.getvalue().encode())
    series = {"training loss": [row["loss"] for row in log], "validation MSE": [row["error"] for row in log]}
    files.write(sheets.curves([row["step"] for row in log], series), run.output / "curve.png")
    columns = (shown.before, shown.scored.expand_as(shown.before), shown.result, shown.truth)
    rows = [[convert(to_array(x), np.uint8) for x in row] for row in zip(*(c[:12] for c in columns), strict=True)]
    files.write(sheets.contact_sheet(["input", "mask", "result", "truth"], rows, 160), run.output / "sheet.png")


def _write(run: Run, name: str, data: bytes) -> None:
    with files.atomic(run.output / name) as temporary:
        temporary.write_bytes(data)
