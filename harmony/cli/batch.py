"""Running one job on a file or on folders of files, without ever losing a file."""

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from tqdm import tqdm

from .. import progress
from ..edit import lut
from ..edit.edit import Edit
from ..errors import HarmonyError
from ..imaging import clips, files, psd, writing
from ..imaging.decoding import VIDEO
from ..imaging.picture import Picture
from ..inference import devices
from ..scene.composite import Composite
from . import outputs

_WORKERS = min(4, os.cpu_count() or 1)

Arguments = Sequence[Path | None]


class Edited(NamedTuple):
    """A result, and the edit that made it."""

    result: Picture | Composite
    edit: Edit

    def save(self, path: Path) -> None:
        self.result.save(path)


@dataclass
class Batch:
    """`job` is called with one path from each input. What it returns has a `save` and, if there are `luts`, an `edit`.

    The first input that is a folder leads. Other folders pair with it by file stem, and single files serve throughout.
    Results have the size of the first input. In a folder they replace only earlier results, unless `overwrite`.
    """

    job: Callable[..., Any]
    inputs: Arguments
    out: str
    extension: str  # of results in a folder
    overwrite: bool = False
    layered: bool = False  # whether the job can write PSD files
    luts: Path | None = None  # a file, or for folders a folder
    moving: int = 0  # how many of the first inputs may be clips. The last input is the matte of the last of them

    def __post_init__(self) -> None:
        folders = [path for path in self.inputs if path and os.path.isdir(path)]
        matted = self.moving and clips.is_clip(self.inputs[self.moving - 1])
        self._folders = [path for path in folders if not (matted and path is self.inputs[-1])]  # not a clip's masks
        listed = (files.pictures_in(path, (*files.SUFFIXES, *VIDEO)) for path in folders)
        self._protected = outputs.Inputs((*filter(None, self.inputs), *chain(*listed)))

    def run(self) -> bool:
        """Returns whether every file succeeded."""
        if self._folders:
            return self._run_folder(self._folders[0])
        if self.luts:
            lut.check_name(self.luts)
        assert self.inputs[0] is not None
        target, real = Path(self.out), os.path.realpath(self.out)
        spelled_as_folder = os.path.basename(self.out) in ("", ".", "..")
        if spelled_as_folder or os.path.isdir(real) or not (target.suffix or os.path.exists(real)):
            (target,) = self._in_output([self.inputs[0].stem], [self._clip_in(self.inputs)])
        with progress_bar(0 if self._clip_in(self.inputs) else 1.5):
            self._write(self.inputs, target)
        return True

    def _run_folder(self, leader: Path) -> bool:
        if self.luts and (self.luts.suffix.lower() == lut.SUFFIX or self.luts.is_file()):
            raise HarmonyError(f"Each file in a folder has a LUT of its own: --lut must be a folder, not {self.luts}.")
        leading = self._listed(leader)
        footage = _Partners([x for x in self._folders[1:] if x in self.inputs[: self.moving]], videos=True)
        sources = [
            self._clip_in([path if x == leader else footage.sole(x, path) for x in self.inputs]) for path in leading
        ]
        targets = self._in_output(_names(leading), sources)
        partners = _Partners(self._folders[1:], videos=any(sources))

        def attempt(path: Path, target: Path, clip: Path | None) -> bool:
            try:
                with progress_bar(0) if clip else nullcontext():
                    self._write([path if x == leader else partners.find(x, path) for x in self.inputs], target)
            except HarmonyError as error:
                tqdm.write(f"{path.name}: {error}", sys.stderr)
                return False
            return True

        # A clip takes every core by itself, and on this thread Ctrl+C reaches it.
        workers, unit = (1, "file") if any(sources) else (min(_WORKERS, len(leading)), "picture")
        pool = ThreadPoolExecutor(workers)
        with devices.shared_by(workers):
            try:
                each: Callable[..., Iterator[bool]] = pool.map if workers > 1 else map
                failures = sum(
                    not ok for ok in tqdm(each(attempt, leading, targets, sources), total=len(leading), unit=unit)
                )
            finally:
                pool.shutdown(cancel_futures=True)
        if failures:
            print(f"{failures} of {len(leading)} {unit}s failed.", file=sys.stderr)
        return not failures

    def _listed(self, folder: Path) -> list[Path]:
        """Its files that can have results of one kind: clips if the format holds nothing else, or else pictures."""
        pictures, moves = files.pictures_in(folder), folder in self.inputs[: self.moving]
        videos = files.pictures_in(folder, VIDEO) if moves else []
        if not (pictures or videos):
            raise HarmonyError(f"{folder} holds no pictures.")
        if not pictures or self._clip_in(self.inputs):
            return sorted(pictures + videos)
        if moves and self._asks_for_clips() and (found := sorted(filter(clips.is_clip, pictures + videos))):
            if len(found) < len(pictures + videos):
                print(f"The pictures in {folder} are left out: drop --format to take them instead.", file=sys.stderr)
            return found
        if videos:
            print(f"The videos in {folder} are left out: add --format mp4 to take them instead.", file=sys.stderr)
        return pictures

    def _asks_for_clips(self) -> bool:
        """Whether the format is none that a picture is written in."""
        asked = Path(f"a.{self.extension}")
        return not (asked.suffix.lower() in writing.FORMATS or psd.is_named(asked))

    def _clip_in(self, arguments: Arguments) -> Path | None:
        return next(filter(clips.is_clip, arguments[: self.moving]), None)

    def _in_output(self, names: Sequence[str], sources: Arguments) -> list[Path]:
        """The targets in the output folder. A clip keeps its own format, unless another for clips is asked for."""
        if os.path.isfile(os.path.realpath(self.out)):
            raise HarmonyError(f"{Path(self.out)} is a file, but this output must be a folder.")
        asked, targets = f".{self.extension}", []
        for name, clip in zip(names, sources, strict=True):
            suffix = next(x for x in (asked, clip.suffix, ".mp4") if x.lower() in clips.FORMATS) if clip else asked
            targets.append(Path(self.out, name + suffix))
            if not clip:
                self._check_format(targets[-1])
            elif self._asks_for_clips():
                clips.check_name(Path(name + asked))
        if not self.overwrite:
            every = chain(targets, map(self._lut_for, targets) if self._folders else ())
            outputs.check_replaceable(path for path in every if path and path not in self._protected)
        return targets

    def _lut_for(self, target: Path) -> Path | None:
        return self.luts / (target.stem + lut.SUFFIX) if self.luts and self._folders else self.luts

    def _check_format(self, target: Path, size: tuple[int, int] = (1, 1)) -> None:
        if self.layered and psd.is_named(target):
            psd.check_size(size)
        else:
            writing.format_for(target, size)

    def _write(self, arguments: Arguments, target: Path) -> None:
        assert arguments[0] is not None
        if self._clip_in(arguments):
            clips.check_name(target)
        else:
            self._check_format(target, files.size_of(arguments[0]))
        for path in filter(None, (target, table := self._lut_for(target))):
            if path in self._protected:
                raise HarmonyError(f"{path} is one of the inputs: choose another output.")
        (result := self.job(*arguments)).save(target)
        if table:
            result.edit.save(table)


