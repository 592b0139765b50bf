"""A finished track, perhaps edited, in order and checked against its source."""

import math
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from parttrack.arrays import Doubles, Integers, Mask
from parttrack.geometry import Box
from parttrack.io.rows import COLUMNS, LABEL, STATE, Row
from parttrack.io.times import check_times
from parttrack.io.track_files import read_track
from parttrack.media.frames import Source
from parttrack.media.images import ImageSource
from parttrack.media.live import is_live
from parttrack.media.source import Location, open_source
from parttrack.text import frame_ranges, object_title
from parttrack.trackers.result import State

type Rows = str | os.PathLike[str] | Iterable[Row]
type Progress = Callable[[int, int], object]
"""Told how much is done, and of how much. It may raise to cancel."""
type RowArray = NDArray[np.void]

STATES = tuple(State)
"""A table's `state` is an index into this."""
OCCLUDED, LOST, ABSENT = map(STATES.index, (State.OCCLUDED, State.LOST, State.ABSENT))
_DTYPE = np.dtype([(name, column.dtype) for name, column in COLUMNS.items()])
_BATCH = 4096
_THINNEST = 0.01  # in pixels; less could be written as 0
_EDGE = 0.5  # a box this near the border covers part of its outermost pixel
_FARTHEST = 20  # in pictures
_BOXES_WHILE_LEAVING = 10  # a tracker takes a few frames to notice that its object has left


@dataclass(frozen=True)
class TrackTable:
    """Rows as a table, by frame and then id. What a row lacks is NaN."""

    name: str
    source: Source
    table: RowArray
    labels: list[str]
    """A table's `label` is an index into this. The first is the empty label."""

    @classmethod
    def load(
        cls, track: Rows, source: Source, progress: Progress, *, uses_frames: bool = True
    ) -> Self:
        """Read `track` once, in any order; `ValueError` if it does not fit `source`.

        A job that `uses_frames` of the source, and not the rows alone, takes no chance on its rate.
        """
        if isinstance(track, str | os.PathLike):
            name, rows = os.fspath(track), read_track(track)
        else:
            name, rows = "The track", iter(track)
        labels = {"": 0}

        def records() -> Iterator[tuple[Any, ...]]:
            for number, row in enumerate(rows):
                if not number % _BATCH:
                    progress(0, 1)
                cells = row.cells()
                cells[LABEL] = labels.setdefault(row.label, len(labels))
                cells[STATE] = STATES.index(row.state)
                yield tuple(cells)

        table = np.fromiter(records(), _DTYPE)
        if not len(table):
            raise ValueError(f"{name} has no rows.")
        loaded = cls(name, source, table[np.lexsort((table["id"], table["frame"]))], list(labels))
        loaded._check_frames()
        loaded._check_boxes()
        check_times(name, loaded.table["frame"], loaded.table["time"], source, strict=uses_frames)
        loaded._inherit_labels()
        return loaded

    @property
    def ids(self) -> list[int]:
        return list(np.unique(self.table["id"]).tolist())

    def only(self, ids: Collection[int]) -> Self:
        """The rows of these objects; of all, if none is named."""
        if unknown := set(ids) - set(self.ids):
            raise ValueError(f"{self.name} has no object {min(unknown)}, only {self._some_ids()}.")
        return replace(self, table=self.table[np.isin(self.table["id"], [*ids])]) if ids else self

    def at_rate(self, fps: float | None) -> Self:
        """These rows with their times replaced, if a rate is given."""
        if fps is None:
            return self
        table = self.table.copy()
        table["time"] = table["frame"] / fps
        return replace(self, table=table)

    def single(self, purpose: str) -> RowArray:
        """The located rows of the one object that `purpose` needs."""
        if len(self.ids) > 1:
            raise ValueError(
                f"{purpose} takes one object, but {self.name} has {self._some_ids()}. "
                "Choose one with --id."
            )
        located: RowArray = self.table[is_located(self.table)]
        if not len(located):
            raise ValueError(f"{self.name} has no box for object {self.ids[0]}.")
        return located

    def indices_by_object(self) -> list[Integers]:
        """For each object, where its rows are in the table."""
        order = np.argsort(self.table["id"], kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.table["id"][order])) + 1)

    def visible(self) -> RowArray:
        """The rows whose boxes reach into the picture, cut to it."""
        table: RowArray = self.table[self.in_view()]
        table["x"], table["y"], table["w"], table["h"] = self._clipped(table).T
        return table

    def in_view(self) -> Mask:
        """Which rows are `visible`."""
        return np.asarray(self._clipped(self.table)[:, 2:].min(axis=1) >= _THINNEST)

    def at_edge(self, rows: RowArray) -> Mask:
        """Which of `rows` have a box that touches the edge of the picture, or reaches past it."""
        boxes, size = boxes_of(rows), (self.source.width, self.source.height)
        margins = np.hstack([boxes[:, :2], size - boxes[:, :2] - boxes[:, 2:]])
        return np.asarray(margins.min(axis=1) < _EDGE)

    def _clipped(self, table: RowArray) -> Doubles:
        boxes, size = boxes_of(table), (self.source.width, self.source.height)
        start = np.clip(boxes[:, :2], 0, size)
        return np.hstack([start, np.clip(boxes[:, :2] + boxes[:, 2:], 0, size) - start])

    def rows(self) -> Iterator[Row]:
        for frame, time, id, label, x, y, w, h, confidence, state, key in tuples(self.table):
            box = None if math.isnan(x) else Box(x, y, w, h)
            time = None if math.isnan(time) else time
            yield Row(frame, time, id, self.labels[label], box, confidence, STATES[state], key)

    def class_name(self, label: int) -> str:
        return self.labels[label] or "object"

    def title(self, rows: RowArray) -> str:
        """What messages call the object of `rows`."""
        return object_title(rows["id"][0], self.labels[rows["label"][0]])

    def titles(self) -> dict[int, str]:
        """What messages call each object."""
        firsts = (self.table[indices[:1]] for indices in self.indices_by_object())
        return {int(first["id"][0]): self.title(first) for first in firsts}

    def _some_ids(self) -> str:
        ids = self.ids
        return ", ".join(map(str, ids[:10])) + (" and more" if ids[10:] else "")

    def _check_frames(self) -> None:
        frames, ids = self.table["frame"], self.table["id"]
        for twin in self.table[1:][(np.diff(frames) == 0) & (np.diff(ids) == 0)]:
            raise ValueError(
                f"{self.name} has two rows for object {twin['id']} on frame {twin['frame']}. "
                "Delete one."
            )
        if frames[-1] >= self.source.count():
            raise ValueError(f"{self.name} does not fit: {self.source.lacks(int(frames[-1]))}")

    def _check_boxes(self) -> None:
        rows = self.table[is_located(self.table)]
        boxes, size = boxes_of(rows), np.array([self.source.width, self.source.height])
        wrong = (np.abs(boxes) > _FARTHEST * size.max()).any(axis=1)
        outside = ((boxes[:, :2] >= size) | (boxes[:, :2] <= -boxes[:, 2:])).any(axis=1)
        mostly = outside.all() or outside.sum() > max(len(rows) / 2, _BOXES_WHILE_LEAVING)
        for row in rows[wrong | (outside & (rows["keyframe"] | mostly))]:
            box = ",".join(f"{row[name]:g}" for name in "xywh")
            raise ValueError(
                f"{self.name} does not fit: on frame {row['frame']}, the box {box} of object "
                f"{row['id']} is outside {self.source.name}, which is {size[0]}x{size[1]}."
            )

    def _inherit_labels(self) -> None:
        """As in keyframes, an empty label keeps the object's label."""
        labels = self.table["label"]
        for indices in self.indices_by_object():
            named = indices[labels[indices] > 0]
            if len(named):
                labels[indices] = labels[named[latest(named, indices)]]


