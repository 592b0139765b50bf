"""Scenes on disk, and a tracker simple enough that its answers can be worked out by hand."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from parttrack.geometry import Box, is_taken
from parttrack.trackers import registry
from parttrack.trackers.contract import Tracker
from parttrack.trackers.result import Part, Result, State

SIDE = 10


def squares(*corners):
    """A black picture with a white square at each corner that is not None."""
    picture = np.zeros((100, 200, 3), np.uint8)
    for x, y in filter(None, corners):
        picture[y : y + SIDE, x : x + SIDE] = 255
    return picture


def square(x, y):
    return Box(x, y, SIDE, SIDE)


def save_images(folder, pictures):
    folder.mkdir()
    for index, picture in enumerate(pictures):
        Image.fromarray(picture).save(folder / f"{index}.bmp")
    return folder


class _SquareEngine:
    """Takes the square under its box; once lost, the first square anywhere that is not avoided."""

    def __init__(self, box):
        self.correct(None, box)

    def correct(self, frame, box):
        self.result = Result(box, State.TRACKING, 1.0, (Part(box, 1.0),))

    def update(self, frame, hint, avoid):
        bright = frame.grey(frame.bounds, (frame.height, frame.width)) > 128
        places = ndimage.find_objects(ndimage.label(bright)[0])
        seen = [Box(*map(float, (x.start, y.start, SIDE, SIDE))) for y, x in places]
        if self.result.found:
            seen = [box for box in seen if is_taken(box, [self.result.box])]
        else:
            seen = [box for box in seen if not is_taken(box, avoid)]
        if seen:
            self.correct(frame, seen[0])
        else:
            self.result = Result(self.result.box, State.LOST, 0.0)


@dataclass(frozen=True, kw_only=True, eq=False)
class SquareTracker(Tracker):
    def _start_engine(self, frame, box):
        return _SquareEngine(box)


def use_square_tracker(monkeypatch):
    monkeypatch.setattr(registry, "_tracker_class", lambda name: SquareTracker)
