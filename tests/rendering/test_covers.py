"""The geometry of covers, for tracks that go wrong in known ways."""

from dataclasses import replace

import numpy as np
import pytest

import parttrack
from parttrack import Box
from parttrack.media.source import open_source
from tests.io.rows import rows_of
from tests.media.clips import write_clip

FRAMES, PICTURE = 120, Box(0, 0, 320, 180)
WALK = [Box(20 + 2 * n, 80, 20, 24) for n in range(FRAMES)]


@pytest.fixture(scope="module")
def covers_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "blank.mp4"
    blank = [np.zeros((180, 320, 3), np.uint8)] * FRAMES
    source = open_source(write_clip(path, blank, options={"preset": "ultrafast"}))
    return lambda rows, **options: parttrack.covers(source, rows, **options)


def track(boxes, confidences=(), keyframes=(0,), **options):
    """Sure rows, except on the ranges of frames that `confidences` pairs with a value."""
    rows = rows_of(boxes, keyframes=keyframes, **options)
    given = {frame: value for frames, value in confidences for frame in frames}
    return [replace(row, confidence=given.get(row.frame, 0.9)) for row in rows]


def shown(covers, truth=WALK):
    return [
        frame
        for frame, box in enumerate(truth)
        if not any(cover.intersection(box).area > 0.99 * box.area for cover in covers.at(frame))
    ]


def listed(covers, reason="widened"):
    reviews = (review for review in covers.review if review.reason == reason)
    return {frame for review in reviews for frame in range(review.first, review.last + 1)}


def test_a_sure_track_has_the_margin_and_nothing_to_review(covers_of):
    covers = covers_of(track([(100, 50, 20, 20)] * FRAMES), margin=0.25)
    assert covers.at(60) == [(95, 45, 30, 30)]
    assert covers.review == []


def test_a_loss_is_covered_more_and_more_up_to_the_whole_picture(covers_of):
    covers = covers_of(track([*WALK[:20], *["lost"] * 100]))
    areas = [covers.at(frame)[0].area for frame in range(19, FRAMES)]
    assert areas == sorted(areas)
    assert areas[1] < PICTURE.area / 4
    assert covers.at(60) == [PICTURE]
    assert set(range(20, FRAMES)) <= listed(covers) <= set(range(12, FRAMES))


def test_an_object_that_strays_while_lost_is_covered(covers_of):
    truth = [box.shifted(0, -5 * max(15 - abs(n - 55), 0)) for n, box in enumerate(WALK)]
    assert shown(covers_of(track([*WALK[:40], *["lost"] * 30, *WALK[70:]])), truth) == []


def test_a_brief_loss_spares_the_rest_of_the_picture(covers_of):
    covers = covers_of(track([*WALK[:50], "lost", *WALK[51:]]))
    assert covers.at(50)[0].area < PICTURE.area / 6
    assert {50} <= listed(covers) <= set(range(42, 59))


def test_a_box_is_suspect_from_before_its_first_doubt_until_it_is_sure_again(covers_of):
    # It slides off on to a passer-by, doubts only briefly, and comes back.
    boxes = [box.shifted(0, 3 * max(25 - abs(n - 55), 0)) for n, box in enumerate(WALK)]
    covers = covers_of(track(boxes, [(range(32, 78), 0.5), (range(54, 57), 0.3)]))
    assert shown(covers) == []
    assert set(range(32, 78)) <= listed(covers) <= set(range(24, 86))


def test_middling_confidence_alone_is_no_warning(covers_of):
    assert covers_of(track(WALK, [(range(30, 80), 0.55)])).review == []


def test_a_jump_is_listed_and_both_places_are_covered(covers_of):
    boxes = [box.shifted(0, 70 * (40 <= n < 60)) for n, box in enumerate(WALK)]
    covers = covers_of(track(boxes, [(range(40, 60), 0.55)]))
    assert shown(covers) == shown(covers, boxes) == []
    assert set(range(40, 60)) <= listed(covers)


def test_a_box_found_elsewhere_is_suspect_however_sure_until_a_keyframe_confirms_it(covers_of):
    boxes = [*WALK[:40], *["lost"] * 3, *(box.shifted(0, 70) for box in WALK[43:])]
    covers = covers_of(track(boxes))
    assert shown(covers) == []
    assert listed(covers) >= set(range(40, FRAMES))
    assert listed(covers_of(track(boxes, keyframes=(0, 60)))) <= set(range(32, 52))


