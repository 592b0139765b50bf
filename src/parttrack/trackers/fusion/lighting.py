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
# The gains fade as the new light is learned. Their logarithms keep this share at each note.
_KEPT, _NEGLIGIBLE = 0.94, 1.02
_TURN = 6  # lost frames


class Lighting:
    def __init__(self, frame: Frame) -> None:
        self._gains: Floats | None = None
        self._set_aside: Floats | None = None
        self._before, self._waited = _thumbnail(frame), 0

    def undone(self, frame: Frame) -> Frame:
        """`frame` in the light in which the object was learned."""
        return frame if self._gains is None else frame.with_gains(self._gains)

    def note(self, frame: Frame) -> None:
        """Take a frame, already `undone`, on which the object has its usual colours."""
        self._waited += 1
        if self._waited < _NOTE_EVERY:
            return
        self._before, self._waited = _thumbnail(frame), 0
        if self._gains is not None:
            self._gains = self._gains**_KEPT if _factor(self._gains) > _NEGLIGIBLE else None

    def note_loss(self, frames_lost: int) -> None:
        """The old light may come back unseen, so a search takes turns with and without gains."""
        if not frames_lost:
            self._set_aside = None
        elif frames_lost % _TURN == 0:
            self._gains, self._set_aside = self._set_aside, self._gains

    def has_changed(self, frame: Frame) -> bool:
        """Whether the whole picture is as it was but for its light, which is then undone too."""
        now, old = _thumbnail(frame), 1 if self._gains is None else self._gains
        ratios = np.median((self._before + _BLACK) / (now + _BLACK), axis=(1, 2))
        gains = (old * ratios).clip(1 / _MOST_GAIN, _MOST_GAIN)
        if _factor(gains / old) < _LEAST_CHANGE or correlation(self._before, now) < _SAME_LAYOUT:
            return False
        self._gains, self._set_aside = gains, None
        return True


def _factor(gains: Floats) -> float:
    """By which the most changed colour is multiplied or divided."""
    return float(np.maximum(gains, 1 / gains).max())


def _thumbnail(frame: Frame) -> Floats:
    return np.abs(frame.colour(frame.bounds, _SHAPE, taps=4))
