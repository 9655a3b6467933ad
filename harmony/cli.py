"""The `harmony` command. Each command imports what it needs, so that help and mistakes are answered at once."""

import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import harmony

from .errors import HarmonyError, check_strength, finite

commands = typer.Typer(
    help="Make a pasted object look lit by its scene. Commands take files, or folders whose files pair by stem.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_MODEL_HELP = "A bundled name, a checkpoint file or a Hub repo id."
Image = Annotated[Path, Argument(help="A picture, or a folder of them.")]
Mask = Annotated[Path, Option(help="White selects. A file, or a folder of masks with the pictures' stems.")]
Output = Annotated[
    str, Option("--output", "-o", metavar="PATH", help="A file, whose extension picks the format, or a folder.")
]
Model = Annotated[str, Option(help=_MODEL_HELP)]
Strength = Annotated[float, Option(help="Scales the change: 0 is none.")]
Invert = Annotated[bool, Option("--invert", help="Adapt the background to the subject instead.")]
Light = Annotated[
    list[str] | None, Option(metavar="AXIS=VALUE", help="Offset the light, as in warmth=0.5. Repeatable.")
]
Format = Annotated[str, Option("--format", help="The extension of files written into a folder.")]
Overwrite = Annotated[bool, Option("--overwrite", help="In a folder, also replace files that Harmony did not write.")]


class Size(StrEnum):
    PAPER = "256"
    FULL = "full"


class Constants(StrEnum):
    STANDARD = "standard"
    AUTHORS = "authors"


@commands.command()
def harmonize(
    image: Image,
    mask: Mask,
    output: Output,
    strength: Strength = 1.0,
    invert: Invert = False,
    light: Light = None,
    model: Model = "default",
    extension: Format = "png",
    overwrite: Overwrite = False,
) -> None:
    """Relight what the mask selects to match the rest."""
    loaded, options = _load(model, strength, light)
    _run(
        lambda *paths: loaded.harmonize(*_read(paths), invert=invert, **options),
        [image, mask],
        output,
        extension,
        overwrite,
    )


@commands.command()
def compose(
    background: Image,
    cutout: Annotated[Path, Argument(help="A picture with transparency, or a folder of them.")],
    output: Output,
    at: Annotated[
        str | None, Option(metavar="X,Y", help="The cut-out's centre in pixels. By default, the middle.")
    ] = None,
    scale: float = 1.0,
    rotate: Annotated[float, Option(help="Degrees anticlockwise.")] = 0.0,
    mask: Annotated[Path | None, Option(help="Cuts the object out of a picture that has no transparency.")] = None,
    flip: Annotated[bool, Option("--flip", help="Mirror left to right.")] = False,
    strength: Strength = 1.0,
    invert: Invert = False,
    light: Light = None,
    model: Model = "default",
    extension: Format = "png",
    overwrite: Overwrite = False,
) -> None:
    """Place a cut-out on a background and harmonize it."""
    from . import masks, placing

    if at is not None and at.count(",") != 1:
        raise HarmonyError(f"--at is written X,Y, as in 400,300, not {at}.")
    centre = None if at is None else tuple(finite("--at", part) for part in at.split(","))
    loaded, options = _load(model, strength, light)
    options |= {"at": centre, "scale": scale, "rotate": rotate, "flip": flip, "invert": invert}

    def job(scene: Path, subject: Path, region: Path | None) -> Any:
        picture = harmony.read(subject)
        if region:
            picture = placing.cut(picture, masks.read(region, picture, needs_background=False))
        return loaded.compose(harmony.read(scene), picture, **options)

    _run(job, [background, cutout, mask], output, extension, overwrite)


@commands.command()
def relight(
    image: Image,
    output: Output,
    like: Annotated[Path | None, Option(help="A picture whose light to take, or a folder of them.")] = None,
    light: Light = None,
    mask: Annotated[Path | None, Option(help="Change only what this selects.")] = None,
    strength: Strength = 1.0,
    model: Model = "default",
    extension: Format = "png",
    overwrite: Overwrite = False,
) -> None:
    """Move a picture's light, or give it the light of another."""
    if like is None and not light:
        raise HarmonyError("Say which light to give it: --like PICTURE, --light AXIS=VALUE, or both.")
    loaded, options = _load(model, strength, light)

    def job(path: Path, source: Path | None, region: Path | None) -> Any:
        return loaded.relight(harmony.read(path), source, mask=region, **options)

    _run(job, [image, like, mask], output, extension, overwrite)


@commands.command()
def inpaint(
    image: Image,
    mask: Mask,
    output: Output,
    model: Model = "inpaint",
    extension: Format = "png",
    overwrite: Overwrite = False,
) -> None:
    """Remove what the mask selects."""
    from .checkpoints import load_for

    load_for("inpaint", model)
    _run(lambda *paths: harmony.inpaint(*_read(paths), model=model), [image, mask], output, extension, overwrite)


@commands.command()
def enhance(
    image: Image,
    output: Output,
    strength: Strength = 1.0,
    model: Model = "enhance",
    extension: Format = "png",
    overwrite: Overwrite = False,
) -> None:
    """Give an underexposed photograph a good exposure."""
    from .checkpoints import load_for

    check_strength(strength)
    load_for("enhance", model)
    _run(lambda path: harmony.enhance(harmony.read(path), strength, model), [image], output, extension, overwrite)


@commands.command()
def evaluate(
    dataset: Annotated[
        Path, Argument(help="iHarmony4 or HVIDIT (a folder or a list file), images/ and masks/, or low/ and high/.")
    ],
    model: Annotated[list[str] | None, Option(help=f"{_MODEL_HELP} Repeatable.")] = None,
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
    from .evaluation import run
    from .evaluation.protocol import Protocol

    size = size or (Size.PAPER if run.job_of(dataset) == "harmonize" else Size.FULL)
    print(run.evaluate(dataset, model or [], results or [], Protocol(size.value, ssim.value, jpeg), output, split))


@commands.command()
def train(
    config: Annotated[str, Argument(help="A TOML file, or the name of a bundled config.")],
    settings: Annotated[
        list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Overrides, as in data.photos=mine.")
    ] = None,
) -> None:
    """Train a model, or resume its run."""
    from .training import loop, resuming

    print(f"The best weights are in {loop.train(resuming.run_for(config, settings or []))}.")


@commands.command()
def app(
    model: Annotated[list[str] | None, Option(help=f"Add a model to the app's list. {_MODEL_HELP} Repeatable.")] = None,
    port: Annotated[int | None, Option(help="By default GRADIO_SERVER_PORT, or the first free one from 7860.")] = None,
) -> None:
    """Start the app, for this computer's browser."""
    from .ui.app import launch

    launch(model or [], port)


def _load(model: str, strength: float, light: list[str] | None) -> tuple["harmony.Model", dict[str, Any]]:
    """The model, and its rendering options, checked once for a whole batch."""
    from .analysis import offsets

    loaded = harmony.load(model)
    moves: dict[str, Any] = {axis.strip(): value for axis, _, value in (text.partition("=") for text in light or [])}
    offsets(loaded.axes, moves)
    return loaded, {"strength": check_strength(strength), "light": moves}


def _read(paths: tuple[Path, ...]) -> tuple["harmony.Picture", Path]:
    """Given a `Picture`, a model returns one, which saves a copy on the way to the writer."""
    return harmony.read(paths[0]), paths[1]


def _run(job: Callable[..., Any], inputs: list[Path | None], output: str, extension: str, overwrite: bool) -> None:
    from . import batch

    if not batch.run(job, inputs, output, extension.lstrip("."), overwrite):
        raise typer.Exit(1)


def main() -> None:
    try:
        commands(prog_name="harmony")
    except HarmonyError as error:
        sys.exit(f"Error: {error}")
