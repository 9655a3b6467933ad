"""Benchmark folders: iHarmony4 and HVIDIT in both layouts, and folders of holes or of paired exposures."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..errors import HarmonyError
from ..imaging import files

_FOLDER = "composite_images"
_SUBSETS = {"c": "HCOCO", "a": "HAdobe5k", "f": "HFlickr", "d": "Hday2night", "v": "HVIDIT"}


class Case(NamedTuple):
    """One input, with its mask and its ground truth where the task has them."""

    subset: str
    image: Path
    mask: Path | None
    truth: Path | None


def composites(dataset: Path, split: str = "test") -> list[Case]:
    """The cases of a dataset's folder, or of one list file in it.

    Each folder's `*_test.txt` or `*_train.txt` lists are joined. A folder with no lists at all is taken whole.
    """
    if dataset.is_file():
        images = _listed(dataset)
    elif not dataset.is_dir():
        raise HarmonyError(f"There is no dataset at {dataset}.")
    else:
        roots = [root for root in (dataset, *sorted(dataset.iterdir())) if (root / _FOLDER).is_dir()]
        if not roots:
            raise HarmonyError(f"Neither {dataset} nor a folder in it holds a {_FOLDER} folder.")
        images = [image for root in roots for image in _in_split(root, split)]
    if not images:
        raise HarmonyError(f"{dataset} has no composites in its {split} split.")
    indexes = {
        root: (_index(root / "masks"), _index(root / "real_images")) for root in {i.parent.parent for i in images}
    }
    return [_case(image, *indexes[image.parent.parent]) for image in dict.fromkeys(images)]


def _in_split(root: Path, split: str) -> list[Path]:
    def lists(folder: Path, name: str) -> list[Path]:
        return sorted(folder.glob(f"[!.]*_{name}.txt"))

    for folder in (root, root.resolve().parent):
        if lists(folder, "test") or lists(folder, "train"):
            listed = [image for path in lists(folder, split) for image in _listed(path)]
            own = [
                root / _FOLDER / image.name
                for image in listed
                if folder == root or image.parts[-3] == root.resolve().name
            ]
            if own or folder == root:
                return own
    return files.pictures_in(root / _FOLDER)


def _listed(path: Path) -> list[Path]:
    try:
        lines = [line.strip().replace("\\", "/") for line in path.read_text("utf-8-sig").splitlines()]
    except (OSError, UnicodeError) as error:
        raise HarmonyError(f"Cannot read the list {path} as UTF-8 text.") from error
    return [path.parent / (line if "/" in line else f"{_FOLDER}/{line}") for line in lines if line]


def _index(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in files.pictures_in(folder)} if folder.is_dir() else {}


def _case(image: Path, masks: dict[str, Path], truths: dict[str, Path]) -> Case:
    """`<image>_<mask>_<variant>` names its mask and its real picture. A file of the composite's own stem serves too."""
    root, stem = image.parent.parent, image.stem
    mask_stem, real_stem = stem.rsplit("_", 1)[0], stem.rsplit("_", 2)[0]
    mask = masks.get(stem) or masks.get(mask_stem) or root / "masks" / f"{mask_stem}.png"
    truth = truths.get(stem) or truths.get(real_stem) or root / "real_images" / f"{real_stem}.jpg"
    # The flat layout mixes the subsets, which then differ only in their first letter.
    subset = root.name or root.resolve().name
    if subset not in _SUBSETS.values() and stem[1:2].isdigit() and stem.count("_") >= 2:
        subset = _SUBSETS.get(stem[0], subset)
    return Case(subset, image, mask, truth if (root / "real_images").is_dir() else None)


def holes(dataset: Path) -> list[Case]:
    """`images/` and `masks/` of the same stems. The picture is its own ground truth."""
    return [Case(dataset.resolve().name, image, mask, image) for image, mask in _paired(dataset, "images", "masks")]


def exposures(dataset: Path) -> list[Case]:
    """`low/` and `high/` of the same stems."""
    return [Case(dataset.resolve().name, low, None, high) for low, high in _paired(dataset, "low", "high")]


def _paired(dataset: Path, first: str, second: str) -> list[tuple[Path, Path]]:
    partners = _index(dataset / second)
    pairs = [
        (path, partners.get(path.stem, dataset / second / path.name)) for path in files.pictures_in(dataset / first)
    ]
    if not pairs:
        raise HarmonyError(f"{dataset / first} holds no pictures.")
    return pairs


def missing(cases: Iterable[Case]) -> list[str]:
    """A line for each file that is not there."""
    paths = dict.fromkeys(path for case in cases for path in (case.image, case.mask, case.truth) if path)
    return [f"{path} is missing" for path in paths if not path.is_file()]


def refuse(problems: list[str]) -> None:
    """Raise an error that names the problems, if there are any."""
    if problems:
        more = f"; and {len(problems) - 20} more" if len(problems) > 20 else ""
        raise HarmonyError(f"The dataset is not ready: {'; '.join(problems[:20])}{more}.")
