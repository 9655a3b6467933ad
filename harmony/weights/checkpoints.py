"""Checkpoints: safetensors files that carry their architecture, config and format version."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save as serialise
from torch import Tensor

from .. import resources
from ..errors import HarmonyError
from ..imaging import files
from ..networks import Config, Network, build
from ..settings import Job
from . import authors

FORMAT = 1
HUB_FILE = "model.safetensors"
NAMES: dict[Job, tuple[str, ...]] = {
    "harmonize": ("default", "dht-small", "intrinsic-small"),
    "inpaint": ("inpaint",),
    "enhance": ("enhance",),
    "cutout": ("subject",),
    "matte": ("matte",),
}
_PICKLES = (".pth", ".pt")


def bundled() -> dict[str, Path]:
    """The checkpoints that come with the package, by name."""
    folder = resources.folder("checkpoints")
    return {name: folder / f"{name}.safetensors" for names in NAMES.values() for name in names}


def locate(name: str | os.PathLike[str], job: Job | None = None) -> Path:
    """The file behind a bundled name, a path or a Hub repo id. An error suggests only names that suit the `job`."""
    if isinstance(name, str) and name in bundled():
        return bundled()[name]
    path = Path(name).expanduser()
    if os.path.isfile(path):
        return path
    is_file_name = path.suffix.lower() in (".safetensors", *_PICKLES) or os.path.isdir(path)
    if not isinstance(name, str) or is_file_name or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        known = ", ".join(NAMES[job] if job else bundled())
        raise HarmonyError(f"There is no model {name}: give {known}, a file or a Hub repo id.")
    return download(name, HUB_FILE)


def download(repo: str, filename: str, bar: Any = None) -> Path:
    """A file from the Hugging Face Hub, or from its local cache. `bar` is a tqdm class."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repo, filename, tqdm_class=bar))
    except Exception as error:  # the Hub's client raises HTTP, validation and file errors with no common base
        raise HarmonyError(
            f"Cannot get {filename} of {repo} from the Hub: check the name and the connection."
        ) from error


def save(network: Network, path: Path, *, half: bool = False, notes: dict[str, Any] | None = None) -> None:
    """Write a checkpoint, all or nothing. `half` stores matrices and kernels in 16 bits."""
    tensors = {
        key: (value.half() if half and value.ndim > 1 else value).cpu().contiguous()
        for key, value in network.state_dict().items()
    }
    metadata = {
        "format_version": str(FORMAT),
        "architecture": network.config.architecture,
        "config": network.config.model_dump_json(),
        "notes": json.dumps(notes or {}),
    }
    with files.atomic(path) as temporary:
        temporary.write_bytes(serialise(tensors, metadata))


def load(name: str | os.PathLike[str], job: Job | None = None) -> Network:
    """The network in a checkpoint, on the CPU and in eval mode. Every weight must be there, and nothing else."""
    path = locate(name, job)
    config, weights = authors.read(path, job) if path.suffix.lower() in _PICKLES else _read(path)
    if job not in (None, config.job):
        raise HarmonyError(f"The model {name} was trained to {config.job}, not to {job}.")
    network = build(config)
    expected = network.state_dict()
    for key in sorted(expected.keys() | weights.keys()):
        if key not in weights or key not in expected:
            raise HarmonyError(
                f"{path} does not fit its network: {key} is {'missing' if key in expected else 'extra'}."
            )
        if weights[key].shape != expected[key].shape:
            shapes = f"{tuple(weights[key].shape)}, not {tuple(expected[key].shape)}"
            raise HarmonyError(f"{path} does not fit its network: {key} is {shapes}.")
        if not weights[key].isfinite().all():
            raise HarmonyError(f"{path} is damaged: {key} holds values that are not finite.")
    network.load_state_dict(weights)
    return network.eval()


def load_for(job: Job, name: str | os.PathLike[str]) -> Any:
    """The network for a job other than harmonizing, on the CPU. It is kept for as long as its file is unchanged."""
    path = locate(name, job).resolve()
    return _kept(job, path, path.stat().st_mtime_ns)


@lru_cache(4)
def _kept(job: Job, path: Path, modified: int) -> Network:
    return load(path, job).requires_grad_(False)


def notes(path: Path) -> dict[str, Any]:
    """What a checkpoint records of the run that made it. The authors' files record nothing."""
    if path.suffix.lower() in _PICKLES:
        return {}
    with _opened(path) as (_, metadata):
        return json.loads(metadata.get("notes", "{}"))


def _read(path: Path) -> tuple[Config, dict[str, Tensor]]:
    with _opened(path) as (file, metadata):
        weights = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (not a dict)
        return TypeAdapter(Config).validate_json(metadata["config"]), weights


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, dict[str, str]]]:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if "format_version" not in metadata or "config" not in metadata:
                raise HarmonyError(f"{path} is not a Harmony checkpoint: it has no format version and config.")
            if metadata["format_version"] != str(FORMAT):
                version = metadata["format_version"]
                raise HarmonyError(f"{path} has format {version}, but this release reads {FORMAT}: upgrade Harmony.")
            yield file, metadata
    except (SafetensorError, OSError, json.JSONDecodeError) as error:
        raise HarmonyError(f"{path} is damaged, or is not a safetensors checkpoint.") from error
    except ValidationError as error:
        raise HarmonyError(f"{path} has a config that this release does not understand.") from error
