"""The order in which an edited track is computed, and that it ends as a plain run does."""

from itertools import islice

import pytest

from parttrack import Keyframe, track
from parttrack.media.source import open_source
from parttrack.pipeline.incremental import EditableTrack
from parttrack.synthetic import Scene, glide, hidden
from parttrack.trackers.registry import TRACKER_NAMES
from tests.pipeline.scenes import save_images, square, squares, use_square_tracker


@pytest.fixture
def folder(tmp_path, monkeypatch):
    use_square_tracker(monkeypatch)
    return save_images(tmp_path / "two", (squares((10 + 2 * n, 20), (150, 70)) for n in range(30)))


def test_the_backward_pass_does_not_wait_for_the_end_of_the_video(folder):
    editable = EditableTrack(open_source(folder))
    editable.set_keyframes([Keyframe(3, 1, square(150, 70))], backward=True)
    assert [step.frame.index for step in editable.compute()][:7] == [3, 3, 2, 1, 0, 4, 5]


def test_a_correction_is_tracked_before_unfinished_objects_start_over(folder):
    keys = [Keyframe(0, 1, square(10, 20)), Keyframe(0, 2, square(150, 70))]
    editable = EditableTrack(open_source(folder))
    editable.set_keyframes(keys)
    assert len(list(islice(editable.compute(), 15))) == 15
    keys.append(Keyframe(12, 1, square(34, 20)))
    editable.set_keyframes(keys)
    assert [step.frame.index for step in editable.compute()][:4] == [12, 13, 14, 0]
    assert list(editable.rows()) == list(track(folder, keys))


@pytest.mark.parametrize("tracker", TRACKER_NAMES)
def test_corrections_among_objects_that_meet_and_vanish_give_a_plain_runs_rows(tmp_path, tracker):
    one = hidden(glide((20, 40, 36, 32), (110, 50, 36, 32), 36), range(12, 20))
    other = glide((110, 60, 36, 32), (20, 40, 36, 32), 36)
    frames = save_images(tmp_path / "frames", Scene([one, other], size=(180, 120)))
    keys = [Keyframe(3, 1, one[3]), Keyframe(0, 2, other[0]), Keyframe(10, 2, one[10])]
    keys += [Keyframe(24, 1, one[24]), Keyframe(15, 2, None)]
    editable = EditableTrack(open_source(frames), tracker)
    for count in (1, 2, 3, 4, 5, 2):
        editable.set_keyframes(keys[:count], backward=True)
        list(editable.compute())
        plain = track(frames, keys[:count], tracker=tracker, backward=True, cores=1)
        assert list(editable.rows()) == list(plain)
