"""Rows that wait on disk until the backward pass has covered their frames."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

from parttrack.analysis.edges import Size
from parttrack.geometry import Box
from parttrack.io.rows import Row
from parttrack.pipeline.merging import merged
from parttrack.pipeline.packed_parts import pack_parts, parts_for
from parttrack.pipeline.passes import Step
from parttrack.pipeline.segments import Segment

_CACHE_KIB = 256
_UNMERGED, _FORWARD, _FINAL = range(3)
"""An object's rows on one frame, of which the highest is given out. The first is a backward row
that has yet to be merged."""


class RowBuffer:
    """Takes rows in any order and gives them back by frame, then id, in constant memory."""

    def __init__(self) -> None:
        # A database without a name is a private file that vanishes with its process.
        self._rows = sqlite3.connect("", check_same_thread=False)
        self._rows.executescript(f"""
            PRAGMA cache_size = -{_CACHE_KIB};
            PRAGMA journal_mode = OFF;
            CREATE TABLE rows (frame, id, layer, row, parts, PRIMARY KEY (frame, id, layer));
            CREATE INDEX passes ON rows (id, layer, frame);
        """)

    def add(self, step: Step) -> None:
        self._insert(zip(map(_layer, step.segments), step.rows, strict=True))

    def merge(self, segment: Segment, size: Size) -> None:
        """Combine the two passes over a backward segment's frames, once both are complete."""
        condition = "id = ? AND layer = ? AND frame >= ? AND frame < ? ORDER BY frame"

        def rows(layer: int) -> Iterator[Row]:
            key = segment.keyframe
            found = self._select(condition, key.id, layer, segment.lowest, key.frame)
            return (row for row, _ in found)

        combined = merged(segment, partial(rows, _FORWARD), partial(rows, _UNMERGED), size)
        self._insert((_FINAL, row) for row in combined)

    def boxes(self, frame: int, backward: bool) -> dict[int, Box]:
        """The scheduler's `StoredBoxes`. A run's passes hold all objects that go their way."""
        found = self._select("frame = ? AND layer = ?", frame, _FORWARD) if backward else ()
        return {row.id: row.box for row, _ in found if row.box is not None}

    def take(self, before: float) -> Iterator[list[Row]]:
        """Remove the rows of the frames below `before`, giving one frame's at a time."""
        found = self._select("frame < ? ORDER BY frame, id, layer", before)
        for _, on_frame in groupby(found, lambda entry: entry[0].frame):
            objects = groupby(on_frame, lambda entry: entry[0].id)
            yield [_highest(list(layers)) for _, layers in objects]
        self._rows.execute("DELETE FROM rows WHERE frame < ?", (before,))

    def close(self) -> None:
        self._rows.close()

    def _insert(self, rows: Iterable[tuple[int, Row]]) -> None:
        try:
            for layer, row in rows:
                bare = pickle.dumps(replace(row, parts=()))
                entry = row.frame, row.id, layer, bare, pack_parts(row.parts)
                self._rows.execute("INSERT INTO rows VALUES (?, ?, ?, ?, ?)", entry)
        except sqlite3.OperationalError as error:
            raise OSError(f"Rows cannot be kept in the temporary folder: {error}.") from None

    def _select(self, condition: str, *values: float) -> Iterator[tuple[Row, bytes]]:
        found = self._rows.execute(f"SELECT row, parts FROM rows WHERE {condition}", values)
        return ((pickle.loads(row), parts) for row, parts in found)


def _layer(segment: Segment) -> int:
    return _UNMERGED if segment.is_merged else _FINAL if segment.backward else _FORWARD


def _highest(layers: list[tuple[Row, bytes]]) -> Row:
    row = layers[-1][0]
    return replace(row, parts=parts_for(row.box, layers))
