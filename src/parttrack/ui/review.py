"""The stretches that the page points out, kept up to date without slowing the tracker."""

import threading
import time
from typing import Any

from parttrack.analysis.stretches import StretchKind, rank_doubtful
from parttrack.ui.tracking import Tracking

_REST_PER_WORK = 20


class ReviewQueue:
    def __init__(self, tracking: Tracking) -> None:
        self._tracking = tracking
        self._found: dict[str, Any] = {"version": -1}
        self._due = 0.0
        self._lock = threading.Lock()

    def since(self, known: int, tracking_status: dict[str, Any]) -> dict[str, Any] | None:
        """The doubtful and outside stretches, unless a reader of version `known` has them.

        While rows are being added, they may be a little behind.
        """
        timeline = tracking_status["timeline"]
        with self._lock:
            may_wait = tracking_status["busy"] and not timeline["anew"]
            behind = self._found["version"] < timeline["version"]
            if behind and not (may_wait and time.monotonic() < self._due):
                began = time.thread_time()
                self._found = {"version": timeline["version"], **self._find()}
                self._due = time.monotonic() + _REST_PER_WORK * (time.thread_time() - began)
            return self._found if self._found["version"] != known else None

    def _find(self) -> dict[str, Any]:
        stretches = self._tracking.track.stretches()
        outside = [each for each in stretches if each.kind is StretchKind.OUTSIDE]
        return {
            name: [
                {"id": str(each.id), "first": each.first, "last": each.last, "middle": each.middle}
                for each in listed
            ]
            for name, listed in (("doubts", rank_doubtful(stretches)), ("outside", outside))
        }
