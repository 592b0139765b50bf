"""Holds the box exactly while nothing in it changes, so a resting object cannot creep."""

import numpy as np

from parttrack.arrays import Floats
from parttrack.geometry import Box
from parttrack.vision.frame import Frame

_SHAPE = (16, 16)
_SETTLED = 0.985  # overlap with the previous box
_UNCHANGED = 0.02**2  # of the patch's variance: a shift of about a thousandth of the box


class Stillness:
    """Compares with the frame on which the box came to rest, so slow motion adds up and counts."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self._box = box
        self._patch: Floats | None = None
        self.note(frame, box)

    def note(self, frame: Frame, box: Box | None) -> None:
        """Take the latest tracked box, or None if the object is not in full view."""
        settled = box is not None and box.iou(self._box) > _SETTLED
        self._box = box or self._box
        self._patch = frame.grey(self._box, _SHAPE, taps=4) if settled else None

    def release(self) -> None:
        self._patch = None

    def holds(self, frame: Frame) -> bool:
        if self._patch is None:
            return False
        change = frame.grey(self._box, _SHAPE, taps=4) - self._patch
        return bool(np.square(change).mean() < _UNCHANGED * self._patch.var())
