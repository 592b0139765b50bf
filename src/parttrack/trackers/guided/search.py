"""Where to look for a lost object: in wide crops that cover the frame in turn."""

import math

import numpy as np

from parttrack.geometry import Box
from parttrack.trackers.guided.observer import Observer
from parttrack.vision.frame import Frame

_REACH = 8.0  # a crop's side, in objects
_LEAST_PRESENCE, _LEAST_QUALITY = -1.0, 0.3  # of a lead, which a closer look must then confirm


class Search:
    """The progress of the search during one loss."""

    def __init__(self) -> None:
        self._turns = self._crops = 0
        self._has_paused = False

    def rests(self) -> bool:
        """Take a turn. Every third is left for a look at the place that `fusion` proposes."""
        self._turns += 1
        return self._turns % 3 == 0

    def pause(self) -> None:
        """Leave the next turn to `fusion`'s place too, but not twice running."""
        if not self._has_paused:
            self._turns = 2
        self._has_paused = True

    def step(self, frame: Frame, observer: Observer, last: Box) -> Box | None:
        """A place in the next crop that deserves a closer look."""
        look = observer.look(frame, last, search_region(self._crops, last, frame.bounds))
        self._crops, self._has_paused = self._crops + 1, False
        if (
            not look
            or look.recalled.presence < _LEAST_PRESENCE
            or look.recalled.quality < _LEAST_QUALITY
        ):
            return None
        lead = look.recalled
        # So small a mask gives a rough size, so meet the last one half-way.
        sides = math.sqrt(lead.box.w * last.w), math.sqrt(lead.box.h * last.h)
        return Box.around(*lead.box.centre, *sides)


def search_region(turn: int, last: Box, frame: Box) -> Box:
    """Every third crop is around `last`. The others tile the frame, the nearest tile first."""
    side = max(_REACH * math.sqrt(last.area), 3 * last.w, 3 * last.h)
    side = min(side, max(frame.w, frame.h, 2 * last.w, 2 * last.h))
    if turn % 3 == 0:
        return Box.around(*last.centre, side, side)
    centres = [
        (x, y) for x in _centres(frame.w, side, last.w) for y in _centres(frame.h, side, last.h)
    ]
    centres.sort(key=lambda centre: math.dist(centre, last.centre))
    return Box.around(*centres[(turn - turn // 3 - 1) % len(centres)], side, side)


def _centres(length: float, side: float, overlap: float) -> list[float]:
    """The middles of the fewest tiles that cover `length` and overlap by `overlap`."""
    if length <= side:
        return [length / 2]
    count = math.ceil((length - side) / (side - overlap)) + 1
    return list(np.linspace(side / 2, length - side / 2, count).tolist())
