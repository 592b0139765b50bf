"""A track that is kept up to date while its keyframes are edited."""

import threading
from collections import defaultdict
from collections.abc import Container, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import chain, groupby
from typing import Any, NamedTuple

from parttrack.analysis.stretches import Stretch, stretches_in
from parttrack.geometry import Box
from parttrack.io.rows import Keyframe, Row
from parttrack.media.frames import Source
from parttrack.pipeline.merging import merged
from parttrack.pipeline.packed_parts import pack_parts, parts_for
from parttrack.pipeline.passes import Step
from parttrack.pipeline.returns import Origin, without_false_returns
from parttrack.pipeline.scheduler import run_passes
from parttrack.pipeline.segments import Segment, SegmentIndex, Settings, plan
from parttrack.trackers.avoidance import EVERYWHERE
from parttrack.trackers.registry import DEFAULT_TRACKER


class _Change(NamedTuple):
    """Boxes of one segment that are new or gone, by frame; None where one is yet to be tracked."""

    segment: Segment
    boxes: Mapping[int, Box | None]

    @classmethod
    def of(cls, segment: Segment, rows: Iterable[Row]) -> _Change:
        return cls(segment, {row.frame: row.box for row in rows})

    @classmethod
    def untracked(cls, segments: Iterable[Segment]) -> list[_Change]:
        return [cls(segment, dict.fromkeys(segment.frames)) for segment in segments]


class _Merge(NamedTuple):
    """Merged rows, in the backward order, and the very lists that they were made from."""

    forward: list[Row]
    backward: list[Row]
    rows: list[Row]


