"""A track that is kept up to date while its keyframes are edited."""

import heapq
import threading
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from parttrack.geometry import Box, is_taken
from parttrack.media.frames import Source
from parttrack.trackers.registry import DEFAULT_TRACKER
from parttrack.trackers.result import State
from parttrack.tracks.plan import Settings, Stretch, plan
from parttrack.tracks.rows import Keyframe, Row
from parttrack.tracks.sweep import Step, sweep


class _Span(NamedTuple):
    """Frames on which one object's boxes are new or gone."""

    id: int
    frames: range
    backward: bool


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
        self._stretches: dict[Stretch, list[Row]] = {}
        """Each stretch's rows so far, from its keyframe outward."""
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
            self._stretches = after
            self._drop_dependents(
                [_Span(rows[0].id, _covered(rows), back) for rows, back in gone if rows]
            )

    def pending(self) -> list[Stretch]:
        """The stretches that lack rows."""
        with self._lock:
            return [s for s, rows in self._stretches.items() if len(rows) < len(_frames(s))]

    def compute(self) -> Generator[Step, None, None]:
        """Track the pending stretches, forward and then backward, giving each step as it is stored.

        Stop asking for steps to pause. An edit or a newer `compute` ends this one; a stretch that
        was left unfinished keeps its rows, and is then tracked again from its keyframe.
        """
        with self._lock:
            turn = self._turn = self._turn + 1
            self._drop_dependents([])
            pending = self.pending()
        for backward in (False, True):
            chosen = [stretch for stretch in pending if stretch.backward == backward]
            with self._lock:
                settled = {
                    stretch: rows
                    for stretch, rows in self._stretches.items()
                    if stretch not in chosen and (backward or not stretch.backward)
                }
            steps = sweep(
                self._source,
                chosen,
                self._settings,
                lambda frame, settled=settled: _boxes(settled, frame),  # type: ignore[misc]
            )
            with closing(steps):
                for step in steps:
                    with self._lock:
                        if self._turn != turn:
                            return
                        self._store(chosen, step)
                    yield step

    def rows(self) -> Iterator[Row]:
        """The rows so far, by frame and then id."""
        with self._lock:
            runs = [rows[:: -1 if s.backward else 1] for s, rows in self._stretches.items()]
        return heapq.merge(*runs, key=lambda row: (row.frame, row.id))

    def rows_on(self, frame: int) -> list[Row]:
        with self._lock:
            return sorted(_rows_on(self._stretches, frame), key=lambda row: row.id)

    def _store(self, stretches: list[Stretch], step: Step) -> None:
        by_id = {row.id: row for row in step.rows}
        for stretch in stretches:
            frames = _frames(stretch)
            if step.frame.index in frames:
                place = frames.index(step.frame.index)
                self._stretches[stretch][place : place + 1] = [by_id[stretch.keyframe.id]]

    def _drop_dependents(self, changed: list[_Span]) -> None:
        changed += [_span(stretch) for stretch in self.pending()]
        searches = {s: _searching_frames(s, rows) for s, rows in self._stretches.items()}
        while changed:
            id, frames, backward = changed.pop()
            low, high = sorted((frames[0], frames[-1]))
            for stretch, searching in searches.items():
                heeds = stretch.keyframe.id != id and (stretch.backward or not backward)
                if heeds and any(low - 1 <= frame <= high + 1 for frame in searching):
                    self._stretches[stretch], searches[stretch] = [], []
                    changed.append(_span(stretch))


def _origin(stretch: Stretch) -> tuple[int, int, Box | None, bool]:
    """All that decides a stretch's boxes, apart from other objects."""
    return stretch.keyframe.id, stretch.keyframe.frame, stretch.keyframe.box, stretch.backward


def _frames(stretch: Stretch) -> range:
    assert stretch.last is not None
    first = stretch.keyframe.frame
    if stretch.backward:
        return range(first - 1, stretch.last - 1, -1)
    return range(first, stretch.last + 1)


def _span(stretch: Stretch) -> _Span:
    return _Span(stretch.keyframe.id, _frames(stretch), stretch.backward)


def _covered(rows: list[Row]) -> range:
    low, high = sorted((rows[0].frame, rows[-1].frame))
    return range(low, high + 1)


def _searching_frames(stretch: Stretch, rows: list[Row]) -> list[int]:
    """The frames on which other objects' boxes may have had a say."""
    boxes = pairwise([stretch.keyframe.box, *(row.box for row in rows)])
    return [
        row.frame
        for row, (before, box) in zip(rows, boxes, strict=True)
        if row.state is not State.ABSENT and not (before and box and is_taken(box, [before]))
    ]


def _rows_on(stretches: Mapping[Stretch, list[Row]], frame: int) -> Iterator[Row]:
    for stretch, rows in stretches.items():
        frames = _frames(stretch)[: len(rows)]
        if frame in frames:
            yield rows[frames.index(frame)]


def _boxes(stretches: Mapping[Stretch, list[Row]], frame: int) -> dict[int, Box]:
    return {row.id: row.box for row in _rows_on(stretches, frame) if row.box is not None}
