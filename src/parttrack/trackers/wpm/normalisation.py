"""Contrast normalisation of the grey patches that the mixtures see.

On raw grey levels a change of light lowers a part's weight as an occluder does, and a dull part
is within a standard deviation of almost anything.
"""

import math

from numpy import float32 as real
from numpy import uint64 as index

from parttrack.arrays import Floats, Integers
from parttrack.compiled import kernel

_MID_GREY = 128.0
_CONTRAST = 40.0  # the standard deviation of a normalised patch, in grey levels
_NOISE = 10.0  # a patch with less contrast than this is not amplified in full
_BRIGHTNESS_KEPT = 0.4  # brightness still tells a part from its background, so some is kept


@kernel
def normalise_patches(patches: Floats, lengths: Integers) -> None:
    """Normalise in place. `patches` is (parts, places, values), of which `lengths` are used."""
    for part in range(patches.shape[0]):
        length = lengths[part]
        for place in range(patches.shape[1]):
            patch = patches[part, place]
            total = squares = real(0)
            for i in range(length):
                value = patch[index(i)]
                total += value
                squares += value * value
            mean = total / length
            variance = max(squares / length - mean * mean, 0.0)
            gain = real(_CONTRAST / math.sqrt(variance + _NOISE**2))
            offset = real(_MID_GREY + _BRIGHTNESS_KEPT * (mean - _MID_GREY) - gain * mean)
            for i in range(length):
                patch[index(i)] = gain * patch[index(i)] + offset
