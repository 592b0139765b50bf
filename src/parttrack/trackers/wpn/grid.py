"""The cells of the object's box, the pictures taken of them, and the way back to a box.

Pictures are resampled so that a cell is always `CELL` units square, whatever the object's size.
"""

import math

import numpy as np

from parttrack.arrays import Doubles, Floats, Mask
from parttrack.geometry import Box
from parttrack.vision.frame import Frame

CELL = 6
RIM = 2
"""A block's window reaches this far beyond its cell, so that it sees the cell's edges."""
BLOCK = CELL + 2 * RIM
FINE = 2
"""Pixels to a unit in the pictures that place and train blocks. The search uses one."""
_TAPS = 6


class BlockGrid:
    """About `cells` cells, as nearly square as two or more rows and columns allow.

    Cells are numbered along the rows.
    """

    def __init__(self, box: Box, cells: int) -> None:
        elongation = max(box.w / box.h, box.h / box.w)
        few = max(round(math.sqrt(cells / elongation)), 2)
        many = max(round(cells / few), 2)
        self.rows, self.columns = (few, many) if box.w > box.h else (many, few)
        self.count = self.rows * self.columns
        places = np.array(list(np.ndindex(self.rows, self.columns)))
        self.corners = places * CELL
        """The top and left of each block's window in a picture without a margin."""
        self._centres = (places[:, ::-1] + 0.5) / (self.columns, self.rows) - 0.5

    def unit(self, box: Box) -> Doubles:
        """The width and height of a unit, in the frame's pixels."""
        return np.array([box.w / (CELL * self.columns), box.h / (CELL * self.rows)])

    def region(self, box: Box, margin: int) -> Box:
        """The part of the frame that holds every block's window and `margin` units more."""
        border = 2 * (RIM + margin) / CELL
        return box.scaled(1 + border / self.columns, 1 + border / self.rows)

    def picture(self, frame: Frame, box: Box, margin: int, zoom: int = 1) -> Floats:
        """That region in grey, with `zoom` pixels to a unit."""
        border = 2 * (RIM + margin)
        shape = zoom * (CELL * self.rows + border), zoom * (CELL * self.columns + border)
        return frame.grey(self.region(box, margin), shape, taps=_TAPS)

    def cells(self, box: Box) -> Doubles:
        """Each cell's centre x, centre y, width and height in the frame."""
        cells = np.empty((self.count, 4))
        cells[:, :2] = self._centres * box[2:] + box.centre
        cells[:, 2:] = box.w / self.columns, box.h / self.rows
        return cells


def in_view(cells: Doubles, frame: Frame) -> Mask:
    """Which cells have some part inside the frame."""
    size = np.array([frame.width, frame.height])
    return np.asarray((np.abs(2 * cells[:, :2] - size) < size + cells[:, 2:]).all(axis=1))


def offsets(box: Box, blocks: Doubles) -> Doubles:
    """What leads from each block to the object (14): a shift, and the ratios of the sides."""
    return np.concatenate((box.centre - blocks[:, :2], box[2:] / blocks[:, 2:]), axis=1)


def locate_object(blocks: Doubles, offsets: Doubles, weights: Doubles) -> Box:
    """The weighted mean (16) of the boxes that the blocks propose (15)."""
    shares = weights / weights.sum()
    x, y = (shares @ (blocks[:, :2] + offsets[:, :2])).tolist()
    w, h = (shares @ (blocks[:, 2:] * offsets[:, 2:])).tolist()
    return Box.around(x, y, w, h)
