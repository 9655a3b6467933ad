"""Videos and animations, which are read and written a frame at a time."""

import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from ...errors import HarmonyError
from ..decoding import VIDEO
from . import animation
from .footage import Footage

CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
FORMATS = (*CONTAINERS, *animation.SUFFIXES)  # that are written


def is_clip(source: object) -> bool:
    """Whether something is a video file, a GIF or WebP file of several frames, or a clip that was made from one."""
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, Footage)
    suffix = Path(source).suffix.lower()
    return not os.path.isdir(source) and (suffix in VIDEO or (suffix in animation.SUFFIXES and animation.moves(source)))


def read(source: Any) -> Footage:
    """What `is_clip` accepts. Only its first frame is decoded, but a file that is cut short is refused."""
    if isinstance(source, Footage):
        return source
    path = Path(source)
    return (animation if path.suffix.lower() in animation.SUFFIXES else _with_av("video", path)).read(path)


def save(footage: Footage, path: Path) -> None:
    """Write it, all or nothing, in the format of the path's extension."""
    check_name(path)
    writer = animation if path.suffix.lower() in animation.SUFFIXES else _with_av("encoding", path)
    with threadpool_limits(1, "blas"):  # numpy's idle threads spin, on the cores that are encoding
        writer.write(footage, path)


def check_name(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise HarmonyError(f"Cannot write {path.name}: a clip's name must end in one of {', '.join(FORMATS)}.")


def is_ours(path: Path) -> bool:
    """Whether this package wrote a clip."""
    return (animation if path.suffix.lower() in animation.SUFFIXES else _with_av("video", path)).is_ours(path)


def _with_av(module: str, path: Path) -> Any:
    if not find_spec("av") or int(import_module("av").__version__.partition(".")[0]) < 18:
        raise HarmonyError(f'{path} is a video, which needs the extra `video`: run `pip install "av>=19"`.')
    return import_module(f".{module}", __name__)
