"""A track that is kept up to date while its keyframes are edited."""

import heapq
import threading
from array import array
from bisect import bisect_right
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

from parttrack.geometry import Box, is_taken
from parttrack.io.rows import Keyframe, Row
from parttrack.media.frames import Source
from parttrack.pipeline.passes import Step, sweep
from parttrack.pipeline.segments import Segment, Settings, plan
from parttrack.trackers.registry import DEFAULT_TRACKER
from parttrack.trackers.result import Part, State


class _Span(NamedTuple):
    """Frames on which one object's boxes are new or gone."""

    id: int
    frames: range
    backward: bool


class _Lookup:
    """Finds the stretches on a frame without going through them all."""

    def __init__(self, stretches: Iterable[Segment]) -> None:
        self._by_id: dict[int, list[Segment]] = {}
        for stretch in sorted(stretches, key=lambda s: (s.keyframe.id, _lowest(s))):
            self._by_id.setdefault(stretch.keyframe.id, []).append(stretch)

    def on(self, frame: int) -> Iterator[tuple[Segment, int]]:
        """In order of id, each with the frame's place in it."""
        for stretches in self._by_id.values():
            stretch = stretches[bisect_right(stretches, frame, key=_lowest) - 1]
            if frame in (frames := _frames(stretch)):
                yield stretch, frames.index(frame)

    def rows_on(self, frame: int, held: Mapping[Segment, list[Row]]) -> list[Row]:
        return [row for s, place in self.on(frame) for row in held[s][place : place + 1]]


