"""Which effects a render has, on which objects, and in what order."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

from parttrack.analysis.remarks import GapRemarks
from parttrack.analysis.tracks import stretches_of
from parttrack.io.track_table import TrackTable
from parttrack.media.canvas import Canvas
from parttrack.media.frames import SourceFrame
from parttrack.rendering.blur import Covers
from parttrack.rendering.boxes import Boxes
from parttrack.rendering.follow import Follow, crop_size
from parttrack.rendering.timing import rate_of


class Step(Protocol):
    def apply(self, frame: int, canvas: Canvas) -> Canvas:
        """The picture to pass on, which may be `canvas` painted over. Frames come in order."""


@dataclass(frozen=True)
class Request:
    """The arguments of `render` that choose its effects."""

    blur: bool
    hide: Collection[int]
    follow: tuple[int, int] | None
    stabilise: bool
    ids: Collection[int]
    margin: float | None

    def __post_init__(self) -> None:
        if self.margin is not None and not (self.blur or self.hide):
            raise ValueError("--margin goes with --blur or --hide.")
        if self.hide and self.ids and not (self.blur or self.has_subjects):
            raise ValueError("--id has no effect beside --hide alone. Use --hide for each object.")

    @property
    def has_subjects(self) -> bool:
        """Whether `ids` chooses objects to show, rather than to box or hide."""
        return self.follow is not None or self.stabilise

    def hidden(self, everyone: Collection[int]) -> set[int]:
        blurred = set(everyone) - set(self.ids) if self.has_subjects else set(self.ids)
        return set(self.hide) | ((blurred or set(everyone)) if self.blur else set())


class Effects:
    """Paints on the source's picture, and then moves or crops it."""

    def __init__(self, track: TrackTable, request: Request) -> None:
        chosen, rate = track.only(request.ids), float(rate_of(track))
        hidden, stretches = request.hidden(track.ids), stretches_of(track)
        size = None if request.follow is None else crop_size(request.follow)
        self._steps: list[Step] = []
        self._stabiliser = None
        titles = track.only(hidden).titles() if hidden else {}
        if request.has_subjects or not hidden:
            titles |= chosen.titles()
        self._remarks = GapRemarks(stretches).sentences(titles)
        if hidden:
            covers = Covers(track.only(hidden), stretches, request.margin)
            self._steps.append(covers)
            if bare := [title for id, title in track.titles().items() if id not in hidden]:
                self._remarks.append(f"Not hidden: {', '.join(bare)}.")
            self._remarks += covers.remarks
        if request.stabilise:
            from parttrack.rendering.stabilise import Stabiliser  # which loads Numba

            self._stabiliser = Stabiliser(chosen, size)
            self._steps.append(self._stabiliser)
            self._remarks += self._stabiliser.remarks
        elif size:
            follow = Follow(chosen, size, rate)
            self._steps.append(follow)
            self._remarks += follow.remarks
        if not self._steps:
            self._steps.append(Boxes(chosen, rate))

    def apply(self, frame: SourceFrame) -> Canvas:
        """The picture to write. Frames come in order."""
        canvas = Canvas.of(frame)
        if self._stabiliser:
            self._stabiliser.measure(frame.index, canvas)
        for step in self._steps:
            canvas = step.apply(frame.index, canvas)
        return canvas

    def add_remark(self, remark: str) -> None:
        self._remarks.append(remark)

    def remarks(self) -> list[str]:
        """What the user should know of the video so far."""
        return list(self._remarks)
