"""What the rest of the picture says about a lost object: whether the video has cut to another shot,
and whether something that looks like the object was there all along."""

import numpy as np

from parttrack.geometry import Box, is_taken
from parttrack.learning.histograms import Bins, Histograms
from parttrack.vision.camera import Camera
from parttrack.vision.colour import BIN_COUNT, colour_bins
from parttrack.vision.frame import Frame

_LEARN_EVERY = 16

_COLOUR_SIDE = 40
_WHOLE = Box(0.0, 0.0, _COLOUR_SIDE, _COLOUR_SIDE).scaled(1.25)  # histograms leave out a rim
_COLOUR_RATE = 0.7
_SAME_COLOURS, _SAME_MOTION = 0.7, 0.2

_SNAPSHOT_ROWS, _SNAPSHOT_COLUMNS = 120, 160
_LEAST_SIDE = 4  # snapshot pixels
_UNCHANGED = 0.2  # of a patch's variance


class Surroundings:
    def __init__(self, frame: Frame, box: Box) -> None:
        self._colours = Histograms(BIN_COUNT)
        self._remember(frame, box, 1.0)
        self._lessons = 0
        self.was_cut = False
        """Whether the video has cut away since the object was last tracked."""
        self.is_other_shot = False

    def learn(self, frame: Frame, box: Box) -> None:
        """Take a frame on which the object is tracked, in `box`."""
        self._lessons += 1
        if self.was_cut or self._lessons % _LEARN_EVERY == 1:
            self._remember(frame, box, _COLOUR_RATE)
        self.was_cut = self.is_other_shot = False

    def look_for_cut(self, frame: Frame, camera: Camera) -> None:
        """A cut changes both colours and layout; a flash or a jolt changes only one."""
        different = self._colours.resemblance(_bins(frame), _WHOLE) < _SAME_COLOURS
        self.was_cut = self.was_cut or (different and camera.motion().agreement < _SAME_MOTION)
        self.is_other_shot = self.was_cut and different

    def is_bystander(self, frame: Frame, box: Box) -> bool:
        """Whether `box` showed the same thing while the object was tracked somewhere else."""
        step_x, step_y = frame.width / _SNAPSHOT_COLUMNS, frame.height / _SNAPSHOT_ROWS
        x, y, w, h = box.clipped(frame.width, frame.height)
        left, top = int(x / step_x), int(y / step_y)
        columns, rows = max(round(w / step_x), _LEAST_SIDE), max(round(h / step_y), _LEAST_SIDE)
        then = self._snapshot[top : top + rows, left : left + columns]
        if is_taken(box, [self._box]) or not then.size:
            return False
        rows, columns = then.shape
        region = Box(left * step_x, top * step_y, columns * step_x, rows * step_y)
        now = frame.grey(region, (rows, columns), taps=2)
        return bool(np.var(now - then) < _UNCHANGED * np.var(now))

    def _remember(self, frame: Frame, box: Box, rate: float) -> None:
        self._snapshot = frame.grey(frame.bounds, (_SNAPSHOT_ROWS, _SNAPSHOT_COLUMNS), taps=2)
        self._box = box
        self._colours.learn(_bins(frame), _WHOLE, rate)


def _bins(frame: Frame) -> Bins:
    return colour_bins(frame.colour(frame.bounds, (_COLOUR_SIDE, _COLOUR_SIDE), taps=2))
