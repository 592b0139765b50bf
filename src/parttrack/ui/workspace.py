"""One source being worked on: its keyframes, their history and their track."""

import shlex
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from parttrack.media.frames import Source
from parttrack.pipeline.incremental import EditableTrack
from parttrack.pipeline.segments import Settings, plan
from parttrack.trackers.registry import DEFAULT_TRACKER
from parttrack.ui.edits import Annotations, edited
from parttrack.ui.failures import error_message
from parttrack.ui.storage import KeyframesFile
from parttrack.ui.tracking import Tracking

UNDO_STEPS = 500


class ConflictError(ValueError):
    """An edit was made to keyframes that have since changed."""


class Workspace:
    """An edit counts only once it is saved. Any thread may call any method.

    `fps` is the rate that `source` was opened with, if one was given.
    """

    def __init__(
        self, source: Source, file: KeyframesFile, settings: Settings, fps: float | None = None
    ) -> None:
        self.source, self.file, self.settings, self._fps = source, file, settings, fps
        self._annotations = self._checked(file.load())
        self._revision = 0
        self._past: deque[Annotations] = deque(maxlen=UNDO_STEPS)
        self._future: deque[Annotations] = deque()
        self._file_fault: str | None = None
        self._lock = threading.Lock()
        track = EditableTrack(source, settings.tracker, settings.options)
        self.tracking = Tracking(track, source.count())
        self.tracking.set_annotations(self._annotations)
        if self._annotations.keyframes:
            self.tracking.start()

    def edit(self, revision: int, edit: Mapping[str, Any]) -> None:
        """Make and save an edit to the keyframes of `revision`, or raise and change nothing."""
        with self._lock:
            self._notice_file()
            if self._file_fault:
                raise ConflictError(self._file_fault)
            if revision != self._revision:
                raise ConflictError(
                    "Another tab or program had changed the keyframes. The page now shows them."
                )
            if edit.get("action") == "undo":
                self._travel(self._past, self._future)
            elif edit.get("action") == "redo":
                self._travel(self._future, self._past)
            elif (annotations := edited(self._annotations, edit)) != self._annotations:
                self.file.save(self._checked(annotations))
                self._record(annotations)

    def status(self, revision: int, timeline_version: int) -> dict[str, Any]:
        """The present state, without what a reader of `revision` and that timeline has."""
        with self._lock:
            self._notice_file()
            keyframes = self._annotations.keyframes if revision != self._revision else None
            return {
                "revision": self._revision,
                # Ids are text, since JavaScript's numbers cannot hold every one.
                "keyframes": keyframes
                and [(str(k.id), k.frame, k.box, k.label) for k in keyframes],
                "backward": self._annotations.backward,
                "command": self._command(),
                "canUndo": bool(self._past),
                "canRedo": bool(self._future),
                "fileFault": self._file_fault,
                "tracking": self.tracking.status(timeline_version),
            }

    def _command(self) -> str:
        """The command line that gives the same rows as the page, from any folder."""
        words = ["parttrack", "track", str(Path(self.source.name).absolute())]
        words += ["--keyframes", str(self.file.latest.absolute())]
        if self._annotations.backward:
            words.append("--backward")
        if self.settings.tracker != DEFAULT_TRACKER:
            words += ["--tracker", self.settings.tracker]
        for option, value in self.settings.options.items():
            words += ["--set", f"{option}={value}"]
        if self._fps is not None:
            words += ["--fps", str(self._fps)]
        return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)

    def _notice_file(self) -> None:
        """Take up what another program has saved, as one more edit that can be undone."""
        if not self._file_fault and not self.file.has_changed():
            return
        try:
            annotations = (
                self._checked(self.file.load()) if self.file.path.exists() else self._annotations
            )
        except (ValueError, OSError) as error:
            cause = error_message(error)
            self._file_fault = (
                f"Another program changed the file, so edits cannot be saved. {cause}"
            )
            return
        self._file_fault = None
        if annotations != self._annotations:
            self._record(annotations)

    def _checked(self, annotations: Annotations) -> Annotations:
        plan(annotations.keyframes, self.source, self.settings)
        return annotations

    def _travel(self, towards: deque[Annotations], behind: deque[Annotations]) -> None:
        if towards:
            self.file.save(towards[-1])
            behind.append(self._annotations)
            self._adopt(towards.pop())

    def _record(self, annotations: Annotations) -> None:
        self._past.append(self._annotations)
        self._future.clear()
        self._adopt(annotations)

    def _adopt(self, annotations: Annotations) -> None:
        self._annotations, self._revision = annotations, self._revision + 1
        self.tracking.set_annotations(annotations)
