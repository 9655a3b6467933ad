"""The commands that change pictures and clips."""

import signal
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

import harmony

from ..errors import HarmonyError, check_keep_colour, check_strength, finite
from .options import (
    Footage,
    Format,
    Image,
    Invert,
    KeepColour,
    Light,
    Lut,
    Mask,
    Matte,
    Model,
    Output,
    Overwrite,
    Shadow,
    Strength,
)


def harmonize(
    image: Footage,
    mask: Matte,
    output: Output,
    strength: Strength = 1.0,
    invert: Invert = False,
    snap: Annotated[bool, Option("--snap", help="Fit a roughly painted mask to the object under it.")] = False,
    light: Light = None,
    keep_colour: KeepColour = 0.0,
    lut: Lut = None,
    model: Model = "default",
    extension: Format = "png",
    overwrite: Overwrite = False,
) -> None:
    """Relight what the mask selects to match the rest."""
    loaded, options = _load(model, strength, light)
    options["keep_colour"] = check_keep_colour(keep_colour)

    def job(path: Path, region: Path) -> Any:
        if _moves(path):
            return loaded.harmonize(path, region, invert=invert, snap=snap, **options)
        return _rendered(loaded.analyse(harmony.read(path), region, invert, snap=snap), path, options)

    run_batch(job, [image, mask], output, extension, overwrite, luts=lut, moving=1)


def compose(
    background: Footage,
    cutout: Annotated[
        Path, Argument(help="A cut-out, a photograph of a subject or a clip with alpha, or a folder of them.")
    ],
    output: Output,
    at: Annotated[
        str | None, Option(metavar="X,Y", help="Where the anchor goes, in pixels. By default, the middle.")
    ] = None,
    anchor: Annotated[
        Literal["centre", "foot", "frame"] | None,
        Option(help="The centre of what is visible (the default), its foot, or the middle of the file's frame."),
    ] = None,
    fit: Annotated[float | None, Option(help="The object's height, as a share of the background's.")] = None,
    scale: float = 1.0,
    rotate: Annotated[float, Option(help="Degrees anticlockwise.")] = 0.0,
    mask: Annotated[Path | None, Option(help="Cuts exactly this out of the picture, or of the clip.")] = None,
    cut: Annotated[bool, Option(help="Cut the subject out of an opaque picture, or keep its rectangle.")] = True,
    flip: Annotated[bool, Option("--flip", help="Mirror left to right.")] = False,
    strength: Strength = 1.0,
    invert: Invert = False,
    light: Light = None,
    keep_colour: KeepColour = 0.0,
    shadow: Shadow = None,
    shadow_strength: Annotated[float, Option(help="Scales the shadow: 0 is none.")] = 1.0,
    shading: Annotated[float, Option(help="Scales the light from the sun's side, if there is a --shadow.")] = 1.0,
    wrap: Annotated[float, Option(help="Scales the bleed of a bright background over the edge.")] = 1.0,
    grain: Annotated[float, Option(help="Scales the noise that is added to match the background.")] = 1.0,
    focus: Annotated[float, Option(help="Scales the blur that is added to match the background.")] = 1.0,
    lut: Lut = None,
    model: Model = "default",
    extension: Format = "png",
    overwrite: Overwrite = False,
) -> None:
    """Place a cut-out on a background and harmonize it. An output that ends in .psd keeps the layers apart."""
    from ..api import clip_layers
    from ..imaging import masks
    from ..scene import placing
    from ..scene.effects import Effects

    if at is not None and at.count(",") != 1:
        raise HarmonyError(f"--at is written X,Y, as in 400,300, not {at}.")
    centre: Any = None if at is None else tuple(finite("--at", part) for part in at.split(","))
    effects = Effects(_shadow(shadow), shadow_strength, shading, wrap, grain, focus)
    loaded, options = _load(model, strength, light)
    options["keep_colour"] = check_keep_colour(keep_colour)

    def job(scene: Path, subject: Path, region: Path | None) -> Any:
        picture: Any = subject if _moves(subject) else harmony.read(subject)
        if region and _moves(subject):
            picture = clip_layers.cut(subject, region)
        elif region:
            picture = placing.cut(picture, masks.read(region, picture, needs_background=False))
        layer = harmony.Layer(
            picture, centre, scale, rotate, flip, fit=fit, anchor=anchor, cut=cut and not region, **vars(effects)
        )
        if _moves(scene) or _moves(subject):
            return loaded.compose(scene, replace(layer, **options), invert=invert)
        return _rendered(loaded.analyse_layer(harmony.read(scene), layer, invert), subject, options)

    run_batch(job, [background, cutout, mask], output, extension, overwrite, layered=True, luts=lut, moving=2)


