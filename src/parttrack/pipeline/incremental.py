"""A track that is kept up to date while its keyframes are edited."""

import heapq
import threading
from array import array
from bisect import bisect_right
from collections.abc import Container, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

from parttrack.geometry import Box
from parttrack.io.rows import Keyframe, Row
from parttrack.media.frames import Source
from parttrack.pipeline.passes import Step
from parttrack.pipeline.scheduler import run_passes
from parttrack.pipeline.segments import Segment, Settings, plan
from parttrack.trackers.avoidance import EVERYWHERE
from parttrack.trackers.registry import DEFAULT_TRACKER
from parttrack.trackers.result import Part


class _Change(NamedTuple):
    """Boxes of one segment that are new or gone, by frame; None where one is yet to be tracked."""

    segment: Segment
    boxes: Mapping[int, Box | None]

    @classmethod
    def of(cls, segment: Segment, rows: Iterable[Row]) -> "_Change":
        return cls(segment, {row.frame: row.box for row in rows})

    @classmethod
    def untracked(cls, segments: Iterable[Segment]) -> list["_Change"]:
        return [cls(segment, dict.fromkeys(segment.frames)) for segment in segments]


class _SegmentIndex:
    """Finds the segments on a frame without going through them all."""

    def __init__(self, segments: Iterable[Segment]) -> None:
        self._lanes: dict[tuple[int, bool], list[Segment]] = {}
        for segment in sorted(segments, key=lambda s: (s.keyframe.id, s.lowest)):
            self._lanes.setdefault((segment.keyframe.id, segment.backward), []).append(segment)

    def on(self, frame: int) -> Iterator[tuple[Segment, int]]:
        """In order of id, each with the index of the frame's row in it."""
        for lane in self._lanes.values():
            segment = lane[bisect_right(lane, frame, key=lambda s: s.lowest) - 1]
            if frame in (frames := segment.frames):
                yield segment, frames.index(frame)


