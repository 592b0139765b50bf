"""Failure and occlusion detection, which the paper does not have."""

import numpy as np

from parttrack.arrays import Doubles, Floats, Mask
from parttrack.trackers.wpm.model import Detection

_SCORE_RATE = 0.1
_TEMPLATE_RATE = 0.3
_WEIGHT_RATE = 0.05
_VISIBILITY_RATE = 0.02
_HIDDEN_WEIGHT, _HIDDEN_SCORE = 0.4, 0.5
_EPSILON = 1e-3
_CLEAR_CONTRAST = 10.0  # standard deviation, in grey levels


class Verifier:
    """Running means of recent detections, against which a new one is checked.

    Scores fall slowly as an object turns or the light changes, but at once when it goes. So a
    detection is judged against recent ones, not against a fixed level.
    """

    def __init__(self, given: Detection) -> None:
        self._relative_scores = np.ones(2)
        self._template = _standardised(given.template)
        self._weights = given.weights.copy()
        self._visibility = np.ones_like(given.weights)

    def similarity(self, detection: Detection) -> float:
        """About 1 for a detection like the recent ones, and about 0.3 for background.

        It is the mean of the root's score, the parts' scores and the correlation of grey levels.
        Hidden parts count for less, so that an object which is partly covered is not called lost.
        """
        scores = _root_and_parts(detection, self.visibility(detection) ** 2 + _EPSILON)
        root, parts = (scores / self._relative_scores).clip(0, 1).tolist()
        correlation = float((_standardised(detection.template) * self._template).sum())
        return float(root + parts + max(correlation, 0.0)) / 3

    def visibility(self, detection: Detection) -> Floats:
        """Each part's weight as a share of its recent weights, from 0 to 1."""
        return np.minimum(detection.weights / np.maximum(self._weights, _EPSILON), 1)

    def is_occluded(self, detection: Detection) -> bool:
        """Whether a part has lost both its weight and its score.

        One that has been without them for long has more likely turned away, and does not count.
        """
        faded = self.visibility(detection) < _HIDDEN_WEIGHT * self._visibility
        return bool((faded & (detection.relative_scores[1:] < _HIDDEN_SCORE)).any())

    def update(self, detection: Detection, passed: Mask) -> None:
        """Only what passed the gate counts, or a slow occluder would become the standard."""
        self._visibility += _VISIBILITY_RATE * (self.visibility(detection) - self._visibility)
        if passed[0]:
            self._relative_scores += _SCORE_RATE * (
                _root_and_parts(detection) - self._relative_scores
            )
            change = _standardised(detection.template) - self._template
            self._template = _standardised(self._template + _TEMPLATE_RATE * change)
        self._weights += _WEIGHT_RATE * passed[1:] * (detection.weights - self._weights)


def confidence(detection: Detection) -> float:
    """The share of their usual score that root and parts reach, less for a featureless object."""
    detail = min(float(detection.template.std()) / _CLEAR_CONTRAST, 1.0)
    return detail * float(_root_and_parts(detection).sum()) / 2


def _root_and_parts(detection: Detection, weights: Floats | None = None) -> Doubles:
    """The root's relative score, and the weighted mean of the parts'."""
    scores = detection.relative_scores.astype(float).clip(_EPSILON, 1)
    return np.array((scores[0], np.average(scores[1:], weights=weights)))


def _standardised(picture: Floats) -> Floats:
    """Zero mean and unit length; a flat picture gives zeros."""
    centred: Floats = picture - picture.sum() / picture.size
    return centred / max(float(np.sqrt((centred * centred).sum())), 0.01)
