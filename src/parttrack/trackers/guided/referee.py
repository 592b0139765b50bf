"""Weighs `fusion` against the network. `training/fit_referee.py` fits the weights."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from parttrack.arrays import Doubles
from parttrack.geometry import Box
from parttrack.trackers.guided.evidence import Boxes

SAME_OBJECT = 0.3
"""The IoU from which two boxes are taken to be on one thing."""


class Ruling(NamedTuple):
    expected: float
    """The IoU with the truth to expect of the expected box."""
    recalled: float
    """The same for the box that the network recalled."""
    blend: Box | None
    """The best estimate from all four boxes, or None if those two are on different things."""


def rule(evidence: Doubles, boxes: Boxes) -> Ruling:
    """Each edge's evidence gives two votes on the confidences, and each box's share in the edge."""
    weights = _weights()
    hidden = np.tanh(evidence @ weights["hidden"] + weights["hidden_biases"])
    odds = np.hstack([evidence, hidden]) @ weights["output"] + weights["output_biases"]
    expected, recalled = expit(odds[:, :2].mean(axis=0)).tolist()
    if boxes.expected.iou(boxes.recalled) < SAME_OBJECT:
        return Ruling(expected, recalled, None)
    edges = np.transpose([box.corners for box in boxes])
    left, top, right, bottom = (softmax(odds[:, 2:], axis=1) * edges).sum(axis=1).tolist()
    return Ruling(expected, recalled, Box(left, top, right - left, bottom - top))


@cache
def _weights() -> dict[str, Doubles]:
    with files(__package__).joinpath("referee.npz").open("rb") as file, np.load(file) as stored:
        return {name: stored[name].astype(np.float64) for name in stored}