@contextmanager
def recorded_source(source: Location | Source, fps: float | None) -> Iterator[Source]:
    """`source`, open. It cannot be live, since its frames are needed a second time."""
    named = isinstance(source, str | os.PathLike) and is_live(os.fspath(source))
    if named or (isinstance(source, Source) and source.live):
        raise ValueError("A stream, camera or pipe cannot be read again. Give the recorded file.")
    if isinstance(source, Source):
        yield source
    else:
        with open_source(source, fps=fps) as opened:
            yield opened


def inputs_of(source: Source, track: Rows) -> list[str | os.PathLike[str]]:
    """The files that no output may replace."""
    images: list[Path] = source.files if isinstance(source, ImageSource) else []
    return [source.name, *images, *([track] if isinstance(track, str | os.PathLike) else [])]


def is_located(table: RowArray) -> Mask:
    return np.asarray(~np.isnan(table["x"]))


def boxes_of(table: RowArray) -> Doubles:
    return np.column_stack([table[name] for name in "xywh"])


def centres_of(table: RowArray) -> Doubles:
    return np.column_stack([table["x"] + table["w"] / 2, table["y"] + table["h"] / 2])


def latest(known: Integers, wanted: Integers) -> Integers:
    """For each of `wanted`, the index of the last of `known` that is not above it; else 0."""
    return np.maximum(np.searchsorted(known, wanted, side="right") - 1, 0)


def tuples(table: NDArray[Any], columns: str = "") -> Iterator[Any]:
    """The rows, or the `columns` named with spaces between, as Python values, a few at a time."""
    chosen = table[columns.split()] if columns else table
    for start in range(0, len(table), _BATCH):
        yield from chosen[start : start + _BATCH].tolist()


def describe_frames(frames: Integers, most: int | None = None, *, every: int = 1) -> str:
    """Rising frame numbers as "frames 3-7, 12", naming at most so many ranges."""
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > every) + 1)
    ranges = [(run[0], run[-1]) for run in runs[:most]]
    return frame_ranges(ranges, len(runs) - len(ranges))
