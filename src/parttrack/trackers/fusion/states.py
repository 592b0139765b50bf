"""The tracker's phases, and the thresholds of confidence that move it between them."""

from enum import Enum, auto
from typing import NamedTuple

LOST_THRESHOLD = 0.33
"""Below this confidence the object is lost."""
FOUND_THRESHOLD = 0.4
"""A lost object is found again above this, and the box moves to another place only above it."""
RETURN_THRESHOLD = 0.5
"""The same once it has left the picture, since the next thing like it to come in may be another."""
DOUBT_THRESHOLD = 0.45
"""Below this other places are tried as well, and less is learned."""
LEAD_THRESHOLD = 0.08
"""A place that was not taken is examined again on the next frame, if it scored above this."""
STEADY_THRESHOLD = 0.68
"""Above this, the parts may vote on every other frame only."""
WEAK_PEAK = 0.5
"""Other places are also tried when the filter's peak falls to this share of its usual height."""
JUMP_MARGIN = 0.05
"""By how much another place must beat the one that is being followed."""
OCCLUDED_THRESHOLD = 0.28
"""With this share of its parts hidden the object is occluded."""
_NEAR_SEARCH_FRAMES, _BRIEF_EXIT = 2, 10  # frames


class Phase(Enum):
    TRACKING = auto()
    """Follow the object and learn it."""
    DOUBTFUL = auto()
    """Follow it, but learn little."""
    LOST = auto()
    """Learn nothing, and search around where it should be."""
    REDETECTING = auto()
    """Learn nothing, and search the whole frame, a tile at a time."""

    @property
    def found(self) -> bool:
        return self is Phase.TRACKING or self is Phase.DOUBTFUL


class Status(NamedTuple):
    phase: Phase = Phase.TRACKING
    confidence: float = 0.85
    """Of the place that is being followed."""
    frames_lost: int = 0
    left_frame: bool = False
    """Whether the object was lost at the picture's edge, and has not surely come back."""

    @property
    def _threshold(self) -> float:
        if self.phase.found:
            return LOST_THRESHOLD
        gone = self.left_frame and self.frames_lost > _BRIEF_EXIT
        return RETURN_THRESHOLD if gone else FOUND_THRESHOLD

    def after(self, confidence: float, *, at_edge: bool) -> Status:
        """The status after a frame whose best candidate had this confidence."""
        if confidence >= self._threshold:
            phase = Phase.DOUBTFUL if confidence < DOUBT_THRESHOLD else Phase.TRACKING
            return Status(phase, confidence, 0, self.left_frame and phase is Phase.DOUBTFUL)
        phase = Phase.LOST if self.frames_lost < _NEAR_SEARCH_FRAMES else Phase.REDETECTING
        left_frame = self.left_frame or (at_edge and self.phase.found)
        return Status(phase, confidence, self.frames_lost + 1, left_frame)
