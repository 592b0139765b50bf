"""One source being worked on: its keyframes, their history and their track."""

import logging
import shlex
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from parttrack.media.frames import Source
from parttrack.pipeline.segments import Settings, plan
from parttrack.trackers.registry import DEFAULT_TRACKER
from parttrack.ui.changes import Change, change_between
from parttrack.ui.edits import Annotations, edited
from parttrack.ui.failures import error_message
from parttrack.ui.storage import KeyframesFile
from parttrack.ui.tracker_choices import TrackerChoices
from parttrack.ui.tracking import Tracking

UNDO_STEPS = 500


class ConflictError(ValueError):
    """An edit was made to keyframes that have since changed."""


class Workspace:
    """An edit counts only once it is saved. Any thread may call any method.

    A `tracker` takes the place of the one that the file names, and `settings` are the options,
    as OPTION=VALUE, of the one that the work begins with. `fps` is the rate that `source` was
    opened with, if one was given.
    """

    def __init__(
        self,
        source: Source,
        file: KeyframesFile,
        tracker: str | None = None,
        settings: Sequence[str] = (),
        fps: float | None = None,
    ) -> None:
        self.source, self.file, self.fps = source, file, fps
        stored = self._checked(file.load())
        self.annotations = replace(stored, tracker=tracker or stored.tracker)
        self.trackers = TrackerChoices(self.annotations.tracker, settings)
        self._revision = 0
        self._past: deque[Annotations] = deque(maxlen=UNDO_STEPS)
        self._future: deque[Annotations] = deque()
        self._file_fault: str | None = None
        self._lock = threading.Lock()
        self.tracking = Tracking(source, self.trackers, self.annotations)
        # A download waits until the user asks for it.
        if stored.keyframes and not self.trackers.needs_download(self.annotations.tracker):
            self.tracking.start()

    def edit(self, revision: int, edit: Mapping[str, Any]) -> Change | None:
        """Make and save an edit to the keyframes of `revision`, or raise and change nothing.

        Returns the change that was made or, for "undo", taken back.
        """
        with self._lock:
            self._notice_file()
            if self._file_fault:
                raise ConflictError(self._file_fault)
            if revision != self._revision:
                raise ConflictError(
                    "Another tab or program had changed the keyframes. The page now shows them."
                )
            old, undoes = self.annotations, edit.get("action") == "undo"
            if undoes:
                self._travel(self._past, self._future)
            elif edit.get("action") == "redo":
                self._travel(self._future, self._past)
            elif (annotations := edited(old, edit)) != old:
                self.file.save(self._checked(annotations))
                self._record(annotations)
            step = (self.annotations, old) if undoes else (old, self.annotations)
            return None if self.annotations == old else change_between(*step)

    def status(self, revision: int, timeline_version: int) -> dict[str, Any]:
        """The present state, without what a reader of `revision` and that timeline has."""
        with self._lock:
            self._notice_file()
            annotations = self.annotations
            keyframes = annotations.keyframes if revision != self._revision else None
            return {
                "revision": self._revision,
                # Ids are text, since JavaScript's numbers cannot hold every one.
                "keyframes": keyframes
                and [(str(k.id), k.frame, k.box, k.label) for k in keyframes],
                "backward": annotations.backward,
                "tracker": annotations.tracker,
                "calibration": vars(annotations.calibration),
                "command": self._command(),
                "canUndo": bool(self._past),
                "canRedo": bool(self._future),
                "fileFault": self._file_fault,
                "tracking": self.tracking.status(timeline_version),
            }

    def close(self) -> None:
        with self._lock:
            self._notice_file()
            if self._file_fault:
                logging.getLogger(__name__).error(self._file_fault)
        self.tracking.close()

    def _command(self) -> str:
        """The command line that gives the same rows as the page, from any folder."""
        tracker = self.annotations.tracker
        words = ["parttrack", "track", str(Path(self.source.name).absolute())]
        words += ["--keyframes", str(self.file.latest.absolute())]
        if self.annotations.backward:
            words.append("--backward")
        if tracker != DEFAULT_TRACKER:
            words += ["--tracker", tracker]
        for option, value in self.trackers.options(tracker).items():
            words += ["--set", f"{option}={value}"]
        if self.fps is not None:
            words += ["--fps", str(self.fps)]
        return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)

    def _notice_file(self) -> None:
        """Write the file again if it is gone, and take up what another program has saved."""
        vanished = self.file.has_vanished()
        try:
            if vanished:
                self.file.save(self.annotations)
            elif self.file.has_changed() or (self._file_fault and self.file.path.exists()):
                loaded = self._checked(self.file.load())
                if loaded != self.annotations:
                    self._record(loaded)
            self._file_fault = None
        except (ValueError, OSError) as error:
            event = f"{self.file.path} is gone" if vanished else "Another program changed the file"
            self._file_fault = f"{event}, so edits cannot be saved. {error_message(error)}"

    def _checked(self, annotations: Annotations) -> Annotations:
        plan(annotations.keyframes, self.source, Settings())
        return annotations

    def _travel(self, towards: deque[Annotations], behind: deque[Annotations]) -> None:
        if towards:
            self.file.save(towards[-1])
            behind.append(self.annotations)
            self._adopt(towards.pop())

    def _record(self, annotations: Annotations) -> None:
        self._past.append(self.annotations)
        self._future.clear()
        self._adopt(annotations)

    def _adopt(self, annotations: Annotations) -> None:
        self.annotations, self._revision = annotations, self._revision + 1
        self.tracking.set_annotations(annotations)
