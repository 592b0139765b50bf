"""Draw a box on one frame and follow that object through the video.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from parttrack import adapters as adapters
    from parttrack.geometry import Box as Box
    from parttrack.io.rows import Keyframe as Keyframe
    from parttrack.io.rows import Row as Row
    from parttrack.pipeline.runner import track as track
    from parttrack.trackers.contract import Tracker as Tracker
    from parttrack.trackers.fusion import FusionTracker as FusionTracker
    from parttrack.trackers.multi import MultiTracker as MultiTracker
    from parttrack.trackers.registry import create as create
    from parttrack.trackers.result import Part as Part
    from parttrack.trackers.result import Result as Result
    from parttrack.trackers.result import State as State
    from parttrack.trackers.wpm import WeightedPartsTracker as WeightedPartsTracker
    from parttrack.trackers.wpn import PNBlocksTracker as PNBlocksTracker

__version__ = "0.1.0"

_HOMES = {
    "Box": "geometry",
    "FusionTracker": "trackers.fusion",
    "Keyframe": "io.rows",
    "MultiTracker": "trackers.multi",
    "PNBlocksTracker": "trackers.wpn",
    "Part": "trackers.result",
    "Result": "trackers.result",
    "Row": "io.rows",
    "State": "trackers.result",
    "Tracker": "trackers.contract",
    "WeightedPartsTracker": "trackers.wpm",
    "create": "trackers.registry",
    "track": "pipeline.runner",
}
__all__ = ["adapters"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> object:
    if name == "adapters":
        return import_module("parttrack.adapters")
    if name not in _HOMES:
        raise AttributeError(f"module 'parttrack' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"parttrack.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
