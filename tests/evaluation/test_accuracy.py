import json

import pytest

from parttrack.trackers.registry import DEFAULT_TRACKER, TRACKER_NAMES, create
from tests.evaluation import accuracy

CURE = "If the drop is meant, run: python -m tests.evaluation.accuracy DATA"


FIGURES = json.loads(accuracy.FIGURES.read_text())


def drops(tracker, figures_of):
    cases = accuracy.synthetic_cases()
    scores = accuracy.measure(tracker, cases, range(accuracy.CHECKED_RUNS))
    return accuracy.drops(scores, cases, FIGURES[figures_of]["synthetic"])


@pytest.mark.parametrize("tracker", TRACKER_NAMES)
def test_accuracy_on_synthetic_scenes(tracker, request):
    if tracker == "guided":
        request.getfixturevalue("weights")
    assert not drops(tracker, tracker), CURE


@pytest.mark.parametrize("trackers", [("fusion", "wpm", "wpn"), ("guided",)], ids="+".join)
def test_accuracy_on_clips_of_real_video(trackers, real_data, request):
    if "guided" in trackers:
        request.getfixturevalue("weights")
    runs = accuracy.score_clips(real_data, trackers)
    found = {name: accuracy.paired_drop(run, FIGURES[name]["clips"]) for name, run in runs.items()}
    assert not any(found.values()), f"{found}. {CURE}"


def test_the_gate_notices_a_small_loss_on_every_clip():
    recorded = FIGURES[DEFAULT_TRACKER]["clips"]
    worse = {clip: {"AUC": 0.96 * scores["AUC"]} for clip, scores in recorded.items()}
    assert accuracy.paired_drop(worse, recorded)


class OffByTwo:
    def init(self, image, box):
        self.tracker = create()
        self.tracker.init(image, box)

    def update(self, image):
        result = self.tracker.update(image)
        return result.found, result.box.shifted(2, 0)


def test_the_gate_notices_boxes_that_are_two_pixels_off():
    assert drops(f"{__name__}:OffByTwo", DEFAULT_TRACKER)
