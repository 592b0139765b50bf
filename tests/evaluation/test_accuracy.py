import json

import pytest

from parttrack.trackers.registry import DEFAULT_TRACKER, TRACKER_NAMES, create
from tests.evaluation import accuracy

CURE = "If the drop is meant, run: python -m tests.evaluation.accuracy DATA"


def drops(tracker, group, cases, figures_of=None):
    figures = json.loads(accuracy.FIGURES.read_text())[figures_of or tracker][group]
    scores = accuracy.measure(tracker, cases, range(accuracy.CHECKED_RUNS))
    return accuracy.drops(scores, cases, figures)


@pytest.mark.parametrize("tracker", TRACKER_NAMES)
def test_accuracy_on_synthetic_scenes(tracker):
    assert not drops(tracker, "synthetic", accuracy.synthetic_cases()), CURE


@pytest.mark.parametrize("tracker", TRACKER_NAMES)
def test_accuracy_on_real_video(tracker, real_data):
    assert not drops(tracker, "real", accuracy.real_cases(real_data)), CURE


class OffByTwo:
    def init(self, image, box):
        self.tracker = create()
        self.tracker.init(image, box)

    def update(self, image):
        result = self.tracker.update(image)
        return result.found, result.box.shifted(2, 0)


def test_the_gate_notices_boxes_that_are_two_pixels_off():
    assert drops(f"{__name__}:OffByTwo", "synthetic", accuracy.synthetic_cases(), DEFAULT_TRACKER)
