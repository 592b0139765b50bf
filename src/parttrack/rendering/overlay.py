"""Rows drawn on their frames."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

from parttrack.io.outputs import atomic_output
from parttrack.io.rows import Row
from parttrack.media.canvas import Canvas
from parttrack.media.drawing import draw_lost, draw_object
from parttrack.media.frames import Source
from parttrack.media.video import VideoSource
from parttrack.media.writer import VideoWriter
from parttrack.trackers.result import State


def draw_rows(canvas: Canvas, rows: Sequence[Row]) -> None:
    for row in rows:
        if row.box is not None:
            draw_object(canvas, row.id, row.label, row.box, row.state, row.parts)
    draw_lost(canvas, [(row.id, row.label) for row in rows if row.state is State.LOST])


@contextmanager
def video_output(
    path: Path,
    source: Source,
    rate: Fraction | None = None,
    *,
    survives: tuple[type[BaseException], ...] = (BaseException,),
) -> Iterator[VideoWriter]:
    """A writer for frames of `source`, whose video replaces `path`.

    So does a video that is cut off by one of the exceptions that it `survives`, if it plays.
    """
    fault: BaseException | None = None
    with atomic_output(path) as scratch:
        writer = VideoWriter(scratch, rate or source.rate, source.pixel_aspect)
        try:
            with writer:
                yield writer
        except survives as error:
            if not writer.written or not _plays(scratch):
                raise
            fault = error
    if fault:
        raise fault


def _plays(path: Path) -> bool:
    try:
        VideoSource(path)
    except ValueError:
        return False
    return True
