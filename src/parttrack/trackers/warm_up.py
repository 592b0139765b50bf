"""Compiling a tracker before a loop that is timed or must not stall."""

import numpy as np

from parttrack.trackers.contract import Tracker


def warm_up(tracker: Tracker) -> None:
    """Track, lose and find a target, so that every kernel of `tracker` is loaded or compiled."""
    texture = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
    tracker.init(texture, (60, 40, 40, 40))
    for frame in (texture, texture, *[np.zeros_like(texture)] * 3, texture, texture):
        tracker.update(frame)
