"""What a run's weights descend from, and so under which terms they may be used."""

import hashlib
import os
from pathlib import Path
from typing import TypedDict

from ..networks.default import mobilenet
from ..networks.default.network import DefaultConfig
from ..weights import checkpoints
from .config import Run

NON_COMMERCIAL = "research and non-commercial use only, as they descend from the bundled weights"
UNKNOWN = "unknown, as they descend from weights that do not record their origin"
OF_THE_DATA = "those of the data that they were trained on"


class Ancestor(TypedDict):
    name: str
    sha256: str


class Lineage(TypedDict):
    """It travels with a checkpoint, so it names files and folders without their paths."""

    ancestors: list[Ancestor]  # the oldest first
    data: list[str]  # of this run and its ancestors
    terms: str


def starting(run: Run) -> Lineage:
    """The lineage of a new run."""
    if not run.init:
        return Lineage(ancestors=[], data=_data(run), terms=OF_THE_DATA)
    path = checkpoints.locate(run.init)
    parent = checkpoints.notes(path).get("lineage") or Lineage(ancestors=[], data=[], terms=UNKNOWN)
    digest = _digest(path)
    bundled = digest in map(_digest, checkpoints.bundled().values())  # under whatever name
    return Lineage(
        ancestors=[*parent["ancestors"], Ancestor(name=path.name if own_file(run.init) else run.init, sha256=digest)],
        data=list(dict.fromkeys([*parent["data"], *_data(run)])),
        terms=NON_COMMERCIAL if bundled else parent["terms"],
    )


def unrecorded(run: Run) -> Lineage:
    """The lineage of a stored run that kept none. Its `init` is only that of the last command which resumed it."""
    return Lineage(
        ancestors=[], data=_data(run), terms=NON_COMMERCIAL if run.init in checkpoints.bundled() else UNKNOWN
    )


def replaced(init: str | None, lineage: Lineage | None) -> bool:
    """Whether `init` is a file that no longer holds the weights that the run began from."""
    path = own_file(init)
    return bool(path and lineage and lineage["ancestors"] and lineage["ancestors"][-1]["sha256"] != _digest(path))


def own_file(init: str | None) -> Path | None:
    """The file that `init` names, unless it is a bundled name or a Hub repo id."""
    if init and init not in checkpoints.bundled() and os.path.isfile(os.path.expanduser(init)):
        return checkpoints.locate(init).resolve()
    return None


def _data(run: Run) -> list[str]:
    names = [path.resolve().name for paths in run.data.folders().values() for path in paths]
    borrowed = isinstance(run.model, DefaultConfig) and run.model.matcher and run.pretrained
    return list(dict.fromkeys(names + [f"ImageNet, through {mobilenet.REPO}"] * bool(borrowed)))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
