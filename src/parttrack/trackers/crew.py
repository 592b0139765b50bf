"""Sharing trackers between this process and helpers, when there is enough work to repay it."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from time import thread_time

from parttrack.geometry import Box
from parttrack.trackers import helper
from parttrack.trackers.contract import Picture, Tracker
from parttrack.trackers.helper import Helper, SharedFrame
from parttrack.trackers.result import Result

_MOST_DEFAULT_CORES = 4
_FRAMES_BETWEEN_REVIEWS = 16
_WORK_BEFORE_HIRING = 0.25
"""Seconds. A helper takes longer than this to start, so short jobs never have one."""
_HANDOVER_SECONDS, _HANDOVER_SECONDS_A_BYTE = 3e-4, 2e-10
"""About what it costs to show helpers a frame."""


def usable_cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return usable or 1


def default_cores() -> int:
    return min(usable_cores(), _MOST_DEFAULT_CORES)


class Crew:
    """Holds trackers by id. A tracker gives the same results wherever it is, so it moves freely."""

    def __init__(self, cores: int, make_tracker: Callable[[], Tracker]) -> None:
        self._cores, self._make_tracker = cores if helper.AVAILABLE else 1, make_tracker
        self._here: dict[Hashable, Tracker] = {}
        self._away: dict[Hashable, tuple[Helper, int]] = {}
        self._helpers: list[Helper] = []
        self._shared: SharedFrame | None = None
        self._moves = 0
        self._frames = 0
        self._work = 0.0
        self._update_seconds = float("inf")

    def put(self, id: Hashable, tracker: Tracker) -> None:
        if id in self._away:
            self.get(id)
        self._here[id] = tracker

    def get(self, id: Hashable) -> Tracker:
        """The tracker, brought back to this process."""
        if id in self._away:
            holder, slot = self._away[id]
            holder.ask("release", slot)
            self._here[id] = holder.answer()
            del self._away[id]
        return self._here[id]

    def drop(self, id: Hashable) -> None:
        self.get(id)
        del self._here[id]

    def update(
        self, frame: Picture, avoiding: Mapping[Hashable, Sequence[Box]]
    ) -> dict[Hashable, Result]:
        """Update the trackers named in `avoiding`, all at once."""
        self._frames += 1
        if self._cores > 1 and self._frames % _FRAMES_BETWEEN_REVIEWS == 0:
            self._review(list(avoiding), getattr(frame, "nbytes", None))
        jobs: dict[Helper, list[Hashable]] = {}
        for id in filter(self._away.__contains__, avoiding):
            jobs.setdefault(self._away[id][0], []).append(id)
        shown = self._shared.put(frame) if jobs and self._shared else None
        for holder, ids in jobs.items():
            holder.ask("update", shown, {self._away[id][1]: avoiding[id] for id in ids})
        began = thread_time()
        results = {
            id: self._here[id].update(frame, avoid=boxes)
            for id, boxes in avoiding.items()
            if id in self._here
        }
        if results:  # the least, because the first updates include loading the kernels
            self._update_seconds = min(self._update_seconds, (thread_time() - began) / len(results))
            self._work += self._update_seconds * len(avoiding)
        for holder, ids in jobs.items():
            results.update(zip(ids, holder.answer(), strict=True))
        return results

    def dismiss_helpers(self) -> None:
        try:
            with suppress(OSError):  # a dead helper has been reported, or its trackers will be
                for id in list(self._away):
                    self.get(id)
        finally:
            while self._helpers:
                self._helpers.pop().close()
            self._shared, self._work = None, 0.0

    def _review(self, ids: list[Hashable], frame_bytes: int | None) -> None:
        """Hire as many helpers as pay, and even out the objects."""
        hands = 1
        if frame_bytes is not None and self._work >= _WORK_BEFORE_HIRING:
            handover = _HANDOVER_SECONDS + _HANDOVER_SECONDS_A_BYTE * frame_bytes
            hands = max(1, min(self._cores, len(ids)))
            handed_over = len(ids) // hands * (hands - 1)
            if self._update_seconds * handed_over <= handover:
                hands = 1
        try:
            while len(self._helpers) < hands - 1:
                self._shared = self._shared or SharedFrame()
                self._helpers.append(Helper(self._shared, self._make_tracker()))
        except OSError:  # no more processes are to be had
            self._cores = len(self._helpers) + 1
        ready = [each for each in self._helpers if each.is_ready()][: hands - 1]
        share = len(ids) // (len(ready) + 1)
        room = dict.fromkeys(ready, share)
        for id in ids:
            if id in self._away:
                holder = self._away[id][0]
                if room.get(holder):
                    room[holder] -= 1
                else:
                    self.get(id)
        movable = [id for id in ids if id in self._here]
        for holder, free in room.items():
            for _ in range(free):
                self._moves += 1
                id, slot = movable.pop(), self._moves
                holder.ask("adopt", slot, self._here[id])
                holder.answer()
                self._away[id] = holder, slot
                del self._here[id]
