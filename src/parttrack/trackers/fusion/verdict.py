"""From the evidence at a place to whether the object is there, and how good the box is."""

from enum import Enum, auto
from typing import NamedTuple

# The presence that it takes to:
FOLLOW = 0.15
"""keep following, in doubt, for up to `GRACE` frames."""
TRUST = 0.3
"""learn in full, and change the box's shape."""
REGAIN_NEAR = 0.45
"""find a lost object where it was expected."""
REGAIN_FAR = 0.5
"""find it elsewhere, on several frames running."""
SURE = 0.85
"""need no second opinion."""
GRACE = 10

_RATE = 0.03
_FIRST_SHARE = 0.8  # the filter answers its own sample better than it will the next frame
_LEAST_PEAK, _LEAST_SUPPORT, _LEAST_COLOUR = 0.3, 0.15, 0.1


class Situation(Enum):
    """What is known before looking, which makes any sighting more or less believable."""

    ORDINARY = auto()
    OTHER_SHOT = auto()
    """The video has cut away."""
    SHOT_RESUMED = auto()
    """It has cut back, to a shot that the object was never seen to leave."""
    LEFT_BEHIND = auto()
    """The camera moved off the object, and may well move back."""
    WALKED_OUT = auto()
    """The object has left a scene that stayed, so the next thing like it is probably another."""


class Evidence(NamedTuple):
    peak: float
    rival: float
    support: float
    """The filter's response to the object's own gradients."""
    colour: float
    """The resemblance of the colours in the box to the object's."""
    visible: float
    """The parts' mean weight, or 0 if they were not weighed."""
    likeness: float
    """The correlation with the view that the user gave."""


class Expectation:
    """The evidence that this object usually gives: a waving flag gives less than a parked car."""

    def __init__(self, given: Evidence) -> None:
        self.peak = max(_FIRST_SHARE * given.peak, _LEAST_PEAK)
        self._support = max(_FIRST_SHARE * given.support, _LEAST_SUPPORT)
        self.colour = 0.9
        self._likeness = _FIRST_SHARE * given.likeness
        self._lessons = 0

    def presence(self, seen: Evidence, situation: Situation) -> float:
        """About 1 for the object as it usually looks, and about 0 for anything else."""
        support = seen.support / self._support
        strength = 0.6 * seen.peak / self.peak + 0.4 * support
        rivalry = min(max(seen.rival / max(seen.peak, 1e-3), 0.3), 1.0)
        colour = min(seen.colour / self.colour, 1.0)
        # Visible parts excuse strange colours, and a lone peak half excuses them: it is the light.
        excused = max(colour, min(0.4 + seen.visible, 0.9)) if seen.visible else colour
        colour_weight = 0.45 + 0.45 * (rivalry - 0.3) / 0.7
        presence = strength + 0.5 * (0.6 - rivalry) + colour_weight * (excused - 0.9)
        presence += 0.3 * min(seen.visible, 0.5)
        match situation:
            case Situation.OTHER_SHOT:
                return presence - 0.45
            case Situation.SHOT_RESUMED:
                return presence + 0.1
            case Situation.LEFT_BEHIND:
                return presence - 0.1
            case Situation.WALKED_OUT:
                return presence - 0.3 - (1 - colour)
        # Colours and surroundings outlast an object that has vanished from ground like itself.
        unlike = self._likeness > 0.6 and seen.likeness < 0.45 * self._likeness
        faint = seen.visible < 0.4 and seen.peak < 0.45 * self.peak
        vanished = unlike and faint and colour > 0.9
        return min(presence, FOLLOW / 2) if vanished else presence

    def learn(self, seen: Evidence) -> None:
        self._lessons += 1
        rate = max(_RATE, 1 / (self._lessons + 2))
        self._likeness += max(rate, 0.1) * (seen.likeness - self._likeness)
        self.peak = max(self.peak + rate * (seen.peak - self.peak), _LEAST_PEAK)
        self._support = max(self._support + rate * (seen.support - self._support), _LEAST_SUPPORT)
        self.colour = max(self.colour + rate * (seen.colour - self.colour), _LEAST_COLOUR)


def confidence(seen: Evidence, presence: float) -> float:
    """About the overlap to expect with the true box. It uses no scale of this video's own.

    A filter that has slid onto something else still answers strongly, so most of the weight is on
    the likeness to the user's view, which never changes.
    """
    expected = 0.25 + 0.25 * seen.peak + 0.6 * seen.likeness
    return min(max(expected, 0.0), 1.0) * min(max(presence / (2 * TRUST), 0.0), 1.0)
