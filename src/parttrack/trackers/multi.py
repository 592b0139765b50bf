"""Several objects in the same frames."""

from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from typing import Any, Self

from parttrack.geometry import Box
from parttrack.trackers.boxes import as_box
from parttrack.trackers.contract import BoxLike, Picture, Tracker
from parttrack.trackers.crew import Crew, default_cores
from parttrack.trackers.registry import DEFAULT_TRACKER, create
from parttrack.trackers.result import Result

MOST_OBJECTS = 1000


class MultiTracker(Mapping[Hashable, Result]):
    """Follows several objects, each with its own tracker; maps their ids to their latest results.

    Objects that do not meet get the same boxes as when tracked alone, and a lost object is never
    found again on another's box. `tracker` and `options` are as for `create`.

    Long jobs with several objects are shared with helper processes, over up to `cores` cores: by
    default all, but no more than four. That changes the speed and never the results.
    """

    def __init__(
        self, tracker: str = DEFAULT_TRACKER, *, cores: int | None = None, **options: Any
    ) -> None:
        create(tracker, **options)
        if cores is not None and not (isinstance(cores, int) and cores >= 1):
            raise ValueError(f"cores must be a whole number from 1 up, not {cores!r}.")
        self._create = partial(create, tracker, **options)
        self._crew = Crew(cores or default_cores(), self._create)
        self._results: dict[Hashable, Result] = {}
        self._located: dict[Hashable, Box] = {}
        """Where objects were on the latest frame."""

    def add(self, id: Hashable, frame: Picture, box: BoxLike) -> Result:
        """Start on the object in `box`, afresh if `id` is in use. `update` takes the next frame."""
        if id not in self and len(self) >= MOST_OBJECTS:
            raise ValueError(f"At most {MOST_OBJECTS} objects can be tracked at once.")
        tracker = self._create()
        result = tracker.init(frame, box)
        self._crew.put(id, tracker)
        return self._note(id, result)

    def correct(self, id: Hashable, frame: Picture, box: BoxLike) -> Result:
        """Move one object to `box`, as `Tracker.correct` does."""
        return self._note(id, self._tracker(id).correct(frame, box))

    def remove(self, id: Hashable) -> None:
        self._tracker(id)
        self._crew.drop(id)
        del self._results[id]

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
        before = self._located.items()
        avoiding = {id: [box for other, box in before if other != id] for id in in_sight}
        self._results |= self._crew.update(frame, avoiding)
        located |= {id: self[id].box for id in in_sight if self[id].found}
        # The lost take turns, so that two of them cannot both claim one object.
        for id in sorted(lost, key=str):
            result = self._results[id] = self._crew.get(id).update(frame, avoid=located.values())
            if result.found:
                located[id] = result.box
        self._located = located
        return dict(self._results)

    def close(self) -> None:
        """End any helper processes now, rather than when this object is dropped. It still works."""
        self._crew.dismiss_helpers()

    def _note(self, id: Hashable, result: Result) -> Result:
        self._results[id], self._located[id] = result, result.box
        return result

    def _tracker(self, id: Hashable) -> Tracker:
        if id not in self:
            raise ValueError(f"There is no object with the id {id!r}.")
        return self._crew.get(id)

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
        self.close()
        return vars(self)
