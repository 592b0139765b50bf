"""Rates of change of a noisy series, which may have gaps, jumps and uneven times."""

from typing import NamedTuple

import numpy as np

from parttrack.arrays import Doubles, Integers, Mask

_VALUES_AT_ONCE = 2**17
_END_TOLERANCE = 0.02  # the share by which a velocity near the end of a stretch may be off
_STEPS_ROUND_A_JUMP = 4
_JUMP_IN_NOISES = 6
_LEAST_JUMP = 0.05  # of a step; less changes no velocity by 1%
_MEDIAN_SURPRISE = 2.6  # in standard deviations of one coordinate


class Kinematics(NamedTuple):
    """Values for each point. One that cannot be trusted is NaN."""

    velocity: Doubles
    acceleration: Doubles
    distance: Doubles
    """The length of the path so far, without its jumps and most of its noise."""


class _Fit(NamedTuple):
    value: Doubles
    slope: Doubles
    curvature: Doubles
    slope_error: Doubles
    """The slope's standard error."""


def kinematics(
    times: Doubles, points: Doubles, after_gap: Mask, may_jump: Mask, window: int
) -> Kinematics:
    """Fit a parabola to the `window` points round each of `points`, which is (n, dimensions).

    This is the filter of Savitzky and Golay, for uneven times. No fit reaches out of its stretch.
    One starts at each point that is `after_gap`, and at each that `may_jump` and is found to.
    """
    noise = _noise(times, points, after_gap)
    jumps = _jumps(times, points, after_gap, may_jump, noise)
    starts = np.flatnonzero(after_gap | jumps)
    lengths = np.diff(starts, append=len(times))
    start, length = np.repeat(starts, lengths), np.repeat(lengths, lengths)
    used = np.minimum(length, window)
    first = np.clip(np.arange(len(times)) - window // 2, start, start + length - used)
    centred = (np.abs(2 * (np.arange(len(times)) - first) - (used - 1)) <= 1) & (used > 2)

    path, velocity, acceleration = points.copy(), *np.full((2, *points.shape), np.nan)
    doubt = np.zeros(len(times))
    for size in np.unique(used[used > 1]).tolist():
        alike = np.flatnonzero(used == size)
        for indices in np.array_split(alike, 1 + len(alike) * size // _VALUES_AT_ONCE):
            neighbours = first[indices, None] + np.arange(size)
            fit = _fit(times, points, indices, neighbours, 2, noise)
            path[indices], velocity[indices], acceleration[indices] = fit[:3]
            # Off its centre a parabola follows noise, and a changing acceleration misleads it.
            off = ~centred[indices]
            cubic = _fit(times, points, indices[off], neighbours[off], 3, noise)
            doubt[indices[off]] = 2 * fit.slope_error[off] + _length(cubic.slope - fit.slope[off])

    speed = _length(velocity)
    steps = _length(np.diff(path, axis=0, prepend=path[:1]))
    if (known := ~np.isnan(speed)).any():
        across = np.interp(times[jumps], times[known], speed[known])
        steps[jumps] = across * np.diff(times, prepend=0)[jumps]
    velocity[doubt > _END_TOLERANCE * speed] = np.nan
    acceleration[~centred] = np.nan
    return Kinematics(velocity, acceleration, np.cumsum(steps))


def _fit(
    times: Doubles,
    points: Doubles,
    indices: Integers,
    neighbours: Integers,
    degree: int,
    noise: float,
) -> _Fit:
    """A polynomial fitted to the `neighbours` of each of `indices`, of at most `degree`."""
    size = neighbours.shape[1]
    terms = min(degree + 1, size)
    offsets = times[neighbours] - times[indices, None]
    span = offsets[:, -1:] - offsets[:, :1]
    powers = (offsets / span)[:, None] ** np.arange(terms)[:, None]
    moves = points[neighbours] - points[indices, None]
    covariance = np.linalg.inv(powers @ powers.mT)
    weights = covariance @ (powers @ moves)
    variance = np.square(powers.mT @ weights - moves).sum(axis=(1, 2)) / max(size - terms, 1)
    return _Fit(
        points[indices] + weights[:, 0],
        weights[:, 1] / span,
        2 * weights[:, terms - 1] / span**2,
        np.sqrt(np.maximum(variance, noise**2) * covariance[:, 1, 1]) / span[:, 0],
    )


def _steps(times: Doubles, points: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """The middle time, duration and velocity of the step from each point to the next."""
    durations = np.diff(times)
    return times[1:] - durations / 2, durations, np.diff(points, axis=0) / durations[:, None]


def _noise(times: Doubles, points: Doubles, after_gap: Mask) -> float:
    """The usual error of a coordinate, from how each step differs from those beside it."""
    middles, durations, velocities = _steps(times, points)
    share = (middles[1:-1] - middles[:-2]) / (middles[2:] - middles[:-2])
    implied = velocities[:-2] + share[:, None] * (velocities[2:] - velocities[:-2])
    surprises = _length(velocities[1:-1] - implied) * durations[1:-1]
    whole = ~(after_gap[1:-2] | after_gap[2:-1] | after_gap[3:])
    return float(np.median(surprises[whole])) / _MEDIAN_SURPRISE if whole.any() else 0.0


def _jumps(times: Doubles, points: Doubles, after_gap: Mask, may_jump: Mask, noise: float) -> Mask:
    """The points that `may_jump`, and whose step is unlike the nearest steps that may not."""
    middles, durations, velocities = _steps(times, points)
    stretch, jumps = np.cumsum(after_gap)[1:], np.zeros(len(times), bool)
    trusted = np.flatnonzero(~(after_gap | may_jump)[1:])
    for step in np.flatnonzero((may_jump & ~after_gap)[1:]):
        place = int(np.searchsorted(trusted, step))
        near = trusted[max(place - _STEPS_ROUND_A_JUMP, 0) : place + _STEPS_ROUND_A_JUMP]
        near = near[stretch[near] == stretch[step]]
        near = near[np.argsort(np.abs(near - step), kind="stable")[:_STEPS_ROUND_A_JUMP]]
        if len(near):
            offsets = middles[near] - middles[step]
            expected = np.polyfit(offsets, velocities[near], min(len(near) - 1, 1))[-1]
            least = _JUMP_IN_NOISES * noise / durations[step] + _LEAST_JUMP * _length(expected)
            jumps[step + 1] = _length(velocities[step] - expected) > least
    return jumps


def _length(vectors: Doubles) -> Doubles:
    return np.asarray(np.linalg.norm(vectors, axis=-1))
