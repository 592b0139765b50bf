"""One pass over the frames, in one direction, for any number of segments."""

import math
from collections import defaultdict
from collections.abc import Callable, Container, Generator, Hashable, Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from numpy.typing import NDArray

from parttrack.analysis.edges import Size
from parttrack.geometry import Box, is_taken
from parttrack.io.rows import Row
from parttrack.media.frames import Frames, Source, SourceFrame
from parttrack.media.prefetch import prefetched
from parttrack.pipeline.entrances import EntranceWatch
from parttrack.pipeline.recent_frames import RecentFrames
from parttrack.pipeline.returns import ExitWatch, row_without_box
from parttrack.pipeline.segments import Segment, Settings, overlapping
from parttrack.trackers.contract import Tracker
from parttrack.trackers.multi import MultiTracker
from parttrack.trackers.result import Result, State

type OtherRows = Callable[[int], Sequence[Row]]
"""Gives the rows that objects outside a pass have on a frame."""
type _Pictures = Generator[tuple[SourceFrame, NDArray[Any]]]
_CLOCK_ROUNDING = 1e-9


class Step(NamedTuple):
    """One frame of one pass."""

    frame: SourceFrame
    rows: list[Row]
    """In order of id."""
    segments: list[Segment]
    """The segment of each row."""
    consulted: Mapping[Hashable, list[Box]]
    """By id, the regions in which other objects' boxes could affect the row."""
    ended: Sequence[Segment]
    """The segments that have no further rows."""
    returns: Container[int]
    """The ids of the objects that have left the picture since their keyframes, going forward."""
    open_from: float = math.inf
    """The lowest frame that a backward pass has yet to cover. The scheduler sets it."""


def run_pass(
    source: Source,
    segments: Sequence[Segment],
    settings: Settings,
    others: OtherRows,
    recent: RecentFrames,
) -> Generator[Step]:
    """Track `segments`, which all run the same way, giving each frame with its rows.

    Nothing happens between steps but a little reading ahead: to pause, stop asking for them, and
    to end early, close the generator.
    """
    for group in overlapping(segments):
        objects = _Objects(group, settings, (source.width, source.height))
        with closing(_pictures(source, group, recent)) as pictures:
            for frame, pixels in pictures:
                yield objects.advance(frame, pixels, others(frame.index))
                if objects.finished:
                    break


