"""Keeps an object apart from a look-alike that is tracked too. Only motion can tell them apart."""

from collections.abc import Sequence

import numpy as np

from parttrack.geometry import Box
from parttrack.trackers.avoidance import boxes_in
from parttrack.trackers.fusion.localiser import Localiser, Response
from parttrack.trackers.fusion.motion import distance

MERGED = 0.2
"""Above this IoU the two form one blob, which says little about either's box."""
_NEAR = 3.0  # times the box
_SIMILAR_AREA, _SIMILAR_COLOUR = 2.5, 0.75
_MERGED_PRIOR_WIDTH = 0.12  # of the object's size


def nearest_look_alike(
    localiser: Localiser, response: Response, others: Sequence[Box]
) -> Box | None:
    """The closest of `others` that is near the window's box, and like it in size and colour."""
    own = response.window.box
    for other in sorted(boxes_in(own.scaled(_NEAR), others), key=lambda box: distance(box, own)):
        if 1 / _SIMILAR_AREA < other.area / own.area < _SIMILAR_AREA:
            theirs, ours = (localiser.colour_similarity(response, box) for box in (other, own))
            if theirs > _SIMILAR_COLOUR * ours:
                return other
    return None


def on_own_side(response: Response, other: Box) -> Response:
    """`response` without the places that are nearer to `other` than to where the object should be."""
    own, (x, y) = response.window.box, response.places()
    to_own, to_other = ((x - cx) ** 2 + (y - cy) ** 2 for cx, cy in (own.centre, other.centre))
    weights = (to_own <= to_other).astype(np.float32)
    if own.iou(other) > MERGED:
        weights *= np.exp(-to_own / (2 * _MERGED_PRIOR_WIDTH**2 * own.area))
    return response._replace(scores=response.scores * weights)
