"""Where optical flow says that each block went."""

from typing import NamedTuple

import numpy as np

from parttrack.arrays import Doubles, Floats, Mask
from parttrack.geometry import Box
from parttrack.vision.flow import Pyramid, track_points

_LEVELS = 2
_MOST_ERROR = 0.5  # forward-backward, in units
_LEAST_SIMILARITY = 0.7
_STILL = 0.04  # units a frame


class FlowImage:
    """A picture of one region of a frame, ready for flow. One pixel is one unit of the grid."""

    def __init__(self, picture: Floats, region: Box) -> None:
        self.pyramid = Pyramid(picture, _LEVELS)
        self.origin = np.array(region[:2])
        self.unit = np.divide(region[2:], picture.shape[::-1])


class BlockFlow(NamedTuple):
    shifts: Doubles
    """Each block's displacement from where it was expected, in units."""
    followed: Mask
    """Which blocks passed the forward-backward check."""
    is_still: bool
    """Whether most blocks were followed and barely moved in the frame."""


def follow_blocks(
    before: FlowImage, after: FlowImage, centres: Doubles, expected: Doubles
) -> BlockFlow:
    """Flow from `centres` to near `expected`, both in the frame's pixels.

    The flow's window is as large as a block's, so one point stands for a block. A block that
    fails the forward-backward check goes with the median of the others.
    """
    guess = (expected - after.origin) / after.unit
    flow = track_points(
        before.pyramid, after.pyramid, (centres - before.origin) / before.unit, guess
    )
    followed = (flow.error < _MOST_ERROR) & (flow.similarity > _LEAST_SIMILARITY)
    shifts = flow.end - guess
    count = np.count_nonzero(followed)
    shifts[~followed] = np.sort(shifts[followed], axis=0)[count // 2] if count else 0
    travel = np.abs(shifts + (expected - centres) / after.unit).mean()
    return BlockFlow(shifts, followed, bool(2 * count > len(centres) and travel < _STILL))
