"""The rest of the picture, as it was while the object was tracked.

It tells a cut to another shot, and a look-alike that was there all along.
"""

import numpy as np

from parttrack.arrays import Floats
from parttrack.geometry import Box, is_taken
from parttrack.learning.histograms import Histograms
from parttrack.vision.colour import BIN_COUNT, colour_bins
from parttrack.vision.frame import Frame

_LEARN_EVERY = 16
_COLOUR_SIDE = 40
_WHOLE = Box(0.0, 0.0, _COLOUR_SIDE, _COLOUR_SIDE).scaled(1.25)  # histograms leave out a rim
_COLOUR_LEARNING_RATE = 0.7
_SUDDEN, _SAME_LAYOUT = 0.12, 0.6  # a change of similarity; a correlation
_SNAPSHOT_ROWS, _SNAPSHOT_COLUMNS = 120, 160
_LEAST_PIXELS = 12  # of the snapshot: fewer show more of the ground than of the object


class SceneMemory:
    def __init__(self, frame: Frame, box: Box) -> None:
        self._colours = Histograms(BIN_COUNT)
        self._remember(frame, box, 1.0)
        self._updates, self._thumbnail = 0, _thumbnail(frame)
        self.similarity = 1.0
        """Of the latest frame's colours to the scene's, from 0 to 1."""
        self.other_shot = False
        """Whether the video has cut away since the object was last tracked, and not cut back."""

    def learn(self, frame: Frame, box: Box) -> None:
        """Take a frame on which the object is tracked, in `box`."""
        self._updates += 1
        self.other_shot = False
        if self._updates % _LEARN_EVERY == _LEARN_EVERY - 3:  # a frame with little else to do
            self._remember(frame, box, _COLOUR_LEARNING_RATE)

    def compare(self, frame: Frame) -> None:
        """Set `similarity` and `other_shot`.

        A cut changes both colours and layout, where a flash or a jolt changes only one.
        """
        before, earlier = self.similarity, self._thumbnail
        self._thumbnail = _thumbnail(frame)
        self.similarity = self._colours.resemblance(colour_bins(self._thumbnail), _WHOLE)
        if (
            abs(self.similarity - before) > _SUDDEN
            and correlation(earlier, self._thumbnail) < _SAME_LAYOUT
        ):
            self.other_shot = self.similarity < before

    def background(self, frame: Frame, box: Box) -> float:
        """Near 1 if `box` showed the same thing while the object was somewhere else, or else 0."""
        step_x, step_y = frame.width / _SNAPSHOT_COLUMNS, frame.height / _SNAPSHOT_ROWS
        x, y, w, h = box.clipped(frame.width, frame.height)
        left, top = int(x / step_x), int(y / step_y)
        then = self._snapshot[top : top + round(h / step_y), left : left + round(w / step_x)]
        if is_taken(box, [self._box]) or then.size < _LEAST_PIXELS:
            return 0.0
        rows, columns = then.shape
        region = Box(left * step_x, top * step_y, columns * step_x, rows * step_y)
        now = frame.grey(region, (rows, columns), taps=2)
        return max(1 - float(np.var(now - then) / (np.var(now) + 1e-3)), 0.0)

    def _remember(self, frame: Frame, box: Box, rate: float) -> None:
        self._snapshot = frame.grey(frame.bounds, (_SNAPSHOT_ROWS, _SNAPSHOT_COLUMNS), taps=2)
        self._box = box
        self._colours.learn(colour_bins(_thumbnail(frame)), _WHOLE, rate)


def _thumbnail(frame: Frame) -> Floats:
    return frame.colour(frame.bounds, (_COLOUR_SIDE, _COLOUR_SIDE), taps=2)


def correlation(first: Floats, second: Floats) -> float:
    first, second = (planes - planes.mean(axis=(1, 2), keepdims=True) for planes in (first, second))
    return float(
        np.vdot(first, second) / np.sqrt(np.vdot(first, first) * np.vdot(second, second) + 1)
    )
