"""Tells the object from the rest of its scene, with a long memory that P-N learning fills.

The P expert adds views of the object while it is tracked. The N expert surveys the surround, where
the object cannot be as well, and adds the places that are most like it.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from parttrack.arrays import Floats
from parttrack.geometry import Box
from parttrack.learning.kernel_ridge import KernelRidge, cosines
from parttrack.trackers.fusion.crop import CROP_SIDE, crop_region
from parttrack.trackers.fusion.descriptor import STRIDE, descriptors, feature_maps
from parttrack.vision.frame import Frame

_SHARPNESS, _RIDGE = 6.0, 0.05
_MOST_VIEWS = 20
_NEGATIVES_A_SURVEY, _RECENT_SURVEYS = 8, 5
_LEARN_EVERY = 24  # frames
_MIDDLE = CROP_SIDE // STRIDE // 2  # a crop's cell
_CELLS = 4 * _MIDDLE  # along a survey, which is two crops wide
_QUADRANTS = ((-1, -1), (1, 1), (1, -1), (-1, 1))
_QUADRANT_SHIFT = 0.6  # of a crop
_APART = 0.85  # of a side of the box, from its centre
_ALIKE = 0.6  # a cosine


class Recognition(NamedTuple):
    likeness: float
    """The classifier's answer: near 1 for a view that it knows, and near 0 for the scene."""
    like_first: float
    """This and the next two are the greatest cosines with the user's views, with all the
    object's, and with the places around it."""
    like_views: float
    like_scene: float


class Glance(NamedTuple):
    descriptor: Floats
    """As one row."""
    recognition: Recognition
    age: int = 0
    """How many later observations it has stood for."""


class Survey(NamedTuple):
    descriptors: Floats
    centres: Floats
    """The x and y for each descriptor. All are in the frame."""

    @classmethod
    def around(cls, frame: Frame, box: Box) -> Survey:
        region = crop_region(box).scaled(2)
        maps = feature_maps(frame.colour(region, (2 * CROP_SIDE,) * 2, taps=2))
        centres = region[:2] + _PLACES * region[2:]
        inside = ((centres >= 0) & (centres <= frame.bounds[2:])).all(axis=1)
        return cls(descriptors(maps, 1, _CELLS - 2)[inside], centres[inside])

    def apart_from(self, box: Box) -> Survey:
        """Only the places that are not on `box`."""
        apart = (abs(self.centres - box.centre) > _APART * np.array(box[2:])).any(axis=1)
        return Survey(*(one.compress(apart, axis=0) for one in self))


_LINE = np.arange(1, _CELLS - 1) / _CELLS
_PLACES = np.dstack(np.meshgrid(_LINE, _LINE)).reshape(-1, 2)


def _described(crop: Floats) -> Floats:
    return descriptors(feature_maps(crop), _MIDDLE, _MIDDLE)


def _quadrant(box: Box, turn: int, reach: float = 1) -> Box:
    """`box` moved along one of the four diagonals."""
    (across, down), region = _QUADRANTS[turn % len(_QUADRANTS)], crop_region(box)
    return box.shifted(
        reach * across * _QUADRANT_SHIFT * region.w, reach * down * _QUADRANT_SHIFT * region.h
    )


class Recogniser:
    def __init__(self, frame: Frame, box: Box) -> None:
        self._given: list[Floats] = []
        self._views: list[Floats] = []
        self._recent_negatives: deque[Floats] = deque(maxlen=_RECENT_SURVEYS)
        self._surveys = self._waited = 0
        self.fit(frame, box)

    def fit(self, frame: Frame, box: Box) -> None:
        """Learn a box that the user gave. Only it and the user's first are kept as such."""
        view = _described(frame.colour(crop_region(box), (CROP_SIDE, CROP_SIDE), taps=4))
        self._given, self._views = [*self._given[:1], view], []
        self._recent_negatives.clear()
        self._first_negatives = [self._negatives(frame, box, view) for _ in _QUADRANTS]
        self._solve()

    def glance(self, crop: Floats) -> Glance:
        """At what is in the middle of a crop's pixels."""
        descriptor = _described(crop)
        cosine = cosines(descriptor, self._classifier.examples)
        row, given = cosine[0].tolist(), len(self._given)
        views = given + len(self._views)
        likeness = self._classifier.predict(cosine).item()
        nearest = max(row[:given]), max(row[:views]), max([0.0, *row[views:]])
        return Glance(descriptor, Recognition(likeness, *nearest))

    def learn(self, frame: Frame, box: Box, glance: Glance, frames: int) -> None:
        """Take a trusted view of the object, which comes so many `frames` after the last."""
        self._waited += frames
        if self._waited < _LEARN_EVERY:
            return
        self._waited = 0
        self._views.append(glance.descriptor)
        if len(self._views) > _MOST_VIEWS:  # the one most like an earlier one goes
            views = np.concatenate(self._views)
            del self._views[np.tril(cosines(views, views), -1).max(axis=1).argmax()]
        self._recent_negatives.append(self._negatives(frame, box, glance.descriptor))
        self._solve()

    def best_place(self, frame: Frame, box: Box, turn: int) -> Box | None:
        """The likeliest place within two sizes of `box`. Every other turn looks twice as far."""
        survey = Survey.around(frame, _quadrant(box, turn // 2, 1.6) if turn % 2 else box)
        if not len(survey.centres):
            return None
        scores = self._classifier.predict(cosines(survey.descriptors, self._classifier.examples))
        x, y = survey.centres[scores.argmax()].tolist()
        return Box.around(x, y, box.w, box.h)

    def look_alike(self, frame: Frame, box: Box) -> Box | None:
        """The place beside `box` that is most like a view of the object, unless none is like it.

        The classifier is not asked, since it may have learned that place as part of the scene.
        """
        survey = Survey.around(frame, box).apart_from(box)
        likeness = cosines(survey.descriptors, self._positives).max(axis=1)
        if likeness.max(initial=0) < _ALIKE:
            return None
        x, y = survey.centres[likeness.argmax()].tolist()
        return Box.around(x, y, box.w, box.h)

    @property
    def _positives(self) -> Floats:
        return np.concatenate([*self._given, *self._views])

    def _negatives(self, frame: Frame, box: Box, view: Floats) -> Floats:
        """The places most like `view` in the next quadrant around `box`."""
        self._surveys += 1
        places = Survey.around(frame, _quadrant(box, self._surveys)).apart_from(box).descriptors
        return places[np.argsort(cosines(view, places)[0])[-_NEGATIVES_A_SURVEY:]]

    def _solve(self) -> None:
        negatives = np.concatenate([*self._first_negatives, *self._recent_negatives])
        self._classifier = KernelRidge(self._positives, negatives, _SHARPNESS, _RIDGE)
