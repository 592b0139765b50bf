"""Where a track can vouch for an object's place, and how far to cover where it cannot.

A tracker is often wrong before it doubts, and stays wrong after. So one warning sign puts under
suspicion all the frames round it, as far as the nearest on which the tracker is sure again.
Lengths are in box sizes: the square root of a box's area.
"""

import numpy as np

from parttrack.analysis.edges import TRAIL_LENGTH, Size
from parttrack.analysis.stretches import DOUBTFUL_BELOW
from parttrack.arrays import Doubles, Integers, Mask
from parttrack.io.track_table import OCCLUDED, RowArray, boxes_of, centres_of
from parttrack.rendering.series import running_max, runs_of

OUTWARD = np.array([-1, -1, 1, 1])
"""The way in which the left, top, right and bottom of a rectangle move as it grows."""

_SURE, _SETTLING = 0.7, 0.2
"""A suspicion ends where the confidence stays at least this high for so many seconds."""
_CERTAIN = 0.85
"""From this confidence on, an earlier occlusion is not held against an object that leaves."""
_LEAVING = 1.0
"""For so many seconds a box that runs into an edge may show any warning sign."""
_TURNING_AWAY = 2.0
"""For so many seconds it may seem occluded, as an object does that turns to go."""
_JUMP = 0.75
"""A box has jumped if it misses its expected place by this much more than it usually does."""
_SHRUNK = 0.7
"""A box has shrunk if it is less than this share of its full size."""
_SIZE_MEMORY, _REGROWTH = 1.0, 2.0
"""Its full size is its largest within so many seconds or, up to this factor, its keyframes'."""
_WHILE_OCCLUDED = _WHILE_SUSPECT = 0.25  # more margin
_LEAST_SPEED = 4.0
"""How far an unseen object may go in a second, on top of the speed at which it was last seen."""
_UNSEEN_WHILE_ADRIFT = 0.25
"""What a frame counts, where a lost one counts 1, if its box may be on something else."""
_LEAST_PIXELS = 4
_RATES = 5, 1000  # time lapses and slow motion count as so many frames a second


