"""Rows that wait on disk until the backward pass has covered their frames."""

import pickle
import sqlite3
from collections.abc import Iterator
from itertools import groupby

from parttrack.geometry import Box
from parttrack.io.rows import Row
from parttrack.pipeline.passes import Step

_CACHE_KIB = 256


class RowBuffer:
    """Takes rows in any order and gives them back by frame, then id, in constant memory."""

    def __init__(self) -> None:
        # A database without a name is a private file that vanishes with its process.
        self._rows = sqlite3.connect("", check_same_thread=False)
        self._rows.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        self._rows.execute(
            "CREATE TABLE rows (frame, id, backward, row, PRIMARY KEY (frame, id, backward))"
        )

    def add(self, step: Step) -> None:
        entries = [
            (row.frame, row.id, segment.backward, pickle.dumps(row))
            for segment, row in zip(step.segments, step.rows, strict=True)
        ]
        try:
            self._rows.executemany("INSERT INTO rows VALUES (?, ?, ?, ?)", entries)
        except sqlite3.OperationalError as error:
            raise OSError(f"Rows cannot be kept in the temporary folder: {error}.") from None

    def boxes(self, frame: int, backward: bool) -> dict[int, Box]:
        """The scheduler's `StoredBoxes`. A run's forward pass holds all forward objects itself."""
        rows = self._select("frame = ?", frame) if backward else ()
        return {row.id: row.box for row in rows if row.box is not None}

    def take(self, before: float) -> Iterator[list[Row]]:
        """Remove the rows of the frames below `before`, giving one frame's at a time."""
        rows = self._select("frame < ? ORDER BY frame, id", before)
        yield from (list(group) for _, group in groupby(rows, lambda row: row.frame))
        self._rows.execute("DELETE FROM rows WHERE frame < ?", (before,))

    def close(self) -> None:
        self._rows.close()

    def _select(self, condition: str, frame: float) -> Iterator[Row]:
        found = self._rows.execute(f"SELECT row FROM rows WHERE {condition}", (frame,))
        return (pickle.loads(blob) for (blob,) in found)
