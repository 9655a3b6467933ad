"""Running one job on a file or on folders of files, without ever losing a file."""

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from tqdm import tqdm

from .. import progress
from ..edit import lut
from ..edit.edit import Edit
from ..errors import HarmonyError
from ..imaging import files, psd, writing
from ..imaging.picture import Picture
from ..inference import devices
from ..scene.composite import Composite
from . import outputs

_WORKERS = min(4, os.cpu_count() or 1)


class Edited(NamedTuple):
    """A result, and the edit that made it."""

    result: Picture | Composite
    edit: Edit

    def save(self, path: Path) -> None:
        self.result.save(path)


def run(
    job: Callable[..., Picture | Edited],
    inputs: Sequence[Path | None],
    out: str,
    extension: str,
    overwrite: bool = False,
    layered: bool = False,
    luts: Path | None = None,
) -> bool:
    """Call `job` with one path from each input and write what it returns. Returns whether every file succeeded.

    The first input that is a folder leads. Other folders pair with it by file stem, and single files serve throughout.
    Results have the size of the first input. In a folder they replace only earlier results, unless `overwrite`.
    A `layered` job returns a `Composite`, and so can write PSD files. `luts` is the file, or for folders the folder,
    where a job's edit goes.
    """
    folders = {path: files.pictures_in(path) for path in inputs if path and os.path.isdir(path)}
    protected = outputs.Inputs((*filter(None, inputs), *chain(*folders.values())))
    output, real = Path(out), os.path.realpath(out)

    def check_format(target: Path, size: tuple[int, int] = (1, 1)) -> None:
        if layered and psd.is_named(target):
            psd.check_size(size)
        else:
            writing.format_for(target, size)

    def in_output(names: Sequence[str]) -> list[Path]:
        if os.path.isfile(real):
            raise HarmonyError(f"{output} is a file, but this output must be a folder.")
        targets = [output / f"{name}.{extension}" for name in names]
        check_format(targets[0])
        if not overwrite:
            every = chain(targets, map(lut_for, targets) if folders else ())
            outputs.check_replaceable(target for target in every if target and target not in protected)
        return targets

    def lut_for(target: Path) -> Path | None:
        return luts / (target.stem + lut.SUFFIX) if luts and folders else luts

    def write(arguments: Sequence[Path | None], target: Path) -> None:
        assert arguments[0] is not None
        check_format(target, files.size_of(arguments[0]))
        for path in filter(None, (target, table := lut_for(target))):
            if path in protected:
                raise HarmonyError(f"{path} is one of the inputs: choose another output.")
        (result := job(*arguments)).save(target)
        if table and not isinstance(result, Picture):
            result.edit.save(table)

    if luts and not folders:
        lut.check_name(luts)
    elif luts and (luts.suffix.lower() == lut.SUFFIX or luts.is_file()):
        raise HarmonyError(f"Each picture in a folder has a LUT of its own, so --lut must be a folder, not {luts}.")
    if not folders:
        assert inputs[0] is not None
        with progress_bar():
            spelled_as_folder = os.path.basename(out) in ("", ".", "..")
            is_folder = spelled_as_folder or os.path.isdir(real) or not (output.suffix or os.path.exists(real))
            write(inputs, in_output([inputs[0].stem])[0] if is_folder else output)
        return True
    leader, leading = next(iter(folders.items()))
    if not leading:
        raise HarmonyError(f"{leader} holds no pictures.")
    targets = in_output(_names(leading))
    by_stem: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for folder, paths in folders.items():
        for path in paths:
            by_stem[folder, normalize("NFC", path.stem)].append(path)

    def partner(given: Path | None, path: Path) -> Path | None:
        if given is None or given not in folders or given == leader:
            return path if given == leader else given
        found = by_stem.get((given, normalize("NFC", path.stem)), [])
        if len(found) != 1:
            raise HarmonyError(f"{given} has {'more than one' if found else 'no'} picture named {path.stem}.")
        return found[0]

    def attempt(path: Path, target: Path) -> bool:
        try:
            write([partner(given, path) for given in inputs], target)
        except HarmonyError as error:
            tqdm.write(f"{path.name}: {error}", sys.stderr)
            return False
        return True

    workers = min(_WORKERS, len(leading))
    pool = ThreadPoolExecutor(workers)
    with devices.shared_by(workers):
        try:
            done = tqdm(pool.map(attempt, leading, targets), total=len(leading), unit="picture")
            failures = sum(not ok for ok in done)
        finally:
            pool.shutdown(cancel_futures=True)
    if failures:
        print(f"{failures} of {len(leading)} pictures failed.", file=sys.stderr)
    return not failures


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
def progress_bar() -> Iterator[None]:
    """Within the block, work that turns out slow shows how far it is."""

    def move(what: str, share: float) -> None:
        bar.set_description_str(f"{what}: ", refresh=False)
        bar.update(round(100 * share) - bar.n)

    with tqdm(total=100, delay=1.5, leave=False, bar_format="{l_bar}{bar}") as bar, progress.listening(move):
        yield
