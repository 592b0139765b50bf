"""The interface of every tracker, and the one place where its input is checked."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from parttrack.geometry import Box
from parttrack.trackers.boxes import as_box, checked_box, is_finite
from parttrack.trackers.options import TrackerOptions
from parttrack.trackers.result import Result
from parttrack.vision.frame import Frame, Levels

if TYPE_CHECKING:
    from PIL.Image import Image

type Picture = NDArray[Any] | Image
type BoxLike = Sequence[float] | NDArray[Any]


class Engine(Protocol):
    """One algorithm's knowledge of one object. Its input has been checked.

    Sampling a frame raises on NaN pixels, and an engine must still work afterwards.
    """

    result: Result
    """The verdict on the latest frame, set by the constructor and by both methods."""

    def update(self, frame: Frame, hint: Box | None, avoid: Sequence[Box]) -> None: ...

    def correct(self, frame: Frame, box: Box) -> None: ...


@dataclass
class _Run:
    """Everything that changes after a tracker is made."""

    engine: Engine | None = None
    size: tuple[int, int] = (0, 0)
    dtype: np.dtype[Any] = field(default_factory=lambda: np.dtype(np.uint8))
    levels: Levels = field(default_factory=Levels)


@dataclass(frozen=True, kw_only=True, eq=False)
class Tracker(TrackerOptions, ABC):
    """Follows one object: call `init` once, then `update` with each later frame.

    A frame is a NumPy array or a Pillow image: grey, RGB, BGR, or either with alpha; 8-bit,
    16-bit or float. A box is (x, y, w, h) in pixels from the top-left corner. Bad input raises
    `ValueError` or `TypeError` and leaves the tracker usable.
    """

    _run: _Run = field(default_factory=_Run, init=False, repr=False)

    @abstractmethod
    def _start_engine(self, frame: Frame, box: Box) -> Engine:
        """Learn the object in `box`. The engine may keep `self` as its options."""

    def init(self, frame: Picture, box: BoxLike) -> Result:
        """Start on the object in `box`, forgetting all that came before."""
        first = Frame(frame)
        target = checked_box(box, first.width, first.height)
        first.settle_levels(target)
        # A copy holds the options, so tracker and engine form no cycle and are freed at once.
        engine = replace(self)._start_engine(first, target)
        run = self._run
        run.engine, run.size = engine, (first.width, first.height)
        run.dtype, run.levels = first.dtype, first.levels
        return engine.result

    def update(
        self, frame: Picture, *, hint: BoxLike | None = None, avoid: Iterable[BoxLike] = ()
    ) -> Result:
        """Find the object in the next frame.

        `hint` says where to look, for callers who know. `avoid` holds other objects' boxes,
        which this one is not to take over. One of NaN, for an absent object, is ignored.
        """
        engine, checked = self._resume(frame)
        guess = None if hint is None else checked_box(hint, checked.width, checked.height)
        others = [box for box in map(as_box, avoid) if is_finite(box)]
        engine.update(checked, guess, others)
        return engine.result

    def correct(self, frame: Picture, box: BoxLike) -> Result:
        """Move to `box`, clear the velocity and learn the box, keeping some of the model.

        `frame` becomes the previous frame. No earlier update is undone: to forget, call `init`.
        """
        engine, checked = self._resume(frame)
        target = checked_box(box, checked.width, checked.height)
        engine = deepcopy(engine)  # so that NaN pixels, met half-way, spoil nothing
        engine.correct(checked, target)
        self._run.engine = engine
        return engine.result

    def _resume(self, picture: Picture) -> tuple[Engine, Frame]:
        run = self._run
        if run.engine is None:
            raise ValueError("The tracker has no object yet: call init(frame, box) first.")
        frame = Frame(picture, run.levels)
        if (frame.width, frame.height) != run.size:
            raise ValueError(
                f"The frame is {frame.width}x{frame.height}, but tracking began on "
                f"{run.size[0]}x{run.size[1]}. Resize it, or call init again."
            )
        if frame.dtype != run.dtype and not frame.dtype.kind == run.dtype.kind == "f":
            raise ValueError(
                f"The frame's pixels are {frame.dtype}, but tracking began on {run.dtype}. "
                "Convert it, or call init again."
            )
        if run.levels.provisional:
            frame.settle_levels(frame.bounds)
            run.levels = frame.levels
        return run.engine, frame
