"""Undoes a sudden change of exposure or white balance, so that what was learned still holds."""

import numpy as np

from parttrack.arrays import Floats
from parttrack.trackers.fusion.scene import correlation
from parttrack.vision.frame import Frame

_SHAPE = (12, 12)
_NOTE_EVERY = 4  # frames
_SAME_LAYOUT = 0.8  # a correlation
_LEAST_CHANGE, _MOST_GAIN = 1.1, 4.0  # factors
_BLACK = 4.0  # grey levels: keeps the ratio of two dark pictures near 1


class Lighting:
    def __init__(self, frame: Frame) -> None:
        self._gains: Floats | None = None
        self._before, self._waited = _thumbnail(frame), 0

    def undone(self, frame: Frame) -> Frame:
        """`frame` in the light in which the object was learned."""
        return frame if self._gains is None else frame.with_gains(self._gains)

    def note(self, frame: Frame) -> None:
        """Take a frame, already `undone`, on which the object has its usual colours."""
        self._waited += 1
        if self._waited >= _NOTE_EVERY:
            self._before, self._waited = _thumbnail(frame), 0

    def has_changed(self, frame: Frame) -> bool:
        """Whether the whole picture is as it was but for its light, which is then undone too."""
        now = _thumbnail(frame)
        ratios = np.median((self._before + _BLACK) / (now + _BLACK), axis=(1, 2))
        if np.maximum(ratios, 1 / ratios).max() < _LEAST_CHANGE:
            return False
        if correlation(self._before, now) < _SAME_LAYOUT:
            return False
        gains = ratios if self._gains is None else self._gains * ratios
        self._gains = gains.clip(1 / _MOST_GAIN, _MOST_GAIN)
        return True


def _thumbnail(frame: Frame) -> Floats:
    return np.abs(frame.colour(frame.bounds, _SHAPE, taps=4))
