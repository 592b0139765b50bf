"""Which effects a render has, on which objects, and in what order."""

from collections.abc import Collection, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from os import PathLike

import numpy as np

from parttrack.analysis.remarks import GapRemarks
from parttrack.analysis.stretches import Stretch, StretchKind
from parttrack.analysis.tracks import stretches_of
from parttrack.io.track_table import LOST, TrackTable
from parttrack.media.canvas import Canvas
from parttrack.media.frames import SourceFrame
from parttrack.rendering.blur import Covers
from parttrack.rendering.boxes import Boxes
from parttrack.rendering.follow import Follow, crop_size
from parttrack.rendering.timing import rate_of

_BARE = StretchKind.ABSENT, StretchKind.OUTSIDE


@dataclass(frozen=True)
class Request:
    """The arguments of `render` that choose its effects."""

    blur: bool
    hide: Collection[int]
    follow: tuple[int, int] | None
    stabilise: bool
    outline: bool
    ids: Collection[int]
    margin: float | None
    model: str | PathLike[str] | None

    def __post_init__(self) -> None:
        if self.margin is not None and not (self.blur or self.hide):
            raise ValueError("--margin goes with --blur or --hide.")
        if self.model is not None and not self.outline:
            raise ValueError("--model goes with --outline.")
        if self.hide and self.ids and not (self.blur or self.has_subjects):
            raise ValueError("--id has no effect beside --hide alone. Use --hide for each object.")

    @property
    def has_subjects(self) -> bool:
        """Whether `ids` chooses objects to show, rather than to box or hide."""
        return self.follow is not None or self.stabilise or self.outline

    def hidden(self, everyone: Collection[int]) -> set[int]:
        blurred = set(everyone) - set(self.ids) if self.has_subjects else set(self.ids)
        return set(self.hide) | ((blurred or set(everyone)) if self.blur else set())


class Effects:
    """Hides, then draws, and then moves or crops the picture."""

    def __init__(self, track: TrackTable, request: Request) -> None:
        chosen, rate = track.only(request.ids), float(rate_of(track))
        hidden, stretches = request.hidden(track.ids), stretches_of(track)
        size = None if request.follow is None else crop_size(request.follow)
        concerned = hidden.union(chosen.ids) if request.has_subjects or not hidden else hidden
        # The covers' own remarks name the frames that they leave bare.
        gaps = (each for each in stretches if not (each.id in hidden and each.kind in _BARE))
        self._remarks = GapRemarks(gaps).sentences(track.only(concerned).titles())
        self._covers = Covers(track.only(hidden), stretches, request.margin) if hidden else None
        drawn = _without_outside(chosen, stretches)
        self._boxes = None if hidden or request.has_subjects else Boxes(drawn, rate)
        self._follow = Follow(chosen, size, rate) if size and not request.stabilise else None
        self._stabiliser = self._outlines = None
        # These two are imported late, since Numba would slow the start of every other render.
        if request.stabilise:
            from parttrack.rendering.stabilise import Stabiliser

            self._stabiliser = Stabiliser(chosen, size)
        if request.outline:
            from parttrack.rendering.outlines import Outlines

            self._outlines = Outlines(drawn, request.model)
        if view := self._stabiliser or self._follow:
            self._remarks += view.remarks
        if self._covers:
            if bare := [title for id, title in track.titles().items() if id not in hidden]:
                self._remarks.append(f"Not hidden: {', '.join(bare)}.")
            self._remarks += self._covers.remarks

    def over(self, frames: Iterable[SourceFrame]) -> Generator[tuple[SourceFrame, Canvas]]:
        """Each of `frames`, with the picture to write.

        To draw trails or stabilise, they must come in order from the first.
        """
        outlines = self._outlines
        masked = outlines.masks.over(frames) if outlines else ((frame, {}) for frame in frames)
        with closing(masked):
            for frame, masks in masked:
                canvas = Canvas.of(frame)
                if self._stabiliser:
                    self._stabiliser.measure(frame.index, canvas)
                if self._covers:
                    self._covers.apply(frame.index, canvas)
                if outlines:
                    outlines.draw(frame.index, masks, canvas)
                last = self._boxes or self._follow or self._stabiliser
                yield frame, last.apply(frame.index, canvas) if last else canvas

    def add_remark(self, remark: str) -> None:
        self._remarks.append(remark)

    def remarks(self) -> list[str]:
        """What the user should know of the video so far."""
        return self._remarks + (self._outlines.masks.remarks() if self._outlines else [])


def _without_outside(track: TrackTable, stretches: Iterable[Stretch]) -> TrackTable:
    """Without the rows of objects that are outside the picture, which would be tagged as lost."""
    table, kept = track.table, np.ones(len(track.table), bool)
    frames = table["frame"].copy()
    for id, first, last, kind, _ in stretches:
        if kind is StretchKind.OUTSIDE:
            rows = slice(*frames.searchsorted([first, last + 1]))
            kept[rows] &= (table["id"][rows] != id) | (table["state"][rows] != LOST)
    return replace(track, table=table[kept])
