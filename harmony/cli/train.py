"""Training, from the command line."""

from typing import Annotated

from typer import Argument, Option


def train(
    config: Annotated[str, Argument(help="A TOML file, or the name of a bundled config.")],
    settings: Annotated[
        list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Overrides, as in data.photos=mine.")
    ] = None,
    make_masks: Annotated[
        bool, Option("--make-masks", help="First write a subject's mask for each photograph that has none.")
    ] = False,
) -> None:
    """Train a model, or resume its run."""
    from ..training import labelling, loop, resuming

    run = resuming.run_for(config, settings or [])
    if make_masks:
        print(f"Made {labelling.make_masks(run)} masks.")
    print(f"The best weights are in {loop.train(run)}.")
