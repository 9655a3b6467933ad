"""What a command means when its output folder already holds a run."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import HarmonyError
from . import config, lineage, records
from .config import Run

# Runs of release 0.1.0 do not say which bundled config they began from. This is the network that each one described.
_UNNAMED = Path(__file__).parent / "configs/0.1.0.json"
_MACHINE = ("output", "device", "threads", "data.workers")  # where it runs, which is no part of the model
_FIXED = ("stage", "model", "init", "data", "only", "seed", "optimiser.kind")


def run_for(name: str | Path, overrides: Sequence[str] = ()) -> Run:
    """The run that a command asks for: a new one, or the stored one under the settings that the user gave."""
    request = config.request(name, overrides)
    output = request.output()
    state, stored = records.read_state(output), records.read_settings(output)
    if state is None or stored is None:
        return request.run()
    start = {key: value for key, value in _starting_settings(request, stored).items() if key not in _MACHINE}
    asked = request.asked.get("model")
    if isinstance(asked, dict) and asked.get("architecture") not in (None, start.get("model", {}).get("architecture")):
        start["model"] = {}  # so that the architecture is refused, rather than a key of the other one
    run = request._replace(inherited=start | {"output": output}).run(f"run in {output}")
    check(run, state)
    if "init" in request.asked and lineage.replaced(run.init, state.get("lineage")):
        raise HarmonyError(
            f"init is no longer the file that the run in {output} began from: choose another output, or leave init out."
        )
    return run


def _starting_settings(request: config.Request, stored: dict[str, Any]) -> dict[str, Any]:
    """A bundled config changes between releases, so it only begins a run. To name another is to ask for all of it."""
    if request.based_on and request.based_on == stored.get("based_on"):
        return stored
    if "based_on" not in stored and (network := json.loads(_UNNAMED.read_bytes()).get(request.based_on)):
        return config.merge(stored | {"model": {}}, network)
    return config.merge({"data": {"mix": stored.get("data", {}).get("mix", {})}}, request.inherited)


def check(run: Run, state: dict[str, Any]) -> None:
    """Refuse to resume a run under settings that describe another."""
    for key, (old, new) in changes(run, state).items():
        if any(f"{key}.".startswith(f"{fixed}.") for fixed in _FIXED):
            old, new = (json.dumps("" if x is None else x, default=str, ensure_ascii=False) for x in (old, new))
            raise HarmonyError(
                f"{run.output} holds a run of another {key}, {old} and not {new}: choose another output."
            )


def changes(run: Run, state: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    """The stored and the present value of each setting that differs, but for where it runs."""
    stored = records.read_settings(run.output) or run.model_dump()
    before = config.validated(config.merge(stored | {"model": {}}, records.identity(state)), f"run in {run.output}")
    old, new = (_flat(x.model_dump(exclude={"based_on"})) for x in (before, run))
    return {
        key: (old.get(key), new.get(key))
        for key in old | new
        if key not in _MACHINE and _meaning(key, old.get(key)) != _meaning(key, new.get(key))
    }


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _meaning(key: str, value: Any) -> Any:
    """A value in one spelling."""
    if key == "init":
        return lineage.own_file(value) or value or None
    if isinstance(value, tuple):
        return [_meaning(key, each) for each in value]
    return value.resolve() if isinstance(value, Path) else value
