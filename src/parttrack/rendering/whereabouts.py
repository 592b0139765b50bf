"""The rectangle that an object is taken to be within on each frame, whatever its tracker missed."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from parttrack.analysis.edges import Size
from parttrack.analysis.stretches import Stretch, StretchKind
from parttrack.arrays import Doubles, Mask
from parttrack.io.track_table import RowArray, is_located
from parttrack.rendering.series import runs_of
from parttrack.rendering.visits import OUTWARD, Visit


class Whereabouts(NamedTuple):
    """Each array has all the source's frames."""

    corners: Doubles
    """The left, top, right and bottom, within the picture; NaN if the object is not there."""
    widened: Mask
    """Where the rectangle is a guess."""
    absent: Mask
    outside: Mask


def whereabouts(
    rows: RowArray,
    stretches: Iterable[Stretch],
    count: int,
    picture: Size,
    rate: float,
    margin: float,
) -> Whereabouts:
    """For one object, from its rows and stretches in a source of `count` frames."""
    absent, outside, doubtful = np.zeros((3, count + 1), bool)  # with one for beyond either end
    for stretch in stretches:
        marks = {StretchKind.ABSENT: absent, StretchKind.OUTSIDE: outside}
        marks.get(stretch.kind, doubtful)[stretch.first : stretch.last + 1] = True
    located, visits = rows[is_located(rows)], dict[tuple[int, int], Visit]()
    # Stretches of `outside` that the track cannot vouch for count as lost, which joins visits.
    while True:
        visits.clear()
        unproven = np.zeros(count + 1, bool)
        for first, end in runs_of(~(absent | outside)[:count]):
            if len(boxes := located[slice(*located["frame"].searchsorted([first, end]))]):
                visit = visits[first, end] = Visit(boxes, first, doubtful[first:end], rate)
                for beyond, leaving in ((first - 1, False), (end, True)):
                    if outside[beyond]:
                        unproven[beyond] |= not visit.vouches_for_crossing(picture, leaving=leaving)
        if not unproven.any():
            break
        for first, end in runs_of(outside):
            if unproven[first] or unproven[end - 1]:
                outside[first:end], doubtful[first:end] = False, True
    widened = ~(absent | outside)[:count]
    corners = np.where(widened[:, None], np.inf * OUTWARD, np.nan)
    for (first, end), visit in visits.items():
        corners[first:end] = visit.corners(margin, outside[[first - 1, end]])
        widened[first:end] = visit.suspect
    return Whereabouts(corners.clip(0, picture * 2), widened, absent[:count], outside[:count])
