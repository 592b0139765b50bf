"""Tracking in the background, which the page starts, stops and watches."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from parttrack.compiled import on_first_compile
from parttrack.io.rows import Row
from parttrack.media.frames import Source
from parttrack.pipeline.incremental import EditableTrack
from parttrack.pipeline.passes import Step
from parttrack.ui.edits import Annotations
from parttrack.ui.failures import error_message
from parttrack.ui.timeline import Timeline
from parttrack.ui.tracker_choices import TrackerChoices

_STEPS_THAT_COMPILE = 2
_PATIENCE = 0.1
_CLOSING_SECONDS = 3


class Snapshot(NamedTuple):
    annotations: Annotations
    rows: Iterator[Row]


class Tracking:
    """From `start` until `stop`, keeps `track` complete: after an edit it goes on by itself."""

    def __init__(self, source: Source, trackers: TrackerChoices, annotations: Annotations) -> None:
        self._source, self._trackers, self._annotations = source, trackers, annotations
        self._tracks: dict[str, EditableTrack] = {}
        """One for each tracker that was chosen, so that trying another loses nothing."""
        self._timeline = Timeline(source.count())
        self._changed = threading.Condition()
        self._wanted = self._closed = self._compiled = False
        self._outdated = True
        """Whether the computation under way was begun for other keyframes, or has ended."""
        self._steps = self._held = 0
        self._frame: int | None = None
        self._error: str | None = None
        self._garbled: int | None = None
        self._downloaded: int | None = None
        self._adopt(annotations)
        self._thread = threading.Thread(target=self._work, name="parttrack-tracking", daemon=True)
        self._thread.start()

    @property
    def track(self) -> EditableTrack:
        return self._tracks[self._annotations.tracker]

    def set_annotations(self, annotations: Annotations) -> None:
        with self._changed:
            if annotations.gives_same_track(self._annotations):
                self._annotations = annotations
                return
            before, _ = self.track.progress()
            self._adopt(annotations)
            # Boxes that an edit takes away come back, even after a stop.
            self._wanted |= self.track.progress()[0] < before
            self._changed.notify_all()

    def start(self) -> None:
        with self._changed:
            self._wanted, self._error = True, None
            self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self._wanted &= not self.track.pending()  # with nothing to stop, nothing changes
            self._changed.notify_all()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the processor to something that the user is waiting for."""
        with self._changed:
            self._held += 1
        try:
            yield
        finally:
            with self._changed:
                self._held -= 1
                self._changed.notify_all()

    def snapshot(self) -> Snapshot:
        with self._changed:
            return Snapshot(self._annotations, self.track.rows())

    def finish(self, on_progress: Callable[[int, int], None]) -> Snapshot:
        """Track what is left, and give all the rows. `on_progress` may raise, to give up."""
        self.start()
        with self._changed:
            while self._is_busy():
                on_progress(*self.track.progress())
                self._changed.wait(_PATIENCE)
            if self.track.pending():
                raise ValueError(self._error or "Tracking was stopped before it had finished.")
            return self.snapshot()

    def status(self, timeline_version: int) -> dict[str, Any]:
        with self._changed:
            done, total = self.track.progress()
            return {
                "busy": self._is_busy(),
                "compiling": self._compiled and self._steps < _STEPS_THAT_COMPILE,
                "downloaded": self._downloaded,
                "frame": self._frame,
                "done": done,
                "total": total,
                "error": self._error,
                "garbled": self._garbled,
                "timeline": self._timeline.since(timeline_version),
            }

    def close(self) -> None:
        with self._changed:
            self._closed, self._wanted = True, False
            self._changed.notify_all()
        self._thread.join(_CLOSING_SECONDS)  # compiling cannot be interrupted

    def _adopt(self, annotations: Annotations) -> None:
        name = annotations.tracker
        if name not in self._tracks:
            self._tracks[name] = EditableTrack(self._source, name, self._trackers.options(name))
        self._tracks[name].set_keyframes(annotations.keyframes, backward=annotations.backward)
        self._annotations = annotations
        self._timeline.reset(self.track.rows())
        self._outdated, self._frame, self._error = True, None, None

    def _is_busy(self) -> bool:
        return self._wanted and self._error is None and bool(self.track.pending())

    def _work(self) -> None:
        with on_first_compile(lambda: setattr(self, "_compiled", True)):
            while self._await_work():
                with self._changed:
                    self._outdated, tracker, track = False, self._annotations.tracker, self.track
                try:
                    if self._trackers.needs_download(tracker):
                        self._download(tracker)
                    else:
                        self._advance(track.compute())
                except Exception as error:
                    with self._changed:
                        given_up = self._outdated or not self._wanted
                        self._error = None if given_up else error_message(error)

    def _download(self, tracker: str) -> None:
        def note_progress(done: int, total: int) -> None:
            if not self._wanted or self._annotations.tracker != tracker:
                raise InterruptedError
            self._downloaded = done

        self._downloaded = 0
        try:
            self._trackers.fetch_weights(note_progress)
        finally:
            self._downloaded = None

    def _await_work(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._is_busy())
            return not self._closed

    def _advance(self, steps: Generator[Step]) -> None:
        """Stopping only waits between two steps, so that tracking resumes where it was."""
        with closing(steps):
            restarts = self.track.restarts
            for step in steps:
                frame = step.frame
                with self._changed:
                    if restarts != self.track.restarts:
                        restarts = self.track.restarts
                        self._timeline.reset(self.track.rows())
                    # An edit may have come since the step, so the rows are read afresh.
                    self._timeline.add(frame.index, self.track.rows_on(frame.index))
                    self._frame, self._steps = frame.index, self._steps + 1
                    if frame.garbled and self._garbled is None:
                        self._garbled = frame.index
                    self._changed.wait_for(self._may_go_on)
                    if self._outdated or self._closed:
                        return
        with self._changed:
            if not self._outdated and self.track.pending():
                raise ValueError("The source ended early. Has it changed since it was opened?")

    def _may_go_on(self) -> bool:
        return (self._wanted and not self._held) or self._outdated or self._closed
