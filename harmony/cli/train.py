"""Training, from the command line."""

from typing import Annotated

from typer import Argument


def train(
    config: Annotated[str, Argument(help="A TOML file, or the name of a bundled config.")],
    settings: Annotated[
        list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Overrides, as in data.photos=mine.")
    ] = None,
) -> None:
    """Train a model, or resume its run."""
    from ..training import loop, resuming

    print(f"The best weights are in {loop.train(resuming.run_for(config, settings or []))}.")
