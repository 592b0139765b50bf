"""Several objects in the same frames."""

import os
from collections.abc import Hashable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Self

from parttrack.geometry import Box
from parttrack.trackers.boxes import as_box
from parttrack.trackers.contract import BoxLike, Picture, Tracker
from parttrack.trackers.registry import DEFAULT_TRACKER, create
from parttrack.trackers.result import Result

MOST_OBJECTS = 1000
_MOST_DEFAULT_THREADS = 4


class MultiTracker(Mapping[Hashable, Result]):
    """Follows several objects, each with its own tracker; maps their ids to their latest results.

    Objects that do not meet get the same boxes as when tracked alone, and a lost object is never
    found again on another's box. `threads` changes the speed and never the results; by default
    there is one a core, up to four. `tracker` and `options` are as for `create`.
    """

    def __init__(
        self, tracker: str = DEFAULT_TRACKER, *, threads: int | None = None, **options: Any
    ) -> None:
        create(tracker, **options)
        if threads is not None and not (isinstance(threads, int) and threads >= 1):
            raise ValueError(f"threads must be a whole number from 1 up, not {threads!r}.")
        self._name, self._options = tracker, options
        self._threads = threads or min(_cores(), _MOST_DEFAULT_THREADS)
        self._trackers: dict[Hashable, Tracker] = {}
        self._results: dict[Hashable, Result] = {}
        self._located: dict[Hashable, Box] = {}
        """Where objects were on the latest frame."""
        self._pools: dict[int, ThreadPoolExecutor] = {}
        """By process, since a fork inherits the pool without its threads."""

    def add(self, id: Hashable, frame: Picture, box: BoxLike) -> Result:
        """Start on the object in `box`, afresh if `id` is in use. `update` takes the next frame."""
        if id not in self and len(self) >= MOST_OBJECTS:
            raise ValueError(f"At most {MOST_OBJECTS} objects can be tracked at once.")
        tracker = create(self._name, **self._options)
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
        located = {id: as_box(box) for id, box in (others or {}).items()}
        lost = [id for id, result in self._results.items() if not result.found]
        # Objects in sight know only where the rest were before, so their order cannot matter.
        in_sight = [id for id, result in self._results.items() if result.found]
        self._update_together(in_sight, frame)
        located |= {id: self[id].box for id in in_sight if self[id].found}
        # The lost take turns, so that two of them cannot both claim one object.
        for id in sorted(lost, key=str):
            result = self._results[id] = self._trackers[id].update(frame, avoid=located.values())
            if result.found:
                located[id] = result.box
        self._located = located
        return dict(self._results)

    def close(self) -> None:
        """End the threads now, rather than when this object is dropped."""
        if pool := self._pools.pop(os.getpid(), None):
            pool.shutdown()

    def _update_together(self, ids: list[Hashable], frame: Picture) -> None:
        waiting = iter(ids)

        def work() -> None:
            for id in waiting:
                avoid = [box for other, box in self._located.items() if other != id]
                self._results[id] = self._trackers[id].update(frame, avoid=avoid)

        helpers = min(self._threads, len(ids)) - 1
        if helpers < 1:
            return work()
        if hasattr(frame, "load"):  # Pillow decodes on first use, which threads must not race to
            frame.load()
        if os.getpid() not in self._pools:
            self._pools[os.getpid()] = ThreadPoolExecutor(self._threads - 1, "parttrack")
        jobs = [self._pools[os.getpid()].submit(work) for _ in range(helpers)]
        try:
            work()
        finally:
            wait(jobs)
        for job in jobs:
            job.result()
        return None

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

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pools": {}}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
