"""Whether a sighting is the object, and how much of it shows. The paper does not ask this."""

import numpy as np
from numpy.typing import NDArray

from parttrack.trackers.wpm.model import Sighting
from parttrack.vision.resampling import Floats

_SCORE_RATE = 0.1
_PORTRAIT_RATE = 0.3
_WEIGHT_RATE = 0.05
_FAINTEST = 1e-3
_CLEAR_CONTRAST = 10.0  # standard deviation, in grey levels


class Presence:
    """What sightings of the object have lately been like.

    Scores fall slowly as an object turns or the light changes, but at once when it goes. So a
    sighting is judged against recent ones, not against a fixed level.
    """

    def __init__(self, given: Sighting) -> None:
        self._strengths = np.ones(2)
        self._portrait = _standardised(given.portrait)
        self._weights = given.weights[1:].copy()

    def likeness(self, sighting: Sighting) -> float:
        """About 1 for a sighting like the recent ones, and about 0.3 for background.

        It is the mean of the root's score, the parts' scores and the correlation of grey levels.
        """
        root, parts = (_root_and_parts(sighting) / self._strengths).clip(0, 1).tolist()
        correlation = float((_standardised(sighting.portrait) * self._portrait).sum())
        return float(root + parts + max(correlation, 0.0)) / 3

    def visibility(self, sighting: Sighting) -> Floats:
        """Each part's weight as a share of its recent weights, from 0 to 1."""
        return np.minimum(sighting.weights[1:] / np.maximum(self._weights, _FAINTEST), 1)

    def remember(self, sighting: Sighting, passed: NDArray[np.bool_]) -> None:
        """Only what passed the gate counts, or a slow occluder would become the standard."""
        if passed[0]:
            self._strengths += _SCORE_RATE * (_root_and_parts(sighting) - self._strengths)
            change = _standardised(sighting.portrait) - self._portrait
            self._portrait = _standardised(self._portrait + _PORTRAIT_RATE * change)
        self._weights += _WEIGHT_RATE * passed[1:] * (sighting.weights[1:] - self._weights)


def confidence(sighting: Sighting) -> float:
    """The share of their usual score that root and parts reach, less for a featureless object."""
    detail = min(float(sighting.portrait.std()) / _CLEAR_CONTRAST, 1.0)
    return detail * float(_root_and_parts(sighting).sum()) / 2


def _root_and_parts(sighting: Sighting) -> NDArray[np.float64]:
    root, *parts = (min(max(strength, _FAINTEST), 1.0) for strength in sighting.strengths.tolist())
    return np.array((root, sum(parts) / len(parts)))


def _standardised(picture: Floats) -> Floats:
    """Zero mean and unit length; a flat picture gives zeros."""
    centred: Floats = picture - picture.sum() / picture.size
    return centred / max(float(np.sqrt((centred * centred).sum())), 0.01)