class _Objects:
    """The segments under way, and those still to come."""

    def __init__(self, segments: Iterable[Segment], settings: Settings, size: Size) -> None:
        self._trackers = MultiTracker(settings.tracker, cores=settings.cores, **settings.options)
        self._patience = settings.stop_after_lost
        self._coming: dict[int, list[Segment]] = defaultdict(list)
        for segment in segments:
            self._coming[segment.keyframe.frame].append(segment)
        self._current: dict[int, Segment] = {}
        self._lost_since: dict[int, float] = {}
        self._size = size
        self._entrances: dict[int, EntranceWatch] = {}
        self._exits: dict[int, ExitWatch] = {}
        self._on_leaving: dict[int, tuple[Tracker, Result]] = {}
        """The trackers of the objects that have left, as they were then."""

    @property
    def finished(self) -> bool:
        return not self._current and not self._coming

    def advance(self, frame: SourceFrame, pixels: NDArray[Any], others: Sequence[Row]) -> Step:
        starting = {segment.keyframe.id: segment for segment in self._coming.pop(frame.index, ())}
        for id in starting.keys() & self._current.keys():
            self._end(id)
        given = {id: s.keyframe.box for id, s in starting.items() if s.keyframe.box is not None}
        # An object does not avoid the box that another pass gave it.
        avoided = {row.id: row.box for row in others if row.box and row.id not in self._current}
        checked = self._undo_false_returns(
            [*given.values(), *(row.box for row in others if row.box and row.keyframe)]
        )
        results = self._trackers.update(pixels, others=avoided | given)
        results |= {id: self._trackers.add(id, pixels, box) for id, box in given.items()}
        for id, box in checked.items():
            self._trackers.consulted[id].append(box)
        self._current |= starting
        return self._step(frame, results)

    def _step(self, frame: SourceFrame, results: Mapping[Hashable, Result]) -> Step:
        rows, segments, ended = [], [], []
        for id, segment in sorted(self._current.items()):
            row = _row(frame, segment, results.get(id))
            if segment.backward:
                row = self._until_entrance(segment, row)
            elif id in results:
                self._watch_exit(row)
            if not (segment.backward and row.keyframe):  # the forward segment has that row
                rows.append(row)
                segments.append(segment)
            if frame.index == segment.last or self._gives_up(row):
                ended.append(segment)
        consulted, returns = self._trackers.consulted, set(self._on_leaving)
        for segment in ended:
            self._end(segment.keyframe.id)
        return Step(frame, rows, segments, consulted, ended, returns)

    def _until_entrance(self, segment: Segment, row: Row) -> Row:
        """`row`, or one without a box once the pass has gone back past the object's entrance."""
        if row.keyframe:
            stop_when_lost = segment.is_toward_absence
            self._entrances[row.id] = EntranceWatch(self._size, stop_when_lost=stop_when_lost)
        entrance = self._entrances[row.id]
        if not entrance.passed:
            box = entrance.vet(row.frame, row.box)
            if entrance.passed:
                self._trackers.remove(row.id)
            elif box == row.box:
                return row
        state = State.ABSENT if entrance.passed and segment.is_toward_absence else State.LOST
        return row_without_box(row, state)

    def _watch_exit(self, row: Row) -> None:
        if row.keyframe:
            self._exits[row.id] = ExitWatch(self._size)
        watch = self._exits[row.id]
        watch.note(row.frame, row.box)
        if not watch.has_left:
            self._on_leaving.pop(row.id, None)
        elif row.id not in self._on_leaving:
            self._on_leaving[row.id] = self._trackers._snapshot(row.id)

    def _undo_false_returns(self, keyframes: Sequence[Box]) -> dict[int, Box]:
        """Lose each returned object that the user says is another. Gives the boxes checked."""
        returned = {id: r.box for id in self._on_leaving if (r := self._trackers[id]).found}
        for id, box in returned.items():
            if is_taken(box, keyframes):
                self._trackers._restore(id, self._on_leaving[id])
        return returned

    def _gives_up(self, row: Row) -> bool:
        if row.state is not State.LOST or self._patience is None or row.time is None:
            self._lost_since.pop(row.id, None)
            return False
        lost_for = abs(row.time - self._lost_since.setdefault(row.id, row.time))
        return lost_for >= self._patience - _CLOCK_ROUNDING

    def _end(self, id: int) -> None:
        del self._current[id]
        self._on_leaving.pop(id, None)
        if id in self._trackers:
            self._trackers.remove(id)


def _row(frame: SourceFrame, segment: Segment, result: Result | None) -> Row:
    key = segment.keyframe
    given = frame.index == key.frame
    known = frame.index, frame.time, key.id, segment.label
    if result is None:
        return Row(*known, None, 0.0, State.ABSENT, given)
    if given:
        return Row(*known, key.box, result.confidence, State.TRACKING, True, result.parts)
    if not result.found:
        return Row(*known, None, result.confidence, State.LOST, False)
    return Row(*known, result.box, result.confidence, result.state, False, result.parts)


def _pictures(source: Source, group: Sequence[Segment], recent: RecentFrames) -> _Pictures:
    starts = [segment.keyframe.frame for segment in group]
    ends = [segment.last for segment in group if segment.last is not None]
    if group[0].backward:
        frames = recent.backward(max(starts), min(ends))
    else:
        frames = source.frames(min(starts), max(ends) if len(ends) == len(group) else None)
    if source.live:  # it reads ahead by itself, and more would only add delay
        return _with_pixels(frames)
    # One object is less work than decoding, so its thread converts the colours; several are more.
    if len({segment.keyframe.id for segment in group}) == 1 and not group[0].backward:
        return _with_pixels(prefetched(frames))
    return prefetched(_with_pixels(frames))


def _with_pixels(frames: Frames) -> _Pictures:
    with closing(frames):
        for frame in frames:
            yield frame, frame.pixels