class EditableTrack:
    """Holds rows in memory, and after an edit tracks again only what the edit can change.

    Once nothing is `pending`, `rows` equals what `track` gives for the same keyframes. An edit
    changes the segments beside it, and another object's only if its tracker looked for other
    boxes where the old or new ones lie. Any thread may call any method.
    """

    def __init__(
        self,
        source: Source,
        tracker: str = DEFAULT_TRACKER,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._source, self._size = source, (source.width, source.height)
        self._settings = Settings(tracker=tracker, options=options or {})
        self._rows: dict[Segment, list[Row]] = {}
        """Each segment's rows so far, from its keyframe outward."""
        self._index = SegmentIndex(())
        self._merges: dict[Segment, _Merge] = {}
        """By backward segment."""
        self._parts: dict[tuple[int, bool, int], bytes] = {}
        """Packed, by id, direction and frame."""
        self._consulted: dict[tuple[int, bool, int], list[Box]] = {}
        """As in `Step`, by id, direction and frame."""
        self._returns: set[tuple[int, bool, int]] = set()
        self._lock = threading.RLock()
        self.restarts = 0
        """How often `compute` has dropped or merged rows, for a reader that keeps a copy."""
        self._generation = 0
        """Counts edits and calls of `compute`. A computation ends when this changes."""

    def set_keyframes(self, keyframes: Iterable[Keyframe], *, backward: bool = False) -> None:
        """Replace the keyframes and drop the rows that may change. `ValueError` changes nothing."""
        settings = replace(self._settings, backward=backward, end=self._source.count() - 1)
        segments = plan(keyframes, self._source, settings)
        with self._lock:
            self._generation += 1
            before = {_identity(segment): (segment, rows) for segment, rows in self._rows.items()}
            removed, after = [], {}
            for segment in segments:
                earlier, rows = before.pop(_identity(segment), (segment, []))
                if earlier == segment:
                    after[segment] = rows
                    continue
                length = len(segment.frames)
                removed.append(_Change.of(segment, rows[length:]))
                after[segment] = [
                    row if row.label == segment.label else replace(row, label=segment.label)
                    for row in rows[:length]
                ]
            removed += [_Change.of(segment, rows) for segment, rows in before.values()]
            turned = _covered_backward(self._rows.keys() - after.keys()) ^ _covered_backward(
                after.keys() - self._rows.keys()
            )
            self._rows, self._index = after, SegmentIndex(after)
            self._merges = {s: merge for s, merge in self._merges.items() if s in after}
            for segment, boxes in removed:
                for frame in boxes:
                    self._parts.pop(_place(segment, frame), None)
                    self._consulted.pop(_place(segment, frame), None)
            self._invalidate(removed + self._turned(turned) + _Change.untracked(self.pending()))

    def pending(self) -> list[Segment]:
        """The segments that lack rows."""
        with self._lock:
            return [s for s, rows in self._rows.items() if len(rows) < len(s.frames)]

    def progress(self) -> tuple[int, int]:
        """How many rows there are, and how many there will be."""
        with self._lock:
            wanted = sum(len(segment.frames) for segment in self._rows)
            return sum(map(len, self._rows.values())), wanted

    def compute(self) -> Generator[Step]:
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
        """The rows so far, by frame and then id, without their parts.

        Until both passes between two keyframes are complete, the rows there are one pass's.
        """
        with self._lock:
            frames: dict[int, dict[int, tuple[Row, Origin]]] = defaultdict(dict)
            for segment in sorted(self._rows, key=self._precedence):
                for row in self._shown(segment):
                    frames[row.frame][row.id] = row, self._origin(segment, row.frame)
        by_id = ([entry for _, entry in sorted(frames[n].items())] for n in sorted(frames))
        return chain.from_iterable(map(without_false_returns, by_id))

    def rows_on(self, frame: int, *, parts: bool = False) -> list[Row]:
        """The rows so far on one frame, by id."""
        with self._lock:
            rows = []
            for _, stored in groupby(self._stored_on(frame), lambda entry: entry[0].keyframe.id):
                passes = list(stored)
                segment, index = max(passes, key=lambda entry: self._precedence(entry[0]))
                row = self._shown(segment)[index]
                if parts:
                    packed = [(self._rows[s][n], self._parts[_place(s, frame)]) for s, n in passes]
                    row = replace(row, parts=parts_for(row.box, packed))
                rows.append((row, self._origin(segment, frame)))
            return without_false_returns(rows)

    def stretches(self) -> list[Stretch]:
        """Those of the rows so far."""
        return stretches_in(self.rows(), self._size, self._source.count())

    def is_pending(self, frame: int) -> bool:
        """Whether `frame` still lacks a row."""
        with self._lock:
            return any(index >= len(self._rows[s]) for s, index in self._index.on(frame))

    def _stored_on(self, frame: int) -> list[tuple[Segment, int]]:
        return [(s, index) for s, index in self._index.on(frame) if index < len(self._rows[s])]

    def _origin(self, segment: Segment, frame: int) -> Origin:
        if segment.backward:
            return Origin.BACKWARD
        return Origin.RETURN if _place(segment, frame) in self._returns else Origin.FORWARD

    def _precedence(self, segment: Segment) -> int:
        """Of an object's two segments on a frame, the one with the higher number is shown."""
        if segment.is_merged and not self._merged(segment):
            return -1
        return int(segment.backward)

    def _shown(self, segment: Segment) -> list[Row]:
        return (segment.is_merged and self._merged(segment)) or self._rows[segment]

    def _merged(self, segment: Segment) -> list[Row]:
        """The rows that replace a backward segment's; none until both passes are complete."""
        (ahead, _), _ = self._index.on(segment.lowest, segment.keyframe.id)
        forward, backward = self._rows[ahead], self._rows[segment]
        if len(forward) < len(ahead.frames) or len(backward) < len(segment.frames):
            return []
        merge = self._merges.get(segment)
        if merge is None or merge.forward is not forward or merge.backward is not backward:
            rows = merged(segment, lambda: forward[1:], lambda: backward[::-1], self._size)
            merge = self._merges[segment] = _Merge(forward, backward, list(rows)[::-1])
        return merge.rows

    def _track(self, segments: list[Segment], generation: int) -> Generator[Step, None, bool]:
        """Track and store `segments`. Returns True if it ended because more became pending."""
        running = set(segments)

        def avoided(frame: int, backward: bool) -> list[Row]:
            with self._lock:
                on_frame = self._index.on(frame)
                visible = {s.keyframe.id: (s, n) for s, n in on_frame if backward or not s.backward}
                # The pass's own segments may still hold rows from an earlier attempt.
                return [
                    row
                    for s, index in visible.values()
                    if s.backward != backward or s not in running
                    if not backward or self._origin(s, frame) is not Origin.RETURN
                    for row in self._rows[s][index : index + 1]
                ]

        if self._generation != generation:
            return False
        with closing(run_passes(self._source, segments, self._settings, avoided)) as steps:
            for step in steps:
                with self._lock:
                    if self._generation != generation:
                        return False
                    restart = self._invalidate(self._store(step), spared=running)
                    self.restarts += restart or any(map(self._completes_a_merge, step.ended))
                yield step
                if restart:
                    return True
        return False

    def _completes_a_merge(self, segment: Segment) -> bool:
        beside = self._index.on(segment.frames[-1], segment.keyframe.id)
        return any(s.is_merged and self._merged(s) for s, _ in beside)

    def _turned(self, places: Iterable[tuple[int, int]]) -> list[_Change]:
        """The forward boxes that backward passes now see, or no longer see, by id and frame."""
        changes: dict[Segment, dict[int, Box | None]] = {}
        for id, frame in places:
            for segment, index in self._index.on(frame, id):
                if not segment.backward:
                    for row in self._rows[segment][index : index + 1]:
                        changes.setdefault(segment, {})[frame] = row.box
        return [_Change(s._replace(backward=True), boxes) for s, boxes in changes.items()]

    def _store(self, step: Step) -> list[_Change]:
        changes = []
        for segment, row in zip(step.segments, step.rows, strict=True):
            rows, index = self._rows[segment], segment.frames.index(row.frame)
            was_return = _place(segment, row.frame) in self._returns
            earlier = rows[index : index + 1]
            if earlier != [row] or was_return != (row.id in step.returns):
                changes += [_Change.of(segment, earlier), _Change.of(segment, [row])]
            rows[index : index + 1] = [replace(row, parts=())]
            self._parts[_place(segment, row.frame)] = pack_parts(row.parts)
            self._consulted[_place(segment, row.frame)] = step.consulted.get(row.id, [])
            note = self._returns.add if row.id in step.returns else self._returns.discard
            note(_place(segment, row.frame))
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
                regions = self._consulted.get(_place(segment, frame))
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


def _identity(segment: Segment) -> tuple[object, ...]:
    """All that decides a segment's rows, apart from its length, its label and other objects."""
    key = segment.keyframe
    return key.id, key.frame, key.box, segment.backward, segment.is_toward_absence


def _place(segment: Segment, frame: int) -> tuple[int, bool, int]:
    return segment.keyframe.id, segment.backward, frame


def _covered_backward(segments: Iterable[Segment]) -> set[tuple[int, int]]:
    return {(s.keyframe.id, frame) for s in segments if s.backward for frame in s.frames}
