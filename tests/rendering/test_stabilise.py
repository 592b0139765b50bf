"""Scenes filmed by a camera whose shake is known, with boxes that tremble as a tracker's do."""

from dataclasses import replace
from fractions import Fraction

import cv2
import numpy as np
import pytest
from scipy import ndimage

import parttrack
from parttrack.rendering.stabilise import Anchors
from tests.io.rows import rows_of
from tests.media.clips import read_plainly, write_clip

FRAMES, SIZE = 30, (320, 200)
MARKS = 70 + 60j, 250 + 140j, 240 + 55j
NOISE = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(400, 640)), 2)
WALL = (140 + 200 * NOISE).clip(60, 220).astype(np.uint8)


def film(path, poses):
    """A point of the wall, measured from the first view's corner, is at factor · point + shift."""
    pictures = []
    for factor, shift in poses:
        corner = factor * (0.5 - 160 + (0.5 - 100) * 1j) + shift - (0.5 + 0.5j)
        matrix = [[factor.real, -factor.imag, corner.real], [factor.imag, factor.real, corner.imag]]
        grey = cv2.warpAffine(WALL, np.array(matrix), SIZE, flags=cv2.INTER_CUBIC)
        pictures.append(np.dstack([grey] * 3))
    return write_clip(path, pictures, options={"qp": "0"})  # lossy coding moves a faint wall


def shaking(turn=0.0):
    steps = np.random.default_rng(1).normal(size=(FRAMES, 4)).view(complex)
    factors = 1 + turn * steps[:, 0]
    return list(zip(factors, 2 * steps[:, 1] + (1 - factors) * (160 + 100j), strict=True))


def marked(poses, marks, side=30, lost=()):
    rng, rows = np.random.default_rng(2), []
    for id, mark in enumerate(marks, 1):
        points = [
            factor * mark + shift + complex(*rng.normal(0, 0.8, 2)) for factor, shift in poses
        ]
        boxes = [parttrack.Box.around(at.real, at.imag, side, side) for at in points]
        rows += rows_of(["lost" if (id, n) in lost else box for n, box in enumerate(boxes)], id)
    return rows


def stabilised(tmp_path, poses, rows, **options):
    clip = film(tmp_path / "in.mp4", poses)
    remarks = parttrack.render(clip, rows, tmp_path / "out.mp4", stabilise=True, **options)
    return [picture[..., 1].copy() for _, picture in read_plainly(tmp_path / "out.mp4")], remarks


def shake(pictures, points=((50, 50), (270, 50), (50, 150), (270, 150))):
    """How far the points move from each picture to the next, by OpenCV's optical flow."""
    start = np.float32(points)
    ends = [cv2.calcOpticalFlowPyrLK(pictures[0], each, start, None)[0] for each in pictures]
    return np.linalg.norm(np.diff(ends, axis=0), axis=2).max(axis=1)


@pytest.mark.parametrize(("count", "turn", "side"), [(1, 0, 14), (1, 0, 110), (2, 0.01, 30)])
def test_the_whole_wall_stands_still_and_no_border_shows(tmp_path, count, turn, side):
    poses = shaking(turn)
    pictures, remarks = stabilised(tmp_path, poses, marked(poses, MARKS[:count], side))
    assert pictures[0].shape[::-1] == SIZE
    assert shake(pictures).mean() < 0.15
    assert min(picture.min() for picture in pictures) > 40
    assert "enlarged by" in remarks[0]


def test_a_mark_that_is_lost_and_found_makes_no_jump(tmp_path):
    poses = shaking(0.01)
    rows = marked(poses, MARKS, lost={(3, frame) for frame in range(10, 20)})
    pictures, remarks = stabilised(tmp_path, poses, rows)
    assert shake(pictures).max() < 0.3
    assert remarks[0] == "Object 3 was lost on frames 10-19."


def test_an_occluded_mark_is_left_out_while_two_others_hold_the_picture(tmp_path):
    poses = shaking(0.01)
    dragged = [
        replace(row, box=row.box.shifted(3 * (row.frame - 9), 0), state=parttrack.State.OCCLUDED)
        if row.id == 3 and row.frame >= 10
        else row
        for row in marked(poses, MARKS)
    ]
    assert shake(stabilised(tmp_path, poses, dragged)[0]).max() < 0.3


def test_frames_with_nothing_to_hold_are_named(tmp_path):
    poses = shaking()
    rows = marked(poses, MARKS[:1], lost={(1, 10), (1, 11)})
    pictures, remarks = stabilised(tmp_path, poses, rows)
    assert shake(pictures[12:]).mean() < 0.15
    assert "no box to hold on frames 10-11" in remarks[-1]


def test_a_long_pan_has_black_borders_unless_a_smaller_view_is_followed(tmp_path):
    poses = [(factor, shift + 4 * n) for n, (factor, shift) in enumerate(shaking())]
    rows = marked(poses, [100 + 100j])
    pictures, remarks = stabilised(tmp_path, poses, rows)
    assert pictures[0][:, :40].max() < 5 < pictures[15][20:-20, 20:40].min()
    assert "black" in remarks[0]
    pictures, remarks = stabilised(tmp_path, poses, rows, follow=(96, 80))
    assert shake(pictures, [(48, 40)]).mean() < 0.15
    assert pictures[20] == pytest.approx(WALL[160:240, 212:308], abs=45)
    assert remarks == []


def test_a_moving_object_among_the_marks_is_pointed_out(tmp_path):
    poses = shaking()
    walker = rows_of([(40 + 4 * n, 130, 30, 30) for n in range(FRAMES)], 4)
    _, remarks = stabilised(tmp_path, poses, marked(poses, MARKS) + walker)
    assert "Choose fixed ones" in remarks[0]


def test_roll_is_cancelled_in_a_video_whose_pixels_are_not_square(tmp_path):
    poses = shaking(0.02)
    wide = [picture for _, picture in read_plainly(film(tmp_path / "wide.mp4", poses))]

    def squeezed(stream):
        stream.cctx.sample_aspect_ratio = Fraction(2)

    narrow = [cv2.resize(picture, (160, 200), interpolation=cv2.INTER_AREA) for picture in wide]
    clip = write_clip(tmp_path / "in.mp4", narrow, options={"qp": "0"}, prepare=squeezed)
    rows = [
        replace(row, box=row.box._replace(x=row.box.x / 2, w=row.box.w / 2))
        for row in marked(poses, MARKS[:2], 40)
    ]
    parttrack.render(clip, rows, tmp_path / "out.mp4", stabilise=True)
    pictures = [picture[..., 1].copy() for _, picture in read_plainly(tmp_path / "out.mp4")]
    assert shake(pictures, [(30, 150), (130, 50)]).mean() < 0.25


def test_a_blank_picture_is_held_by_its_boxes(tmp_path):
    clip = write_clip(tmp_path / "in.mp4", [np.full((64, 96, 3), 90, np.uint8)] * 3)
    parttrack.render(clip, rows_of([(-4, 9, 9, 0.5)] * 3), tmp_path / "out.mp4", stabilise=True)
    assert np.ptp(read_plainly(tmp_path / "out.mp4")[2][1][:, 10:]) < 3


def test_objects_that_meet_do_not_spin_or_zoom_the_picture():
    anchors = Anchors(least_spread=10)
    anchors.fit({1: 100, 2: 104})
    assert anchors.fit({1: 100, 2: 100 + 1j}).factor == 1
