"""When the network looks: seldom while all is well, and never more often than a budget allows."""

from enum import Enum

LOOKS_PER_FRAME = 1 / 3
"""The most, in the long run."""
_MOST_SAVED = 24.0  # looks
_SHORTEST_GAP, _LONGEST_GAP = 3, 16  # frames
_LONGEST_SAVING = 7  # frames for which looks are given up to save for greater needs
_GAP_TIMES_ERROR = 1.3
_ERROR_PER_DOUBT = 0.4


class Urgency(Enum):
    """The value is how many saved looks are kept for greater needs."""

    ROUTINE = 10
    ALARM = 6
    """`fusion` may be going wrong."""
    RESCUE = 0
    """The object has only just been lost, or there is fresh word of where it is."""


class Schedule:
    def __init__(self) -> None:
        self._saved = _MOST_SAVED
        self.hurry()

    def advance(self) -> None:
        self._saved = min(self._saved + LOOKS_PER_FRAME, _MOST_SAVED)
        self._waited += 1

    def is_due(self, urgency: Urgency) -> bool:
        is_time = urgency is not Urgency.ROUTINE or self._waited >= self._gap
        kept = 0 if self._waited >= _LONGEST_SAVING else urgency.value
        return is_time and self._saved >= 1 + kept

    def spend(self) -> None:
        self._saved, self._waited = self._saved - 1, 0

    def hurry(self) -> None:
        self._gap, self._waited = _SHORTEST_GAP, 0

    def adapt(self, correction: float, confidence: float) -> None:
        """A look moved the box by `correction`, one minus an IoU. So, likely, will the next."""
        error = max(correction, _ERROR_PER_DOUBT * (1 - confidence), 0.01)
        gap = min(_GAP_TIMES_ERROR / error, 2 * self._gap, _LONGEST_GAP)
        self._gap = max(round(gap), _SHORTEST_GAP)
