"""Several objects in the same frames."""

import os
from collections.abc import Hashable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial
from time import thread_time
from typing import Any, Self

from parttrack.geometry import Box
from parttrack.trackers.avoidance import EVERYWHERE, AvoidedBoxes
from parttrack.trackers.boxes import as_box, is_finite
from parttrack.trackers.contract import BoxLike, Picture, Tracker
from parttrack.trackers.registry import DEFAULT_TRACKER, create
from parttrack.trackers.result import Result

MOST_OBJECTS = 1000
_MOST_DEFAULT_CORES = 4
_THREADED_SECONDS = 0.003
"""Updates that take this long on average are spent in compiled code or a network, without the GIL.

Shorter ones are many small kernels with Python between them, which threads only slow down.
"""
_TIMING_RATE = 1 / 16
_LONGEST_TIMED_SECONDS = 0.25  # or compiling would count for hundreds of frames


def usable_cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return usable or 1


class MultiTracker(Mapping[Hashable, Result]):
    """Follows several objects, each with its own tracker; maps their ids to their latest results.

    Objects that do not meet get the same boxes as when tracked alone, and a lost object is never
    found again on another's box. `tracker` and `options` are as for `create`.

    Slow updates, such as those that run a network, are spread over up to `cores` threads: by
    default one for each core, but no more than four. That never changes the results.
    """

    def __init__(
        self, tracker: str = DEFAULT_TRACKER, *, cores: int | None = None, **options: Any
    ) -> None:
        create(tracker, **options)
        if cores is not None and not (isinstance(cores, int) and cores >= 1):
            raise ValueError(f"cores must be a whole number from 1 up, not {cores!r}.")
        self._create = partial(create, tracker, **options)
        self._cores = cores or min(usable_cores(), _MOST_DEFAULT_CORES)
        self._update_seconds = 0.0
        """The running mean of one update's processor time."""
        self._trackers: dict[Hashable, Tracker] = {}
        self._results: dict[Hashable, Result] = {}
        self._located: dict[Hashable, Box] = {}
        """Where objects were on the latest frame."""
        self.consulted: dict[Hashable, list[Box]] = {}
        """For each object, the regions in which others' boxes could affect the latest update."""

    def add(self, id: Hashable, frame: Picture, box: BoxLike) -> Result:
        """Start on the object in `box`, afresh if `id` is in use. `update` takes the next frame."""
        if id not in self and len(self) >= MOST_OBJECTS:
            raise ValueError(f"At most {MOST_OBJECTS} objects can be tracked at once.")
        tracker = self._create()
        result = tracker.init(frame, box)
        self._trackers[id] = tracker
        return self._note(id, result)

    def correct(self, id: Hashable, frame: Picture, box: BoxLike) -> Result:
        """Move one object to `box`, as `Tracker.correct` does."""
        return self._note(id, self._tracker(id).correct(frame, box))

    def remove(self, id: Hashable) -> None:
        self._tracker(id)
        del self._trackers[id], self._results[id]

    def update(
        self, frame: Picture, *, others: Mapping[Any, BoxLike] | None = None
    ) -> dict[Hashable, Result]:
        """Find every object in the next frame, and return the results by id.

        `others` holds the boxes, on this frame and by id, of objects that are followed elsewhere.
        """
        elsewhere = {id: as_box(box) for id, box in (others or {}).items()}
        located = {id: box for id, box in elsewhere.items() if is_finite(box)}
        lost = [id for id, result in self._results.items() if not result.found]
        # Objects in sight know only where the rest were before, so their order cannot matter.
        in_sight = [id for id, result in self._results.items() if result.found]
        before = self._located.items()
        avoiding = {
            id: AvoidedBoxes(box for other, box in before if other != id) for id in in_sight
        }
        self._results |= self._update_all(frame, avoiding)
        self.consulted = {id: avoid.regions for id, avoid in avoiding.items()}
        self.consulted |= {id: [EVERYWHERE] for id in lost}
        located |= {id: self[id].box for id in in_sight if self[id].found}
        # The lost take turns, so that two of them cannot both claim one object.
        for id in sorted(lost, key=str):
            result = self._results[id] = self._trackers[id].update(frame, avoid=located.values())
            if result.found:
                located[id] = result.box
        self._located = located
        return dict(self._results)

    def close(self) -> None:
        """Does nothing: no thread outlives an `update`, so it is always safe to fork or pickle."""

    def _snapshot(self, id: Hashable) -> tuple[Tracker, Result]:
        return deepcopy(self._trackers[id]), self._results[id]

    def _restore(self, id: Hashable, snapshot: tuple[Tracker, Result]) -> None:
        """Make an object's tracker forget all that it has seen since `snapshot`."""
        self._trackers[id], self._results[id] = deepcopy(snapshot)

    def _update_all(
        self, frame: Picture, avoiding: Mapping[Hashable, AvoidedBoxes]
    ) -> dict[Hashable, Result]:
        def timed_update(id: Hashable) -> tuple[Result, float]:
            began = thread_time()
            # `Tracker.update` would copy the boxes, and so hide which of them the engine reads.
            engine, checked = self._trackers[id]._resume(frame)
            engine.update(checked, None, avoiding[id])
            return engine.result, min(thread_time() - began, _LONGEST_TIMED_SECONDS)

        threads = min(self._cores, len(avoiding))
        if threads > 1 and self._update_seconds >= _THREADED_SECONDS:
            if hasattr(frame, "load"):
                frame.load()  # Pillow decodes on first use, which two threads must not share
            with ThreadPoolExecutor(threads, "parttrack-update") as pool:
                timed = list(pool.map(timed_update, avoiding))
        else:
            timed = list(map(timed_update, avoiding))
        if timed:
            mean = sum(seconds for _, seconds in timed) / len(timed)
            self._update_seconds += _TIMING_RATE * (mean - self._update_seconds)
        return {id: result for id, (result, _) in zip(avoiding, timed, strict=True)}

    def _note(self, id: Hashable, result: Result) -> Result:
        self._results[id], self._located[id] = result, result.box
        return result

    def _tracker(self, id: Hashable) -> Tracker:
        if id not in self:
            raise ValueError(f"There is no object with the id {id!r}.")
        return self._trackers[id]

    def __getitem__(self, id: Hashable) -> Result:
        return self._results[id]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
