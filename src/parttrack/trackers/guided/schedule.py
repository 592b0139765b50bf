"""When the network looks: seldom while all is well, and never more often than a budget allows."""

from enum import Enum

LOOKS_PER_FRAME = 1 / 3
"""The most, in the long run."""
_MOST_SAVED = 24.0  # looks
_STEADY_GAP, _LONGEST_GAP = round(1 / LOOKS_PER_FRAME), 24  # frames
_LONGEST_SAVING = 7  # frames for which looks are given up to save for greater needs
_GAP_TIMES_ERROR = 1.3
_ERROR_PER_CUBED_DOUBT = 5.0  # slight doubt is usual; grave doubt needs a look on every frame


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
        self._gap, self._waited = _STEADY_GAP, 0

    def advance(self) -> None:
        self._saved = min(self._saved + LOOKS_PER_FRAME, _MOST_SAVED)
        self._waited += 1

    def is_due(self, urgency: Urgency) -> bool:
        is_time = urgency is not Urgency.ROUTINE or self._waited >= self._gap
        kept = 0 if self._waited >= _LONGEST_SAVING else urgency.value
        return is_time and self._saved >= 1 + kept

    def spend(self) -> None:
        self._saved, self._waited = self._saved - 1, 0

    def adapt(self, correction: float, confidence: float, *, found: bool) -> None:
        """A look moved the box by `correction`, one minus an IoU. So, likely, will the next."""
        error = max(correction, _ERROR_PER_CUBED_DOUBT * (1 - confidence) ** 3, 0.01)
        gap = min(max(round(_GAP_TIMES_ERROR / error), 1), 2 * self._gap, _LONGEST_GAP)
        self._gap = gap if found else _STEADY_GAP  # a search may be long, so it spares the savings
