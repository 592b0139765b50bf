"""The pixels around a pose, resampled so that the object is upright and of the grid's size."""

import math
from copy import copy

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index

from parttrack.arrays import Floats
from parttrack.compiled import kernel
from parttrack.geometry import Box
from parttrack.trackers.fusion.pose import SIDE, Grid, Pose
from parttrack.vision.affine import warp
from parttrack.vision.colour import colour_bins
from parttrack.vision.frame import Frame
from parttrack.vision.hog import CELL, hog

COLOUR_CELL = 2
"""Colour pixels along a cell's side."""
HOG_NOISE = 2000.0
"""Keeps compression artefacts in flat regions from looking like edges."""
_RISE = np.sin(np.pi * (np.arange(SIDE) + 0.5) / SIDE) ** 2.3
_TAPER = np.outer(_RISE, _RISE).astype(real)


class Window:
    """Offsets in it are x + iy, in cells from its centre."""

    def __init__(self, frame: Frame, pose: Pose, grid: Grid) -> None:
        self.pose, self.grid = pose, grid
        cos, sin = math.cos(pose.angle), math.sin(pose.angle)
        w, h = pose.w * SIDE / grid.w, pose.h * SIDE / grid.h
        # The taper blanks the corners, so a turned window needs only its inner ellipse.
        region = Pose(pose.centre, w, h, pose.angle).box
        grey = frame.grey(region, (SIDE * CELL, SIDE * CELL))[None]
        colour = frame.colour(region, (SIDE * COLOUR_CELL, SIDE * COLOUR_CELL), taps=4)
        if pose.angle:
            turn = (
                (w * cos / region.w, -h * sin / region.w),
                (w * sin / region.h, h * cos / region.h),
            )
            grey, colour = _turned(grey, turn), _turned(colour, turn)
        self._hold(grey, colour)
        self.taper = _TAPER
        """Each cell's weight: falling toward the rim, and 0 outside the frame."""
        left, top, right, bottom = region.corners
        if left < 0 or top < 0 or right > frame.width or bottom > frame.height:
            across, down = complex(cos, sin) * w / SIDE, complex(-sin, cos) * h / SIDE
            self.taper = _inside(_TAPER, pose.centre, across, down, frame.width, frame.height)

    def on_other_ground(self) -> "Window":
        """This window with all but the object in its middle turned upside down."""
        other = copy(self)
        other._hold(*(_regrounded(planes, self.grid) for planes in (self.grey, self.colour)))
        return other

    def _hold(self, grey: Floats, colour: Floats) -> None:
        self.grey, self.colour = grey, colour
        self.bins = colour_bins(colour)
        self.gradients = hog(grey[0], HOG_NOISE)

    def in_frame(self, plane: Floats) -> Floats:
        """A colour-sized plane with zeros outside the frame, where the border was repeated."""
        if self.taper is _TAPER:
            return plane
        shares = (self.taper / _TAPER).repeat(COLOUR_CELL, axis=0).repeat(COLOUR_CELL, axis=1)
        return plane * shares

    def pose_at(self, offset: complex) -> Pose:
        return self.pose.at(self.pose.point(offset.real / self.grid.w, offset.imag / self.grid.h))

    def colour_box(self, offset: complex) -> Box:
        """The object at `offset`, in colour pixels."""
        x, y = SIDE / 2 + offset.real, SIDE / 2 + offset.imag
        w, h = COLOUR_CELL * self.grid.w, COLOUR_CELL * self.grid.h
        return Box.around(COLOUR_CELL * x, COLOUR_CELL * y, w, h)

    def cut(self, planes: Floats, offset: complex, side: int, reach: float) -> Floats:
        """`reach` times the object at `offset`, from colour-sized planes, as a square of `side`."""
        x, y = COLOUR_CELL * (SIDE / 2 + offset.real), COLOUR_CELL * (SIDE / 2 + offset.imag)
        step = COLOUR_CELL * reach / side
        fit = np.array([[(step * self.grid.w, 0.0, x), (0.0, step * self.grid.h, y)]])
        return warp(planes, fit, side, side)


def _regrounded(planes: Floats, grid: Grid) -> Floats:
    side = planes.shape[1]
    distance = abs(np.arange(side) + 0.5 - side / 2) * SIDE / side
    inside = (distance < grid.h / 2)[:, None] & (distance < grid.w / 2)
    return np.where(inside, planes, planes[:, ::-1, ::-1])


def _turned(planes: Floats, turn: tuple[tuple[float, float], tuple[float, float]]) -> Floats:
    side = planes.shape[1]
    return warp(planes, np.array([[(*turn[0], side / 2), (*turn[1], side / 2)]]), side, side)


@kernel
def _inside(
    taper: Floats, centre: complex, across: complex, down: complex, width: int, height: int
) -> Floats:
    """`taper` times the share of each cell that lies in the frame."""
    side = len(taper)
    weights = np.empty((side, side), real)
    cell = real(np.sqrt(abs(across) * abs(down)))
    for row in range(side):
        first = centre + (row + (1 - side) / 2) * down + (1 - side) / 2 * across
        for column in range(side):
            x = real(first.real) + real(np.int32(column)) * real(across.real)
            y = real(first.imag) + real(np.int32(column)) * real(across.imag)
            depth = min(min(x, real(width) - x), min(y, real(height) - y)) / cell
            share = min(max(depth + real(0.5), real(0)), real(1))
            weights[index(row), index(column)] = taper[index(row), index(column)] * share
    return weights
