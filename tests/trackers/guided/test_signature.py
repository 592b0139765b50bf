"""Spotting an object in a drawn scene where three things of one shape change places."""

import numpy as np
import pytest

from parttrack import Box
from parttrack.sam2 import Features
from parttrack.synthetic import Scene
from parttrack.trackers.guided.crop import coverage
from parttrack.trackers.guided.models import Models
from parttrack.trackers.guided.observer import Observer
from parttrack.trackers.guided.options import GuidedOptions
from parttrack.trackers.guided.signature import Signature
from parttrack.vision.frame import Frame

PLACES = [Box(40, 50, 44, 44), Box(380, 90, 44, 44), Box(230, 390, 44, 44)]
PATHS = [[PLACES[number], PLACES[number - 1]] for number in range(3)]
BEFORE, AFTER = map(Frame, Scene(PATHS, size=(480, 480), noise=2))


@pytest.mark.usefixtures("weights")
@pytest.mark.parametrize("path", PATHS)
def test_a_scan_of_the_whole_frame_peaks_on_the_object(path):
    likeness = Models(GuidedOptions(), BEFORE, path[0]).scan(AFTER, AFTER.bounds)
    row, column = (np.array(np.unravel_index(likeness.argmax(), likeness.shape)) + 0.5) * 480 / 14
    assert (column, row) == pytest.approx(path[1].centre, abs=480 / 14)


@pytest.mark.usefixtures("weights")
@pytest.mark.parametrize("path", PATHS)
def test_the_features_without_colour_tell_the_object_from_the_ground(path):
    before, after = map(Frame, Scene([path], size=(480, 480), noise=2))
    likeness = Observer(GuidedOptions(), before, path[0]).scan(after, after.bounds)
    assert coverage(path[1].scaled(1.5), after.bounds, 14).flat[likeness.argmax()]


def picture_of(*kinds):
    """Features in which the first cells are of these kinds, and a mask of the very first."""
    coarse = np.zeros((14 * 14, 256), np.float32)
    coarse[range(len(kinds)), kinds] = 1
    logits = np.full((56, 56), -1, np.float32)
    logits[:4, :4] = 1
    return Features(coarse, coarse, coarse), logits


def test_the_signature_follows_a_change_and_keeps_the_first_view():
    signature, (both, _) = Signature(*picture_of(0)), picture_of(0, 1, 2)
    assert signature.likeness(both)[0, :3] == pytest.approx([1, 0, 0], abs=0.02)
    for _ in range(30):
        signature.learn(*picture_of(1))
    assert signature.likeness(both)[0, :3] == pytest.approx([5**-0.5, 2 * 5**-0.5, 0], abs=0.02)
