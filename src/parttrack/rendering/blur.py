"""Hiding objects, on the safe side wherever the track does not say where they are."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

import numpy as np

from parttrack.analysis.stretches import Stretch, StretchKind, rank_doubtful
from parttrack.analysis.tracks import stretches_of
from parttrack.geometry import Box
from parttrack.io.track_table import ABSENT, Rows, TrackTable, is_located, recorded_source
from parttrack.media.canvas import Canvas
from parttrack.media.frames import Source
from parttrack.media.source import Location
from parttrack.rendering.series import runs_of
from parttrack.rendering.timing import rate_of
from parttrack.rendering.whereabouts import whereabouts
from parttrack.text import frame_ranges

MARGIN = 0.5
"""How far a cover reaches past each side of a box, as a share of the box's size."""
_LARGEST_MARGIN = 10
_CELLS = 3  # along a cover's longer side; a face takes about ten to recognise
_KEYFRAMES_SUGGESTED = 3

Reason = Literal["widened", "absent", "outside"]
_SENTENCES: dict[Reason, str] = {
    "widened": "{} has a wider cover where the track cannot vouch for its place. Review {}.",
    "absent": "{} is not hidden where it is marked absent. Review {}.",
    "outside": "{} is not hidden where it is taken to be outside the picture. Review {}.",
}


class Review(NamedTuple):
    """Frames `first` to `last`, inclusive, that someone should check for one hidden object."""

    id: int
    first: int
    last: int
    reason: Reason
    """Its cover is a widened guess; or it has none, being absent or outside the picture."""


def covers(
    source: Location | Source,
    track: Rows,
    *,
    ids: Collection[int] = (),
    margin: float | None = None,
    fps: float | None = None,
) -> Covers:
    """What `render` hides on each frame, and the frames to review. No picture is decoded.

    The arguments are those of `render` with `blur=True`, and so is the `ValueError`.
    """
    with recorded_source(source, fps) as opened:
        whole = TrackTable.load(track, opened, lambda done, total: None).at_rate(fps)
        return Covers(whole.only(ids), stretches_of(whole), margin)


class Covers:
    """The rectangles that hide a track's objects. `parttrack.covers` makes them."""

    review: list[Review]
    """By id and frame."""
    remarks: list[str]
    """The same in sentences, with what would narrow the covers."""

    def __init__(
        self, track: TrackTable, stretches: Iterable[Stretch], margin: float | None = None
    ) -> None:
        margin = MARGIN if margin is None else margin
        if not 0 <= margin <= _LARGEST_MARGIN:
            raise ValueError(
                f"--margin is a share of the box's size, from 0 to {_LARGEST_MARGIN}, such as "
                f"{MARGIN}; not {margin:g}."
            )
        _check_boxes(track)
        source, rate = track.source, float(rate_of(track))
        by_object = defaultdict(list)
        for stretch in stretches:
            by_object[stretch.id].append(stretch)
        self.review, frames, corners = [], [], []
        for id, indices in zip(track.ids, track.indices_by_object(), strict=True):
            rows, size = track.table[indices], (source.width, source.height)
            where = whereabouts(rows, by_object[id], source.count(), size, rate, margin)
            frames.append(np.flatnonzero(~np.isnan(where.corners[:, 0])))
            corners.append(where.corners[frames[-1]])
            for reason in _SENTENCES:
                runs = runs_of(getattr(where, reason))
                self.review += [Review(id, first, end - 1, reason) for first, end in runs]
        self.review.sort()
        order = np.argsort(np.concatenate(frames), kind="stable")
        self._frames, self._corners = np.concatenate(frames)[order], np.concatenate(corners)[order]
        self._picture = Box(0.0, 0.0, float(source.width), float(source.height))
        self.remarks = _describe(self.review, track.titles())
        self.remarks += _advice(self.review, [each for id in track.ids for each in by_object[id]])

    def at(self, frame: int) -> list[Box]:
        """What is hidden on `frame`, within the picture. It may be the whole picture."""
        corners = self._corners[slice(*self._frames.searchsorted([frame, frame + 1]))].tolist()
        boxes = [Box(left, top, right - left, bottom - top) for left, top, right, bottom in corners]
        return [self._picture] if self._picture in boxes else [box for box in boxes if box.area]

    def apply(self, frame: int, canvas: Canvas) -> Canvas:
        for box in self.at(frame):
            canvas.smear(box, max(box.w, box.h) / _CELLS)
        return canvas


def _check_boxes(track: TrackTable) -> None:
    for indices in track.indices_by_object():
        rows = track.table[indices]
        if not is_located(rows).any() and (rows["state"] != ABSENT).any():
            raise ValueError(
                f"{track.title(rows)} has no box in {track.name}, so it cannot be hidden."
            )
    if not is_located(track.table).any():
        raise ValueError(f"{track.name} has no box, so there is nothing to hide.")


def _describe(review: list[Review], titles: dict[int, str]) -> list[str]:
    """Every range is named, however many there are, since each may show the object."""
    ranges = defaultdict(list)
    for id, first, last, reason in review:
        ranges[id, reason].append((first, last))
    return [
        sentence.format(title, frame_ranges(ranges[id, reason]))
        for id, title in titles.items()
        for reason, sentence in _SENTENCES.items()
        if (id, reason) in ranges
    ]


def _advice(review: list[Review], stretches: list[Stretch]) -> list[str]:
    lines = []
    if any(each.reason == "widened" for each in review):
        lines.append(
            "To narrow a cover, add a keyframe where the object shows, or mark it absent where "
            "it does not, and track again."
        )
    if worst := rank_doubtful(stretches)[:_KEYFRAMES_SUGGESTED]:
        places = ", ".join(f"frame {each.middle} of object {each.id}" for each in worst)
        lines.append(f"A keyframe helps most on {places}.")
    untracked = [each for each in stretches if each.kind is StretchKind.NO_ROWS]
    if any(each.first == 0 for each in untracked):
        lines.append("Track with --backward to reach the frames before an object's first box.")
    if any(each.first > 0 for each in untracked):
        lines.append("Track to the end, with no --end or --stop-after-lost, to fill missing rows.")
    return [*lines, "Watch the video before you share it: a tracker can be wrong without a sign."]
