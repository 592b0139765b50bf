"""Hiding objects, on the safe side wherever the track does not say where they are."""

import math
from collections.abc import Iterator

import numpy as np

from parttrack.arrays import Integers, Mask
from parttrack.geometry import Box
from parttrack.io.track_table import (
    ABSENT,
    OCCLUDED,
    RowArray,
    TrackTable,
    boxes_of,
    centres_of,
    describe_frames,
    is_located,
)
from parttrack.media.canvas import Canvas

MARGIN = 0.5
"""How far a cover reaches past each side of a box, as a share of the box's size."""
_LARGEST_MARGIN = 10
_LEAST_PIXELS = 4
_WHILE_OCCLUDED = 0.25  # a box on a partly hidden object is less sure
_CELLS = 3  # along a cover's longer side; a face takes about ten to recognise
# A lost object's cover reaches further at once, and then keeps growing, in shares of its size.
_LOST_AT_ONCE, _LOST_A_FRAME, _LOST_AT_MOST = 0.25, 0.02, 1.25
_FRAMES_FOR_SPEED = 5


class Blur:
    def __init__(self, track: TrackTable, margin: float) -> None:
        if not 0 <= margin <= _LARGEST_MARGIN:
            raise ValueError(
                f"--margin is a share of the box's size, from 0 to {_LARGEST_MARGIN}, such as "
                f"{MARGIN}; not {margin:g}."
            )
        self.remarks: list[str] = []
        self._covers = []
        frames = np.arange(track.source.count())
        for indices in track.indices_by_object():
            rows = track.table[indices]
            if (rows["state"] == ABSENT).all():
                continue
            located = rows[is_located(rows)]
            if not len(located):
                raise ValueError(
                    f"{track.title(rows)} has no box in {track.name}, so it cannot be hidden."
                )
            cover = _Cover(rows, margin)
            self._covers.append(cover)
            if len(guessed := np.setdiff1d(frames[~cover.is_absent(frames)], located["frame"])):
                self.remarks.append(
                    f"{track.title(rows)} is lost or untracked at times, and its cover is then an "
                    f"enlarged guess. Review {describe_frames(guessed)}."
                )
        if not self._covers:
            raise ValueError(f"{track.name} has no box, so there is nothing to hide.")
        if not self.remarks:
            self.remarks.append("No object was lost. Watch the video before you share it.")

    def apply(self, frame: int, canvas: Canvas) -> Canvas:
        for cover in self._covers:
            for region in cover.regions(frame):
                canvas.smear(region, max(region.w, region.h) / _CELLS)
        return canvas


class _Cover:
    """Where one object may be. Only a row that says "absent" uncovers it, until its next row."""

    def __init__(self, rows: RowArray, margin: float) -> None:
        self._margin = margin
        self._row_frames = rows["frame"].copy()
        self._absent = np.append(False, rows["state"] == ABSENT)  # nothing is known before row one
        located = rows[is_located(rows)]
        self._frames = located["frame"].copy()
        self._occluded = located["state"] == OCCLUDED
        self._boxes, self._centres = boxes_of(located), centres_of(located)

    def is_absent(self, frames: int | Integers) -> Mask:
        return np.asarray(self._absent[self._row_frames.searchsorted(frames, "right")])

    def regions(self, frame: int) -> Iterator[Box]:
        if self.is_absent(frame):
            return
        after = int(self._frames.searchsorted(frame))
        before, has_after = after - 1, after < len(self._frames)
        if has_after and self._frames[after] == frame:
            margin = self._margin + _WHILE_OCCLUDED * bool(self._occluded[after])
            yield _grown(Box(*self._boxes[after].tolist()), margin)
            return
        if before >= 0:
            yield self._around(before, frame)
        if has_after:
            yield self._around(after, frame)
        if before >= 0 and has_after:
            start, end = self._frames[before : after + 1]
            share = (frame - start) / (end - start)
            between = (1 - share) * self._boxes[before] + share * self._boxes[after]
            yield self._enlarged(Box(*between.tolist()), min(frame - start, end - frame), 0)

    def _around(self, index: int, frame: int) -> Box:
        """Where the object may be on `frame`, to judge by one box and its speed there."""
        gone = frame - int(self._frames[index])
        other = index - _FRAMES_FOR_SPEED if gone > 0 else index + _FRAMES_FOR_SPEED
        other = min(max(other, 0), len(self._frames) - 1)
        distance = math.dist(self._centres[index], self._centres[other])
        speed = distance / max(abs(self._frames[index] - self._frames[other]), 1)
        return self._enlarged(Box(*self._boxes[index].tolist()), abs(gone), speed)

    def _enlarged(self, box: Box, frames: int, speed: float) -> Box:
        growth = frames * (_LOST_A_FRAME + speed / _size(box))
        return _grown(box, self._margin + min(_LOST_AT_ONCE + growth, _LOST_AT_MOST))


def _size(box: Box) -> float:
    return max(math.sqrt(box.area), 1)


def _grown(box: Box, share: float) -> Box:
    reach = max(share * _size(box), _LEAST_PIXELS)
    return Box.around(*box.centre, box.w + 2 * reach, box.h + 2 * reach)
