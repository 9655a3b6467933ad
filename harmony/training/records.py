"""A run's folder: its config, weights, log, pictures, and the state that it resumes from."""

import csv
import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import HarmonyError
from ..imaging import files, sheets
from ..imaging.arrays import convert
from ..inference.views import to_array
from ..networks import Network
from ..weights import checkpoints
from .config import Run
from .lineage import Lineage
from .task import Outcome

FORMAT = 1
BEST, LAST = "best.safetensors", "last.safetensors"


def read_state(folder: Path) -> dict[str, Any] | None:
    """The state that an earlier start of a run left, if any."""
    path = folder / "state.pt"
    if not path.exists():
        if any((folder / name).exists() for name in (BEST, LAST)):
            raise HarmonyError(f"{folder} holds weights but no state.pt to resume from: choose another output.")
        return None
    try:
        state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
        version = state["format_version"]
    except Exception as error:  # torch.load has no error type of its own
        raise HarmonyError(f"{path} is damaged, or is not a training state.") from error
    if version != FORMAT:
        raise HarmonyError(f"{path} has format {version}, but this release reads {FORMAT}: upgrade Harmony.")
    return state


def identity(state: dict[str, Any]) -> dict[str, Any]:
    """The settings that a state's weights are of."""
    stage, model, kind = state["identity"]
    return {"stage": stage, "model": json.loads(model), "optimiser": {"kind": kind}}


def read_settings(folder: Path) -> dict[str, Any] | None:
    """The settings that a run was last given, if they are there."""
    path = folder / "config.json"
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else None
    except (OSError, ValueError, TypeError) as error:
        raise HarmonyError(f"{path} is damaged, or is not a run's settings.") from error


def write_settings(run: Run) -> None:
    _write(run, "config.json", run.model_dump_json(indent=2).encode())


def write_state(run: Run, state: dict[str, Any]) -> None:
    data, identity = io.BytesIO(), [run.stage, run.model.model_dump_json(), run.optimiser.kind]
    torch.save(state | {"format_version": FORMAT, "identity": identity}, data)
    write_settings(run)  # first, so that no state lies beside the settings of an earlier attempt
    _write(run, "state.pt", data.getvalue())


def write_results(
    run: Run, network: Network, lineage: Lineage, log: list[dict[str, float]], shown: Outcome, *, best: bool
) -> None:
    """The latest weights, and the best if these are; the log, its curves and a contact sheet."""
    notes = {"stage": run.stage, "lineage": lineage, **log[-1]}
    for name in (LAST, BEST) if best else (LAST,):
        checkpoints.save(network, run.output / name, half=run.half, notes=notes)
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