class EditableTrack:
    """Holds rows in memory, and after an edit tracks again only what the edit can change.

    Once nothing is `pending`, `rows` equals what `track` gives for the same keyframes. An edit
    changes its own segment, and another object's only if that object's tracker looked for other
    boxes where the old or new ones lie. Any thread may call any method.
    """

    def __init__(
        self,
        source: Source,
        tracker: str = DEFAULT_TRACKER,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._source = source
        self._settings = Settings(tracker=tracker, options=options or {})
        self._rows: dict[Segment, list[Row]] = {}
        """Each segment's rows so far, from its keyframe outward."""
        self._index = _SegmentIndex(())
        self._parts: dict[tuple[int, int], bytes] = {}
        """By id and frame. Packed, because as objects they are most of a row's memory."""
        self._consulted: dict[tuple[int, int], list[Box]] = {}
        """By id and frame, as in `Step`."""
        self._lock = threading.RLock()
        self.restarts = 0
        """How often `compute` has dropped rows, for a reader that keeps a copy of them."""
        self._generation = 0
        """Counts edits and calls of `compute`. A computation ends when this changes."""

    def set_keyframes(self, keyframes: Iterable[Keyframe], *, backward: bool = False) -> None:
        """Replace the keyframes and drop the rows that may change. `ValueError` changes nothing."""
        settings = replace(self._settings, backward=backward, end=self._source.count() - 1)
        segments = plan(keyframes, self._source, settings)
        with self._lock:
            self._generation += 1
            before = {_origin(segment): (segment, rows) for segment, rows in self._rows.items()}
            removed, after = [], {}
            for segment in segments:
                _, rows = before.pop(_origin(segment), (segment, []))
                length = len(segment.frames)
                removed.append(_Change.of(segment, rows[length:]))
                after[segment] = [
                    row if row.label == segment.label else replace(row, label=segment.label)
                    for row in rows[:length]
                ]
            removed += [_Change.of(segment, rows) for segment, rows in before.values()]
            self._rows, self._index = after, _SegmentIndex(after)
            for segment, boxes in removed:
                for frame in boxes:
                    self._parts.pop((segment.keyframe.id, frame), None)
                    self._consulted.pop((segment.keyframe.id, frame), None)
            self._invalidate(removed + _Change.untracked(self.pending()))

    def pending(self) -> list[Segment]:
        """The segments that lack rows."""
        with self._lock:
            return [s for s, rows in self._rows.items() if len(rows) < len(s.frames)]

    def progress(self) -> tuple[int, int]:
        """How many rows there are, and how many there will be."""
        with self._lock:
            wanted = sum(len(segment.frames) for segment in self._rows)
            return sum(map(len, self._rows.values())), wanted

    def compute(self) -> Generator[Step, None, None]:
        """Track the pending segments, giving each step as it is stored.

        Stop asking for steps to pause. An edit or a newer `compute` ends this one; a segment that
        was left unfinished keeps its rows, and is then tracked again from its keyframe. If new
        boxes affect a finished segment, its rows are dropped and it is tracked with the rest.
        """
        with self._lock:
            generation = self._generation = self._generation + 1
            self._invalidate(_Change.untracked(self.pending()))
            waiting = {s: self._rows[s] for s in self.pending() if not s.backward}
            reached = min((rows[-1].frame for rows in waiting.values() if rows), default=-1)
            new = [s for s, rows in waiting.items() if not rows and s.keyframe.frame <= reached]
        # New segments are shown as far as the unfinished ones have come, before those start over.
        with closing(self._track(new, generation)) as steps:
            for step in steps:
                yield step
                if step.frame.index >= reached:
                    break
        while (yield from self._track(self.pending(), generation)):
            with self._lock:
                self._invalidate(_Change.untracked(self.pending()))

    def rows(self) -> Iterator[Row]:
        """The rows so far, by frame and then id, without their parts."""
        with self._lock:
            runs = [rows[:: -1 if s.backward else 1] for s, rows in self._rows.items()]
        return heapq.merge(*runs, key=lambda row: (row.frame, row.id))

    def rows_on(self, frame: int, *, parts: bool = False) -> list[Row]:
        """The rows so far on one frame, by id."""
        with self._lock:
            rows = [row for _, row in self._stored_on(frame)]
            if not parts:
                return rows
            return [replace(row, parts=_unpacked(self._parts[row.id, frame])) for row in rows]

    def is_pending(self, frame: int) -> bool:
        """Whether `frame` still lacks a row."""
        with self._lock:
            return any(index >= len(self._rows[s]) for s, index in self._index.on(frame))

    def _stored_on(self, frame: int) -> list[tuple[Segment, Row]]:
        found = self._index.on(frame)
        return [(s, row) for s, index in found for row in self._rows[s][index : index + 1]]

    def _track(self, segments: list[Segment], generation: int) -> Generator[Step, None, bool]:
        """Track and store `segments`. Returns True if it ended because more became pending."""
        running = set(segments)

        def stored_boxes(frame: int, backward: bool) -> dict[int, Box]:
            with self._lock:
                stored = self._stored_on(frame)
            visible = [(s, row) for s, row in stored if backward or not s.backward]
            # The pass's own segments may still hold rows from an earlier attempt.
            rows = [row for s, row in visible if s.backward != backward or s not in running]
            return {row.id: row.box for row in rows if row.box}

        if self._generation != generation:
            return False
        with closing(run_passes(self._source, segments, self._settings, stored_boxes)) as steps:
            for step in steps:
                with self._lock:
                    if self._generation != generation:
                        return False
                    restart = self._invalidate(self._store(step), spared=running)
                    self.restarts += restart
                yield step
                if restart:
                    return True
        return False

    def _store(self, step: Step) -> list[_Change]:
        changes = []
        for segment, row in zip(step.segments, step.rows, strict=True):
            rows, index = self._rows[segment], segment.frames.index(row.frame)
            if (earlier := rows[index : index + 1]) != [row]:
                changes += [_Change.of(segment, earlier), _Change.of(segment, [row])]
            rows[index : index + 1] = [replace(row, parts=())]
            self._parts[row.id, row.frame] = _packed(row.parts)
            self._consulted[row.id, row.frame] = step.consulted.get(row.id, [])
        return changes

    def _invalidate(self, changes: list[_Change], spared: Container[Segment] = ()) -> bool:
        """Drop the rows of each segment that `changes` affect, directly or through another.

        Segments that are being tracked together have seen each other's boxes, and are `spared`
        unless something else is dropped. Returns whether anything was.
        """
        dropped = False
        while changes := [change for change in changes if change.boxes]:
            affected = {s for change in changes for s in self._affected_by(change, spared)}
            changes = [_Change.of(s, self._rows[s]) for s in affected] + _Change.untracked(affected)
            self._rows |= {segment: [] for segment in affected}
            dropped, spared = dropped or bool(affected), ()
        return dropped

    def _affected_by(self, change: _Change, spared: Container[Segment]) -> Iterator[Segment]:
        changed, boxes = change
        # A tracker is given the boxes of its own frame or of the one before.
        for frame in range(min(boxes) - 1, max(boxes) + 2):
            for segment, index in self._index.on(frame):
                regions = self._consulted.get((segment.keyframe.id, frame))
                if not regions or segment in spared or index >= len(self._rows[segment]):
                    continue
                unseen = changed.backward and not segment.backward
                if unseen or segment.keyframe.id == changed.keyframe.id:
                    continue
                seen = boxes.get(frame), boxes.get(frame + (1 if segment.backward else -1))
                # An unknown box is checked once it is tracked, unless it is sure to matter.
                if EVERYWHERE in regions or any(
                    region.intersection(box).area for box in seen if box for region in regions
                ):
                    yield segment


def _origin(segment: Segment) -> tuple[int, int, Box | None, bool]:
    """All that decides a segment's boxes, apart from other objects."""
    return segment.keyframe.id, segment.keyframe.frame, segment.keyframe.box, segment.backward


def _packed(parts: Iterable[Part]) -> bytes:
    return array("f", [number for box, weight in parts for number in (*box, weight)]).tobytes()


def _unpacked(data: bytes) -> tuple[Part, ...]:
    numbers = array("f", data)
    return tuple(Part(Box(*numbers[n : n + 4]), numbers[n + 4]) for n in range(0, len(numbers), 5))
