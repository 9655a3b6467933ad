"""Running each contender on each case."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

import harmony

from ..data import datasets
from ..data.datasets import Case
from ..errors import HarmonyError
from ..imaging import files, masks, sheets
from ..imaging.picture import Picture
from ..settings import Job
from ..weights import checkpoints
from . import report
from .protocol import SIZE, Protocol, Sample

Contender = Callable[[Case, Sample], np.ndarray]
_SHOWN = 24  # rows of the contact sheet
_CASES: dict[Job, Callable[[Path], list[Case]]] = {"inpaint": datasets.holes, "enhance": datasets.exposures}
_BASELINES = {"harmonize": "composite", "inpaint": "OpenCV", "enhance": "input"}


def job_of(dataset: Path) -> Job:
    """The task that a folder's layout is for."""
    return "enhance" if (dataset / "low").is_dir() else "inpaint" if (dataset / "images").is_dir() else "harmonize"


def evaluate(
    dataset: Path, models: Sequence[str], results: Sequence[Path], protocol: Protocol, output: Path, split: str
) -> str:
    """Write scores.json, scores.csv and sheet.jpg, or with no ground truth the sheet alone. Returns a summary."""
    job = job_of(dataset)
    cases = _CASES[job](dataset) if job in _CASES else datasets.composites(dataset, split)
    folders = {str(folder): _results(folder) for folder in results}
    datasets.refuse([line for case in cases for line in _mismatches(case, folders, protocol)])
    if not models and not results:
        models = ["default" if job == "harmonize" else job]
    named = [(name, _model(job, name, protocol)) for name in models]
    named += [(name, _folder(found, protocol)) for name, found in folders.items()]
    contenders: dict[str, Contender] = {}
    for name, contender in named:
        while name in (_BASELINES[job], *contenders):
            name += "'"
        contenders[name] = contender
    scored = all(case.truth for case in cases)
    shown = {cases[int(n)] for n in np.linspace(0, len(cases) - 1, _SHOWN if scored else min(len(cases), 200))}
    rows: list[dict[str, Any]] = []
    pictures = []
    for case in tqdm(cases if scored else [case for case in cases if case in shown], "evaluating", unit="picture"):
        try:
            sample, untouched = protocol.prepare(case)
            outputs = {name: (contender(case, sample), sample) for name, contender in contenders.items()}
        except HarmonyError as error:
            raise HarmonyError(f"{case.image}: {error}") from error
        baseline = (
            cv2.inpaint(untouched.image, untouched.mask, 3, cv2.INPAINT_NS) if job == "inpaint" else untouched.image
        )
        outputs = {_BASELINES[job]: (baseline, untouched)} | outputs
        for name, (result, (_, mask, truth)) in outputs.items():
            if scored and truth is not None:
                about = {
                    "model": name,
                    "image": case.image.name,
                    "subset": case.subset,
                    "share": float((mask > 127).mean()),
                }
                rows.append(about | protocol.score(result, truth, mask, scaled=job == "enhance"))
        if case in shown:
            row = [sample.mask, *(result for result, _ in outputs.values()), sample.truth if scored else None]
            pictures.append([Picture(x).preview(SIZE).pixels for x in row if x is not None])
    titles = ["mask", _BASELINES[job], *contenders, *["truth"] * scored]
    files.write(sheets.contact_sheet(titles, pictures), output / "sheet.jpg")
    if not scored:
        return f"There is no ground truth to score against. The comparison is in {output / 'sheet.jpg'}."
    return report.write(rows, str(protocol), output, by_size=job != "enhance")


def _results(folder: Path) -> dict[str, Path]:
    """Results by their composite's stem. The authors' script writes NAME_harmonized beside its inputs and targets."""
    found = {path.stem: path for path in files.pictures_in(folder)}
    return found | {
        stem.removesuffix("_harmonized"): path for stem, path in found.items() if stem.endswith("_harmonized")
    }


def _mismatches(case: Case, folders: dict[str, dict[str, Path]], protocol: Protocol) -> list[str]:
    """What is wrong with a case's files, going by their headers."""
    problems = [
        f"{name} has no result for {case.image.name}" for name, found in folders.items() if case.image.stem not in found
    ]
    results = [found[case.image.stem] for found in folders.values() if case.image.stem in found]
    if absent := datasets.missing([case]):
        return absent + problems
    try:
        size = files.size_of(case.image)
        for path in filter(None, (case.truth, *results)):
            own = files.size_of(path)
            if own != size and not (protocol.size == "256" and own == (SIZE, SIZE)):
                problems.append(f"{path} is {own[0]}x{own[1]} but {case.image.name} is {size[0]}x{size[1]}")
        if case.mask and not masks.same_shape(own := files.size_of(case.mask), size):
            problems.append(f"{case.mask} is {own[0]}x{own[1]} but {case.image.name} is {size[0]}x{size[1]}")
    except HarmonyError as error:
        problems.append(str(error).rstrip("."))
    return problems


def _model(job: Job, name: str, protocol: Protocol) -> Contender:
    if job != "harmonize":
        checkpoints.load_for(job, name)
        if job == "inpaint":
            return lambda case, sample: harmony.inpaint(sample.image, masks.Exact(sample.mask), name)
        return lambda case, sample: harmony.enhance(sample.image, model=name)
    model = harmony.load(name)
    native = protocol.size == "256" and model.config.size == SIZE and model.config.architecture != "default"
    return lambda case, sample: model.harmonize(sample.image, masks.Exact(sample.mask), native=native)


def _folder(found: dict[str, Path], protocol: Protocol) -> Contender:
    return lambda case, sample: protocol.fitted(files.read(found[case.image.stem]).srgb8())
