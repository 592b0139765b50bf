"""The small picture of an object and its surround that the part network sees."""

import math

import numpy as np
from numpy.typing import NDArray

from parttrack.geometry import Box
from parttrack.learning.histograms import Histograms
from parttrack.vision.colour import BIN_COUNT, colour_bins

CROP_SIDE = 64
_CONTEXT = 1.2  # of the object's size, added to both width and height


def crop_region(box: Box) -> Box:
    context = _CONTEXT * math.sqrt(box.area)
    return Box.around(*box.centre, box.w + context, box.h + context)


class Crop:
    """`pixels` are planes (3, side, side) of `region`, in a frame that covers `bounds`."""

    def __init__(self, pixels: NDArray[np.float32], region: Box, bounds: Box) -> None:
        self.pixels, self.region, self.bounds = pixels, region, bounds
        self.bins = colour_bins(np.ascontiguousarray(pixels[:, ::2, 1::2]))

    def corners(self, box: Box) -> tuple[float, float, float, float]:
        """The box's left, top, right and bottom, as shares of the crop."""
        x, y, w, h = self.region
        left, top, right, bottom = box.corners
        return (left - x) / w, (top - y) / h, (right - x) / w, (bottom - y) / h

    def learn_colours(self, histograms: Histograms, box: Box, rate: float) -> None:
        """Pixels beyond the frame repeat its border, so they count for neither side."""
        side = len(self.bins)
        x0, y0, x1, y1 = (min(max(round(side * at), 0), side) for at in self.corners(self.bounds))
        left, top, right, bottom = (side * at for at in self.corners(box))
        inside = Box(left - x0, top - y0, right - left, bottom - top)
        histograms.learn(np.ascontiguousarray(self.bins[y0:y1, x0:x1]), inside, rate)


def colour_model(first: Crop, first_box: Box, recent: Crop, recent_box: Box) -> Histograms:
    """The object's colours, half from the view that the user gave and half from a recent one."""
    histograms = Histograms(BIN_COUNT)
    first.learn_colours(histograms, first_box, 1.0)
    recent.learn_colours(histograms, recent_box, 0.5)
    return histograms
