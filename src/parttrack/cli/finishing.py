"""What the commands that work from a finished track share."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from parttrack.cli.common import KILLED_BY_SIGNAL, progress, say

RecordingArgument = Annotated[
    str, typer.Argument(metavar="SOURCE", help="The video or folder of images that was tracked.")
]
TrackArgument = Annotated[
    Path, typer.Argument(metavar="TRACK.csv", help="Its track, which may have been edited.")
]
IdOption = Annotated[
    list[int] | None, typer.Option("--id", metavar="ID", help="Only this object. Repeatable.")
]
_PER_CENT = 100


@contextmanager
def reporting(description: str, *, bar: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Gives a job its progress callback. If the job is cut off, it tidies up and has its say."""
    shown = 0

    def report(done: int, total: int) -> None:
        nonlocal shown
        while shown < _PER_CENT * done // total:
            step()
            shown += 1

    def leave(number: int, _: object) -> None:
        raise SystemExit(KILLED_BY_SIGNAL + number)

    try:
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, leave))
            step = stack.enter_context(progress(description, _PER_CENT)) if bar else lambda: None
            yield report
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt | SystemExit):
            say("Stopped early.")
        for remark in getattr(error, "__notes__", ()):
            say(remark)
        raise
