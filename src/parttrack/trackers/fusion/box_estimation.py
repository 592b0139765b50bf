"""Joins the localiser's place with the parts' box, trusting each edge as far as it is sure."""

import math

from parttrack.geometry import Box
from parttrack.trackers.boxes import LARGEST_IN_FRAMES, SMALLEST_SIDE
from parttrack.trackers.fusion.occlusion import edge_weights
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.fusion.parts import VotedBox

_SIZE_GAIN = 0.42
_NOISE = 0.8  # of an edge's expected error


def estimated_box(prior: Box, measured: VotedBox, bounds: Box, options: FusionOptions) -> Box:
    """`prior` moved toward the measured box."""
    left, top, right, bottom = _weighted_edges(prior, measured, bounds)
    errors = measured.errors
    across, down = (errors[0] + errors[2]) / prior.w / 2, (errors[1] + errors[3]) / prior.h / 2
    x, y = prior.centre
    x += prior.w * _significant(((left + right) / 2 - x) / prior.w, across)
    y += prior.h * _significant(((top + bottom) / 2 - y) / prior.h, down)
    wider = _significant(math.log(max((right - left) / prior.w, 0.1)), across)
    taller = _significant(math.log(max((bottom - top) / prior.h, 0.1)), down)
    scale = _SIZE_GAIN * options.scale * (wider + taller) / 2
    aspect = _SIZE_GAIN * options.aspect * (wider - taller) / 2
    w = min(max(prior.w * math.exp(scale + aspect), SMALLEST_SIDE), LARGEST_IN_FRAMES * bounds.w)
    h = min(max(prior.h * math.exp(scale - aspect), SMALLEST_SIDE), LARGEST_IN_FRAMES * bounds.h)
    return Box.around(x, y, w, h)


def without_lag(box: Box, prior: Box) -> Box:
    """The box to report, with its size one step further on: what is fed back lags, to be stable."""
    w, h = (
        max(new * new / old, SMALLEST_SIDE) for new, old in zip(box[2:], prior[2:], strict=True)
    )
    return Box.around(*box.centre, w, h)


def _significant(change: float, error: float) -> float:
    """`change`, shrunk toward 0 as far as it may be noise, so that a box does not tremble."""
    return change**3 / (change**2 + (_NOISE * error) ** 2)


def _weighted_edges(prior: Box, measured: VotedBox, bounds: Box) -> list[float]:
    """An edge whose parts are hidden moves with the opposite one, so the box keeps its size."""
    pairs = zip(_continued(prior, measured, bounds), prior.corners, strict=True)
    moves, trust = [new - old for new, old in pairs], edge_weights(measured.weights)
    return [
        old + trust[side] * moves[side] + (1 - trust[side]) * trust[side ^ 2] * moves[side ^ 2]
        for side, old in enumerate(prior.corners)
    ]


def _continued(prior: Box, measured: VotedBox, bounds: Box) -> list[float]:
    """The measured edges. The parts see nothing beyond the frame, so there the prior's stand."""
    edges = list(measured.box.corners)
    for side, (old, limit) in enumerate(zip(prior.corners, bounds.corners, strict=True)):
        outward = 1 if side > 1 else -1
        at_border = outward * (limit - edges[side]) < 3 * measured.errors[side]
        if at_border and outward * (old - limit) > 0:
            edges[side] = old
    return edges
