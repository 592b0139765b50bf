"""The pieces of `fusion` that can be turned off."""

from dataclasses import dataclass

from parttrack.trackers.options import TrackerOptions


@dataclass(frozen=True, kw_only=True, eq=False)
class FusionOptions(TrackerOptions):
    colour: bool = True
    """Add the likelihood of the object's colours to the filter's response."""
    scale: bool = True
    """Let the box grow and shrink."""
    aspect: bool = True
    """Let width and height change separately."""
    parts: bool = True
    """Let the parts vote for the box's edges, and so for its size, and report occlusion."""
    search: bool = True
    """Search the whole frame for a lost object, not only where it was last seen."""
