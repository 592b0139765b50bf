"""The keyframes file in which the page's work is kept."""

from pathlib import Path

from parttrack.io.outputs import check_outputs
from parttrack.io.tables import read_header, read_lines, read_table
from parttrack.io.track_files import KEYFRAME_COLUMNS, read_keyframes, write_keyframes
from parttrack.ui.edits import Annotations

_SUFFIX = ".keyframes.csv"
_COLUMNS = {*KEYFRAME_COLUMNS, "label", "backward", ""}


class KeyframesFile:
    """Reads and saves `Annotations`, and never writes over what it could not write back.

    A `given` file that holds more than keyframes, as a track does, is only the starting point:
    the work is saved beside it. With none given, the work is saved beside `source`.
    """

    def __init__(self, source: Path, given: Path | None = None) -> None:
        self.path = given or Path(f"{source.absolute()}{_SUFFIX}")
        self._start, self._start_path = Annotations(), self.path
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

    def load(self) -> Annotations:
        stamp = self._stamp()
        if stamp and not _holds_only_keyframes(self.path):
            raise ValueError(
                f"{self.path} is not a plain keyframes file, so it is left as it is. "
                "Move it, or name another with --keyframes FILE."
            )
        annotations = _read(self.path) if stamp and self.path.stat().st_size else self._start
        self._seen = stamp
        return annotations

    def has_changed(self) -> bool:
        """Whether another program has written the file since it was loaded or saved."""
        return self._stamp() not in (None, self._seen)

    def save(self, annotations: Annotations) -> None:
        write_keyframes(self.path, annotations.keyframes, backward=annotations.backward)
        self._seen = self._stamp()

    def _stamp(self) -> tuple[int, int, int] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size


def _read(path: Path) -> Annotations:
    backward = any(record.boolean("backward") for record in read_table(path, KEYFRAME_COLUMNS))
    return Annotations(tuple(read_keyframes(path)), backward)


def _holds_only_keyframes(path: Path) -> bool:
    if header := read_header(path, KEYFRAME_COLUMNS):
        return not header.has_title and header.columns.keys() <= _COLUMNS
    return not any(line.strip() for line in read_lines(path))
