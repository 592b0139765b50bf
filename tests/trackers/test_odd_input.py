"""Odd frames and boxes. CI also runs this file with Numba's bounds checks on."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import parttrack
from parttrack import Box
from parttrack.synthetic import Scene, glide
from tests.trackers.following import FRAMES, SCENE, START, follow, follow_scene, overlaps


def is_finite(result):
    parts = [number for box, weight in result.parts for number in (*box, weight)]
    return np.isfinite([*result.box, *parts]).all() and 0 <= result.confidence <= 1


def grey(frame):
    return frame.mean(axis=2).astype(np.uint8)


KINDS = {
    "grey": grey,
    "grey with an axis": lambda frame: grey(frame)[..., None],
    "BGR": lambda frame: frame[..., ::-1],
    "palette": lambda frame: Image.fromarray(frame).quantize(),
    "16-bit": lambda frame: frame.astype(np.uint16) * 257,
    "10 bits of 16": lambda frame: frame.astype(np.uint16) * 4,
    "a narrow band of 16 bits": lambda frame: grey(frame).astype(np.uint16) + 29_000,
    "big-endian": lambda frame: (frame.astype(np.uint16) * 257).astype(">u2"),
    "signed": lambda frame: frame.astype(np.int16) - 128,
    "float to 1": lambda frame: frame / np.float32(255),
    "float to 255": lambda frame: frame.astype(np.float64),
    "faint float": lambda frame: frame * np.float32(1e-6),
}


@pytest.mark.parametrize("convert", KINDS.values(), ids=KINDS)
def test_every_kind_of_picture_is_tracked_as_well(name, convert):
    results = follow(name, map(convert, FRAMES))
    assert all(result.found for result in results)
    assert overlaps(results, SCENE.paths[0]).mean() > follow_scene(name, SCENE)[1].mean() - 0.05


def read_only(frame):
    view = frame.view()
    view.flags.writeable = False
    return view


SAME_PIXELS = {
    "Pillow": Image.fromarray,
    "RGBA": lambda frame: np.dstack([frame, frame[..., 0]]),
    "strided": lambda frame: np.repeat(frame, 2, axis=1)[:, ::2],
    "reversed": lambda frame: frame[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
    "Fortran": np.asfortranarray,
    "read-only": read_only,
}


@pytest.mark.parametrize("convert", SAME_PIXELS.values(), ids=SAME_PIXELS)
def test_the_same_pixels_give_the_same_result(name, convert):
    assert follow(name, map(convert, FRAMES[:8])) == follow(name, FRAMES[:8])


@pytest.mark.parametrize(
    "box", [(10, 100, 300, 6), (150, 10, 6, 220), (0, 0, 320, 240), (-20, 190, 60, 70)]
)
def test_thin_whole_and_overhanging_boxes_are_tracked(name, box):
    ground = Scene([[(30, 200, 40, 50)], [(60, 90, 200, 60)]], size=(360, 280))[0]
    frames = [ground[20 - step // 2 :, 20 - step :][:240, :320] for step in range(12)]
    results = follow(name, frames, box)
    assert results[0].box == box
    assert results[-1].found
    assert results[-1].box.iou(Box(*box).shifted(11, 5)) > 0.6


def test_a_still_scene_keeps_a_fractional_box(name):
    box = (130.25, 90.6, 48.3, 55.75)
    runs = [follow(name, [FRAMES[0]] * 40, kind(box)) for kind in (tuple, list, np.array)]
    assert runs[0] == runs[1] == runs[2]
    assert runs[0][-1].box == pytest.approx(box, abs=0.1)


@pytest.mark.parametrize(
    "box",
    [
        (10, 10, 0, 20),
        (10, 10, 20, -5),
        (10, 10, 1, 1),
        (np.nan, 10, 20, 20),
        (10, 10, np.inf, 20),
        (320, 10, 20, 20),
        (-30, -30, 30, 30),
        (0, 0, 1e9, 1e9),
    ],
)
def test_a_senseless_box_is_refused_with_the_frames_size(name, box):
    with pytest.raises(ValueError, match=r"The box \(.*\) does not fit the 320x240 frame"):
        parttrack.create(name).init(FRAMES[0], box)


@pytest.mark.parametrize("box", [None, "1234", (1, 2, 3), [[1, 2], [3, 4]], ("a", 1, 2, 3)])
def test_what_is_no_box_is_refused(box):
    with pytest.raises((TypeError, ValueError), match="four numbers"):
        parttrack.create().init(FRAMES[0], box)


def test_bad_frames_are_refused_and_change_nothing(name):
    frames = [frame / np.float32(255) for frame in FRAMES[:8]]
    spoiled = frames[4].copy()
    spoiled[110:130, 150:180] = np.nan
    tracker = parttrack.create(name)
    with pytest.raises(ValueError, match="call init"):
        tracker.update(frames[0])
    results = [tracker.init(frames[0], START), *map(tracker.update, frames[1:4])]
    for frame, cause in [
        (None, "NoneType"),
        (np.zeros((0, 0, 3)), "empty"),
        (frames[4].transpose(2, 0, 1), "channels last"),
        (frames[4].astype(complex), "real numbers"),
        (frames[4][:200], "320x200"),
        (FRAMES[4], "uint8"),
        (spoiled, "NaN"),
    ]:
        with pytest.raises((TypeError, ValueError), match=cause):
            tracker.update(frame)
    with pytest.raises(ValueError, match="NaN"):
        tracker.init(spoiled, START)
    with pytest.raises(ValueError, match="NaN"):
        tracker.correct(spoiled, (100, 60, 70, 60))
    results += map(tracker.update, frames[4:])
    assert results == follow(name, frames)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_a_black_first_frame_does_not_fix_the_range_of_pixels(name, dtype):
    frames = [frame.astype(dtype) for frame in FRAMES]
    tracker = parttrack.create(name)
    tracker.init(frames[0] * 0, START)
    results = [tracker.correct(frames[0], START), *map(tracker.update, frames[1:])]
    assert results[-1].found
    assert overlaps(results, SCENE.paths[0])[-1] > 0.7


def test_a_flat_first_box_has_low_confidence(name):
    results = follow(name, [np.full((120, 160, 3), 90, np.uint8)] * 10, (50, 40, 30, 30))
    assert all(map(is_finite, results))
    assert max(result.confidence for result in results[1:]) < 0.3


@pytest.mark.parametrize("side", [40, 3000])
def test_small_and_huge_targets_in_8k(name, side):
    small = Scene([glide((20, 20, 60, 60), (23, 22, 60, 60), 4)], size=(120, 100))
    zoom, frames = side / 60, []
    for picture in small:
        frames.append(np.zeros((4320, 7680), np.uint8))
        piece = Image.fromarray(grey(picture)).resize((round(120 * zoom), round(100 * zoom)))
        piece = np.asarray(piece)[:4320]
        frames[-1][: len(piece), : piece.shape[1]] = piece
    results = follow(name, frames, np.multiply(small.paths[0][0], zoom))
    assert results[-1].box.iou(Box(*np.multiply(small.paths[0][-1], zoom))) > 0.85


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    size=st.tuples(st.integers(1, 90), st.integers(1, 90)),
    corner=st.tuples(st.floats(-0.5, 1), st.floats(-0.5, 1)),
    sides=st.tuples(st.floats(1.5, 200), st.floats(1.5, 200)),
    contrast=st.sampled_from([1, 3, 256]),
)
@pytest.mark.parametrize("tracker_name", ["fusion", "wpm", "wpn"])
def test_any_frame_and_box_give_a_finite_result_or_a_refusal(
    tracker_name, size, corner, sides, contrast
):
    first, other = np.random.default_rng(0).integers(0, contrast, (2, *size, 3), np.uint8)
    box = (corner[0] * size[1], corner[1] * size[0], *sides)
    tracker, results = parttrack.create(tracker_name), []
    with contextlib.suppress(ValueError):
        results.append(tracker.init(first, box))
    if results:
        results += map(tracker.update, [first, np.roll(first, 2, 1), other, other * 0, first])
        results += [tracker.correct(other, box), tracker.update(other, hint=box)]
    assert all(map(is_finite, results))