class EditableTrack:
    """Holds rows in memory, and after an edit tracks again only what the edit can change.

    Once nothing is `pending`, `rows` equals what `track` gives for the same keyframes. An edit
    changes its own stretch, and can change another object's only where that one was lost or leapt,
    since it must not be found on the edited boxes. Any thread may call any method.
    """

    def __init__(
        self,
        source: Source,
        tracker: str = DEFAULT_TRACKER,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._source = source
        self._settings = Settings(tracker=tracker, options=options or {})
        self._stretches: dict[Segment, list[Row]] = {}
        """Each stretch's rows so far, from its keyframe outward."""
        self._lookup = _Lookup(())
        self._parts: dict[tuple[int, int], bytes] = {}
        """By id and frame. Packed, because as objects they are most of a row's memory."""
        self._lock = threading.RLock()
        self._turn = 0
        """Counts edits and calls of `compute`; a computation ends when its turn has passed."""

    def set_keyframes(self, keyframes: Iterable[Keyframe], *, backward: bool = False) -> None:
        """Replace the keyframes and drop the rows that may change. `ValueError` changes nothing."""
        settings = replace(self._settings, backward=backward, end=self._source.count() - 1)
        stretches = plan(keyframes, self._source, settings)
        with self._lock:
            self._turn += 1
            before = {_origin(stretch): rows for stretch, rows in self._stretches.items()}
            gone = []
            after = {}
            for stretch in stretches:
                rows = before.pop(_origin(stretch), [])
                length = len(_frames(stretch))
                gone.append((rows[length:], stretch.backward))
                after[stretch] = [
                    row if row.label == stretch.label else replace(row, label=stretch.label)
                    for row in rows[:length]
                ]
            gone += [(rows, origin[-1]) for origin, rows in before.items()]
            self._stretches, self._lookup = after, _Lookup(after)
            for rows, _ in gone:
                for row in rows:
                    self._parts.pop((row.id, row.frame), None)
            self._drop_dependents(
                [_Span(rows[0].id, _covered(rows), back) for rows, back in gone if rows]
            )

    def pending(self) -> list[Segment]:
        """The stretches that lack rows."""
        with self._lock:
            return [s for s, rows in self._stretches.items() if len(rows) < len(_frames(s))]

    def progress(self) -> tuple[int, int]:
        """How many rows there are, and how many there will be."""
        with self._lock:
            wanted = sum(len(_frames(stretch)) for stretch in self._stretches)
            return sum(map(len, self._stretches.values())), wanted

    def compute(self) -> Generator[Step, None, None]:
        """Track the pending stretches, giving each step as it is stored.

        Stop asking for steps to pause. An edit or a newer `compute` ends this one; a stretch that
        was left unfinished keeps its rows, and is then tracked again from its keyframe.
        """
        with self._lock:
            turn = self._turn = self._turn + 1
            self._drop_dependents([])
        yield from self._catch_up(turn)
        pending = self.pending()
        forward = self._sweep([s for s in pending if not s.backward], turn)
        with closing(forward):
            if backward := [stretch for stretch in pending if stretch.backward]:
                # The backward pass avoids forward boxes, but need not wait for later ones.
                yield from _through(max(s.keyframe.frame for s in backward), forward)
                yield from self._sweep(backward, turn)
            yield from forward

    def rows(self) -> Iterator[Row]:
        """The rows so far, by frame and then id, without their parts."""
        with self._lock:
            runs = [rows[:: -1 if s.backward else 1] for s, rows in self._stretches.items()]
        return heapq.merge(*runs, key=lambda row: (row.frame, row.id))

    def rows_on(self, frame: int, *, parts: bool = False) -> list[Row]:
        """The rows so far on one frame, by id."""
        with self._lock:
            rows = self._lookup.rows_on(frame, self._stretches)
            if not parts:
                return rows
            return [replace(row, parts=_unpacked(self._parts[row.id, frame])) for row in rows]

    def is_pending(self, frame: int) -> bool:
        """Whether `frame` still lacks a row."""
        with self._lock:
            return any(place >= len(self._stretches[s]) for s, place in self._lookup.on(frame))

    def _catch_up(self, turn: int) -> Generator[Step, None, None]:
        """Show new stretches as far as the unfinished ones have come, before those start over."""
        with self._lock:
            waiting = {s: self._stretches[s] for s in self.pending() if not s.backward}
            reached = min((rows[-1].frame for rows in waiting.values() if rows), default=-1)
        new = [s for s, rows in waiting.items() if not rows and s.keyframe.frame <= reached]
        with closing(self._sweep(new, turn)) as steps:
            yield from _through(reached, steps)

    def _sweep(self, stretches: list[Segment], turn: int) -> Generator[Step, None, None]:
        """Track and store `stretches`, which all run the same way, for as long as `turn` lasts."""
        with self._lock:
            if not stretches or self._turn != turn:
                return
            chosen, backward = set(stretches), stretches[0].backward
            settled = {
                stretch: rows
                for stretch, rows in self._stretches.items()
                if stretch not in chosen and (backward or not stretch.backward)
            }
        ours, theirs = _Lookup(stretches), _Lookup(settled)

        def others(frame: int) -> dict[int, Box]:
            return {row.id: row.box for row in theirs.rows_on(frame, settled) if row.box}

        with closing(sweep(self._source, stretches, self._settings, others)) as steps:
            for step in steps:
                with self._lock:
                    if self._turn != turn:
                        return
                    for (stretch, place), row in zip(
                        ours.on(step.frame.index), step.rows, strict=True
                    ):
                        self._stretches[stretch][place : place + 1] = [replace(row, parts=())]
                        self._parts[row.id, row.frame] = _packed(row.parts)
                yield step

    def _drop_dependents(self, changed: list[_Span]) -> None:
        changed += [_span(stretch) for stretch in self.pending()]
        reaches = [(s, _covered(rows)) for s, rows in self._stretches.items() if rows]
        while changed:
            id, frames, backward = changed.pop()
            low, high = min(frames[0], frames[-1]) - 1, max(frames[0], frames[-1]) + 1
            for stretch in [s for s, reach in reaches if reach.start <= high and low < reach.stop]:
                heeds = stretch.keyframe.id != id and (stretch.backward or not backward)
                if heeds and _searches(stretch, self._stretches[stretch], low, high):
                    self._stretches[stretch] = []
                    changed.append(_span(stretch))


def _through(last: int, steps: Iterator[Step]) -> Iterator[Step]:
    """`steps` until frame `last` is done, leaving the rest to be asked for."""
    for step in steps:
        yield step
        if step.frame.index >= last:
            return


def _origin(stretch: Segment) -> tuple[int, int, Box | None, bool]:
    """All that decides a stretch's boxes, apart from other objects."""
    return stretch.keyframe.id, stretch.keyframe.frame, stretch.keyframe.box, stretch.backward


def _frames(stretch: Segment) -> range:
    assert stretch.last is not None
    first = stretch.keyframe.frame
    if stretch.backward:
        return range(first - 1, stretch.last - 1, -1)
    return range(first, stretch.last + 1)


def _lowest(stretch: Segment) -> int:
    return 0 if stretch.backward else stretch.keyframe.frame


def _span(stretch: Segment) -> _Span:
    return _Span(stretch.keyframe.id, _frames(stretch), stretch.backward)


def _covered(rows: list[Row]) -> range:
    low, high = sorted((rows[0].frame, rows[-1].frame))
    return range(low, high + 1)


def _searches(stretch: Segment, rows: list[Row], low: int, high: int) -> bool:
    """Whether other objects' boxes may have had a say on a frame from `low` to `high`."""
    frames = _frames(stretch)
    first, last = sorted((frame - frames.start) * frames.step for frame in (low, high))
    for place in range(max(first, 0), min(last + 1, len(rows))):
        before, row = rows[place - 1].box if place else stretch.keyframe.box, rows[place]
        held = before and row.box and is_taken(row.box, [before])
        if not held and row.state is not State.ABSENT:
            return True
    return False


def _packed(parts: Iterable[Part]) -> bytes:
    return array("f", [number for box, weight in parts for number in (*box, weight)]).tobytes()


def _unpacked(data: bytes) -> tuple[Part, ...]:
    numbers = array("f", data)
    return tuple(Part(Box(*numbers[n : n + 4]), numbers[n + 4]) for n in range(0, len(numbers), 5))
