"""The frame rate at which a track plays."""

from fractions import Fraction

import numpy as np

from parttrack.io.track_table import TrackTable
from parttrack.media.decoding import DEFAULT_RATE


def rate_of(track: TrackTable) -> Fraction:
    """The source's rate or, for images without one, the rate at which they were tracked."""
    if track.source.rate:
        return track.source.rate
    timed = track.table[(track.table["time"] > 0) & (track.table["frame"] > 0)]
    rate = np.median(timed["frame"] / timed["time"]) if len(timed) else 0
    return Fraction(min(rate, 100_000)).limit_denominator(1001) or DEFAULT_RATE
