"""The keyframes file in which the page's work is kept."""

import re
from pathlib import Path

from parttrack.io.outputs import atomic_output, check_outputs
from parttrack.io.tables import read_table
from parttrack.io.track_files import KEYFRAME_COLUMNS, read_keyframes, write_keyframes
from parttrack.ui.edits import Marking

_SUFFIX = ".keyframes.csv"
_COLUMNS = {*KEYFRAME_COLUMNS, "label", "backward"}
_LONGEST_HEADER = 4096


class KeyframesFile:
    """Reads and saves a `Marking`, and never writes over what it could not write back.

    A `given` file that holds more than keyframes, as a track does, is only the starting point:
    the work is saved beside it. With none given, the work is saved beside `source`.
    """

    def __init__(self, source: Path, given: Path | None = None) -> None:
        self.path = given or Path(f"{source.absolute()}{_SUFFIX}")
        self._start, self._start_path = Marking(), self.path
        if given and given.is_file() and not _holds_only_keyframes(given):
            self._start = _read(given)
            self.path = given.with_name(given.stem + _SUFFIX)
        try:
            check_outputs([self.path], [source])
        except ValueError as error:
            raise ValueError(f"{error} Say where to save with --keyframes FILE.") from None
        self._seen: tuple[int, int, int] | None = None

    @property
    def latest(self) -> Path:
        """The file that holds the keyframes now: until the first edit, the starting point."""
        return self.path if self.path.exists() else self._start_path

    def load(self) -> Marking:
        stamp = self._stamp()
        if stamp and not _holds_only_keyframes(self.path):
            raise ValueError(
                f"{self.path} is not a plain keyframes file, so it is left as it is. "
                "Move it, or name another with --keyframes FILE."
            )
        marking = _read(self.path) if stamp and self.path.stat().st_size else self._start
        self._seen = stamp
        return marking

    def has_changed(self) -> bool:
        """Whether another program has written the file since it was loaded or saved."""
        return self._stamp() not in (None, self._seen)

    def save(self, marking: Marking) -> None:
        with atomic_output(self.path) as scratch:
            write_keyframes(scratch, marking.keyframes)
            if marking.backward:  # in a column, which other readers pass over
                header, *rows = scratch.read_bytes().splitlines()
                lines = [header + b",backward\n", *(row + b",1\n" for row in rows)]
                scratch.write_bytes(b"".join(lines))
        self._seen = self._stamp()

    def _stamp(self) -> tuple[int, int, int] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size


def _read(path: Path) -> Marking:
    backward = any(record.switch("backward") for record in read_table(path, KEYFRAME_COLUMNS))
    return Marking(tuple(read_keyframes(path)), backward)


def _holds_only_keyframes(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.read(_LONGEST_HEADER).decode("utf-8-sig", "replace").lstrip()
    names = set(re.findall(r"\w+", header.splitlines()[0].lower())) if header else _COLUMNS
    return set(KEYFRAME_COLUMNS) <= names <= _COLUMNS
