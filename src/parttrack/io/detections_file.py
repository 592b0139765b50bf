"""A detector's boxes, as MOTChallenge lines or as a table."""

import csv
from collections.abc import Hashable, Iterator
from os import PathLike
from typing import NamedTuple

from parttrack.geometry import Box
from parttrack.io.rows import one_line
from parttrack.io.tables import Header, Record, read_header, read_lines, read_table

_TABLE_COLUMNS = ("frame", "x", "y", "w", "h")
_MOT_COLUMNS = ("frame", "id", "x", "y", "w", "h")
_LONGEST_LINE = 2**16  # below the csv module's limit for one cell


class DetectorBox(NamedTuple):
    box: Box
    kind: Hashable = ""
    """Its label or class. Only detections of one kind can be the same object."""


def read_detections(path: str | PathLike[str]) -> dict[int, list[DetectorBox]]:
    """The detections on each frame that the file names. `ValueError` names a bad line."""
    found: dict[int, list[DetectorBox]] = {}
    is_table = read_header(path, _TABLE_COLUMNS) is not None
    for frame, detection in _table(path) if is_table else _mot_lines(path):
        found.setdefault(frame, []).extend([detection] if detection else [])
    if not any(found.values()):
        raise ValueError(f"{path} has no detections.")
    return found


def _table(path: str | PathLike[str]) -> Iterator[tuple[int, DetectorBox | None]]:
    for record in read_table(path, _TABLE_COLUMNS):
        label, has_box = one_line(record.text("label")), any(map(record.cell, "xywh"))
        yield record.integer("frame"), DetectorBox(_box(record), label) if has_box else None


def _mot_lines(path: str | PathLike[str]) -> Iterator[tuple[int, DetectorBox]]:
    """MOTChallenge counts frames and pixels from 1."""
    for record in _mot_records(path):
        if not (frame := record.integer("frame")):
            raise record.error(
                "MOT lines count frames from 1. If yours count from 0, put a header above them "
                f"that begins {','.join(_MOT_COLUMNS)} and names every column."
            )
        yield frame - 1, DetectorBox(_box(record).shifted(-1, -1))


def _mot_records(path: str | PathLike[str]) -> Iterator[Record]:
    columns = {name: position for position, name in enumerate(_MOT_COLUMNS)}
    for number, line in enumerate(read_lines(path), 1):
        delimiter = next((mark for mark in ";\t|," if mark in line), " ")
        cells = next(
            csv.reader([line[:_LONGEST_LINE].strip()], delimiter=delimiter, skipinitialspace=True)
        )
        record = Record(Header(str(path), columns, delimiter, 0, False), number, cells)
        if not "".join(cells).strip():
            continue
        if len(cells) < len(columns) or not record.cell("frame")[:1].isdigit():
            raise record.error(
                f"detections need a header with {','.join(_TABLE_COLUMNS)}, "
                f"or MOT lines that begin {','.join(_MOT_COLUMNS)}."
            )
        yield record


def _box(record: Record) -> Box:
    return Box(*map(record.number, "xywh"))
