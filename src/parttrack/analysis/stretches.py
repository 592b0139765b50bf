"""The stretches of a track on which an object has no box, or a doubtful one."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from parttrack.analysis.edges import TRAIL_LENGTH, Size, Trail, frames_to_leave
from parttrack.geometry import Box
from parttrack.io.rows import Row
from parttrack.trackers.result import State

DOUBTFUL_BELOW = 0.45
"""A box with less confidence is doubtful."""
_MAX_CALM_FRAMES = 4  # doubts with no more between them are one stretch
_CREDIBLE_EVIDENCE = 2.0  # five good boxes; with less, boxes may be on something else


class StretchKind(StrEnum):
    LOST = "lost"
    """In an unknown place."""
    OUTSIDE = "outside"
    """Taken to be outside the picture, since it left by an edge or has yet to enter by one."""
    ABSENT = "absent"
    """Marked absent."""
    NO_ROWS = "no rows"
    """The track says nothing."""
    DOUBTFUL = "doubtful"
    """Lost, or boxed with little confidence. Only this kind overlaps the others."""


class Stretch(NamedTuple):
    """Frames `first` to `last`, inclusive, of one object."""

    id: int
    first: int
    last: int
    kind: StretchKind
    doubt: float = 0.0
    """The sum of 1 - confidence over its doubtful frames, where a lost frame counts 1."""

    @property
    def frames(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def middle(self) -> int:
        """The frame on which a keyframe helps most."""
        return (self.first + self.last) // 2


def stretches_in(
    rows: Iterable[Row], size: Size, frames: int | None = None, *, below: float = DOUBTFUL_BELOW
) -> list[Stretch]:
    """Every stretch, by id and first frame, of `rows`, which come in order of frame.

    A frame on which an object has no box is in exactly one stretch that is not `DOUBTFUL`.
    `frames` is the source's length, and `below` the confidence under which a box is doubtful.
    """
    finder = StretchFinder(size, below=below)
    found = [stretch for row in rows for stretch in finder.add(row)]
    return sorted([*found, *finder.finish(frames)])


def rank_doubtful(stretches: Iterable[Stretch]) -> list[Stretch]:
    """The doubtful ones of `stretches`, with the one that most needs a keyframe first."""
    doubtful = (stretch for stretch in stretches if stretch.kind is StretchKind.DOUBTFUL)
    return sorted(doubtful, key=lambda stretch: (-stretch.doubt, stretch.first, stretch.id))


class StretchFinder:
    """Takes rows in order of frame, and gives each stretch once it is settled. It keeps no rows.

    The frame numbers of a `live` source may skip, which is then no gap.
    """

    def __init__(self, size: Size, *, below: float = DOUBTFUL_BELOW, live: bool = False) -> None:
        self._size, self._below, self._live = size, below, live
        self._objects: dict[int, _ObjectStretches] = {}
        self._reach = range(0)
        """From the track's first row to its last, of any object."""

    def add(self, row: Row) -> list[Stretch]:
        start = self._reach.start if self._reach else row.frame
        self._reach = range(start, row.frame + 1)
        if row.id not in self._objects:
            self._objects[row.id] = _ObjectStretches(row.id, self._size, self._below, start)
        return self._objects[row.id].add(row, skipping=self._live)

    def finish(self, frames: int | None = None) -> list[Stretch]:
        """The remaining stretches, for a source of so many `frames`."""
        ends = self._reach.stop, max(frames or 0, self._reach.stop)
        return [stretch for each in self._objects.values() for stretch in each.finish(*ends)]


@dataclass
class _BoxRun:
    """Boxes on frames that follow one another."""

    head: list[tuple[int, Box]] = field(default_factory=list)
    tail: deque[tuple[int, Box]] = field(default_factory=lambda: deque(maxlen=TRAIL_LENGTH))
    evidence: float = 0.0
    """The sum of what their confidence has above `DOUBTFUL_BELOW`."""
    settled: bool = False
    """Whether the gaps before it have been judged."""

    @property
    def is_credible(self) -> bool:
        return self.evidence >= _CREDIBLE_EVIDENCE


