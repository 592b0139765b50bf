"""The default tracker: both papers' ideas on a correlation filter."""

from dataclasses import dataclass

from parttrack.geometry import Box
from parttrack.trackers.contract import Engine, Tracker
from parttrack.trackers.fusion.engine import FusionEngine
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.vision.frame import Frame


@dataclass(frozen=True, kw_only=True, eq=False)
class FusionTracker(FusionOptions, Tracker):
    """Follows position, width and height, says when the object is hidden or lost, and finds
    it again. The defaults suit all footage; each option turns one piece off."""

    def _start_engine(self, frame: Frame, box: Box) -> Engine:
        return FusionEngine(self, frame, box)
