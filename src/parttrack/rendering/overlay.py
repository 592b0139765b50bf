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
    """A writer for frames of `source`, whose video replaces `path` once it is complete.

    One that is cut off by an exception that it `survives` is kept, if it plays, and
    replaces nothing.
    """

    def is_worth_keeping(error: BaseException, draft: Path) -> bool:
        return isinstance(error, survives) and _plays(draft)

    with (
        atomic_output(path, keep_if=is_worth_keeping) as draft,
        VideoWriter(draft, rate or source.rate, source.pixel_aspect) as writer,
    ):
        yield writer


def _plays(path: Path) -> bool:
    try:
        VideoSource(path)
    except ValueError:
        return False
    return True
