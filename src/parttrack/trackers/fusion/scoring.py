"""From the evidence for a candidate to its confidence: the IoU to expect with the true box.

`training/fit_confidence.py` fits the weights. What is done with a confidence is in `states`.
"""

import math
from typing import NamedTuple

import numpy as np

from parttrack.arrays import Floats
from parttrack.learning.weights import shipped_weights

_LEARNING_RATE = 0.03
_FEATURELESS = 0.3  # the filter's response to the very view that it learned


class Evidence(NamedTuple):
    """How much a candidate looks like the object."""

    correlation: float
    second_peak: float
    colour: float
    presence: float
    """This and the next six are the part network's; see `Votes`."""
    quality: float
    outline: float
    hidden: float
    first_match: float
    first_mismatch: float
    recent_match: float
    agreement: float
    """The IoU of the localiser's box and the parts'."""
    in_frame: float
    likeness: float
    """This and the rest are the recogniser's; see `Recognition`."""
    like_first: float
    like_views: float
    like_scene: float


class Context(NamedTuple):
    """What is known of a candidate apart from its look."""

    distance: float
    """From where the object was expected: the logarithm of one plus so many of its sizes."""
    size_change: float
    """The absolute logarithm of its size over the last one."""
    time_lost: float
    """The logarithm of one plus the frames since the object was last found."""
    previous: float
    """This candidate's confidence on the previous frame, or 0 if it is new."""
    same_scene: float
    """The similarity of the whole picture's colours to those while the object was tracked."""
    other_shot: float
    """1 if the video has cut away."""
    background: float
    """How far this place is unchanged since the object was tracked somewhere else."""
    left_frame: float
    """1 if the object was lost at the picture's edge."""


class Scorer:
    """Keeps the evidence that this object usually gives: a flag gives less than a parked car."""

    def __init__(self, given: Evidence) -> None:
        self.usual = given
        self.ceiling = min(max(given.correlation / _FEATURELESS, 0.0), 1.0)
        """The highest confidence. It is near 0 if the user's box held nothing to recognise."""
        self._updates = 0

    def features(self, seen: Evidence, context: Context) -> Floats:
        usual = self.usual
        correlation = min(seen.correlation / max(usual.correlation, 0.1), 1.5)
        colour = min(seen.colour / max(usual.colour, 0.1), 1.2)
        return np.array([*seen, *context, correlation, colour, usual.quality], np.float32)

    def confidence(self, seen: Evidence, context: Context) -> float:
        layers = shipped_weights(__package__, "confidence")
        hidden = np.tanh(
            self.features(seen, context).dot(layers["hidden"]) + layers["hidden_biases"]
        )
        odds = hidden.dot(layers["output"]).item() + layers["output_bias"].item()
        return self.ceiling / (1 + math.exp(-odds))

    def learn(self, seen: Evidence) -> None:
        self._updates += 1
        rate = max(_LEARNING_RATE, 1 / (self._updates + 1))
        pairs = zip(self.usual, seen, strict=True)
        self.usual = Evidence(*[old + rate * (new - old) for old, new in pairs])
