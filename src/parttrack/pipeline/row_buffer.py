"""Rows that have to wait their turn, kept on disk."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby

from parttrack.geometry import Box
from parttrack.io.rows import Row

_CACHE_KIB = 256


class RowBuffer:
    """Takes rows in any order and gives them back by frame, then id, in constant memory."""

    def __init__(self) -> None:
        # A database without a name is a private file that vanishes with its process.
        self._rows = sqlite3.connect("", check_same_thread=False)
        self._rows.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        self._rows.execute("CREATE TABLE rows (frame, id, row, PRIMARY KEY (frame, id))")

    def add(self, rows: Iterable[Row]) -> None:
        entries = [(row.frame, row.id, pickle.dumps(row)) for row in rows]
        try:
            self._rows.executemany("INSERT INTO rows VALUES (?, ?, ?)", entries)
        except sqlite3.OperationalError as error:
            raise OSError(f"Rows cannot be kept in the temporary folder: {error}.") from None

    def boxes(self, frame: int) -> dict[int, Box]:
        rows = self._select("WHERE frame = ?", frame)
        return {row.id: row.box for row in rows if row.box is not None}

    def by_frame(self, start: int) -> Iterator[list[Row]]:
        rows = self._select("WHERE frame >= ? ORDER BY frame, id", start)
        return (list(group) for _, group in groupby(rows, lambda row: row.frame))

    def close(self) -> None:
        self._rows.close()

    def _select(self, condition: str, frame: int) -> Iterator[Row]:
        found = self._rows.execute(f"SELECT row FROM rows {condition}", (frame,))
        return (pickle.loads(blob) for (blob,) in found)
