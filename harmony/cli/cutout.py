"""Cutting subjects out, from the command line."""

from pathlib import Path
from typing import Annotated

from typer import Option

import harmony

from .options import Format, Image, Model, Output, Overwrite
from .pictures import run_batch


def cutout(
    image: Image,
    output: Output,
    hint: Annotated[Path | None, Option(help="A rough mask of the object that is meant, or a folder of them.")] = None,
    model: Model = "subject",
    extension: Format = "png",
    overwrite: Overwrite = False,
) -> None:
    """Cut the main subject out, on to transparency."""
    from ..weights.checkpoints import load_for

    load_for("cutout", model)
    run_batch(
        lambda path, rough: harmony.cutout(harmony.read(path), rough, model),
        [image, hint],
        output,
        extension,
        overwrite,
    )
