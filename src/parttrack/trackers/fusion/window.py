"""The search window: the pixels around a box, resampled so that the object has a fixed size."""

import math
from typing import NamedTuple

import numpy as np

from parttrack.arrays import Floats
from parttrack.compiled import kernel
from parttrack.geometry import Box
from parttrack.vision.colour import colour_bins
from parttrack.vision.frame import Frame
from parttrack.vision.hog import CELL

SIDE = 32
"""The window's side, in cells."""
TARGET_CELLS = 8.0
COLOUR_CELL = 2
"""Colour pixels along a cell's side."""
_ELONGATION = 0.8  # thin objects are stretched, to keep enough cells across them
_MOST_ELONGATED = 5.0
_CENTRES = (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE
_HANN: Floats = (np.sin(np.pi * _CENTRES) ** 2.3).astype(np.float32)
_TAPER: Floats = np.outer(_HANN, _HANN)


class TargetCells(NamedTuple):
    """The object's width and height in cells. They never change: the window is resampled."""

    w: float
    h: float

    @classmethod
    def fitting(cls, box: Box) -> TargetCells:
        ratio = min(max((box.w / box.h) ** _ELONGATION, 1 / _MOST_ELONGATED), _MOST_ELONGATED)
        return cls(TARGET_CELLS * math.sqrt(ratio), TARGET_CELLS / math.sqrt(ratio))


class SearchWindow:
    def __init__(self, frame: Frame, box: Box, target: TargetCells) -> None:
        self.box = box
        self.region = region = box.scaled(SIDE / target.w, SIDE / target.h)
        self.grey = frame.grey(region, (SIDE * CELL, SIDE * CELL))
        self.colour = frame.colour(region, (SIDE * COLOUR_CELL, SIDE * COLOUR_CELL), taps=4)
        self.bins = colour_bins(self.colour)
        self.taper = _TAPER
        """Each cell's weight: falling toward the rim, and 0 outside the frame."""
        self._inside: tuple[Floats, Floats] | None = None
        left, top, right, bottom = region.corners
        if left < 0 or top < 0 or right > frame.width or bottom > frame.height:
            down, across = (
                _inside(top, region.h, frame.height),
                _inside(left, region.w, frame.width),
            )
            self._inside, self.taper = (down, across), np.outer(_HANN * down, _HANN * across)

    def in_frame(self, plane: Floats) -> Floats:
        """A colour-sized plane with zeros outside the frame, where the border was repeated."""
        if self._inside is None:
            return plane
        down, across = (shares.repeat(COLOUR_CELL) for shares in self._inside)
        return plane * down[:, None] * across

    def in_colour_pixels(self, box: Box) -> Box:
        x, y, w, h = self.region
        across, down = SIDE * COLOUR_CELL / w, SIDE * COLOUR_CELL / h
        return Box((box.x - x) * across, (box.y - y) * down, box.w * across, box.h * down)


@kernel
def _inside(start: float, length: float, limit: int) -> Floats:
    """The share of each cell along one axis that lies between 0 and `limit`."""
    shares = np.empty(SIDE, np.float32)
    for cell in range(SIDE):
        place = start + length * _CENTRES[cell]
        shares[cell] = min(max(min(place, limit - place) * SIDE / length + 0.5, 0.0), 1.0)
    return shares
