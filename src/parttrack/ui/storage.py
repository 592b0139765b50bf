"""The keyframes file in which the page's work is kept."""

from collections.abc import Callable
from pathlib import Path

from parttrack.io.outputs import check_outputs
from parttrack.io.rows import Keyframe
from parttrack.io.tables import read_header, read_lines, read_table
from parttrack.io.track_files import KEYFRAME_COLUMNS, read_keyframes, write_keyframes
from parttrack.trackers.registry import DEFAULT_TRACKER
from parttrack.ui.edits import Annotations, Calibration

_SUFFIX = ".keyframes.csv"
# The prefix keeps a user's own column, such as "scale", from being taken for a setting.
_TRACKER, _SCALE, _FPS, _REAL_X, _REAL_Y = _SETTINGS = tuple(
    f"page_{name}" for name in ("tracker", "scale", "fps", "real_x", "real_y")
)
_COLUMNS = {*KEYFRAME_COLUMNS, "label", "backward", *_SETTINGS, ""}


class KeyframesFile:
    """Reads and saves `Annotations`, and never writes over what it could not write back.

    A `given` file that holds more than keyframes, as a track does, is only the starting point:
    the work is saved beside it. With none given, the work is saved beside `source`. Keyframes
    there that cannot be written are the starting point for a new `given` file.
    """

    def __init__(self, source: Path, given: Path | None = None) -> None:
        beside = Path(f"{source.absolute()}{_SUFFIX}")
        self.path = given or beside
        self.origin: Path | None = None
        """The file that the work starts from until `path` exists, if there is one."""
        if given and given.is_file() and not _holds_only_keyframes(given):
            self.origin, self.path = given, given.with_name(given.stem + _SUFFIX)
        elif given and not given.exists() and beside.is_file() and _refusal(beside, source):
            self.origin = beside
        if refusal := _refusal(self.path, source):
            cure = "Say where to save with --keyframes FILE."
            if given and given.is_file():
                cure = f"Copy {self.latest} to a folder that can be written, and give the copy."
            raise ValueError(f"{refusal} {cure}")
        self._start = _read(self.origin) if self.origin else Annotations()
        self._seen: tuple[int, int, int] | None = None

    @property
    def latest(self) -> Path:
        """The file that holds the keyframes now: until the first edit, the starting point."""
        return self.path if self.path.exists() else self.origin or self.path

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

    def has_vanished(self) -> bool:
        return self._seen is not None and not self.path.exists()

    def save(self, annotations: Annotations) -> None:
        _write(self.path, annotations)
        self._seen = self._stamp()

    def _stamp(self) -> tuple[int, int, int] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size


def _write(path: Path, annotations: Annotations) -> None:
    """Settings take columns of their own, and only where they differ from the defaults."""
    calibration, tracker = annotations.calibration, annotations.tracker
    settings = {
        "backward": int(annotations.backward),
        _TRACKER: tracker if tracker != DEFAULT_TRACKER else None,
        _SCALE: calibration.scale,
        _FPS: calibration.fps,
    }
    columns: dict[str, Callable[[Keyframe], object]] = {
        name: lambda _, value=value: value  # type: ignore[misc]
        for name, value in settings.items()
        if value
    }
    if marks := calibration.landmarks:
        columns[_REAL_X] = lambda key: marks[key.id][0] if key.id in marks else None
        columns[_REAL_Y] = lambda key: marks[key.id][1] if key.id in marks else None
    write_keyframes(path, annotations.keyframes, columns=columns)


def _read(path: Path) -> Annotations:
    records = list(read_table(path, KEYFRAME_COLUMNS))
    scale, fps = (
        next((record.number(name) for record in records if record.cell(name)), None)
        for name in (_SCALE, _FPS)
    )
    marks = {
        record.integer("id"): (record.number(_REAL_X), record.number(_REAL_Y))
        for record in records
        if record.cell(_REAL_X) or record.cell(_REAL_Y)
    }
    keyframes = tuple(read_keyframes(path))
    backward = any(record.boolean("backward") for record in records)
    tracker = next(
        filter(None, (record.cell(_TRACKER).lower() for record in records)), DEFAULT_TRACKER
    )
    try:
        return Annotations(keyframes, backward, tracker, Calibration(marks, scale, fps))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _refusal(path: Path, source: Path) -> str | None:
    """Why `path` cannot be saved to, if it cannot."""
    try:
        check_outputs([path], [source])
    except ValueError as error:
        return str(error)
    return None


def _holds_only_keyframes(path: Path) -> bool:
    if header := read_header(path, KEYFRAME_COLUMNS):
        return not header.has_title and header.columns.keys() <= _COLUMNS
    return not any(line.strip() for line in read_lines(path))
