"""Operations on arrays that have a value for each frame."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from parttrack.arrays import Mask


def runs_of(mask: Mask) -> list[list[int]]:
    """The start and the end, exclusive, of each run of true values."""
    return list(np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist())


def running_max(values: NDArray[Any], radius: int) -> NDArray[Any]:
    """The largest value within `radius` frames to either side."""
    padded = np.pad(values, [(radius, radius)] + [(0, 0)] * (values.ndim - 1), "edge")
    return np.asarray(sliding_window_view(padded, 2 * radius + 1, axis=0).max(-1))
