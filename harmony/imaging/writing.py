"""Saving a file, all or nothing."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import HarmonyError, cause
from . import png
from .arrays import convert
from .metadata import SOFTWARE

if TYPE_CHECKING:
    from .picture import Picture

FORMATS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".webp": "WebP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".avif": "AVIF",
}
# The longest side that each format's usual decoder opens.
_SIDES = {"PNG": 1_000_000, "JPEG": 65_500, "WebP": 16_383, "AVIF": 32_768}
OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WebP": {"lossless": True, "exact": True, "method": 1, "quality": 20},
    "AVIF": {"quality": 90, "subsampling": "4:4:4"},
}


def format_for(path: Path, size: tuple[int, int] = (1, 1)) -> str:
    """The format that a path's extension names, if it can hold a picture of that size."""
    if (kind := FORMATS.get(path.suffix.lower())) is None:
        raise HarmonyError(f"Cannot write {path.name}: its name must end in one of {', '.join(FORMATS)}.")
    if kind in _SIDES and max(size) > _SIDES[kind]:
        raise HarmonyError(
            f"{kind} holds at most {_SIDES[kind]} pixels a side, and the picture is {size[0]}x{size[1]}: "
            f"save it as {'TIFF' if kind == 'PNG' else 'PNG or TIFF'} instead."
        )
    return kind


def save(picture: "Picture", path: Path) -> None:
    kind = format_for(path, picture.size)
    if kind == "JPEG" and picture.alpha is not None:
        if convert(picture.alpha, np.uint8).min() < 255:
            raise HarmonyError(f"{path.name} would lose the picture's transparency: save it as PNG instead.")
        picture = replace(picture, alpha=None)
    with atomic(path) as temporary:
        if kind == "PNG":
            png.write(picture, temporary)
        elif kind == "TIFF":
            from . import tiff

            tiff.write(picture, temporary)
        else:
            image = picture.to_pillow()
            info = {str(key): value for key, value in image.info.items()} | {"exif": picture.credits.exif(SOFTWARE)}
            image.save(temporary, kind, **OPTIONS[kind], **info)


def destination(path: Path) -> Path:
    """Where writing to a path leads, even through folders that do not exist yet."""
    return Path(os.path.realpath(path.parent), path.name)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary path to write to, which takes the place and the permissions of `path` only if the block finishes."""
    target = destination(path)
    temporary = target.parent / f".{secrets.token_hex(8)}.part"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if replacing := target.is_file():
            temporary.touch(0o600)  # private until it has the old file's permissions
        yield temporary
        if replacing:
            _inherit(target, temporary)
        temporary.replace(target)
    except HarmonyError:
        raise
    except (OSError, ValueError) as error:  # ValueError: something that the format cannot hold
        raise HarmonyError(f"Cannot write {path}: {cause(error)}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _inherit(old: Path, new: Path) -> None:
    """Pass on the group, owner, mode and access list, as far as the file system and the user's rights allow."""
    with suppress(OSError, AttributeError):  # Windows has no chown
        status = old.stat()
        os.chown(new, -1, status.st_gid)
        os.chown(new, status.st_uid, -1)
    with suppress(OSError):
        shutil.copystat(old, new)
    with suppress(OSError):
        os.utime(new)