class _ObjectStretches:
    """One object. Its gaps wait until the boxes on both sides show whether it was outside."""

    def __init__(self, id: int, size: Size, below: float, reach_start: int) -> None:
        self._id, self._size, self._below, self._reach_start = id, size, below, reach_start
        self._next = 0
        self._box_run: _BoxRun | None = None
        self._before: Trail | None = None
        """The credible boxes before the waiting gaps; None at the start or after an absent mark."""
        self._waiting: list[Stretch] = []
        """Gaps, and the doubtful boxes between and after them, in order."""
        self._open: dict[StretchKind, Stretch] = {}
        """The latest settled stretch of each kind, which may yet grow."""
        self._keyframes: deque[int] = deque(maxlen=TRAIL_LENGTH + _MAX_CALM_FRAMES + 1)
        self._done: list[Stretch] = []

    def add(self, row: Row, *, skipping: bool) -> list[Stretch]:
        first = self._next if skipping and self._next else row.frame
        self._add_gap(self._next, first - 1, StretchKind.NO_ROWS)
        if row.box is not None:
            self._add_box(row, row.box)
        elif row.state is State.ABSENT:
            self._end_box_run()
            self._settle(None)
            self._before = None
            self._emit(Stretch(self._id, first, row.frame, StretchKind.ABSENT))
        else:
            self._add_gap(first, row.frame, StretchKind.LOST)
        self._next = row.frame + 1
        done, self._done = self._done, []
        return done

    def finish(self, reach_stop: int, frames: int) -> list[Stretch]:
        self._add_gap(self._next, reach_stop - 1, StretchKind.NO_ROWS)
        self._end_box_run()
        self._settle(None)
        self._emit(Stretch(self._id, reach_stop, frames - 1, StretchKind.NO_ROWS))
        return [*self._done, *self._open.values()]

    def _add_gap(self, first: int, last: int, kind: StretchKind) -> None:
        if first <= last:
            self._end_box_run()
            self._wait(Stretch(self._id, first, last, kind))

    def _add_box(self, row: Row, box: Box) -> None:
        run = self._box_run = self._box_run or _BoxRun()
        run.tail.append((row.frame, box))
        if len(run.head) < TRAIL_LENGTH:
            run.head.append((row.frame, box))
        run.evidence += max(row.confidence - DOUBTFUL_BELOW, 0)
        if row.keyframe:
            run.evidence += _CREDIBLE_EVIDENCE
            self._keyframes.append(row.frame)
        elif row.confidence < self._below:
            doubt = 1 - row.confidence
            self._wait(Stretch(self._id, row.frame, row.frame, StretchKind.DOUBTFUL, doubt))
        if run.is_credible and len(run.head) == TRAIL_LENGTH:
            self._settle(run)

    def _wait(self, new: Stretch) -> None:
        latest = self._waiting[-1] if self._waiting else None
        if latest and latest.kind is new.kind and latest.last + 1 == new.first:
            self._waiting[-1] = latest._replace(last=new.last, doubt=latest.doubt + new.doubt)
        else:
            self._waiting.append(new)

    def _end_box_run(self) -> None:
        run, self._box_run = self._box_run, None
        if run and run.is_credible:
            self._settle(run)
            self._before = run.tail

    def _settle(self, after: _BoxRun | None) -> None:
        """Judge the waiting gaps, which end at the boxes `after`, an absent mark or the end."""
        outside = range(0) if after and after.settled else self._outside(after)
        if after:
            after.settled = True
        for waiting in self._waiting:
            for piece in _split(waiting, outside):
                self._emit(piece)
                if piece.kind is StretchKind.LOST:
                    self._emit(piece._replace(kind=StretchKind.DOUBTFUL, doubt=len(piece.frames)))
        self._waiting.clear()

    def _outside(self, after: _BoxRun | None) -> range:
        """The frames between the credible boxes on which the object is out of the picture.

        It must be seen at an edge on one side. On the other it must at least be near one and
        moving the right way, or nobody knows for how long it was back before it was found.
        """
        sides = self._before, after.head[::-1] if after else None
        if not self._waiting or all(
            trail is None or frames_to_leave(trail, self._size) is None for trail in sides
        ):
            return range(0)
        # Where no object has a row, nobody has looked.
        bounds = [self._reach_start - 1, self._waiting[-1].last + 1]
        for side, (trail, onward) in enumerate(zip(sides, (1, -1), strict=True)):
            if trail:
                crossing = frames_to_leave(trail, self._size, seen=False)
                if crossing is None:
                    return range(0)
                bounds[side] = trail[-1][0] + onward * crossing
        return range(bounds[0] + 1, bounds[1])

    def _emit(self, new: Stretch) -> None:
        if not new.frames:
            return
        latest = self._open.get(new.kind)
        if latest and self._continues(latest, new):
            new = latest._replace(last=new.last, doubt=latest.doubt + new.doubt)
        elif latest:
            self._done.append(latest)
        self._open[new.kind] = new

    def _continues(self, latest: Stretch, new: Stretch) -> bool:
        between = range(latest.last + 1, new.first)
        if new.kind is not StretchKind.DOUBTFUL:
            return not between
        others = [self._open.get(kind) for kind in (StretchKind.ABSENT, StretchKind.OUTSIDE)]
        known = [*self._keyframes, *(other.last for other in others if other)]
        return len(between) <= _MAX_CALM_FRAMES and not any(frame in between for frame in known)


def _split(gap: Stretch, outside: range) -> Iterator[Stretch]:
    first, last = max(gap.first, outside.start), min(gap.last, outside.stop - 1)
    if gap.kind is StretchKind.DOUBTFUL or first > last:
        yield gap
        return
    yield gap._replace(last=first - 1)
    yield Stretch(gap.id, first, last, StretchKind.OUTSIDE)
    yield gap._replace(first=last + 1)
