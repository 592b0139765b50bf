"""Carrying out a run for the command line: its files, progress, Ctrl-C and summary."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path
from time import perf_counter

import typer

from parttrack.cli.common import KILLED_BY_SIGNAL, counted, progress, say
from parttrack.io.outputs import GrowingFile
from parttrack.io.track_files import TRACK_HEADER, format_rows
from parttrack.media.frames import BrokenSourceError
from parttrack.pipeline.runner import FrameRows, Run
from parttrack.pipeline.summary import RunSummary


def record(run: Run, output: Path | None, video: Path | None) -> None:
    """Write rows to `output` or standard output as they come, and draw them on `video`."""
    summary, began = RunSummary(), perf_counter()
    try:
        with _stopping_gently(run) as signals, ExitStack() as stack:
            write = stack.enter_context(GrowingFile(output)).write if output else _print
            draw = stack.enter_context(_drawing(video, run)) if video else None
            if output or not sys.stdout.isatty():  # rows on the terminal are progress enough
                report = stack.enter_context(progress("Tracking"))
                done, total = count(1), run.expected_frames()
                run.on_frame = lambda: report(next(done), total)
            header = TRACK_HEADER
            for tracked in stack.enter_context(closing(run.frames(pictures=bool(video)))):
                write(header + format_rows(tracked.rows))
                header = ""
                if draw:
                    draw(tracked)
                summary.add(tracked.rows)
            if not summary.frames:
                if signals:
                    raise typer.Exit(KILLED_BY_SIGNAL + signals[0])
                length = counted(run.source.count(), "frame")
                raise ValueError(f"{run.source.name} ended after {length}, before the first box.")
    except BrokenSourceError:
        _report(run, summary, perf_counter() - began)
        raise
    _report(run, summary, perf_counter() - began)
    if signals:
        say("Stopped early. The rows so far are complete.")
        raise typer.Exit(KILLED_BY_SIGNAL + signals[0])
    if run.source.live and run.source.ended:
        say(f"{run.source.name} has ended.")


def _print(text: str) -> None:
    # Bytes, since a track is UTF-8 with plain line ends whatever the console uses.
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


@contextmanager
def _drawing(path: Path, run: Run) -> Iterator[Callable[[FrameRows], None]]:
    from parttrack.media.canvas import Canvas
    from parttrack.media.writer import check_video_size
    from parttrack.rendering.overlay import draw_rows, video_output

    def draw(tracked: FrameRows) -> None:
        assert tracked.frame is not None
        canvas = Canvas.of(tracked.frame)
        draw_rows(canvas, tracked.rows)
        writer.write(canvas, tracked.frame.time)

    check_video_size(run.source.width, run.source.height)  # before any row replaces a track
    with video_output(path, run.source) as writer:
        yield draw


@contextmanager
def _stopping_gently(run: Run) -> Iterator[list[int]]:
    """Let the first Ctrl-C or `kill` end the run between frames. Gives the signals received."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)
        run.stop()

    on_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main else ()
    earlier = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _report(run: Run, summary: RunSummary, seconds: float) -> None:
    if not summary.frames:
        return
    say(
        f"Tracked {counted(summary.objects, 'object')} through {counted(summary.frames, 'frame')} "
        f"in {seconds:.1f} s ({summary.frames / seconds:,.0f} frames a second)."
    )
    for line in summary.losses() or ["Nothing was lost."]:
        say(line)
    if run.source.live:
        say(f"Dropped {counted(run.source.dropped, 'frame')} to keep up.")
