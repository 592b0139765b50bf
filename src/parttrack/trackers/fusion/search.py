"""Finding a lost object again: the ferns propose, and the root verifies."""

from collections import deque
from collections.abc import Callable
from itertools import islice

from parttrack.geometry import Box
from parttrack.trackers.fusion.appearance import Appearance, Candidate
from parttrack.trackers.fusion.finder import Finder
from parttrack.trackers.fusion.pose import Pose
from parttrack.trackers.fusion.verdict import REGAIN_FAR, SURE, Situation
from parttrack.vision.frame import Frame

_MOST_PROPOSALS, _LOOKS = 12, 3  # a frame
_SAME_PLACE = 0.5  # overlap
_FRAMES_TO_CONVINCE = 3
_WORTH_ANOTHER_LOOK = 0.3  # presence
_MOST_GROWTH = 2.5
_RIVAL_WEIGHT = 0.35
_SHAPE_HASTE = 1.5
# Further than it could have moved since the search began, in its own sizes, it must look better.
_REACH, _REACH_A_STEP, _LEAP_DOUBT = 2.0, 0.1, 0.3


class Search:
    """Keeps the best place so far as a lead, and fits its shape a little better on each frame."""

    def __init__(self, finder: Finder, *, places_to_remember: int) -> None:
        self._tried: deque[Box] = deque(maxlen=places_to_remember)
        """Places lately looked at, which are passed over so that the next best get a turn."""
        self._finder = finder
        self.reset()

    def reset(self) -> None:
        self._lead: Pose | None = None
        self._convincing_frames = self._steps = 0
        self._tried.clear()

    def step(
        self,
        frame: Frame,
        appearance: Appearance,
        last: Pose,
        is_allowed: Callable[[Pose], bool],
        situation: Situation,
    ) -> Candidate | None:
        """One frame's share of the search; the object, if that is enough to be sure of it."""
        lead = self._lead
        proposals = self._finder.propose(frame, last, appearance.root.histograms)
        fresh = filter(self._is_untried, islice(proposals, _MOST_PROPOSALS))
        places = [lead] if lead else []
        places += islice(filter(is_allowed, fresh), _LOOKS - len(places))
        self._tried.extend(place.box for place in places if place is not lead)
        sightings = [appearance.look(frame, place) for place in places]
        sightings = [sighting for sighting in sightings if is_allowed(sighting.pose)]
        if not sightings:
            self._lead = None
            self._tried.clear()
            return None
        clearest = max(sightings, key=lambda seen: seen.score - _RIVAL_WEIGHT * seen.rival)
        best = appearance.examine(clearest, situation)
        pose = best.fit.applied(best.pose, _SHAPE_HASTE)
        same = lead is not None and abs(pose.centre - lead.centre) < pose.size
        run = self._convincing_frames + 1 if same else 1
        self._steps += 1
        leapt = abs(pose.centre - last.centre) > (_REACH + _REACH_A_STEP * self._steps) * last.size
        presence = best.presence - _LEAP_DOUBT * (leapt and situation is Situation.ORDINARY)
        self._convincing_frames = run if presence > REGAIN_FAR else 0
        plausible = 1 / _MOST_GROWTH < pose.size / last.size < _MOST_GROWTH
        self._lead = pose if plausible and presence > _WORTH_ANOTHER_LOOK else None
        sure = presence > SURE or self._convincing_frames >= _FRAMES_TO_CONVINCE
        return best if sure else None

    def _is_untried(self, place: Pose) -> bool:
        box = place.box
        return not any(
            box.iou(tried) > _SAME_PLACE for tried in self._tried if abs(tried.x - box.x) < box.w
        )
