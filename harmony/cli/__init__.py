"""The `harmony` command. Each command imports what it needs, so that help and mistakes are answered at once."""

import sys

import typer

from ..errors import HarmonyError
from . import app, cutout, evaluate, figures, pictures, train

commands = typer.Typer(
    help="Make a pasted object look lit by its scene. Commands take files, or folders whose files pair by stem.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(pictures.harmonize, pictures.compose, cutout.cutout, pictures.relight, pictures.inpaint, pictures.enhance),
    *(figures.figures, evaluate.evaluate, train.train, app.app),
):
    commands.command()(command)


def main() -> None:
    try:
        commands(prog_name="harmony")
    except HarmonyError as error:
        sys.exit(f"Error: {error}")
