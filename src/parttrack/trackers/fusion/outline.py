"""Moves each of the box's four edges toward the outline of the object's colours.

Colour often spills past a box (a neck below a face) or stops short of it, so only a change from the
user's box counts, and only as far as the colours are clear and the object has changed its look.
"""

import numpy as np
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.arrays import Floats
from parttrack.compiled import kernel
from parttrack.trackers.fusion.pose import Pose
from parttrack.trackers.fusion.root import Sighting

_GAIN, _RATE = 0.6, 0.36
_UNCHANGED = 0.52  # a likeness to the user's view at which the filter's box needs no help
# The shares of the margins that pass into the root's next sample, and into its size.
_CENTRING, _RESIZING = 0.7, 0.07

# Distances from the object's centre, in samples.
_INNERMOST, _CORE, _EDGE, _RING, _OUTERMOST, _HALF = 3, 6, 8, 10, 13, 16
_FULL_LINE = 5  # samples of the object that put a line within its extent


class Outline:
    def __init__(self, given: Sighting) -> None:
        self._given, _ = _measure(given)
        self._margins = np.zeros(4)
        """Left, top, right and bottom, outward, as shares of the width or height."""

    def update(self, sighting: Sighting, likeness: float) -> None:
        reaches, clarity = _measure(sighting)
        change = min(max(1 - likeness / _UNCHANGED, 0.0), 1.0)
        self._margins += _RATE * (
            _GAIN * clarity * change * (reaches - self._given) - self._margins
        )

    def fitted(self, pose: Pose, share: float = 1.0) -> Pose:
        """`pose` with its edges moved by `share` of the margins."""
        left, top, right, bottom = (share * margin for margin in self._margins.tolist())
        centre = pose.point((right - left) / 2, (bottom - top) / 2)
        return Pose(centre, pose.w * (1 + left + right), pose.h * (1 + top + bottom), pose.angle)

    def resized(self, pose: Pose) -> Pose:
        """`pose` a little nearer the outline's size, so that the root comes round to it."""
        return self.fitted(pose, _RESIZING).at(pose.centre)

    def centred(self, sighting: Sighting) -> complex:
        """The sighting's offset, nearer the outline's centre, for the same reason."""
        return self.fitted(Pose(sighting.offset, *sighting.window.grid), _CENTRING).centre


def _measure(sighting: Sighting) -> tuple[NDArray[np.float64], float]:
    planes = sighting.likelihood[None]
    return _reaches(sighting.window.cut(planes, sighting.offset, 2 * _HALF, _HALF / _EDGE)[0])


@kernel
def _reaches(likelihood: Floats) -> tuple[NDArray[np.float64], float]:
    """How far the object's colours reach left, up, right and down, and how clear they are."""
    cubes = fourths = ring = ring_squares = 0.0
    for y in range(2 * _HALF):
        for x in range(2 * _HALF):
            value = likelihood[index(y), index(x)]
            distance = max(abs(y + 0.5 - _HALF), abs(x + 0.5 - _HALF))
            if distance < _CORE:
                cubes += value**3
                fourths += value**4
            elif distance > _RING:
                ring += value
                ring_squares += value * value
    count = 4 * (_HALF**2 - _RING**2)
    # The object's level favours the core's likeliest pixels, since a box holds background too.
    inside, outside = fourths / (cubes + 1e-9), ring / count
    spread = np.sqrt(max(ring_squares / count - outside**2, 0.0))
    clarity = min(max((inside - outside) / (spread + 0.05) / 3 - 0.5, 0.0), 1.0)
    gain = 2 / max(inside - outside, 0.1)
    reaches = np.zeros(4)
    for side in range(4):
        level = 1.0  # never rises again, so a neighbour across a gap does not count
        for step in range(_INNERMOST, _OUTERMOST):
            line = _HALF + step if side >= 2 else _HALF - 1 - step
            total = 0.0
            for along in range(_HALF - _EDGE, _HALF + _EDGE):
                value = likelihood[line, along] if side % 2 else likelihood[along, line]
                total += min(max((value - outside) * gain - 0.5, 0.0), 1.0)
            level = min(level, total / _FULL_LINE)
            reaches[side] += level / (_OUTERMOST - _INNERMOST)
    return reaches, clarity
