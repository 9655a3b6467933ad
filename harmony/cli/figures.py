"""The papers' figures, from the command line."""

import os
import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import harmony

from ..errors import HarmonyError
from .options import MODEL_HELP, Format, Overwrite


def figures(
    image: Annotated[Path, Argument(help="A composite.")],
    mask: Annotated[Path, Option(help="White selects the pasted object.")],
    output: Annotated[Path, Option("--output", "-o", help="A folder, or a file for one figure.")] = Path("figures"),
    model: Annotated[list[str] | None, Option(help=f"{MODEL_HELP} Repeatable.")] = None,
    like: Annotated[list[Path] | None, Option(help="A picture whose light to transfer. Repeatable.")] = None,
    truth: Annotated[Path | None, Option(help="The real picture, to score against.")] = None,
    only: Annotated[
        list[str] | None, Option(help="decomposition, inverted, sweep, transfer or comparison. Repeatable.")
    ] = None,
    extension: Format = "png",
    overwrite: Overwrite = False,
) -> None:
    """Draw the figures of the papers' supplements for one picture."""
    from tqdm import tqdm

    from ..api.figures import OF_ONE_MODEL, TITLES, check_figure
    from ..imaging import writing
    from . import batch, outputs

    models = _labelled(list(dict.fromkeys(model or ["default"])))
    jobs: dict[Path, tuple[str, str | None]] = {}
    for figure in map(check_figure, only or TITLES):
        several = figure in OF_ONE_MODEL and len(models) > 1
        for suffix, label in _suffixes(list(models)).items() if several else [("", None)]:
            jobs[output / f"{figure}{suffix}.{extension.lstrip('.')}"] = figure, label
    named = output.suffix.lower() in writing.FORMATS and not os.path.isdir(output)
    if named and len(jobs) > 1:
        raise HarmonyError(f"{output} can hold one figure, not {len(jobs)}: give a folder, or pick one with --only.")
    if named:
        jobs = {output: jobs.popitem()[1]}
    elif os.path.isfile(output):
        raise HarmonyError(f"{output} is a file, but this output must be a folder.")
    inputs = outputs.Inputs(filter(None, (image, mask, truth, *(like or ()))))
    for target in jobs:
        writing.format_for(target, (1, 1))
        if target in inputs:
            raise HarmonyError(f"{target} is one of the inputs: choose another output.")
    if not (overwrite or named):
        outputs.check_replaceable(jobs)
    loaded = {label: harmony.load(name) for label, name in models.items()}
    drawing = harmony.Figures(loaded, image, mask, like or (), truth)
    for target, job in jobs.items():
        with batch.progress_bar():
            harmony.write(drawing.draw(*job), target)
        tqdm.write(str(target))


def _labelled(names: list[str]) -> dict[str, str]:
    """Models by as little of their paths as tells them apart: the authors give all their files one name."""
    for depth in (1, 2):
        labels = ["/".join(Path(name).parts[-depth:]) for name in names]
        if len(set(labels)) == len(names):
            return dict(zip(labels, names, strict=True))
    return {name: name for name in names}


def _suffixes(labels: list[str]) -> dict[str, str]:
    """Labels by an ending for a file's name, distinct even where case is ignored."""
    endings = [re.sub(r"[^a-z0-9_]+", "-", label.lower())[-60:].strip("-") for label in labels]
    numbered = len(set(endings)) < len(labels)
    return {f"-{n + 1}" * numbered + f"-{endings[n]}": label for n, label in enumerate(labels)}
