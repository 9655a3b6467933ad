"""Which existing files a command must not replace."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

from ..edit import lut
from ..errors import HarmonyError
from ..imaging import clips, decoding
from ..imaging.metadata import SOFTWARE
from ..imaging.writing import destination


class Inputs:
    """Files that are recognised under any spelling or link, also where the file system reports no inodes."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._inodes: set[tuple[float, ...]] = set()
        self._folders: dict[tuple[str, int], set[Path]] = defaultdict(set)
        for path in paths:
            with suppress(OSError):
                real = Path(os.path.realpath(path))
                status = real.stat()
                self._folders[folded(real.name), status.st_size].add(real.parent)
                if status.st_ino:
                    self._inodes.add(_inode(status))

    def __contains__(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        try:
            status = real.stat()
        except OSError:
            return False
        namesakes = self._folders.get((folded(real.name), status.st_size), ())
        return _inode(status) in self._inodes or any(_same_folder(real.parent, folder) for folder in namesakes)


def check_replaceable(targets: Iterable[Path]) -> None:
    """Refuse if a file that this package did not write is in the place of any target."""
    if foreign := [path for path in targets if _is_foreign(destination(path))]:
        others = f" and {len(foreign) - 1} more" if foreign[1:] else ""
        raise HarmonyError(
            f"The results would replace {foreign[0]}{others}, which Harmony did not write: "
            "choose another output, or add --overwrite."
        )


def folded(name: str) -> str:
    """The same for all the names that some file system takes for one."""
    return normalize("NFC", name).casefold()


def _inode(status: os.stat_result) -> tuple[float, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime  # some give all files one number


def _same_folder(output: Path, other: Path) -> bool:
    """Whether a file made in one appears in the other, which holds across mounts, drive letters and case."""
    if output != other:
        with suppress(OSError), tempfile.NamedTemporaryFile(prefix=".", dir=output) as probe:
            return os.path.lexists(other / Path(probe.name).name)
    return output == other


def _is_foreign(path: Path) -> bool:
    if os.path.isfile(path):
        with suppress(HarmonyError, OSError):
            if path.suffix == lut.SUFFIX:
                return not lut.is_ours(path)
            return not clips.is_ours(path) if clips.is_clip(path) else decoding.header(path).software != SOFTWARE
    return os.path.lexists(path)
