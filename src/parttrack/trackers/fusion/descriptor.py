"""A small network that says what kind of thing lies at each place of a picture.

`training/fit_descriptor.py` teaches it to imitate the features of a large image classifier, which
change less with pose and light than gradients and colours do.
"""

from functools import cache

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index

from parttrack.arrays import Floats
from parttrack.compiled import kernel
from parttrack.learning.convolution import Layer, named_layers
from parttrack.learning.weights import shipped_weights

STRIDE = 8
"""Pixels from one cell to the next."""


def feature_maps(pixels: Floats) -> Floats:
    """(cells, cells, channels) for planes (3, side, side), whose side is a multiple of 64."""
    layers = _layers()
    maps = layers["fine"](layers["stem"](_channels_last(pixels), stride=2), stride=2)
    maps += layers["texture"](maps)
    maps = layers["coarse"](maps, stride=2)
    for name in ("near", "middle", "far"):
        maps += layers[name](maps)
    return layers["output"](layers["mixing"](maps), relu=False)


@cache
def _layers() -> dict[str, Layer]:
    return named_layers(shipped_weights(__package__, "descriptor"))


@kernel
def descriptors(maps: Floats, first: int, last: int) -> Floats:
    """A unit vector for each cell of a square of them, row by row: its neighbourhood's mean."""
    side, channels = last - first + 1, maps.shape[2]
    rows = np.zeros((side * side, channels), real)
    for cell in range(len(rows)):
        y, x, row = first + cell // side, first + cell % side, rows[cell]
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                weight, features = real((2 - abs(dy)) * (2 - abs(dx))), maps[y + dy, x + dx]
                for k in range(channels):
                    row[index(k)] += weight * features[index(k)]
        energy = real(1e-12)
        for k in range(channels):
            energy += row[index(k)] * row[index(k)]
        for k in range(channels):
            row[index(k)] /= np.sqrt(energy)
    return rows


@kernel
def _channels_last(pixels: Floats) -> Floats:
    planes = pixels.reshape(3, -1)
    out = np.empty(planes.size, real)
    for i in range(planes.shape[1]):
        for plane in range(3):
            out[index(3 * i + plane)] = (planes[plane, index(i)] - real(128)) / real(64)
    return out.reshape(pixels.shape[1], pixels.shape[2], 3)
