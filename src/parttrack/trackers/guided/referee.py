"""Weighs `fusion` against the network. `training/fit_referee.py` fits the weights.

The model is linear: on sequences held out of the fit, a hidden layer did no better. Evidence
counts differently in a dispute, where the recalled box is not on the expected one.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from parttrack.arrays import Doubles
from parttrack.geometry import Box
from parttrack.learning.weights import shipped_weights
from parttrack.trackers.guided.evidence import Opinions
from parttrack.trackers.result import Result

INDEPENDENT = 2
"""The first so many `Opinions` are found independently, and each gets a confidence."""
SAME_OBJECT = 0.3
"""The IoU from which two boxes are taken to be on one thing."""


class Estimate(NamedTuple):
    box: Box
    confidence: float
    """The IoU with the truth to expect."""


class Ruling(NamedTuple):
    blend: Estimate
    """From the expected box and those of the network's that are on the same thing."""
    challenger: Estimate | None
    """The recalled box, if it is on something else."""


def has_jumped(result: Result, *usual: Box) -> bool:
    """Whether `result` is on none of these places. Steady motion, however fast, is no jump."""
    return result.found and max(map(result.box.iou, usual)) < SAME_OBJECT


def rule(evidence: Doubles, boxes: Opinions) -> Ruling:
    """The evidence gives the confidences, and for each edge the boxes' shares in it."""
    weights = shipped_weights(__package__, "referee")
    agrees = np.array([box.iou(boxes.expected) >= SAME_OBJECT for box in boxes])
    model = "agreed" if agrees[1] else "disputed"
    odds = evidence @ weights[f"{model}_matrix"] + weights[f"{model}_biases"]
    shares = softmax(np.where(agrees, odds[:, INDEPENDENT:], -np.inf), axis=1)
    left, top, right, bottom = (shares.T * [box.corners for box in boxes]).sum(axis=0).tolist()
    confidences = expit(odds[:, :INDEPENDENT].mean(axis=0))
    blend = Box(left, top, right - left, bottom - top)
    if agrees[1]:
        return Ruling(Estimate(blend, float(confidences.max())), None)
    expected, recalled = confidences.tolist()
    return Ruling(Estimate(blend, expected), Estimate(boxes.recalled, recalled))
