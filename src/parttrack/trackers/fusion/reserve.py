"""A copy of the object's appearance from before it was hidden.

Something that covers the object slowly is learned little by little, until the box leaves with it.
Learning less would lose objects that turn or bend. So for a while after an occlusion the copy
checks the box, and if that has come to hold other colours and patterns, looks for the object.
"""

import pickle
from collections.abc import Callable

from parttrack.trackers.fusion.appearance import Appearance, Candidate
from parttrack.trackers.fusion.finder import Finder
from parttrack.trackers.fusion.pose import Pose
from parttrack.trackers.fusion.search import Search
from parttrack.trackers.fusion.verdict import Situation
from parttrack.vision.frame import Frame

_COPY_EVERY, _CHECK_EVERY, _WATCH_FOR = 16, 3, 60  # frames
_FAMILIAR_PEAK, _FAMILIAR_COLOUR = 0.35, 0.85  # of the usual ones
_RECOGNISED = 0.6  # presence
_BETTER_COLOUR = 0.1
_SAME_PLACE = 0.5  # overlap


class Reserve:
    def __init__(self, appearance: Appearance, pose: Pose, finder: Finder) -> None:
        # An object coming out from behind something deserves a second look at the same place.
        self._search = Search(finder, places_to_remember=0)
        # The older copy is the one used: an occluder has often begun to show in the newer.
        self._older = self._newer = _copy(appearance, pose)
        self._opened: tuple[Appearance, Pose] | None = None
        self._clear_frames = self._watched_frames = self._frames_left = 0

    @property
    def is_watching(self) -> bool:
        return self._frames_left > 0

    @property
    def is_due(self) -> bool:
        """Whether this frame is one to `check`."""
        return self.is_watching and self._watched_frames % _CHECK_EVERY == 0

    def note(self, appearance: Appearance, pose: Pose, *, clear: bool, hidden: bool) -> None:
        """End a frame on which the object was in `clear` view, `hidden` at all, or neither."""
        if hidden or self.is_watching:
            self._frames_left = _WATCH_FOR if hidden else self._frames_left - 1
            self._watched_frames += 1
        elif clear:
            self._clear_frames += 1
            if self._clear_frames % _COPY_EVERY == 0:
                self._older, self._newer = self._newer, _copy(appearance, pose)
                self._opened = None

    def check(
        self,
        frame: Frame,
        now: Pose,
        is_allowed: Callable[[Pose], bool],
        situation: Situation,
        *,
        clear: bool,
    ) -> Candidate | None:
        """The object, if the copy finds it somewhere other than `now`."""
        appearance, then = self._opened = self._opened or pickle.loads(self._older)
        sighting, usual = appearance.look(frame, then.at(now.centre)), appearance.expectation
        if sighting.central_peak > _FAMILIAR_PEAK * usual.peak:
            if clear:
                self._stand_down()
            return None
        colour = appearance.root.resemblance(sighting.window, 0j)
        if colour > _FAMILIAR_COLOUR * usual.colour:
            return None
        found: Candidate | None = appearance.examine(sighting, situation)
        if not (found and found.presence > _RECOGNISED and is_allowed(found.pose)):
            found = self._search.step(frame, appearance, then, is_allowed, situation)
        if found is None or found.pose.box.iou(now.box) > _SAME_PLACE:
            return None
        return found if found.evidence.colour > colour + _BETTER_COLOUR else None

    def restore(self) -> tuple[Appearance, Pose]:
        """The copy to go on with, and the object's pose when it was made."""
        self._stand_down()
        self._newer = self._older
        appearance, pose = pickle.loads(self._older)
        return appearance, pose

    def _stand_down(self) -> None:
        self._frames_left = 0
        self._search.reset()


def _copy(appearance: Appearance, pose: Pose) -> bytes:
    """Pickling is several times quicker than `deepcopy`, and this protocol copies arrays once."""
    return pickle.dumps((appearance, pose), protocol=5)
