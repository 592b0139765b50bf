"""Arguments and messages that several commands share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Annotated

import typer

from parttrack.geometry import Box

KILLED_BY_SIGNAL = 128
"""Plus the signal's number, the exit status of a command that was stopped."""

SourceArgument = Annotated[
    str,
    typer.Argument(
        metavar="SOURCE",
        help="A video, a folder of images, or a stream or camera that FFmpeg opens.",
    ),
]
TrackerOption = Annotated[
    str, typer.Option("--tracker", metavar="NAME", help="The tracker: fusion, guided, wpm or wpn.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="OPTION=VALUE", help="An option of the tracker. Repeatable."),
]
FpsOption = Annotated[
    float | None,
    typer.Option(
        "--fps",
        metavar="RATE",
        help="Frames a second: gives images their times, and replaces a video's own.",
    ),
]


def say(message: str) -> None:
    """Tell the user something on standard error; standard output is for data."""
    print(message, file=sys.stderr, flush=True)


def suggest_guided(tracker: str) -> None:
    """Say, after doubtful stretches, that there is a more accurate tracker than the default."""
    if tracker == "fusion":
        say("--tracker guided is slower, and often holds on where fusion does not.")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def parse_box(text: str) -> Box:
    try:
        x, y, w, h = map(float, text.strip("()[] ").replace(",", " ").split())
    except ValueError:
        raise ValueError(
            f"--box takes four numbers, X,Y,W,H, such as 120,80,40,60; not {text!r}."
        ) from None
    return Box(x, y, w, h)


def compile_notice() -> AbstractContextManager[None]:
    """Explain the wait if kernels have to be compiled."""
    from parttrack.compiled import on_first_compile

    return on_first_compile(
        lambda: say("Compiling the tracker for this machine. Later runs start at once.")
    )


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int | None], None]]:
    """Show a bar if standard error is a terminal. Gives a `progress` callback."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        TextColumn,
        TimeRemainingColumn,
    )

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
