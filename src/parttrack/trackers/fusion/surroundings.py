"""What the rest of the picture says about a lost object: whether the video has cut to another shot,
and whether something that looks like the object was there all along."""

import numpy as np

from parttrack.arrays import Floats
from parttrack.geometry import Box, is_taken
from parttrack.learning.histograms import Bins, Histograms
from parttrack.vision.camera import Camera
from parttrack.vision.colour import BIN_COUNT, colour_bins
from parttrack.vision.frame import Frame
from parttrack.vision.registration import shift_between

_LEARN_EVERY = 16

_COLOUR_SIDE = 40
_WHOLE = Box(0.0, 0.0, _COLOUR_SIDE, _COLOUR_SIDE).scaled(1.25)  # histograms leave out a rim
_COLOUR_RATE = 0.7
_SAME_COLOURS, _SAME_MOTION = 0.7, 0.2
# A shot that has changed while the video was away is known by a sudden return toward its colours.
_SIMILAR_COLOURS, _JUMP = 0.5, 0.15

_SNAPSHOT_ROWS, _SNAPSHOT_COLUMNS = 120, 160
_LEAST_SIDE = 4  # snapshot pixels
_UNCHANGED = 0.2  # of a patch's variance
_STILL = 0.5  # correlation


class Surroundings:
    _snapshot: Floats
    _box: Box
    """The object's, in the snapshot."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self._colours = Histograms(BIN_COUNT)
        self._remember(frame, box, 1.0)
        self._last_box = box
        self._lessons, self._resemblance = 0, 1.0
        self.was_cut = False
        """Whether the video has cut away since the object was last tracked."""
        self.is_other_shot = False

    def learn(self, frame: Frame, box: Box) -> None:
        """Take a frame on which the object is tracked, in `box`."""
        self._lessons += 1
        self._last_box = box
        if self.was_cut or self._lessons % _LEARN_EVERY == 1:
            self._remember(frame, box, _COLOUR_RATE)
        self.was_cut = self.is_other_shot = False

    def look_for_cut(self, frame: Frame, camera: Camera) -> complex | None:
        """If the video cuts back on this frame, the object's last place in the scene as it now is.

        A cut changes both colours and layout; a flash or a jolt changes only one.
        """
        before = self._resemblance if self.was_cut else 1.0
        now = self._resemblance = self._colours.resemblance(_bins(frame), _WHOLE)
        if not self.is_other_shot:
            different = now < min(_SAME_COLOURS, before - _JUMP)
            if different and camera.motion().agreement < _SAME_MOTION:
                self.was_cut = self.is_other_shot = True
        elif now > min(_SAME_COLOURS, max(before + _JUMP, _SIMILAR_COLOURS)):
            self.is_other_shot = False
            self._align(frame)
            return complex(*self._last_box.centre)
        return None

    def is_still(self, frame: Frame) -> bool:
        """Whether most of the picture is as it was while the object was tracked, with no cut."""
        # The camera's exposure changes when something large leaves, so edges are compared.
        now, then = (np.diff(picture) for picture in (_snapshot(frame), self._snapshot))
        scale = np.sqrt(np.vdot(now, now) * np.vdot(then, then))
        return not self.was_cut and bool(np.vdot(now, then) > _STILL * scale)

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

    def _align(self, frame: Frame) -> None:
        """Move what is remembered by as much as the camera has moved since."""
        x, y = shift_between(self._snapshot, _snapshot(frame))
        self._snapshot = np.roll(self._snapshot, (y, x), (0, 1))
        shift = x * frame.width / _SNAPSHOT_COLUMNS, y * frame.height / _SNAPSHOT_ROWS
        self._box, self._last_box = self._box.shifted(*shift), self._last_box.shifted(*shift)

    def _remember(self, frame: Frame, box: Box, rate: float) -> None:
        self._snapshot = _snapshot(frame)
        self._box = box
        self._colours.learn(_bins(frame), _WHOLE, rate)


def _snapshot(frame: Frame) -> Floats:
    return frame.grey(frame.bounds, (_SNAPSHOT_ROWS, _SNAPSHOT_COLUMNS), taps=2)


def _bins(frame: Frame) -> Bins:
    return colour_bins(frame.colour(frame.bounds, (_COLOUR_SIDE, _COLOUR_SIDE), taps=2))
