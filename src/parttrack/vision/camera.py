"""The camera's motion between frames, from optical flow on a thumbnail of fixed size."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parttrack.compiled import kernel
from parttrack.vision.flow import Pyramid, track_points
from parttrack.vision.frame import Frame

_THUMBNAIL_PIXELS = 3000
_SHORTEST_SIDE = 16
_GRID = np.array([((x + 0.5) / 5, (y + 0.5) / 4) for y in range(4) for x in range(5)])
_MOST_ERROR = 1.0  # thumbnail pixels, forward and back
_TOLERANCE = 0.6  # thumbnail pixels from the common motion
_LEAST_AGREEMENT = 0.25


class Motion(NamedTuple):
    """A point x + iy of the earlier frame is at `factor` · point + `shift` in the later one."""

    factor: complex = 1 + 0j
    shift: complex = 0j

    def moved(self, point: complex) -> complex:
        return self.factor * point + self.shift


class Camera:
    def __init__(self, frame: Frame) -> None:
        self._step = math.sqrt(frame.width * frame.height / _THUMBNAIL_PIXELS)
        self._shape = (
            max(round(frame.height / self._step), _SHORTEST_SIDE),
            max(round(frame.width / self._step), _SHORTEST_SIDE),
        )
        self._points = _GRID * (frame.width / self._step, frame.height / self._step)
        self._region = frame.bounds._replace(
            w=self._shape[1] * self._step, h=self._shape[0] * self._step
        )
        self._previous = self._current = frame.grey(self._region, self._shape, taps=2)
        self._motion: Motion | None = None

    def advance(self, frame: Frame) -> None:
        current = frame.grey(self._region, self._shape, taps=2)
        self._previous, self._current, self._motion = self._current, current, None

    def motion(self) -> Motion:
        """From the previous frame to the latest; none if the points do not agree."""
        self._motion = self._motion or self._measure()
        return self._motion

    def _measure(self) -> Motion:
        flow = track_points(Pyramid(self._previous), Pyramid(self._current), self._points)
        factor, shift, agreement = common_motion(flow.start, flow.end, flow.error)
        if agreement < _LEAST_AGREEMENT:
            return Motion()
        return Motion(factor, shift * self._step)


@kernel
def common_motion(
    start: NDArray[np.float64], end: NDArray[np.float64], error: NDArray[np.float64]
) -> tuple[complex, complex, float]:
    """The turn, zoom and shift that most points share, and the share of them that does."""
    count = len(start)
    before, after = np.empty(count, np.complex128), np.empty(count, np.complex128)
    for i in range(count):
        before[i], after[i] = complex(start[i, 0], start[i, 1]), complex(end[i, 0], end[i, 1])
    weights, best, most = np.zeros(count), np.zeros(count), 0.0
    for i in range(count):
        j = (i + count // 2 + i % 3) % count  # a partner far away
        if error[i] < _MOST_ERROR and error[j] < _MOST_ERROR and i != j:
            factor = (after[i] - after[j]) / (before[i] - before[j])
            support = 0.0
            for k in range(count):
                miss = factor * (before[k] - before[i]) + after[i] - after[k]
                closeness = 1 - (miss.real**2 + miss.imag**2) / _TOLERANCE**2
                weights[k] = closeness if error[k] < _MOST_ERROR and closeness > 0 else 0.0
                support += weights[k]
            if support > most:
                most, best, weights = support, weights, best
    if most == 0:
        return 1 + 0j, 0j, 0.0
    mean_before = mean_after = product = 0j
    for k in range(count):
        mean_before += best[k] * before[k] / most
        mean_after += best[k] * after[k] / most
    spread = 0.0
    for k in range(count):
        arm = before[k] - mean_before
        product += best[k] * (after[k] - mean_after) * arm.conjugate()
        spread += best[k] * (arm.real**2 + arm.imag**2)
    return product / spread, mean_after - product / spread * mean_before, most / count
