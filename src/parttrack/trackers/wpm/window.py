"""The cells laid over a box, and the features of a window around it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from parttrack.arrays import Floats
from parttrack.geometry import Box
from parttrack.vision.filter_responses import as_grid
from parttrack.vision.frame import Frame
from parttrack.vision.hog import CELL, hog

CELLS_A_SIDE = 12
GREYS_A_SIDE = 2
_SMALLEST_CELL = 1.0  # pixels; finer cells would show no more and search less far
_FEWEST_CELLS, _MOST_CELLS = 4, 24
_CONTEXT = 1  # cells around the box that the root sees too, for its outline
_HOG_NOISE = 1000.0  # keeps compression artefacts in flat regions from counting as edges


class FeatureWindow(NamedTuple):
    """The root's cells around `box`, with an equal margin on every side."""

    box: Box
    features: Floats
    """HOG, shaped (rows, columns, channels)."""
    picture: Floats
    """Grey levels, two to a cell's side."""

    def grey_cells(self) -> Floats:
        """The picture as a grid, in the shape of the features."""
        rows, columns, _ = self.features.shape
        blocks = self.picture.reshape(rows, GREYS_A_SIDE, columns, GREYS_A_SIDE)
        return np.ascontiguousarray(blocks.transpose(0, 2, 1, 3)).reshape(rows, columns, -1)


@dataclass(frozen=True)
class CellLayout:
    """How many cells high and wide the box is. The cells' size in pixels follows from the box."""

    height: float
    width: float

    @classmethod
    def fitting(cls, box: Box) -> CellLayout:
        """Square cells, except that those of a very long box are long too."""
        cell = max(math.sqrt(box.area) / CELLS_A_SIDE, _SMALLEST_CELL)
        height, width = (
            min(max(side / cell, min(side / _SMALLEST_CELL, _FEWEST_CELLS)), _MOST_CELLS)
            for side in (box.h, box.w)
        )
        return cls(height, width)

    @property
    def body(self) -> tuple[int, int]:
        """The rows and columns that count as the object."""
        return max(round(self.height), _FEWEST_CELLS), max(round(self.width), _FEWEST_CELLS)

    @property
    def root(self) -> tuple[int, int]:
        """The rows and columns of the root filter."""
        rows, columns = self.body
        return rows + 2 * _CONTEXT, columns + 2 * _CONTEXT

    def moved(self, box: Box, rows: float, columns: float) -> Box:
        return box.shifted(columns * box.w / self.width, rows * box.h / self.height)

    def covered(self, box: Box, top: float, left: float, rows: int, columns: int) -> Box:
        """The pixels under some cells, counted from the corner of the root that lies on `box`."""
        root_rows, root_columns = self.root
        high, wide = box.h / self.height, box.w / self.width
        x, y = box.centre
        x, y = x + (left - root_columns / 2) * wide, y + (top - root_rows / 2) * high
        return Box(x, y, columns * wide, rows * high)

    def extract(self, frame: Frame, box: Box, margin: int) -> FeatureWindow:
        rows, columns = (side + 2 * margin for side in self.root)
        region = box.scaled(columns / self.width, rows / self.height)
        grey = frame.grey(region, (rows * CELL, columns * CELL))
        pairs = grey[::2] + grey[1::2]
        picture = (pairs[:, ::2] + pairs[:, 1::2]) * np.float32(0.25)
        return FeatureWindow(box, as_grid(hog(grey, _HOG_NOISE)), picture)

    def template(self, window: FeatureWindow) -> Floats:
        """The object's own part of a window's picture."""
        rows, columns = (side * GREYS_A_SIDE for side in self.body)
        margin = (len(window.picture) - rows) // 2
        return window.picture[margin : margin + rows, margin : margin + columns].copy()
