"""An object that was boxed at the picture's border may be only partly in view.

As it comes in, a strip opens between its box and that border. The box takes in each strip until
one is background, by its colours or by standing still.
"""

import numpy as np

from parttrack.arrays import Floats
from parttrack.geometry import Box
from parttrack.vision.colour import BIN_COUNT, LEVELS, colour_bins
from parttrack.vision.frame import Frame

_TOUCHING = 0.03  # of the box's side, plus a pixel
_STRIP = 0.08  # of the box's side, plus two pixels
_SAMPLES = 24
_FOREIGN_SHARE = 0.15  # of a strip's pixels, whose colours the ground beside it lacks
_STANDING_STILL = 0.06  # the strip's change in place, over its change when moved with the object
_MOST_STEP, _MOST_GROWTH = 2.5, 8.0  # times the area: at once, and in all


class Entrance:
    """Sides are numbered as in `Box.corners`."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self._most_area = _MOST_GROWTH * box.area
        touching = [
            side
            for side in range(4)
            if abs(_gap(box, frame, side)) < _TOUCHING * _depth(box, side) + 1
        ]
        # A box that spans the picture is a region of the scene, not something that comes in.
        self._strips = {
            side: _border_strip(frame, box, side) for side in touching if side ^ 2 not in touching
        }

    def close(self) -> None:
        """Stop growing the box: the object has jumped, so what lies behind it is not more of it."""
        self._strips.clear()

    def grown(self, frame: Frame, box: Box) -> Box:
        """`box`, out to each border that the object still reaches."""
        for side, (region, before) in list(self._strips.items()):
            gap = _gap(box, frame, side)
            if gap < _depth(region, side):
                continue
            strip = _strip(box, frame, side, 0, gap)
            moved = frame.grey(_strip(region, frame, side, gap, _depth(region, side)), before.shape)
            in_place = np.var(frame.grey(region, before.shape) - before)
            stands_still = in_place < _STANDING_STILL * np.var(moved - before)
            extended = _strip(box, frame, side, 0, gap + _depth(box, side))
            too_large = extended.area > min(self._most_area, _MOST_STEP * box.area)
            if stands_still or too_large or _is_ground(frame, strip, side):
                del self._strips[side]
            else:
                box = extended
                self._strips[side] = _border_strip(frame, box, side)
        return box


def _depth(box: Box, side: int) -> float:
    return box.h if side % 2 else box.w


def _gap(box: Box, frame: Frame, side: int) -> float:
    """From the box to the border; negative where it hangs over."""
    return (box.corners[side] - frame.bounds.corners[side]) * (1 if side < 2 else -1)


def _strip(box: Box, frame: Frame, side: int, start: float, depth: float) -> Box:
    """As wide as `box` along the border, from `start` pixels inside it."""
    near = start if side < 2 else frame.bounds.corners[side] - start - depth
    return box._replace(y=near, h=depth) if side % 2 else box._replace(x=near, w=depth)


def _border_strip(frame: Frame, box: Box, side: int) -> tuple[Box, Floats]:
    region = _strip(box, frame, side, 0, _STRIP * _depth(box, side) + 2)
    return region, frame.grey(region, (_SAMPLES, _SAMPLES))


def _is_ground(frame: Frame, strip: Box, side: int) -> bool:
    """Whether nearly all of the strip's colours, or ones close to them, also lie beside it."""
    from scipy.ndimage import maximum_filter  # slow to import, and seldom needed

    wide = strip.scaled(3, 1) if side % 2 else strip.scaled(1, 3)
    bins = colour_bins(frame.colour(wide, (3 * _SAMPLES, 3 * _SAMPLES), taps=2))
    # The box may have missed some of the object, so what lies right beside it is left out.
    borders = np.multiply(_SAMPLES, (0.6, 1, 2, 2.4)).astype(int)
    before, _, inside, _, after = np.split(bins, borders, axis=side % 2)
    own, beside = (
        np.bincount(one.ravel(), minlength=BIN_COUNT).reshape(LEVELS, LEVELS, LEVELS)
        for one in (inside, np.append(before, after))
    )
    foreign = np.maximum(own - 2 * maximum_filter(beside, 3), 0)
    return bool(foreign.sum() < _FOREIGN_SHARE * inside.size)
