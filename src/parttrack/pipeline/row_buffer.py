"""Rows that wait on disk until the backward pass has covered their frames."""

import pickle
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

from parttrack.analysis.edges import Size
from parttrack.io.rows import Row
from parttrack.pipeline.merging import merged
from parttrack.pipeline.packed_parts import pack_parts, parts_for
from parttrack.pipeline.passes import Step
from parttrack.pipeline.returns import Origin, without_false_returns
from parttrack.pipeline.segments import Segment

_CACHE_KIB = 256
_UNMERGED, _FORWARD, _FINAL = range(3)
"""An object's rows on one frame, of which the highest is given out. The first is a backward row
that has yet to be merged."""


class _Stored(NamedTuple):
    row: Row
    parts: bytes
    origin: Origin


class RowBuffer:
    """Takes rows in any order and gives them back by frame, then id, in constant memory."""

    def __init__(self) -> None:
        # A database without a name is a private file that vanishes with its process.
        self._rows = sqlite3.connect("", check_same_thread=False)
        self._rows.executescript(f"""
            PRAGMA cache_size = -{_CACHE_KIB};
            PRAGMA journal_mode = OFF;
            CREATE TABLE rows (frame, id, layer, stored, PRIMARY KEY (frame, id, layer));
            CREATE INDEX passes ON rows (id, layer, frame);
        """)

    def add(self, step: Step) -> None:
        for segment, row in zip(step.segments, step.rows, strict=True):
            forward = Origin.RETURN if row.id in step.returns else Origin.FORWARD
            layer = _UNMERGED if segment.is_merged else _FINAL if segment.backward else _FORWARD
            self._insert(row, layer, Origin.BACKWARD if segment.backward else forward)

    def merge(self, segment: Segment, size: Size) -> None:
        """Combine the two passes over a backward segment's frames, once both are complete."""
        condition = "id = ? AND layer = ? AND frame >= ? AND frame < ? ORDER BY frame"

        def rows(layer: int) -> Iterator[Row]:
            key = segment.keyframe
            found = self._select(condition, key.id, layer, segment.lowest, key.frame)
            return (stored.row for stored in found)

        for row in merged(segment, partial(rows, _FORWARD), partial(rows, _UNMERGED), size):
            self._insert(row, _FINAL, Origin.BACKWARD)

    def avoided(self, frame: int, backward: bool) -> list[Row]:
        """The scheduler's `StoredRows`. A run's passes hold all objects that go their way."""
        found = self._select("frame = ? AND layer = ?", frame, _FORWARD) if backward else ()
        return [stored.row for stored in found if stored.origin is Origin.FORWARD]

    def take(self, before: float) -> Iterator[list[Row]]:
        """Remove the rows of the frames below `before`, giving one frame's at a time."""
        found = self._select("frame < ? ORDER BY frame, id, layer", before)
        for _, on_frame in groupby(found, lambda stored: stored.row.frame):
            objects = groupby(on_frame, lambda stored: stored.row.id)
            yield without_false_returns([_highest(list(layers)) for _, layers in objects])
        self._rows.execute("DELETE FROM rows WHERE frame < ?", (before,))

    def close(self) -> None:
        self._rows.close()

    def _insert(self, row: Row, layer: int, origin: Origin) -> None:
        stored = pickle.dumps(_Stored(replace(row, parts=()), pack_parts(row.parts), origin))
        try:
            self._rows.execute(
                "INSERT INTO rows VALUES (?, ?, ?, ?)", (row.frame, row.id, layer, stored)
            )
        except sqlite3.OperationalError as error:
            raise OSError(f"Rows cannot be kept in the temporary folder: {error}.") from None

    def _select(self, condition: str, *values: float) -> Iterator[_Stored]:
        found = self._rows.execute(f"SELECT stored FROM rows WHERE {condition}", values)
        return (pickle.loads(blob) for (blob,) in found)


def _highest(layers: list[_Stored]) -> tuple[Row, Origin]:
    row, _, origin = layers[-1]
    return replace(row, parts=parts_for(row.box, (stored[:2] for stored in layers))), origin
