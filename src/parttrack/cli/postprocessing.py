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


def stop_signals() -> list[signal.Signals]:
    """The signals of `kill` and of a closed terminal, as far as this thread may handle them."""
    if threading.current_thread() is not threading.main_thread():
        return []
    known = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
    return [each for each in known if signal.getsignal(each) is not signal.SIG_IGN]  # see nohup


@contextmanager
def reporting(description: str, *, bar: bool = True) -> Iterator[Callable[[int, int], None] | None]:
    """Gives a job its progress callback. If the job is cut off, its remarks are still shown."""

    def leave(number: int, _: object) -> None:
        raise SystemExit(KILLED_BY_SIGNAL + number)

    try:
        with ExitStack() as stack:
            for number in stop_signals():
                stack.callback(signal.signal, number, signal.signal(number, leave))
            yield stack.enter_context(progress(description)) if bar else None
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt | SystemExit):
            say("Stopped early.")
        for remark in getattr(error, "__notes__", ()):
            say(remark)
        raise
