"""Tracking in the background, which the page starts, stops and watches."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any

from parttrack.compiled import on_first_compile
from parttrack.io.rows import Row
from parttrack.pipeline.incremental import EditableTrack
from parttrack.pipeline.passes import Step
from parttrack.ui.edits import Annotations
from parttrack.ui.failures import error_message
from parttrack.ui.timeline import Timeline

_STEPS_THAT_COMPILE = 2
_PATIENCE = 0.1
_CLOSING_SECONDS = 3


class Tracking:
    """From `start` until `stop`, keeps `track` complete: after an edit it goes on by itself."""

    def __init__(self, track: EditableTrack, frames: int) -> None:
        self.track = track
        self._timeline = Timeline(frames)
        self._changed = threading.Condition()
        self._wanted = self._closed = self._compiled = False
        self._outdated = True
        """Whether the computation under way was begun for other keyframes, or has ended."""
        self._steps = self._held = 0
        self._frame: int | None = None
        self._error: str | None = None
        self._garbled: int | None = None
        self._thread = threading.Thread(target=self._work, name="parttrack-tracking", daemon=True)
        self._thread.start()

    def set_annotations(self, annotations: Annotations) -> None:
        with self._changed:
            self.track.set_keyframes(annotations.keyframes, backward=annotations.backward)
            self._timeline.reset(self.track.rows())
            self._outdated, self._frame, self._error = True, None, None
            self._changed.notify_all()

    def start(self) -> None:
        with self._changed:
            self._wanted, self._error = True, None
            self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self._wanted = False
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

    def finish(self, on_progress: Callable[[int, int], None]) -> Iterator[Row]:
        """Track what is left, and give all the rows. `on_progress` may raise, to give up."""
        self.start()
        with self._changed:
            while self._is_busy():
                on_progress(*self.track.progress())
                self._changed.wait(_PATIENCE)
            if self.track.pending():
                raise ValueError(self._error or "Tracking was stopped before it had finished.")
            return self.track.rows()

    def status(self, timeline_version: int) -> dict[str, Any]:
        with self._changed:
            done, total = self.track.progress()
            return {
                "busy": self._is_busy(),
                "compiling": self._compiled and self._steps < _STEPS_THAT_COMPILE,
                "frame": self._frame,
                "done": done,
                "total": total,
                "error": self._error,
                "garbled": self._garbled,
                "timeline": self._timeline.since(timeline_version),
            }

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self.stop()
        self._thread.join(_CLOSING_SECONDS)  # compiling cannot be interrupted

    def _is_busy(self) -> bool:
        return self._wanted and self._error is None and bool(self.track.pending())

    def _work(self) -> None:
        with on_first_compile(lambda: setattr(self, "_compiled", True)):
            while self._await_work():
                with self._changed:
                    self._outdated = False
                try:
                    self._advance(self.track.compute())
                except Exception as error:
                    with self._changed:
                        self._error = None if self._outdated else error_message(error)

    def _await_work(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._is_busy())
            return not self._closed

    def _advance(self, steps: Generator[Step, None, None]) -> None:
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
