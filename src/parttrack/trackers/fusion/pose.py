"""Where the object is, and the grid of cells that is laid over it. Points are x + iy."""

import cmath
import math
from typing import NamedTuple

from parttrack.geometry import Box
from parttrack.trackers.boxes import LARGEST_IN_FRAMES, SMALLEST_SIDE

SIDE = 32
"""The search window's side, in cells."""
TARGET_CELLS = 8.0
_ELONGATION = 0.8  # thin objects are stretched, to keep enough cells across them
_MOST_ELONGATED = 5.0


class Pose(NamedTuple):
    centre: complex
    w: float
    h: float
    angle: float = 0.0
    """Radians, clockwise on the screen."""

    @classmethod
    def of(cls, box: Box) -> "Pose":
        return cls(complex(*box.centre), box.w, box.h)

    @property
    def size(self) -> float:
        return math.sqrt(self.w * self.h)

    @property
    def box(self) -> Box:
        """The upright box around the turned ellipse, since few objects fill their corners."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        w, h = math.hypot(self.w * cos, self.h * sin), math.hypot(self.w * sin, self.h * cos)
        return Box.around(self.centre.real, self.centre.imag, w, h)

    def at(self, centre: complex) -> "Pose":
        return Pose(centre, self.w, self.h, self.angle)

    def centred_in(self, frame: Box) -> "Pose":
        """With its centre in `frame`."""
        x, y = min(max(self.centre.real, 0.0), frame.w), min(max(self.centre.imag, 0.0), frame.h)
        return self.at(complex(x, y))

    def trackable_in(self, frame: Box) -> "Pose":
        """With its size within the limits that a user's box has."""
        w = min(max(self.w, SMALLEST_SIDE), LARGEST_IN_FRAMES * frame.w)
        h = min(max(self.h, SMALLEST_SIDE), LARGEST_IN_FRAMES * frame.h)
        return Pose(self.centre, w, h, self.angle)

    def point(self, across: float, down: float) -> complex:
        """The place that lies these shares of the width and height from the centre."""
        return self.centre + complex(across * self.w, down * self.h) * cmath.rect(1, self.angle)


class Grid(NamedTuple):
    """The object's width and height in cells. They never change: the window is resampled."""

    w: float
    h: float

    @classmethod
    def fitting(cls, box: Box) -> "Grid":
        ratio = min(max((box.w / box.h) ** _ELONGATION, 1 / _MOST_ELONGATED), _MOST_ELONGATED)
        return cls(TARGET_CELLS * math.sqrt(ratio), TARGET_CELLS / math.sqrt(ratio))
