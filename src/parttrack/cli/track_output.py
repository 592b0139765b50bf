"""Carrying out a run for the command line: its files, progress, Ctrl-C and summary."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from time import perf_counter

from parttrack.cli.common import KILLED_BY_SIGNAL, counted, progress, say, suggest_guided
from parttrack.cli.postprocessing import stop_signals
from parttrack.io.outputs import GrowingFile
from parttrack.io.track_files import TRACK_HEADER, format_rows
from parttrack.media.frames import BrokenSourceError
from parttrack.pipeline.runner import FrameRows, Run
from parttrack.pipeline.summary import RunSummary


def record(run: Run, output: Path | None, video: Path | None) -> None:
    """Write rows to `output` or standard output as they come, and draw them on `video`.

    A run that is cut short replaces no earlier file.
    """
    summary, began = RunSummary(run.source), perf_counter()
    try:
        with _stopping_gently(run) as signals, ExitStack() as outputs:
            write = outputs.enter_context(GrowingFile(output)).write if output else _print
            draw = outputs.enter_context(_drawing(video, run)) if video else None
            if output or not sys.stdout.isatty():  # rows on the terminal are progress enough
                report = outputs.enter_context(progress("Tracking"))
                done, total = count(1), run.expected_frames()
                run.on_frame = lambda: report(next(done), total)
            header = TRACK_HEADER
            for tracked in outputs.enter_context(closing(run.frames(pictures=bool(video)))):
                write(header + format_rows(tracked.rows))
                header = ""
                if draw:
                    draw(tracked)
                summary.add(tracked.rows)
            if signals:
                if run.source.live and summary.frames:  # it has no other end, so it is finished
                    outputs.close()
                raise SystemExit(KILLED_BY_SIGNAL + signals[0])
            if not summary.frames:
                length = counted(run.source.count(), "frame")
                raise ValueError(f"{run.source.name} ended after {length}, before the first box.")
    except BaseException as error:
        with suppress(OSError):  # the terminal may be gone
            if isinstance(error, BrokenSourceError | SystemExit):
                _report(run, summary, perf_counter() - began)
            if isinstance(error, SystemExit) and summary.frames:
                say("Stopped early. The rows so far are complete.")
            for note in getattr(error, "__notes__", ()):
                say(note)
        raise
    _report(run, summary, perf_counter() - began)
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
    """Let the first Ctrl-C, `kill` or hang-up end the run between frames. Gives the signals."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        if received and number == signal.SIGINT:  # a closed terminal hangs up more than once
            raise KeyboardInterrupt
        received.append(number)
        run.stop()

    on_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, *stop_signals()] if on_main else []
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
    for line in summary.finish() or ["Nothing was lost."]:
        say(line)
    if summary.doubts:
        suggest_guided(run.settings.tracker)
    if run.source.live:
        say(f"Dropped {counted(run.source.dropped, 'frame')} to keep up.")