@pytest.mark.parametrize("order", [1, -1])
def test_a_box_that_may_have_left_with_a_passer_by_clears_nothing(covers_of, order):
    face = Box(100, 80, 20, 24)
    boxes = [*[face] * 20, *(face.shifted(4 * n, 0) for n in range(54)), *["lost"] * 46][::order]
    frames = range(FRAMES)[::order]
    passing = frames[20:24]
    unsure = [(frames[20:], 0.75), (passing, 0.6)]
    covers = covers_of(track(boxes, unsure, frames[:1], occluded=passing))
    assert not listed(covers, "outside")
    assert covers.at(frames[-1]) == [PICTURE]
    assert listed(covers_of(track(boxes, unsure, frames[:1])), "outside") >= set(frames[80:])


def test_an_object_that_always_darts_about_is_not_taken_to_jump(covers_of):
    darting = [box.shifted(0, 30 * np.sin(1.3 * n)) for n, box in enumerate(WALK)]
    assert len(listed(covers_of(track(darting)))) < 10


def test_a_box_that_shrinks_on_to_a_part_keeps_the_whole_covered(covers_of):
    face = Box(100, 50, 60, 70)
    shares = np.interp(range(FRAMES), [20, 50], [1, 0.3])
    boxes = [Box(100, 50, 60 * share, 70 * share) for share in shares]
    covers = covers_of(track(boxes, [(range(20, FRAMES), 0.55)]))
    assert shown(covers, [face] * FRAMES) == []
    assert set(range(50, FRAMES)) <= listed(covers)


def test_a_keyframe_narrows_the_cover(covers_of):
    doubt = [(range(10, 110), 0.25)]
    before, after = (covers_of(track(WALK, doubt, keys)) for keys in ((0,), (0, 60)))
    assert after.at(62)[0].area < before.at(62)[0].area / 4
    assert 60 in listed(before) - listed(after)
    assert any("frame 59 of object 1" in remark for remark in before.remarks)


def test_frames_that_the_track_does_not_reach_are_covered_and_the_cure_is_named(covers_of):
    covers = covers_of(track(WALK[50:70], keyframes=(50,), start=50))
    assert covers.at(0) == covers.at(119) == [PICTURE]
    assert shown(covers) == []
    assert listed(covers) >= {*range(50), *range(70, FRAMES)}
    assert all(flag in " ".join(covers.remarks) for flag in ("--backward", "--end"))


def test_an_absent_mark_uncovers_its_own_rows_only_and_they_are_listed(covers_of):
    covers = covers_of(track([*WALK[:10], *["absent"] * 11], id=7, label="Ann"))
    assert shown(covers) == sorted(listed(covers, "absent")) == list(range(10, 21))
    assert listed(covers) == set(range(21, FRAMES))
    assert "Object 7 (Ann) is not hidden where it is marked absent. Review frames 10-20." in (
        covers.remarks
    )


def test_the_picture_is_clear_once_an_object_has_left_and_that_is_listed(covers_of):
    leaving = [Box(200 + 4 * n, 80, 20, 24) for n in range(28)]
    covers = covers_of(track([*leaving, *["lost"] * 92]))
    assert shown(covers, [Box(200 + 4 * n, 80, 20, 24).clipped(320, 180) for n in range(30)]) == []
    assert listed(covers, "outside") >= set(range(32, FRAMES))
    assert not any(covers.at(frame) for frame in range(32, FRAMES))


def test_an_object_that_is_crossing_the_edge_is_covered_on_that_side_alone(covers_of):
    truth = [Box(200 + 2 * n, 80, 20, 24).clipped(320, 180) for n in range(58)]
    covers = covers_of(track([*truth[:50], *["lost"] * 70]))
    assert shown(covers, truth) == []
    assert min(covers.at(frame)[0].x for frame in range(50, 58)) > 250


def test_every_stretch_to_review_is_named(covers_of):
    covers = covers_of(track(["absent" if n % 4 else box for n, box in enumerate(WALK)]))
    assert any(remark.endswith("113-115, 117-119.") for remark in covers.remarks)


def test_an_object_that_seems_occluded_only_as_it_turns_to_go_has_left(covers_of):
    face = Box(160, 80, 20, 24)
    boxes = [*[face] * 20, *(face.shifted(4 * n, 0) for n in range(39)), *["lost"] * 61]
    going = range(20, 59)
    covers = covers_of(track(boxes, [(going, 0.6)], occluded=going))
    assert not any(covers.at(frame) for frame in range(70, FRAMES))