class _Partners:
    """The files in some folders, by stem. For clips, a video or a folder of masks counts too."""

    def __init__(self, folders: Sequence[Path], *, videos: bool) -> None:
        self._folders = folders
        self._found: dict[tuple[Path, str], set[Path]] = defaultdict(set)
        for folder in folders:
            for path in files.pictures_in(folder, files.SUFFIXES + VIDEO * videos):
                self._found[folder, normalize("NFC", path.stem)].add(path)
            for path in filter(Path.is_dir, folder.iterdir()) if videos else ():
                self._found[folder, normalize("NFC", path.name)].add(path)

    def find(self, given: Path | None, path: Path) -> Path | None:
        """What an input holds for one of the leading files."""
        if given is None or given not in self._folders:
            return given
        found = self._found[given, normalize("NFC", path.stem)]
        if len(found) != 1:
            raise HarmonyError(f"{given} has {'more than one' if found else 'no'} picture named {path.stem}.")
        return min(found)

    def sole(self, given: Path | None, path: Path) -> Path | None:
        """The same, or None if there is not just one."""
        with suppress(HarmonyError):
            return self.find(given, path)
        return None


def _names(paths: list[Path]) -> list[str]:
    """A stem for each output, distinct even where case is ignored: a.jpg and a.png give a_jpg and a_png."""
    key = outputs.folded
    counts = Counter(key(path.stem) for path in paths)
    taken, names = set(counts), []
    for path in paths:
        name = path.stem
        if counts[key(name)] > 1:
            while key(name) in taken:
                name += "_" + path.suffix[1:]
        taken.add(key(name))
        names.append(name)
    return names


@contextmanager
def progress_bar(delay: float = 1.5) -> Iterator[None]:
    """Show the progress of the block, once it has taken some seconds."""

    def move(what: str, share: float) -> None:
        if round(100 * share) < bar.n:
            bar.reset()
        bar.set_description_str(f"{what}: ", refresh=False)
        bar.update(round(100 * share) - bar.n)

    layout = "{l_bar}{bar}| {remaining} left"
    with tqdm(total=100, delay=delay, leave=False, bar_format=layout) as bar, progress.listening(move):
        yield
