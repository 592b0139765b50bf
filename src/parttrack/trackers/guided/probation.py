"""A second chance after trouble: the models as they were before it go on looking for the object.

A tracker that takes the wrong thing learns it, and is soon as sure of it as it was of the right
one. Models that have learned nothing since can still tell the two apart, once both are in view.
"""

import math
from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from parttrack.geometry import Box
from parttrack.trackers.avoidance import is_anothers
from parttrack.trackers.fusion.engine import FusionEngine
from parttrack.trackers.fusion.motion import distance
from parttrack.trackers.fusion.states import FOUND_THRESHOLD
from parttrack.trackers.guided.bystander import Bystander
from parttrack.trackers.guided.models import Models
from parttrack.trackers.result import Result, State
from parttrack.vision.frame import Frame

# Frames on which the object is found.
_AFTER_MEETING, _AFTER_DOUBT, _AFTER_LEAP, _LONGEST = 30, 60, 150, 300
_SHORTEST_LEAP = 0.5  # sizes of the object
_SEARCH_GAP, _BRIEF_LOSS, _VIEWS_AFTER_LEAP = 3, 10, 10  # frames
_PROMISING = 0.25  # a confidence, from which a place is examined again on the next frame
# The log odds that a rival is the object, rounded from a logistic fit on the tuning clips.
_PRIOR, _DISTANCE_WEIGHT = 1.1, 3.6
_HIGHEST_PRIOR = -0.2  # or a twin that is merely as good would win by being there
_APPEARANCE_WEIGHT, _PRESENCE_WEIGHT, _FIT_WEIGHT = 5.0, 0.3, 1.8
_MOST_APPEARANCE, _MOST_PRESENCE = 0.25, 5.0  # so that looks alone cannot outweigh any distance
_WORTH_A_LOOK, _CONVINCING = -1.5, 1.5  # log odds


class Probation:
    """Lasts from a doubt, a jump or a loss until the object has been followed for a while."""

    def __init__(self, models: Models, last: Box) -> None:
        """`last` is where the object was before the trouble."""
        self._models = deepcopy(models)
        self._models.observer.forget_recent()
        self._models.fusion.steer(last)
        self._look_alike: FusionEngine | None = None
        self._last, self._state = last, State.TRACKING
        self._frames_found, self._length = 0, _AFTER_DOUBT
        self._views_owed = self._wait = self._comparisons = 0
        self._longest_leap = 0.0
        """In sizes of the object. The further the box has leapt, the further off a rival may be."""
        self._rival_odds = 0.0
        """Summed over comparisons and never below 0, so that one odd frame does not decide."""

    @property
    def is_over(self) -> bool:
        return self._frames_found >= self._length

    def note(self, result: Result, *, jumped: bool) -> None:
        """Take each frame's result."""
        if result.found:
            if jumped or self._state is State.LOST:
                self._note_leap(distance(result.box, self._last))
            self._views_owed -= result.state is State.TRACKING
            self._last, self._frames_found = result.box, self._frames_found + 1
        self._state = result.state

    def note_meeting(self, bystander: Bystander) -> None:
        """The box is on a look-alike, whose tracker can tell afterwards which of the two is its."""
        self._look_alike = bystander.before_meeting
        self.note_contact()
        self._length = max(self._length, min(self._frames_found + _AFTER_MEETING, _LONGEST))

    def note_contact(self) -> None:
        """A look-alike is close by, so the box may have passed from the one to the other."""
        self._longest_leap = max(self._longest_leap, 1.0)

    def takeover(
        self, frame: Frame, current: Models, bystander: Bystander | None, avoid: Sequence[Box]
    ) -> Models | None:
        """The earlier models at a better place, if there is one and the referee accepts it."""
        held, frames_lost = current.fusion.result.box, current.history.frames_lost
        rival = None if self._is_excused(frames_lost) else self._candidate(frame, held, bystander)
        if not rival or not self._is_preferred(frame, rival, held, avoid):
            return None
        models = deepcopy(self._models)  # the rival is on probation in its turn
        models.history.frames_lost, self._rival_odds = frames_lost, 0.0
        models.fusion.steer(rival)
        models.check(frame, rival, avoid)
        if models.confidence < models.needed:
            return None
        self._last, self._longest_leap = rival, 0.0
        return models

    def _is_preferred(self, frame: Frame, box: Box, held: Box, avoid: Sequence[Box]) -> bool:
        """Whether the earlier models have come to prefer `box` clearly to the `held` one."""
        if is_anothers(box, avoid) or (odds := self._fusion_odds(frame, box, held)) < _WORTH_A_LOOK:
            self._wait = _SEARCH_GAP
            return False
        self._wait, self._comparisons = _SEARCH_GAP + self._comparisons, self._comparisons + 1
        self._rival_odds = max(self._rival_odds + odds + self._network_odds(frame, box, held), 0.0)
        return self._rival_odds >= _CONVINCING

    def _is_excused(self, frames_lost: int) -> bool:
        """Hidden, the object would lose to any look-alike. But a leap may have landed on
        something else, whose strange parts only seem hidden, so it must first be seen whole."""
        is_hidden = self._state is not State.TRACKING and frames_lost <= _BRIEF_LOSS
        return is_hidden and self._views_owed <= 0

    def _note_leap(self, sizes: float) -> None:
        self._longest_leap = max(self._longest_leap, sizes)
        self._length = min(self._frames_found + _AFTER_LEAP, _LONGEST)
        if sizes >= _SHORTEST_LEAP:
            self._views_owed = _VIEWS_AFTER_LEAP

    def _candidate(self, frame: Frame, held: Box, bystander: Bystander | None) -> Box | None:
        self._wait -= 1
        if self._wait > 0 or not self._frames_found:  # until then, the usual search is the same
            return None
        box, confidence = self._models.fusion.search_beside(frame, held)
        self._wait = 1 if confidence > _PROMISING else _SEARCH_GAP
        if confidence < FOUND_THRESHOLD and bystander and (theirs := bystander.beside(held)):
            box, confidence = theirs, self._models.fusion.appearance_score(frame, theirs)
        return box if confidence >= FOUND_THRESHOLD else None

    def _fusion_odds(self, frame: Frame, rival: Box, held: Box) -> float:
        lead = _lead(self._models.fusion, frame, rival, held)
        if self._look_alike:
            lead += _lead(self._look_alike, frame, held, rival)
        away = distance(held, rival) / (1 + 2 * self._longest_leap)
        prior = min(_PRIOR - _DISTANCE_WEIGHT * math.log1p(away), _HIGHEST_PRIOR)
        return prior + _APPEARANCE_WEIGHT * lead

    def _network_odds(self, frame: Frame, rival: Box, held: Box) -> float:
        presence, fit = np.subtract(self._recognition(frame, rival), self._recognition(frame, held))
        presence = np.clip(presence, -_MOST_PRESENCE, _MOST_PRESENCE)
        return float(_PRESENCE_WEIGHT * presence + _FIT_WEIGHT * fit)

    def _recognition(self, frame: Frame, box: Box) -> tuple[float, float]:
        """The network's presence around `box`, and how well the mask that it recalls fits it."""
        if not (look := self._models.observer.look(frame, box)):
            return 0.0, 0.0
        recalled = look.recalled
        return recalled.presence, recalled.box.iou(box) if recalled.quality else 0.0


def _lead(fusion: FusionEngine, frame: Frame, first: Box, second: Box) -> float:
    lead = fusion.appearance_score(frame, first) - fusion.appearance_score(frame, second)
    return float(np.clip(lead, -_MOST_APPEARANCE, _MOST_APPEARANCE))
