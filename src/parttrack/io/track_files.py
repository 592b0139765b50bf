"""Track files and keyframes files."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path

from parttrack.geometry import Box
from parttrack.io.outputs import NotPlacedError, atomic_output, check_text_output
from parttrack.io.rows import BOX, COLUMNS, LABEL, Keyframe, Row, one_line
from parttrack.io.tables import Record, read_table, spreadsheet_text
from parttrack.trackers.result import State

TRACK_HEADER = ",".join(COLUMNS) + "\n"
KEYFRAME_COLUMNS = ("frame", "id", "x", "y", "w", "h")
_NO_BOX = ("", "", "", "")
_STATES = {state.value: state for state in State}


def read_keyframes(path: str | PathLike[str]) -> list[Keyframe]:
    """The keyframes in a keyframes file, or the marked rows of a track."""
    found = map(keyframe_from, read_table(path, KEYFRAME_COLUMNS))
    return [keyframe for keyframe in found if keyframe is not None]


def keyframe_from(record: Record) -> Keyframe | None:
    """The keyframe in a table's row; None if a `keyframe` column leaves the row unmarked."""
    if record.has("keyframe") and not record.boolean("keyframe"):
        return None
    frame, identity = record.integer("frame"), record.integer("id")
    return Keyframe(frame, identity, _box_from(record), record.text("label"), place=record.place)


def write_keyframes(
    path: Path,
    keyframes: Iterable[Keyframe],
    *,
    columns: Mapping[str, Callable[[Keyframe], object]] | None = None,
) -> None:
    """Replace `path` atomically. Reading it back gives exactly these keyframes.

    The page keeps its settings in further `columns`, which other readers ignore.
    """
    extra = columns or {}
    lines = [
        (
            key.frame,
            key.id,
            *_exact(key.box),
            spreadsheet_text(key.label),
            *(cell(key) for cell in extra.values()),
        )
        for key in sorted(keyframes, key=lambda key: (key.frame, key.id))
    ]
    check_text_output(path)
    try:
        with atomic_output(path) as draft:
            draft.write_bytes(as_csv([(*KEYFRAME_COLUMNS, "label", *extra), *lines]).encode())
    except NotPlacedError as error:
        # The page saves on every edit and still holds the keyframes, so copies would only pile up.
        error.kept.unlink()
        raise OSError(
            f"{path} could not be replaced. It may be open in another program."
        ) from error


def read_track(path: str | PathLike[str]) -> Iterator[Row]:
    """Stream a track's rows, in the file's order. Only `frame,id,x,y,w,h` are required.

    A track may have been edited by hand, so the box decides: a row with one is located whatever
    its state says, and a row without one is absent if it says so or is a keyframe, else lost.

    Raises:
        ValueError: While iterating, with the file, the line and the cause.
    """
    for record in read_table(path, KEYFRAME_COLUMNS):
        box, keyframe = _box_from(record), record.boolean("keyframe")
        state = _STATES.get(record.cell("state").lower() or State.TRACKING)
        if state is None:
            raise record.error(
                f"state must be one of {', '.join(State)}, not {record.cell('state')!r}."
            )
        if box is None:
            state = State.ABSENT if keyframe or state is State.ABSENT else State.LOST
        elif state is not State.OCCLUDED:
            state = State.TRACKING
        yield Row(
            record.integer("frame"),
            record.number("time") if record.cell("time") else None,
            record.integer("id"),
            one_line(record.text("label")),
            box,
            record.number("confidence") if record.cell("confidence") else float(box is not None),
            state,
            keyframe,
        )


def write_track(path: str | PathLike[str], rows: Iterable[Row]) -> None:
    """Stream `rows` into a file that appears at `path` only when it is complete."""
    check_text_output(Path(path))
    with (
        atomic_output(Path(path)) as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        file.write(TRACK_HEADER)
        csv.writer(file, lineterminator="\n").writerows(map(_cells, rows))


def format_rows(rows: Iterable[Row]) -> str:
    """The lines of a track file, without `TRACK_HEADER`."""
    return as_csv(map(_cells, rows))


def _cells(row: Row) -> list[str]:
    pairs = zip(row.cells(), COLUMNS.values(), strict=True)
    cells = ["" if value is None else format(value, column.format) for value, column in pairs]
    cells[LABEL] = spreadsheet_text(row.label)
    if row.keyframe:  # with every digit, so that a track that is fed back starts the same trackers
        cells[BOX] = _exact(row.box)
    return cells


def _exact(box: Box | None) -> Iterable[str]:
    return _NO_BOX if box is None else [repr(float(n)).removesuffix(".0") for n in box]


def as_csv(lines: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue()


def _box_from(record: Record) -> Box | None:
    if not any(map(record.cell, "xywh")):
        return None
    box = Box(*map(record.number, "xywh"))
    if box.w <= 0 or box.h <= 0:
        raise record.error(
            f"the box is {box.w:g} wide and {box.h:g} high, and both must be above 0. "
            "To mark an object absent, leave x, y, w and h empty."
        )
    return box