def relight(
    image: Footage,
    output: Output,
    like: Annotated[Path | None, Option(help="A picture whose light to take, or a folder of them.")] = None,
    light: Light = None,
    mask: Annotated[Path | None, Option(help="Change only what this selects.")] = None,
    strength: Strength = 1.0,
    lut: Lut = None,
    model: Model = "default",
    extension: Format = "png",
    overwrite: Overwrite = False,
) -> None:
    """Move a picture's light, or give it the light of another."""
    if like is None and not light:
        raise HarmonyError("Say which light to give it: --like PICTURE, --light AXIS=VALUE, or both.")
    loaded, options = _load(model, strength, light)

    def job(path: Path, source: Path | None, region: Path | None) -> Any:
        if _moves(path):
            return loaded.relight(path, source, mask=region, **options)
        return _edited(loaded.analyse_light(harmony.read(path), source, region), options)

    run_batch(job, [image, like, mask], output, extension, overwrite, luts=lut, moving=1)


def inpaint(
    image: Image,
    mask: Mask,
    output: Output,
    model: Model = "inpaint",
    extension: Format = "png",
    overwrite: Overwrite = False,
) -> None:
    """Remove what the mask selects."""
    from ..weights.checkpoints import load_for

    load_for("inpaint", model)
    run_batch(
        lambda path, region: harmony.inpaint(harmony.read(path), region, model),
        [image, mask],
        output,
        extension,
        overwrite,
    )


def enhance(
    image: Footage,
    output: Output,
    strength: Strength = 1.0,
    lut: Lut = None,
    model: Model = "enhance",
    extension: Format = "png",
    overwrite: Overwrite = False,
) -> None:
    """Give an underexposed photograph or clip a good exposure."""
    from ..inference import enhancement
    from ..weights.checkpoints import load_for
    from .batch import Edited

    check_strength(strength)
    network = load_for("enhance", model)

    def job(path: Path) -> Any:
        if _moves(path):
            return harmony.enhance(path, strength, model)
        found = enhancement.estimate(network, picture := harmony.read(path))
        return Edited(found.render(picture, strength), replace(found.edit, strength=strength))

    run_batch(job, [image], output, extension, overwrite, luts=lut, moving=1)


def _load(model: str, strength: float, light: list[str] | None) -> tuple["harmony.Model", dict[str, Any]]:
    """The model, and its rendering options, checked once for a whole batch."""
    from ..api.analysis import offsets

    loaded = harmony.load(model)
    moves: dict[str, Any] = {axis.strip(): value for axis, _, value in (text.partition("=") for text in light or [])}
    offsets(loaded.axes, moves)
    return loaded, {"strength": check_strength(strength), "light": moves}


def _moves(path: Path) -> bool:
    from ..imaging.clips import is_clip

    return is_clip(path)


def _shadow(text: str | None) -> Any:
    from ..scene.shadow import LIMITS

    if text in (None, "auto"):
        return text
    values: dict[str, Any] = {key.strip(): value for key, _, value in (x.partition("=") for x in str(text).split(","))}
    if not set(values) <= set(LIMITS):
        raise HarmonyError(f"--shadow is auto, or is written KEY=VALUE,... with {', '.join(LIMITS)}, not {text}.")
    return harmony.Shadow(**values)


def _rendered(analysis: "harmony.Analysis", path: Path, options: dict[str, Any]) -> Any:
    """The result, with a word on why if it is the input over again."""
    from tqdm import tqdm

    from ..api.analysis import ALREADY_RIGHT

    if analysis.already_right and not (options["light"] or analysis.effects.shadow):
        tqdm.write(f"{path.name}: {ALREADY_RIGHT}", sys.stderr)
    return _edited(analysis, options)


def _edited(analysis: "harmony.Analysis", options: dict[str, Any]) -> Any:
    from .batch import Edited

    edit = analysis.edit(**options)
    return Edited(analysis.composite(edit), edit)


def run_batch(
    job: Callable[..., Any], inputs: list[Path | None], output: str, extension: str, overwrite: bool, **options: Any
) -> None:
    from .batch import Batch

    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that an unfinished file is removed
    try:
        if not Batch(job, inputs, output, extension.lstrip("."), overwrite, **options).run():
            raise typer.Exit(1)
    finally:
        signal.signal(signal.SIGTERM, before)
