"""Scoring, from the command line."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import MODEL_HELP


class Size(StrEnum):
    PAPER = "256"
    FULL = "full"


class Constants(StrEnum):
    STANDARD = "standard"
    AUTHORS = "authors"


def evaluate(
    dataset: Annotated[
        Path, Argument(help="iHarmony4 or HVIDIT (a folder or a list file), images/ and masks/, or low/ and high/.")
    ],
    model: Annotated[list[str] | None, Option(help=f"{MODEL_HELP} Repeatable.")] = None,
    results: Annotated[list[Path] | None, Option(help="A folder of another tool's results. Repeatable.")] = None,
    size: Annotated[
        Size | None, Option(help="By default 256 for harmonization, as in the papers, and otherwise full.")
    ] = None,
    ssim: Annotated[Constants, Option(help="Whose SSIM constants to use.")] = Constants.STANDARD,
    jpeg: Annotated[bool, Option("--jpeg", help="Pass results through JPEG first, as the authors' code does.")] = False,
    split: str = "test",
    output: Annotated[Path, Option("--output", "-o", help="A folder for the scores and the sheet.")] = Path(
        "evaluation"
    ),
) -> None:
    """Score models, and other tools' results, on a dataset."""
    from ..evaluation import run
    from ..evaluation.protocol import Protocol

    size = size or (Size.PAPER if run.job_of(dataset) == "harmonize" else Size.FULL)
    print(run.evaluate(dataset, model or [], results or [], Protocol(size.value, ssim.value, jpeg), output, split))
