"""When the network looks: seldom while all is well, and never more often than a budget allows."""

LOOKS_PER_FRAME = 1 / 4
"""The most, in the long run."""
_MOST_SAVED = 8.0  # looks
_KEPT_FOR_ALARMS = 2.0
_SHORTEST_GAP, _LONGEST_GAP = 3, 16  # frames
_GAP_TIMES_ERROR = 1.3
_ERROR_PER_DOUBT = 0.4


class Schedule:
    def __init__(self) -> None:
        self._saved = _MOST_SAVED
        self._gap, self._waited = _SHORTEST_GAP, 0

    def advance(self) -> None:
        self._saved = min(self._saved + LOOKS_PER_FRAME, _MOST_SAVED)
        self._waited += 1

    def is_due(self, *, alarmed: bool) -> bool:
        if alarmed:
            return self._saved >= 1
        return self._waited >= self._gap and self._saved >= 1 + _KEPT_FOR_ALARMS

    def spend(self) -> None:
        self._saved, self._waited = self._saved - 1, 0

    def adapt(self, correction: float, confidence: float) -> None:
        """A look moved the box by `correction`, one minus an IoU. So, likely, will the next."""
        error = max(correction, _ERROR_PER_DOUBT * (1 - confidence), 0.01)
        gap = min(_GAP_TIMES_ERROR / error, 2 * self._gap, _LONGEST_GAP)
        self._gap = max(round(gap), _SHORTEST_GAP)
