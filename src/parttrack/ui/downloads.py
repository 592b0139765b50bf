"""Making one file at a time in the background, and keeping the latest for download."""

import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from parttrack.media.frames import Source
from parttrack.ui.export_options import ExportRequest
from parttrack.ui.failures import error_message
from parttrack.ui.tracking import Tracking

_CLOSING_SECONDS = 3


class _CancelledError(Exception):
    pass


@dataclass
class Download:
    number: int
    name: str
    """The name that the browser saves it under."""
    stage: Literal["tracking", "writing", "ready", "failed", "cancelled"] = "tracking"
    share: float = 0.0
    """How much of the stage is done, from 0 to 1."""
    notes: list[str] = field(default_factory=list)


class Downloads:
    def __init__(self, source: Source, tracking: Tracking) -> None:
        self._source, self._tracking = source, tracking
        # Only its owner can enter this folder.
        self._folder = tempfile.TemporaryDirectory(prefix="parttrack-", ignore_cleanup_errors=True)
        self._job: Download | None = None
        self._thread: threading.Thread | None = None
        self._cancelled = threading.Event()
        self._lock = threading.Lock()

    def begin(self, request: ExportRequest) -> int:
        """Start on `request` in place of the latest file, and return the job's number."""
        name = request.file_name(self._source)
        with self._lock:
            if latest := self._job:
                if latest.stage in ("tracking", "writing"):
                    raise ValueError(f"{latest.name} is still being made. Wait, or cancel it.")
                self._path(latest).unlink(missing_ok=True)
            self._cancelled.clear()
            job = self._job = Download(latest.number + 1 if latest else 1, name)
            self._thread = threading.Thread(target=self._make, args=(job, request), daemon=True)
            self._thread.start()
            return job.number

    def cancel(self) -> None:
        self._cancelled.set()

    def status(self) -> dict[str, Any] | None:
        return dict(vars(self._job)) if self._job else None

    def file(self, number: int) -> tuple[Path, str]:
        """Where a finished job's file is, and its name."""
        job = self._job
        if job is None or (job.number, job.stage) != (number, "ready"):
            raise ValueError("That file is no longer kept. Export it again.")
        return self._path(job), job.name

    def close(self) -> None:
        self.cancel()
        if self._thread:
            self._thread.join(_CLOSING_SECONDS)
        self._folder.cleanup()

    def _path(self, job: Download) -> Path:
        return Path(self._folder.name, f"{job.number}{Path(job.name).suffix}")

    def _make(self, job: Download, request: ExportRequest) -> None:
        def note_progress(done: int, total: int | None) -> None:
            if self._cancelled.is_set():
                raise _CancelledError
            job.share = done / total if total else 0.0

        try:
            waits = request.product != "partial"
            rows = self._tracking.finish(note_progress) if waits else self._tracking.track.rows()
            job.stage, job.share = "writing", 0.0
            job.notes = request.make(self._source, rows, self._path(job), note_progress)
            job.stage = "ready"
        except _CancelledError:
            job.stage = "cancelled"
        except Exception as error:
            job.notes, job.stage = [error_message(error)], "failed"
