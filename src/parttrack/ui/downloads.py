"""Making files in the background, and keeping the latest of each kind for download."""

import shutil
import tempfile
import threading
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Literal

from parttrack.ui.edits import Annotations
from parttrack.ui.export_options import page_remarks, with_controls
from parttrack.ui.export_request import ExportRequest, untracked_starts
from parttrack.ui.failures import error_message
from parttrack.ui.workspace import Workspace

MOST_AT_ONCE = 4
_CLOSING_SECONDS = 3


class _CancelledError(Exception):
    pass


@dataclass
class _Job:
    number: int
    request: ExportRequest
    path: Path
    owner: str
    """The tab that downloads the file when it is ready, even after a reload."""
    stage: Literal["tracking", "downloading", "writing", "ready", "failed", "cancelled"] = (
        "tracking"
    )
    share: float = 0.0
    """How much of the stage is done, from 0 to 1."""
    annotations: Annotations | None = None
    """What the file is made from, once tracking has finished."""
    settings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    collected: bool = False
    cancelled: bool = False

    @property
    def is_working(self) -> bool:
        return self.stage not in ("ready", "failed", "cancelled")

    def is_outdated(self, present: Annotations) -> bool:
        if self.annotations is None or self.annotations is present:
            return False
        if self.request.measures:
            return self.annotations != present
        return not self.annotations.gives_same_track(present)

    def note_progress(self, done: int, total: int | None) -> None:
        if self.cancelled:
            raise _CancelledError
        self.share = done / total if total else 0.0


class Downloads:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # Only its owner can enter this folder.
        self._folder = tempfile.TemporaryDirectory(prefix="parttrack-", ignore_cleanup_errors=True)
        self._jobs: dict[int, _Job] = {}
        self._threads: dict[int, threading.Thread] = {}
        self._numbers = count(1)
        self._lock = threading.Lock()

    def begin(self, request: ExportRequest, owner: str = "") -> int:
        """Start on `request`, unless that very file is being made, and return the job's number."""
        with self._lock:
            working = [job for job in self._jobs.values() if job.is_working and not job.cancelled]
            for job in working:
                if job.request == request and not job.is_outdated(self._workspace.annotations):
                    job.owner = owner
                    return job.number
            if len(working) >= MOST_AT_ONCE:
                raise ValueError(f"{len(working)} files are being made. Wait, or cancel one.")
            self._forget(request.product)
            number = next(self._numbers)
            path = Path(self._folder.name, str(number), f"export{request.option.suffix}")
            path.parent.mkdir(parents=True)
            job = self._jobs[number] = _Job(number, request, path, owner)
            self._threads[number] = threading.Thread(target=self._make, args=(job,), daemon=True)
            self._threads[number].start()
            return number

    def cancel(self, number: int) -> None:
        if job := self._jobs.get(number):
            job.cancelled = True

    def status(self) -> list[dict[str, Any]]:
        with self._lock:
            jobs = list(self._jobs.values())
        told = "number", "owner", "stage", "share", "settings", "notes", "collected"
        return [
            {name: getattr(job, name) for name in told}
            | {
                "name": job.request.file_name(self._workspace.source),
                "outdated": job.is_outdated(self._workspace.annotations),
            }
            for job in jobs
        ]

    def collect(self, number: int) -> tuple[Path, str]:
        """Where a finished job's file is, and its name."""
        job = self._jobs.get(number)
        if job is None or job.stage != "ready":
            raise ValueError("That file is no longer kept. Export it again.")
        job.collected = True
        return job.path, job.request.file_name(self._workspace.source)

    def close(self) -> None:
        for number in self._jobs:
            self.cancel(number)
        for thread in self._threads.values():
            thread.join(_CLOSING_SECONDS)
        self._folder.cleanup()

    def _forget(self, product: str) -> None:
        for number, job in list(self._jobs.items()):
            if job.request.product == product and not job.is_working:
                shutil.rmtree(job.path.parent, ignore_errors=True)
                del self._jobs[number], self._threads[number]

    def _make(self, job: _Job) -> None:
        try:
            self._write(job)
            job.stage = "ready"
        except Exception as error:
            if not job.cancelled:
                job.notes = [with_controls(error_message(error))]
            job.stage = "cancelled" if job.cancelled else "failed"

    def _write(self, job: _Job) -> None:
        request, tracking, trackers = (
            job.request,
            self._workspace.tracking,
            self._workspace.trackers,
        )
        if request.needs_masks:
            job.stage = "downloading"
            trackers.fetch_weights(job.note_progress)
            job.stage = "tracking"
        waits = request.product != "partial"
        annotations, rows = tracking.finish(job.note_progress) if waits else tracking.snapshot()
        job.annotations, job.settings = annotations, request.settings(annotations)
        job.stage, job.share = "writing", 0.0
        remarks = request.make(
            self._workspace.source, annotations, rows, job.path, job.note_progress, trackers.model
        )
        concerned = request.chosen and [*request.chosen, *(request.hide or ())]
        job.notes = [*untracked_starts(annotations, concerned), *page_remarks(remarks)]