class Visit:
    """Consecutive frames on which one object may be in the picture. Each array has all of them.

    `rows` are its boxes, of which there is one at least, and `first` is the first frame's number.
    `doubtful` marks the frames that have no box or are in a doubtful stretch.
    """

    def __init__(self, rows: RowArray, first: int, doubtful: Mask, rate: float) -> None:
        count, at = len(doubtful), rows["frame"] - first

        def filled(values: Doubles, known: Integers = at) -> Doubles:
            return np.column_stack([np.interp(np.arange(count), known, each) for each in values.T])

        self._rate, self._boxed = float(np.clip(rate, *_RATES)), at
        self._keyframe, self._occluded = np.zeros((2, count), bool)
        self._keyframe[at], self._occluded[at] = rows["keyframe"], rows["state"] == OCCLUDED
        self._confidence = np.zeros(count)
        self._confidence[at] = np.where(rows["keyframe"], 1, rows["confidence"])
        self._centres, self._sides = filled(centres_of(rows)), filled(boxes_of(rows)[:, 2:])
        self._steps = np.diff(self._centres, axis=0, prepend=self._centres[:1])
        # A box that shrinks may have kept only a part of the object.
        self._full_sides = running_max(self._sides, self._frames_in(_SIZE_MEMORY))
        if rows["keyframe"].any():
            drawn = filled(self._sides[self._keyframe], np.flatnonzero(self._keyframe))
            self._full_sides = np.maximum(
                self._full_sides, np.minimum(drawn, _REGROWTH * self._sides)
            )
        self._sizes = np.maximum(np.sqrt(self._full_sides.prod(1)), 1)
        lurches = np.hypot(*np.diff(self._steps, axis=0, prepend=0).T)
        self._jump = _JUMP * self._sizes + np.median(lurches[at])
        shrunk = np.sqrt(self._sides.prod(1)) < _SHRUNK * self._sizes
        self._adrift = self._cut_off_from_keyframes()
        self._signs = doubtful | self._adrift | (lurches > self._jump)
        self._signs |= shrunk & (self._confidence < _SURE)
        self.suspect = self._spread(self._signs)
        """The frames that the track cannot vouch for."""

    def vouches_for_crossing(self, picture: Size, *, leaving: bool) -> bool:
        """Whether it is the object that leaves, or enters, and not something that took its box."""
        onward = slice(None, None, 1 if leaving else -1)
        last = self._boxed[onward][-1]
        frames = np.arange(len(self._signs))[onward]
        frames = frames[: np.argmax(frames == last) + 1]
        warnings = self._signs | (self._occluded & (self._confidence < _SURE))
        if (np.abs(2 * self._centres[last] - picture) + self._sides[last] >= picture).any():
            turning = frames[-self._frames_in(_TURNING_AWAY) :]
            warnings[turning] = self._signs[turning]
            warnings[frames[-self._frames_in(_LEAVING) :]] = False
        else:  # it is only heading for the edge
            warnings[last] |= self._confidence[last] < _SURE
        certain = np.flatnonzero((self._confidence[frames] >= _CERTAIN) & ~self._adrift[frames])
        return not (len(certain) and warnings[frames[certain[-1] + 1 :]].any())

    def corners(self, margin: float, by_an_edge: Mask) -> Doubles:
        """The rectangles to cover, which may be infinite.

        `by_an_edge` says whether the visit begins, and whether it ends, outside the picture.
        """
        margins = margin + np.clip(_SURE - self._confidence, 0, _SURE - DOUBTFUL_BELOW)
        margins += np.maximum(_WHILE_OCCLUDED * self._occluded, _WHILE_SUSPECT * self.suspect)
        reach = self._full_sides / 2 + np.maximum(margins * self._sizes, _LEAST_PIXELS)[:, None]
        boxes = np.hstack([self._centres - reach, self._centres + reach])
        corners, gone = boxes.copy(), np.where(self.suspect, np.inf, 0)
        unseen = (1 - self._confidence / _SURE).clip(0) ** 2  # 1 on a lost frame
        unseen = np.maximum(unseen, _UNSEEN_WHILE_ADRIFT * self._adrift)
        speeds = running_max(np.hypot(*self._steps.T), self._frames_in(_SETTLING))
        speeds += _LEAST_SPEED * self._sizes / self._rate
        # The same reasoning holds with time reversed.
        for order, entered in zip((1, -1), by_an_edge, strict=True):
            frames = np.arange(len(boxes))[::order]
            first_box = int(np.argmax(frames == self._boxed[::order][0]))
            if entered:
                crossing = frames[:first_box]
                corners[crossing] += self._way_in(frames[first_box:][:TRAIL_LENGTH])
                gone[crossing] = 0
            for first, end in runs_of(self.suspect[frames]):
                if first or entered:
                    # The object may have stayed where the track last vouched for it, and may
                    # have gone further from there on each frame on which it was not seen.
                    origin = frames[first - 1 if first else first_box]
                    run = frames[first or first_box : end]
                    gone[run] = np.minimum(gone[run], speeds[origin] * unseen[run].cumsum())
                    outer = np.maximum(corners[run] * OUTWARD, boxes[origin] * OUTWARD)
                    corners[run] = outer * OUTWARD
        return np.asarray(corners + gone[:, None] * OUTWARD)

    def _frames_in(self, seconds: float) -> int:
        return round(seconds * self._rate)

    def _cut_off_from_keyframes(self) -> Mask:
        """The boxes that the tracker reached only by finding the object somewhere unexpected.

        That may be a look-alike, of which a tracker soon grows sure. Only a keyframe can tell.
        """
        at, adrift = self._boxed, np.zeros(len(self._sizes), bool)
        moves, frames = np.diff(self._centres[at], axis=0), np.diff(at)[:, None]
        misses = [moves, moves - frames * self._steps[at[:-1]]]
        misses.append(moves - frames * self._steps[np.minimum(at[1:] + 1, at[-1])])
        far = np.linalg.norm(misses, axis=2).min(0) > self._jump[at[:-1]]
        pieces = np.append(0, np.cumsum(far))
        trusted = pieces[self._keyframe[at]]
        adrift[at] = ~np.isin(pieces, trusted if len(trusted) else np.bincount(pieces).argmax())
        return adrift

    def _spread(self, signs: Mask) -> Mask:
        unsure = running_max(signs | (self._confidence < _SURE), self._frames_in(_SETTLING / 2))
        suspect = np.zeros(len(signs), bool)
        for first, end in runs_of(unsure & ~self._keyframe):
            suspect[first:end] = signs[first:end].any()
        return suspect

    def _way_in(self, trail: Integers) -> Doubles:
        """What stretches the first box of `trail` to the edges that it may have come from."""
        travel = self._centres[trail[0]] - self._centres[trail]
        # Its first half a box of travel gives the heading, which it may change later.
        heading = travel[np.minimum(np.hypot(*travel.T), self._sizes[trail[0]] / 2).argmax()]
        toward = np.tile(heading, 2) * OUTWARD > np.hypot(*heading) / 4
        return np.where(toward, np.inf * OUTWARD, 0)
