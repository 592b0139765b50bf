"""One box relative to another, in terms that survive moving and resizing both."""

import math

import numpy as np

from parttrack.arrays import Doubles
from parttrack.geometry import Box


def offset_of(box: Box, base: Box) -> Doubles:
    """The shift of the centre in sides of `base`, and the logarithms of the sides' ratios."""
    (x, y), (base_x, base_y) = box.centre, base.centre
    shift = (x - base_x) / base.w, (y - base_y) / base.h
    return np.array([*shift, math.log(box.w / base.w), math.log(box.h / base.h)])


def displaced(base: Box, offset: Doubles) -> Box:
    """The box whose `offset_of` from `base` is `offset`."""
    (x, y), (across, down, wider, taller) = base.centre, offset.tolist()
    w, h = base.w * math.exp(wider), base.h * math.exp(taller)
    return Box.around(x + across * base.w, y + down * base.h, w, h)
