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
    rotation: bool = True
    """Follow the object as it turns in the picture. The box stays upright."""
    outline: bool = True
    """Fit the box to the object's colours where they stand out clearly."""
    parts: bool = True
    """Weigh parts, to report occlusion and to stay on an object that is half hidden."""
    camera: bool = True
    """Measure the camera's motion and allow for it."""
    search: bool = True
    """Search the whole frame for a lost object, not only where it was last seen."""
    reserve: bool = True
    """After an occlusion, check with an earlier model that the box has not left with the
    occluder. It needs `parts` and `search`."""
