"""Size, aspect and turn: the root filter is tried on the object made a little different in each."""

import math
from dataclasses import dataclass

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.compiled import kernel
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.fusion.pose import SIDE, Pose
from parttrack.trackers.fusion.root import Root, Sighting
from parttrack.trackers.fusion.window import HOG_NOISE
from parttrack.vision.affine import warp
from parttrack.vision.hog import CELL, hog
from parttrack.vision.resampling import Floats

# For size, aspect and turn: a trial's step, and the share of the way that one frame moves.
_TRIAL_STEPS = 0.035, 0.05, 0.09
_GAINS = 0.6, 0.25, 0.5
_THIN = 3.0
_COLOUR_WEIGHT = 0.7
_LEAST_CURVATURE = 0.01  # of the response: a flatter peak says nothing


@dataclass(frozen=True, slots=True)
class Fit:
    """The object at a sighting, looked at closely."""

    gradients: Floats
    """Its HOG less the window's mean, on the template's cells."""
    support: float
    """The filter's response to those gradients alone, without colour or surroundings."""
    change: tuple[float, ...]
    """The logarithms of the factors for size and aspect, and the turn in radians."""

    def applied(self, pose: Pose, share: float = 1.0) -> Pose:
        size, aspect, turn = self.change
        w, h = math.exp(share * (size + aspect)), math.exp(share * (size - aspect))
        return Pose(pose.centre, pose.w * w, pose.h * h, pose.angle + share * turn)


def fit_shape(sighting: Sighting, root: Root, options: FusionOptions) -> Fit:
    window, (planes, rows, columns) = sighting.window, root.colour_template.shape
    cell_aspect = window.pose.w / window.grid.w / (window.pose.h / window.grid.h)
    # A turn swings the ends of a thin object across many times its width.
    elongation = max(window.pose.w / window.pose.h, window.pose.h / window.pose.w)
    steps = *_TRIAL_STEPS[:2], _TRIAL_STEPS[2] * min(_THIN / elongation, 1.0)
    centre = sighting.offset + complex(SIDE, SIDE) / 2
    patches = warp(
        window.grey, _trials(centre * CELL, cell_aspect, steps), rows * CELL, columns * CELL
    )
    trials = hog(patches[0], HOG_NOISE)
    gradients, support = _centre(trials, window.gradients, root.gradient_template)
    colours = warp(sighting.features[-planes:], _trials(centre, cell_aspect, steps), rows, columns)
    scores = _responses(trials, root.gradient_template)
    scores += _responses(colours, root.colour_template) * (_COLOUR_WEIGHT / sighting.gradient_gain)
    middle, *others = scores.tolist()
    wanted = options.scale, options.aspect, options.rotation
    change = [
        steps[k] * _GAINS[k] * _vertex(others[2 * k], middle, others[2 * k + 1]) * wanted[k]
        for k in range(3)
    ]
    return Fit(gradients, support, tuple(change))


def _vertex(less: float, middle: float, more: float) -> float:
    """Where the parabola through three scores peaks, in steps, and no further than one."""
    curvature = max(2 * middle - less - more, _LEAST_CURVATURE * abs(middle), 1e-9)
    return min(max(0.5 * (more - less) / curvature, -1.0), 1.0)


@kernel
def _trials(centre: complex, cell_aspect: float, steps: tuple[float, ...]) -> NDArray[np.float64]:
    """Maps for the object as it is, then with less and more of size, of aspect and of turn."""
    maps = np.empty((7, 2, 3))
    for trial in range(7):
        sign, kind = (-1 if trial % 2 else 1), (trial + 1) // 2
        grow, stretch = sign * steps[0] * (kind == 1), sign * steps[1] * (kind == 2)
        angle = sign * steps[2] * (kind == 3)
        maps[trial, 0, 0] = np.exp(grow + stretch) * np.cos(angle)
        maps[trial, 1, 1] = np.exp(grow - stretch) * np.cos(angle)
        maps[trial, 0, 1] = -np.sin(angle) / cell_aspect
        maps[trial, 1, 0] = np.sin(angle) * cell_aspect
        maps[trial, 0, 2], maps[trial, 1, 2] = centre.real, centre.imag
    return maps


@kernel
def _centre(trials: Floats, surround: Floats, template: Floats) -> tuple[Floats, float]:
    """Subtract the surround's mean from `trials`; give the first, and its response within the rim."""
    channels, rows, columns = template.shape
    cells, values = surround.reshape(channels, -1), trials.reshape(channels, -1)
    first, support = np.empty(template.shape, real), real(0)
    for c in range(channels):
        total = real(0)
        for i in range(cells.shape[1]):
            total += cells[index(c), index(i)]
        for i in range(values.shape[1]):
            values[index(c), index(i)] -= total / real(cells.shape[1])
        for row in range(rows):
            for column in range(columns):
                first[index(c), index(row), index(column)] = trials[
                    index(c), index(row), index(column)
                ]
        for row in range(1, rows - 1):
            for column in range(1, columns - 1):
                at = index(c), index(row), index(column)
                support += first[at] * template[at]
    return first, float(support)


@kernel
def _responses(trials: Floats, template: Floats) -> Floats:
    """The template's product with each of the trials that lie side by side."""
    columns = template.shape[2]
    weights, lines = template.reshape(-1, columns), trials.reshape(-1, trials.shape[2])
    responses = np.empty(trials.shape[2] // columns, real)
    for trial in range(len(responses)):
        total = real(0)
        for line in range(len(lines)):
            for x in range(columns):
                total += (
                    lines[index(line), index(trial * columns + x)] * weights[index(line), index(x)]
                )
        responses[trial] = total
    return responses
