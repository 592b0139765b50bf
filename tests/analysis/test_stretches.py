from dataclasses import replace

import numpy as np
import pytest

import parttrack
from parttrack import Box, Row, State
from parttrack.analysis.remarks import GapRemarks
from parttrack.analysis.stretches import rank_doubtful, stretches_in
from tests.pipeline.scenes import save_images, squares

SIZE = (200, 100)
STILL = [Box(90, 40, 20, 20)]
LEAVING = [Box(x, 40, 20, 20) for x in range(120, 200, 4)]
"""20 boxes. The last has a fifth of its width inside."""


def rows_of(boxes, id=1, start=0, confidence=None, keyframes=()):
    """None is lost, "absent" is absent and "no row" has none."""
    rows = []
    for frame, box in enumerate(boxes, start):
        if box is None or box == "absent":
            rows.append(Row(frame, None, id, "", None, 0.0, State(box or "lost"), False))
        elif box != "no row":
            sure = (confidence or {}).get(frame, 0.9)
            rows.append(Row(frame, None, id, "", box, sure, State.TRACKING, frame in keyframes))
    return rows


def gaps(rows, frames=None, id=1):
    found = stretches_in(sorted(rows, key=lambda row: row.frame), SIZE, frames)
    return [(s.kind, s.first, s.last) for s in found if s.kind != "doubtful" and s.id == id]


@pytest.mark.parametrize(
    "turned",
    [
        lambda box: box,
        lambda box: box._replace(x=180 - box.x),
        lambda box: box._replace(x=40, y=box.x - 100),
        lambda box: box._replace(x=40, y=180 - box.x),
        lambda box: box.clipped(*SIZE),
    ],
)
def test_an_object_is_outside_after_it_leaves_and_before_it_enters(turned):
    boxes = [*map(turned, LEAVING), *[None] * 30]
    assert gaps(rows_of(boxes)) == [("outside", 20, 49)]
    assert gaps(rows_of(boxes[::-1])) == [("outside", 0, 29)]
    assert gaps(rows_of(boxes + boxes[::-1])) == [("outside", 20, 79)]
    assert not rank_doubtful(stretches_in(rows_of(boxes), SIZE))


def test_an_object_that_is_lost_while_it_crosses_the_edge_is_lost_until_it_has_crossed():
    assert gaps(rows_of(LEAVING[:16] + [None] * 34)) == [("lost", 16, 19), ("outside", 20, 49)]


@pytest.mark.parametrize(
    "boxes",
    [
        LEAVING[:10] + LEAVING[9:10] * 10,
        [Box(100 + n, 40, 20, 20) for n in range(20)],
        [Box(182 + n % 2, 40, 20, 20) for n in range(20)],
        [Box(20 + 4 * n, -3, 20, 20) for n in range(20)],
    ],
    ids=["stopped short", "far from the edge", "resting at the edge", "along the edge"],
)
def test_other_losses_are_in_an_unknown_place(boxes):
    assert gaps(rows_of(boxes + [None] * 30)) == [("lost", 20, 49)]


def test_an_object_that_turns_up_in_the_middle_came_back_at_an_unknown_time():
    assert gaps(rows_of(LEAVING + [None] * 30 + STILL * 20)) == [("lost", 20, 49)]
    assert gaps(rows_of(STILL * 20 + [None] * 30 + LEAVING[::-1])) == [("lost", 20, 49)]
    late = rows_of(LEAVING + [None] * 30 + LEAVING[9::-1])
    assert gaps(late) == [("outside", 20, 39), ("lost", 40, 49)]


def test_a_brief_find_elsewhere_is_no_return():
    boxes = LEAVING + [None] * 10 + STILL * 2 + [None] * 10
    assert gaps(rows_of(boxes)) == [("outside", 20, 29), ("outside", 32, 41)]
    assert gaps(rows_of(boxes, keyframes=[30])) == [("lost", 20, 29), ("lost", 32, 41)]


@pytest.mark.parametrize(("confidence", "kind"), [(0.55, "outside"), (0.85, "lost")])
def test_a_longer_find_is_a_return_only_if_it_is_confident(confidence, kind):
    boxes = LEAVING + [None] * 10 + STILL * 10 + [None] * 10
    rows = rows_of(boxes, confidence=dict.fromkeys(range(30, 40), confidence))
    assert gaps(rows) == [(kind, 20, 29), (kind, 40, 49)]


def test_frames_that_no_row_reaches_are_never_taken_to_be_outside():
    passing = rows_of(LEAVING[::-1] + LEAVING + [None] * 5, start=10)
    assert gaps(passing, 70) == [("no rows", 0, 9), ("outside", 50, 54), ("no rows", 55, 69)]
    other = rows_of(STILL * 70, id=2)
    assert gaps(passing + other, 70) == [("outside", 0, 9), ("outside", 50, 69)]


def test_doubts_are_ranked_by_their_sum_and_end_at_keyframes():
    confidence = {3: 0.4, 6: 0.2, 20: 0.1, 22: 0.3} | dict.fromkeys(range(30, 34), 0.25)
    rows = rows_of(STILL * 34 + [None] * 3 + STILL * 9, confidence=confidence, keyframes=[21])
    ranked = rank_doubtful(stretches_in(rows, SIZE))
    assert [(s.first, s.last) for s in ranked] == [(30, 36), (3, 6), (20, 20), (22, 22)]
    assert [s.doubt for s in ranked] == pytest.approx([6, 1.4, 0.9, 0.7])
    assert ranked[0].middle == 33


@pytest.mark.parametrize("seed", range(20))
def test_each_frame_without_a_box_is_in_one_stretch_and_each_doubt_in_one(seed):
    rng = np.random.default_rng(seed)
    pieces = [LEAVING, LEAVING[::-1], STILL * 2, [None] * 9, [None], ["absent"] * 2, ["no row"] * 3]
    boxes = STILL + [box for n in rng.integers(len(pieces), size=25) for box in pieces[n]]
    rows = [replace(row, confidence=rng.uniform(0.3, 1)) for row in rows_of(boxes, start=4)]
    found = stretches_in(rows, SIZE, len(boxes) + 9)
    bare = set(range(len(boxes) + 9)) - {row.frame for row in rows if row.box}
    assert sorted(n for s in found if s.kind != "doubtful" for n in s.frames) == sorted(bare)
    doubted = [n for s in found if s.kind == "doubtful" for n in s.frames]
    assert len(doubted) == len(set(doubted))
    assert {n for s in found if s.kind == "lost" for n in s.frames} <= set(doubted)
    assert {row.frame for row in rows if row.box and row.confidence < 0.45} <= set(doubted)
    assert not {n for s in found if s.kind in ("absent", "outside") for n in s.frames} & {*doubted}


def test_a_track_file_is_described_in_sentences(tmp_path):
    folder = save_images(tmp_path / "images", [squares()] * 20)
    rows = rows_of(STILL * 6 + [None] * 2 + STILL * 6 + ["absent"] * 2, start=1)
    parttrack.write_track(tmp_path / "track.csv", rows[::-1])
    found = parttrack.find_stretches(folder, tmp_path / "track.csv")
    assert GapRemarks(found).sentences({1: "Object 1"}) == [
        "Object 1 was lost on frames 7-8.",
        "Object 1 is marked absent on frames 15-16.",
        "Object 1 has no rows on frames 0, 17-19.",
    ]
    assert parttrack.doubtful_stretches(folder, rows) == [(1, 7, 8, "doubtful", 2)]
