"""Gradio's API: `/harmonize` and `/compose`, which take files and return one lossless file."""

import secrets
from collections.abc import Callable
from pathlib import Path

import gradio as gr

from ..errors import HarmonyError
from ..imaging import files
from ..imaging.picture import Picture
from .catalogue import Catalogue


def add(models: Catalogue, cache: Path) -> None:
    """Within a `gr.Blocks`."""

    def saved(name: str, make: Callable[[], Picture], **given: str) -> str:
        target = cache / secrets.token_hex(16) / name
        try:
            if not all(given.values()):
                raise HarmonyError(f"Send both files: the {' and the '.join(given)}.")
            make().save(target)
        except HarmonyError as error:
            message = str(error)
            for path in filter(None, given.values()):
                message = message.replace(path, Path(path).name)
            raise gr.Error(message, print_exception=False) from None
        return str(target)

    def harmonize(image: str, mask: str, strength: float = 1.0, invert: bool = False, model: str = "default") -> str:
        """Harmonize an image file under a mask file, and return a PNG of the same size."""

        def make() -> Picture:
            return models.model(model).harmonize(files.read(image), mask, strength, invert)

        return saved("harmonized.png", make, image=image, mask=mask)

    def compose(
        background: str,
        cutout: str,
        x: float | None = None,
        y: float | None = None,
        scale: float = 1.0,
        rotate: float = 0,
        flip: bool = False,
        strength: float = 1.0,
        invert: bool = False,
        fit: float | None = None,
        shadow: bool = False,
        model: str = "default",
    ) -> str:
        """Place a cut-out file on a background file, harmonize it, and return a PNG of the background's size."""

        def make() -> Picture:
            if (x is None) != (y is None):
                raise HarmonyError("Give both x and y, or neither.")
            at = None if x is None or y is None else (x, y)
            where = at, scale, rotate, flip
            return models.model(model).compose(
                files.read(background), cutout, *where, strength, invert, fit=fit, shadow="auto" if shadow else None
            )

        return saved("composed.png", make, background=background, cutout=cutout)

    def expose(function: Callable[..., str], *inputs: gr.components.Component) -> None:
        result, name = gr.File(label="result"), function.__name__
        gr.Button().click(function, list(inputs), result, api_name=name, concurrency_limit=2, concurrency_id="files")

    with gr.Row(visible=False):
        strength, invert, model = gr.Number(1.0), gr.Checkbox(False), gr.Textbox("default")
        expose(harmonize, gr.File(label="image"), gr.File(label="mask"), strength, invert, model)
        where = gr.Number(None), gr.Number(None), gr.Number(1.0), gr.Number(0), gr.Checkbox(False)
        rest = strength, invert, gr.Number(None), gr.Checkbox(False), model
        expose(compose, gr.File(label="background"), gr.File(label="cutout"), *where, *rest)
