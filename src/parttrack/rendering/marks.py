"""Where an object is to a small fraction of a pixel, from its box and the picture.

A box trembles by about a pixel, which would become the whole picture's shake. So the object is
aligned with an earlier view of itself, as in Baker and Matthews, "Lucas-Kanade 20 Years On".
Points are complex numbers, x + iy.
"""

import numpy as np

from parttrack.arrays import Doubles, Floats
from parttrack.geometry import Box
from parttrack.vision.affine import warp
from parttrack.vision.frame import Frame

_LEEWAY = 0.15
"""How far a mark may stay from its box's centre, as a share of the box's size."""
_PULL = 0.1  # of any more than that, on each frame
_SAMPLES = 16, 56  # along the view's side
_MOST_STEPS, _SETTLED = 12, 0.01  # samples
_SAME_VIEW, _SAME_OBJECT = 0.9, 0.5  # correlations
_MOST_TURN_AND_ZOOM = 0.25
_OUTLIER = 3.0  # times the mean residual
_DAMPING = 1e-3


class Mark:
    """One object's position over consecutive frames."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self.point = complex(*box.centre)
        self._offset = 0j
        self._view = _View(frame, self.point, box)

    def update(self, frame: Frame, box: Box) -> None:
        centre, size = complex(*box.centre), box.area**0.5
        guess = centre + self._offset
        point, correlation = self._view.find(frame, guess)
        if correlation < _SAME_OBJECT or abs(point - guess) > size / 2:
            point, correlation = guess, 0.0
        # The box has the last word, so that a view which slides off the object cannot take it away.
        offset = point - centre
        if (excess := abs(offset) - _LEEWAY * size) > 0:
            point, correlation = point - _PULL * excess * offset / abs(offset), 0.0
        self.point, self._offset = point, point - centre
        if correlation < _SAME_VIEW or abs(self._view.factor - 1) > _MOST_TURN_AND_ZOOM:
            self._view = _View(frame, point, box)


class _View:
    """The pixels round a point, to be found again shifted, turned, zoomed and lit differently."""

    def __init__(self, frame: Frame, point: complex, box: Box) -> None:
        fewest, most = _SAMPLES
        self._step = max(min(box.area**0.5, frame.width, frame.height) / most, 1.0)
        sides = np.clip(np.array([box.h, box.w]) / self._step, fewest, 2 * most)
        self._shape = rows, columns = round(sides[0]), round(sides[1])
        self.factor = 1 + 0j
        """The turn and zoom at which it was last found."""
        rimmed = self._sample(self._surroundings(frame, point), point, rim=1)
        self._pixels = _standardised(rimmed[1:-1, 1:-1])
        down, across = np.array(np.gradient(rimmed))[:, 1:-1, 1:-1].reshape(2, -1)
        y, x = (np.indices(self._shape).reshape(2, -1).T - ((rows - 1) / 2, (columns - 1) / 2)).T
        self._radius = max(rows, columns) / 2
        zoom, turn = across * x + down * y, down * x - across * y
        slopes = np.array([across, down, zoom / self._radius, turn / self._radius])
        # The last two rows let brightness and contrast change.
        slopes /= rimmed[1:-1, 1:-1].std() + 1e-6
        self._jacobian = np.vstack([slopes, self._pixels, np.ones_like(x)])
        # The middle of a box is the likeliest to be the object.
        self._weights = np.cos(np.pi * x / (columns + 4)) * np.cos(np.pi * y / (rows + 4))

    def find(self, frame: Frame, point: complex) -> tuple[complex, float]:
        """Where the view is, near `point`, and its correlation there."""
        surroundings, correlation = self._surroundings(frame, point), 0.0
        for _ in range(_MOST_STEPS):
            seen = _standardised(self._sample(surroundings, point))
            correlation = float(seen @ self._pixels) / len(seen)
            residual = seen - self._pixels
            scale = _OUTLIER * np.abs(residual).mean() + 1e-6
            weighted = self._jacobian * (self._weights / (1 + (residual / scale) ** 2))
            hessian = weighted @ self._jacobian.T
            hessian += np.eye(6) * (_DAMPING * (hessian[0, 0] + hessian[1, 1]) + 1e-6)
            x, y, zoom, turn, *_ = np.linalg.solve(hessian, weighted @ residual).tolist()
            self.factor /= 1 + complex(zoom, turn) / self._radius
            point -= self.factor * self._step * complex(x, y)
            if abs(self.factor - 1) > 2 * _MOST_TURN_AND_ZOOM:
                return point, 0.0
            if abs(complex(x, y)) < _SETTLED:
                break
        return point, correlation

    def _surroundings(self, frame: Frame, point: complex) -> tuple[Floats, complex]:
        """A softened window round `point`, and its top-left corner in the picture."""
        side = 2 * max(self._shape)
        reach = side * self._step / 2
        left, top = round(point.real - reach), round(point.imag - reach)
        window = frame.grey(Box(left, top, 2 * reach, 2 * reach), (side, side), taps=16)
        for _ in range(2):
            window = (window[:-2] + window[1:-1] + window[1:-1] + window[2:]).T * np.float32(0.25)
        return np.ascontiguousarray(window)[None], complex(left + self._step, top + self._step)

    def _sample(self, surroundings: tuple[Floats, complex], point: complex, rim: int = 0) -> Floats:
        window, corner = surroundings
        centre, factor = (point - corner) / self._step, self.factor
        maps = [[[factor.real, -factor.imag, centre.real], [factor.imag, factor.real, centre.imag]]]
        rows, columns = self._shape
        patch: Floats = warp(window, np.array(maps), rows + 2 * rim, columns + 2 * rim)[0]
        return patch


def _standardised(patch: Floats) -> Doubles:
    centred = patch.ravel() - patch.mean(dtype=np.float64)
    return np.asarray(centred / (np.sqrt(centred @ centred / len(centred)) + 1e-6))
