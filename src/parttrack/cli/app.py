"""The list of commands, and the one place where errors become messages and exit statuses.

A command is the function `NAME` in the module `parttrack.cli.NAME`. It imports what is heavy
inside its body, so that `--help` is quick. It raises `ValueError` for bad input (status 2), and
`OSError` or `typer.Exit(1)` for a run that failed in part (status 1).
"""

import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

import parttrack
from parttrack.cli.common import say

COMMANDS = (
    "demo",
    "track",
    "frames",
    "export",
    "render",
    "evaluate",
    "batch",
    "ui",
)
FAILED, BAD_INPUT = 1, 2


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"parttrack {parttrack.__version__}")
        raise typer.Exit


def _parttrack(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Draw a box on one frame and follow that object through the video."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_parttrack)
    for name in COMMANDS:
        app.command(name)(getattr(import_module(f"parttrack.cli.{name}"), name))
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, on `sys.argv` by default, and return its exit status."""
    try:
        with warnings.catch_warnings():
            # Pillow warns of images that are about to be refused anyway.
            warnings.filterwarnings("ignore", "Image size .* exceeds limit|Corrupt EXIF|Truncated")
            build_app()(arguments, prog_name="parttrack")
    except SystemExit as finished:
        return int(finished.code or 0)
    except ValueError as error:
        return _fail(str(error), BAD_INPUT)
    except OSError as error:
        named = error.filename and error.strerror
        message = f"{error.filename}: {error.strerror}." if named else str(error)
        unusable = FileNotFoundError | PermissionError | NotADirectoryError | IsADirectoryError
        return _fail(message, BAD_INPUT if isinstance(error, unusable) else FAILED)
    return 0


def _fail(message: str, status: int) -> int:
    say(f"Error: {' '.join(message.splitlines())}")
    return status
