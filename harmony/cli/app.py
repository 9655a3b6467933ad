"""Starting the app, from the command line."""

from typing import Annotated

from typer import Option

from .options import MODEL_HELP


def app(
    model: Annotated[list[str] | None, Option(help=f"Add a model to the app's list. {MODEL_HELP} Repeatable.")] = None,
    port: Annotated[int | None, Option(help="By default GRADIO_SERVER_PORT, or the first free one from 7860.")] = None,
) -> None:
    """Start the app, for this computer's browser."""
    from ..ui.app import launch

    launch(model or [], port)
