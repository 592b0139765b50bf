"""The run loop: one pass over the frames, in one direction, for any number of stretches."""

import math
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from parttrack.geometry import Box
from parttrack.io.rows import Row
from parttrack.media.frames import Frames, Source, SourceFrame
from parttrack.media.prefetch import prefetched
from parttrack.pipeline.segments import Segment, Settings
from parttrack.trackers.multi import MultiTracker
from parttrack.trackers.result import Result, State

Others: TypeAlias = Callable[[int], Mapping[int, Box]]
"""Gives the boxes, by id, that objects outside a sweep have on a frame."""
_Pictures: TypeAlias = Generator[tuple[SourceFrame, NDArray[Any]], None, None]
_CLOCK_ROUNDING = 1e-9


class Step(NamedTuple):
    frame: SourceFrame
    rows: list[Row]
    """In order of id."""


def sweep(
    source: Source,
    stretches: Sequence[Segment],
    settings: Settings,
    others: Others = lambda _: {},
) -> Generator[Step, None, None]:
    """Track `stretches`, which all run the same way, giving each frame with its rows.

    Nothing happens between steps but a little reading ahead: to pause, stop asking for them, and
    to end early, close the generator.
    """
    for group in _overlapping(stretches):
        trackers = MultiTracker(settings.tracker, cores=settings.cores, **settings.options)
        objects = _Objects(trackers, group, settings.stop_after_lost)
        with trackers, closing(_pictures(source, group)) as pictures:
            for frame, pixels in pictures:
                yield Step(frame, objects.advance(frame, pixels, others(frame.index)))
                if objects.finished:
                    break


class _Objects:
    """The stretches under way, and those still to come."""

    def __init__(
        self, trackers: MultiTracker, stretches: Iterable[Segment], patience: float | None
    ) -> None:
        self._trackers, self._patience = trackers, patience
        self._coming: dict[int, list[Segment]] = defaultdict(list)
        for stretch in stretches:
            self._coming[stretch.keyframe.frame].append(stretch)
        self._current: dict[int, Segment] = {}
        self._lost_since: dict[int, float] = {}

    @property
    def finished(self) -> bool:
        return not self._current and not self._coming

    def advance(
        self, frame: SourceFrame, pixels: NDArray[Any], others: Mapping[int, Box]
    ) -> list[Row]:
        starting = {stretch.keyframe.id: stretch for stretch in self._coming.pop(frame.index, ())}
        for id in starting.keys() & self._current.keys():
            self._end(id)
        given = {id: s.keyframe.box for id, s in starting.items() if s.keyframe.box is not None}
        results = self._trackers.update(pixels, others={**others, **given})
        results |= {id: self._trackers.add(id, pixels, box) for id, box in given.items()}
        self._current |= starting
        rows = []
        for id, stretch in sorted(self._current.items()):
            row = _row(frame, stretch, results.get(id))
            if not (stretch.backward and row.keyframe):  # the forward stretch has that row
                rows.append(row)
            if frame.index == stretch.last or self._gives_up(row):
                self._end(id)
        return rows

    def _gives_up(self, row: Row) -> bool:
        if row.state is not State.LOST or self._patience is None or row.time is None:
            self._lost_since.pop(row.id, None)
            return False
        lost_for = abs(row.time - self._lost_since.setdefault(row.id, row.time))
        return lost_for >= self._patience - _CLOCK_ROUNDING

    def _end(self, id: int) -> None:
        del self._current[id]
        if id in self._trackers:
            self._trackers.remove(id)


def _row(frame: SourceFrame, stretch: Segment, result: Result | None) -> Row:
    key = stretch.keyframe
    given = frame.index == key.frame
    known = frame.index, frame.time, key.id, stretch.label
    if result is None:
        return Row(*known, None, 0.0, State.ABSENT, given)
    if given:
        return Row(*known, key.box, result.confidence, State.TRACKING, True, result.parts)
    if not result.found:
        return Row(*known, None, result.confidence, State.LOST, False)
    return Row(*known, result.box, result.confidence, result.state, False, result.parts)


def _overlapping(stretches: Sequence[Segment]) -> Iterator[list[Segment]]:
    """Groups with no gap in them, so that the frames between groups need not be decoded."""
    group: list[Segment] = []
    reach = -math.inf
    for stretch in sorted(stretches, key=lambda stretch: stretch.keyframe.frame):
        if group and not stretch.backward and stretch.keyframe.frame > reach + 1:
            yield group
            group = []
        group.append(stretch)
        reach = max(reach, math.inf if stretch.last is None else stretch.last)
    if group:
        yield group


def _pictures(source: Source, group: Sequence[Segment]) -> _Pictures:
    starts = [stretch.keyframe.frame for stretch in group]
    ends = [stretch.last for stretch in group if stretch.last is not None]
    if group[0].backward:
        frames = source.frames_backward(max(starts), min(ends))
    else:
        frames = source.frames(min(starts), max(ends) if len(ends) == len(group) else None)
    if source.live:  # it reads ahead by itself, and more would only add delay
        return _with_pixels(frames)
    # One object is less work than decoding, so its thread converts the colours; several are more.
    if len({stretch.keyframe.id for stretch in group}) == 1 and not group[0].backward:
        return _with_pixels(prefetched(frames))
    return prefetched(_with_pixels(frames))


def _with_pixels(frames: Frames) -> _Pictures:
    with closing(frames):
        for frame in frames:
            yield frame, frame.pixels
