"""The files that a run learns from: whether they are fit for it, and whether they are still the same."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..data import datasets
from ..errors import HarmonyError
from ..imaging import files, masks
from .task import Task

_CLUTTER = (".txt", ".md", ".csv", ".db", ".ini")  # what lies among masks without being meant as one


def check(sides: Sequence[Task]) -> None:
    """Refuse data that a run would ignore or stumble over, as far as names and headers show it."""
    task = sides[0]
    if unused := [key for key in task.run.data.folders() if key not in task.sources]:
        raise HarmonyError(f'This run learns from {task.sources}, and would ignore {unused[0]}: set that to "".')
    groups = [group for side in sides for group in _groups(side)]
    problems = [line for group in groups for line in _unfit(group)]
    if task.photos and task.photos.mask_folder.is_dir():
        problems += _unmatched(task.photos.mask_folder, [x for s in sides if s.photos for x in s.photos.images])
    datasets.refuse(list(dict.fromkeys(problems)))


def fingerprints(sides: Sequence[Task]) -> dict[str, Path]:
    """Each file, by a digest of its name, its length and its middle. Copying a dataset does not change them."""
    paths = dict.fromkeys(path for side in sides for group in _groups(side) for path in group)
    return {_fingerprint(path): path for path in paths}


def _fingerprint(path: Path) -> str:
    try:
        with path.open("rb") as file:
            length = path.stat().st_size
            file.seek(max(0, length // 2 - 2048))
            return hashlib.blake2b(f"{path.name!a}{length}".encode() + file.read(4096), digest_size=8).hexdigest()
    except OSError as error:
        raise HarmonyError(f"Cannot read {path}: {error.strerror}.") from error


def _groups(task: Task) -> Iterator[list[Path]]:
    """Each picture, followed by the files that must line up with it."""
    if task.photos:
        yield from ([x for x in (image, task.photos.masks.get(image.stem)) if x] for image in task.photos.images)
    yield from ([x for x in (case.image, case.mask, case.truth) if x] for case in task.paired)
    yield from task.timelapses


def _unfit(group: list[Path]) -> list[str]:
    try:
        sizes = {path: files.size_of(path) for path in group}
    except HarmonyError as error:
        return [str(error).removesuffix(".")]
    return [
        f"{path} has another aspect ratio than {group[0]}"
        for path, size in sizes.items()
        if not masks.same_shape(size, sizes[group[0]])
    ]


def _unmatched(folder: Path, images: list[Path]) -> Iterator[str]:
    pictures = set(files.pictures_in(folder))
    photographs, rivals = Counter(path.stem for path in images), Counter(path.stem for path in pictures)
    for path in sorted(folder.glob("[!.]*")):
        if path not in pictures:
            if path.suffix.lower() not in _CLUTTER:
                yield f"{path} is among the masks, but is not a picture"
        elif not photographs[path.stem]:
            yield f"{path} matches no photograph: a mask has its photograph's stem"
        elif photographs[path.stem] > 1 or rivals[path.stem] > 1:
            yield f"{path} shares its stem with another mask, or with two photographs"
