import csv
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image
from scipy.signal import savgol_filter

import parttrack
from parttrack import export
from parttrack.exporting.motion import slopes
from parttrack.synthetic import Scene
from tests.io.rows import rows_of
from tests.media.clips import numbered, write_clip

STAMPS = (700 + np.cumsum([0] + [20, 40, 70, 33] * 10)[:40]).tolist()
TIMES = (np.array(STAMPS) - 700) / 1000


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "uneven.mkv", 40, stamps=STAMPS)


@pytest.fixture
def measure(clip, tmp_path):
    def measured(rows, source=clip, **options):
        export(source, rows, "motion", tmp_path / "out.csv", **options)
        with (tmp_path / "out.csv").open(encoding="utf-8") as file:
            read = list(csv.DictReader(file))
        columns = {name: [row[name] for row in read] for name in read[0]}
        words = {name: columns.pop(name) for name in ("label", "state")}
        return words | {k: np.array([v or "nan" for v in c], float) for k, c in columns.items()}

    return measured


def moving(times=TIMES, speed=(30, 10), start=(5, 5)):
    return [(start[0] + speed[0] * t, start[1] + speed[1] * t, 10, 8) for t in times]


def test_a_tracked_object_has_its_true_speed_at_a_variable_frame_rate(tmp_path, measure):
    path = [(40 + 80 * t, 50 + 60 * t, 48, 40) for t in TIMES]
    clip = write_clip(tmp_path / "scene.mkv", list(Scene([path])), stamps=STAMPS)
    motion = measure(parttrack.track(clip, path[0]), clip, scale=0.02)
    assert np.median(np.abs(motion["speed"] - 2)) < 0.04
    assert motion["speed"][4:-4] == pytest.approx(2, rel=0.06)


@pytest.mark.parametrize("times", [TIMES, [None] * 40, [None, *TIMES[1:]]])
def test_a_falling_object_is_exact_to_its_first_and_last_frame(measure, times):
    path = [(5 + 30 * t, 5 + 9 * t * t, 10, 8) for t in TIMES]
    motion = measure(rows_of(path, label='=a,"b"', times=times))
    assert motion["time"] == pytest.approx(TIMES)
    assert motion["cx"] == pytest.approx(10 + 30 * TIMES, abs=1e-4)
    assert motion["vy"] == pytest.approx(18 * TIMES, abs=1e-4)
    assert motion["speed"] == pytest.approx(np.hypot(30, 18 * TIMES), abs=1e-4)
    assert set(motion["label"]) == {'\'=a,"b"'}


@pytest.mark.parametrize("window", [3, 9, 31])
def test_even_times_agree_with_scipy(window):
    points = np.random.default_rng(0).normal(size=(20_000, 2))
    found = slopes(1000 + np.arange(20_000) / 50, points, np.arange(20_000) == 0, window)
    expected = savgol_filter(points, window, 2, deriv=1, delta=1 / 50, axis=0)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_nothing_is_smoothed_across_a_gap_or_a_correction(measure):
    right, left, lower = moving(), moving(speed=(-20, 0), start=(70, 9)), moving(start=(5, 30))
    path = [*right[:10], "lost", *left[11:13], "absent", right[14], "lost", *right[16:25]]
    rows = rows_of(path + lower[25:33] + left[33:], times=TIMES, keyframes={25})
    del rows[33]
    nan = np.nan
    expected = [30] * 10 + [nan, -20, -20, nan, nan, nan] + [30] * 17 + [-20] * 6
    motion = measure(rows)
    np.testing.assert_allclose(motion["vx"], expected, atol=1e-4)
    assert np.flatnonzero(np.isnan(motion["cx"])).tolist() == [10, 13, 15]


def test_a_landmark_takes_the_cameras_shake_out(measure):
    shake = np.pad(np.random.default_rng(0).uniform(-3, 3, (40, 2)), ((0, 0), (0, 2)))
    post = [*(np.array([50, 40, 10, 8]) + shake)[:38]]
    post[20] = "lost"
    rows = rows_of(moving() + shake, 1, times=TIMES) + rows_of(post, 2, times=TIMES)
    motion = measure(rows, relative_to=2, scale=0.5)
    known = ~np.isin(np.arange(40), [20, 38, 39])
    assert set(motion["id"]) == {1}
    assert np.isnan(motion["speed"][~known]).all()
    assert motion["vx"][known] == pytest.approx(15, abs=1e-4)
    assert motion["cx"][known] == pytest.approx((30 * TIMES[known] - 45) / 2, abs=1e-4)
    with pytest.raises(ValueError, match="relative to itself"):
        measure(rows, relative_to=2, ids=[2])


def test_boxes_at_the_edge_are_flagged_and_not_clipped(measure):
    places = [(1, 1), (0, 9), (9, -3), (86, 9), (9, 56), (85, 55)]
    motion = measure(rows_of([(*place, 10, 8) for place in places], times=TIMES))
    assert motion["at_edge"].tolist() == [0, 1, 1, 1, 1, 0]
    assert motion["cy"][2] == 1


def test_a_tiny_scale_keeps_its_digits_and_wide_pixels_count_as_wide(tmp_path, measure):
    def widen(stream):
        stream.cctx.sample_aspect_ratio = Fraction(4, 3)

    wide = write_clip(tmp_path / "wide.mp4", 40, stamps=STAMPS, prepare=widen)
    motion = measure(rows_of(moving(), times=TIMES), wide, scale=1.234e-7)
    np.testing.assert_allclose([motion["vx"][0], motion["vy"][0]], [4.936e-6, 1.234e-6], 1e-4)


def test_times_that_are_missing_or_rounded_ask_for_a_rate(tmp_path, measure):
    for n in range(5):
        Image.fromarray(numbered(n)).save(tmp_path / f"{n}.png")
    rows = rows_of(moving(np.arange(5) / 200), times=[None] * 5)
    with pytest.raises(ValueError, match="Give --fps"):
        measure(rows, tmp_path)
    assert measure(rows, tmp_path, fps=200)["vx"] == pytest.approx(30)
    with pytest.raises(ValueError, match="does not rise at frame 1"):
        measure(rows_of(moving(), times=TIMES.round(1)))
    with pytest.raises(ValueError, match="none on frame 0"):  # tracked with another rate
        measure(rows_of(moving(), times=[None, *np.arange(1, 40) / 240]))
