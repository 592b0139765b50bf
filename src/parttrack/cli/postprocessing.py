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


@contextmanager
def reporting(description: str, *, bar: bool = True) -> Iterator[Callable[[int, int], None] | None]:
    """Gives a job its progress callback. If the job is cut off, its remarks are still shown."""

    def leave(number: int, _: object) -> None:
        raise SystemExit(KILLED_BY_SIGNAL + number)

    try:
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, leave))
            yield stack.enter_context(progress(description)) if bar else None
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt | SystemExit):
            say("Stopped early.")
        for remark in getattr(error, "__notes__", ()):
            say(remark)
        raise
