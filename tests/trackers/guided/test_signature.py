"""Spotting an object in a drawn scene where three things of one shape change places."""

import numpy as np
import pytest

from parttrack import Box
from parttrack.synthetic import Scene
from parttrack.trackers.guided.engine import GuidedEngine
from parttrack.trackers.guided.options import GuidedOptions
from parttrack.vision.frame import Frame

pytestmark = pytest.mark.usefixtures("weights")

PLACES = [Box(40, 50, 44, 44), Box(380, 90, 44, 44), Box(230, 390, 44, 44)]
PATHS = [[PLACES[number], PLACES[number - 1]] for number in range(3)]
BEFORE, AFTER = map(Frame, Scene(PATHS, size=(480, 480), noise=2))


@pytest.mark.parametrize("path", PATHS)
def test_a_scan_of_the_whole_frame_peaks_on_the_object(path):
    likeness = GuidedEngine(GuidedOptions(), BEFORE, path[0])._scan(AFTER, AFTER.bounds)
    row, column = (np.array(np.unravel_index(likeness.argmax(), likeness.shape)) + 0.5) * 480 / 14
    assert (column, row) == pytest.approx(path[1].centre, abs=480 / 14)
