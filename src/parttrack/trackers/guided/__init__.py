"""The accurate tracker: `fusion` and SAM 2.1, each checking the other."""

from dataclasses import dataclass

import numpy as np

from parttrack.geometry import Box
from parttrack.sam2 import require_weights
from parttrack.trackers.contract import BoxLike, Engine, Picture, Tracker
from parttrack.trackers.guided.engine import GuidedEngine
from parttrack.trackers.guided.options import GuidedOptions
from parttrack.trackers.result import Result
from parttrack.vision.frame import Frame


@dataclass(frozen=True, kw_only=True, eq=False)
class GuidedTracker(GuidedOptions, Tracker):
    """Follows with `fusion`, and every few frames has a neural network outline the object.

    It needs the `guided` extra. Making the first one downloads the network's weights, or raises
    a `ValueError` that says how to get them.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        require_weights(self.model)

    def init(self, frame: Picture, box: BoxLike) -> Result:
        return super().init(self._as_rgb(frame), box)

    def _resume(self, picture: Picture) -> tuple[Engine, Frame]:
        return super()._resume(self._as_rgb(picture))

    def _as_rgb(self, picture: Picture) -> Picture:
        has_colour = isinstance(picture, np.ndarray) and picture.shape[2:] in ((3,), (4,))
        return np.asarray(picture)[..., 2::-1] if has_colour and self.channels == "bgr" else picture

    def _start_engine(self, frame: Frame, box: Box) -> Engine:
        return GuidedEngine(self, frame, box)
