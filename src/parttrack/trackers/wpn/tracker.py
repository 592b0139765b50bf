"""The public class."""

from dataclasses import dataclass

from parttrack.geometry import Box
from parttrack.trackers.contract import Engine, Tracker
from parttrack.trackers.wpn.engine import BlockEngine
from parttrack.trackers.wpn.options import PNBlocksOptions
from parttrack.vision.frame import Frame


@dataclass(frozen=True, kw_only=True, eq=False)
class PNBlocksTracker(PNBlocksOptions, Tracker):
    """Follows blocks of the object, each with its own detector, and replaces those that fail."""

    def _start_engine(self, frame: Frame, box: Box) -> Engine:
        return BlockEngine(self, frame, box)
