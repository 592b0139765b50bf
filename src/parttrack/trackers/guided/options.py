"""What can be chosen about `guided`."""

from dataclasses import dataclass
from typing import Literal

from parttrack.sam2.weights import Folder
from parttrack.trackers.options import TrackerOptions


@dataclass(frozen=True, kw_only=True, eq=False)
class GuidedOptions(TrackerOptions):
    size: Literal[224, 448] = 224
    """The side of the crop that the network sees. 448 is finer, and four times as slow."""
    channels: Literal["rgb", "bgr"] = "rgb"
    """The order of the colours in arrays. OpenCV reads "bgr"."""
    model: Folder | None = None
    """A folder that holds SAM 2.1's model.safetensors, for machines that cannot download it."""
