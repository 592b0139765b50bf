import csv
from dataclasses import replace
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from scipy.signal import savgol_filter

import parttrack
from parttrack import export
from parttrack.exporting.motion.kinematics import kinematics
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
    assert np.nanmedian(np.abs(motion["speed"] - 2)) < 0.04
    assert motion["speed"][4:-4] == pytest.approx(2, rel=0.06)


@pytest.mark.parametrize("times", [TIMES, [None] * 40, [None, *TIMES[1:]]])
def test_a_falling_object_is_exact_to_its_first_and_last_frame(measure, times):
    path = [(5 + 30 * t, 5 + 9 * t * t, 10, 8) for t in TIMES]
    motion = measure(rows_of(path, label='=a,"b"', times=times))
    assert motion["time"] == pytest.approx(TIMES)
    assert motion["cx"] == pytest.approx(10 + 30 * TIMES, abs=1e-4)
    assert motion["vy"] == pytest.approx(18 * TIMES, abs=1e-4)
    assert motion["speed"] == pytest.approx(np.hypot(30, 18 * TIMES), abs=1e-4)
    assert motion["ay"][4:-4] == pytest.approx(18, abs=1e-4)
    assert np.isnan(motion["ay"][[0, 3, -4, -1]]).all()
    assert set(motion["label"]) == {'\'=a,"b"'}


@pytest.mark.parametrize("window", [3, 9, 31])
def test_even_times_agree_with_scipy(window):
    points = np.random.default_rng(0).normal(size=(20_000, 2))
    times, frames = 1000 + np.arange(20_000) / 50, np.arange(20_000)
    found = kinematics(times, points, frames == 0, frames < 0, window)
    inner = slice(window // 2, -(window // 2))
    for order, values in enumerate([found.velocity, found.acceleration], 1):
        expected = savgol_filter(points, window, 2, deriv=order, delta=1 / 50, axis=0)
        np.testing.assert_allclose(values[inner], expected[inner], atol=1e-4)


@pytest.mark.parametrize(
    ("keyframes", "offsets"),
    [
        ({20, 21}, [0] * 20 + [6] * 20),
        ({20, 21}, [0] * 20 + [3] + [6] * 19),
        ({20, 21, 22}, [0] * 20 + [6, 5] + [7] * 18),
        ({20, 22}, [0] * 20 + [6, 6] + [8] * 18),
        ({20}, [0] * 20 + [6] + [0] * 19),
        ({39}, [0] * 39 + [6]),
        (range(10, 30), [0] * 10 + [6] * 30),
        (range(40), [0] * 40),
    ],
)
def test_corrections_add_no_speed_and_no_distance(measure, keyframes, offsets):
    path = np.add(moving(speed=(30, 0)), np.outer(offsets, (1, 0, 0, 0)))
    motion = measure(rows_of(path, times=TIMES, keyframes=keyframes))
    known = ~np.isnan(motion["speed"])
    assert known.sum() >= 38
    assert motion["speed"][known] == pytest.approx(30, abs=1e-3)
    assert motion["distance"] == pytest.approx(30 * TIMES, abs=1e-3)


def test_a_keyframe_without_a_jump_costs_no_values(measure):
    path = np.add(moving(), np.random.default_rng(0).normal(0, 0.1, (40, 4)))
    plain = measure(rows_of(path, times=TIMES))
    keyed = measure(rows_of(path, times=TIMES, keyframes={0, 10, 20, 21}))
    np.testing.assert_array_equal(keyed["ax"], plain["ax"])


@pytest.mark.parametrize("kind", ["noisy", "duplicated", "swinging"])
@pytest.mark.parametrize("seed", range(5))
def test_speeds_at_the_ends_are_right_or_empty(kind, seed):
    frames = np.arange(40) + seed
    x, speed = {
        "noisy": (3 * frames + np.random.default_rng(seed).normal(0, 0.5, 40), 3),
        "duplicated": (5 * (frames * 4 // 5), 4),
        "swinging": (40 * np.sin(frames / 5), 8 * np.cos(frames / 5)),
    }[kind]
    found = kinematics(frames / 1, x[:, None] / 1, frames == seed, frames < 0, 9).velocity[:, 0]
    assert not np.isnan(found[4:-4]).any()
    assert not (np.abs(found / speed - 1)[[0, 1, 2, 3, -4, -3, -2, -1]] > 0.04).any()


def test_distance_follows_a_curve_but_not_the_noise(measure):
    turns = 2 * np.pi * TIMES / TIMES[-1]
    circle = np.column_stack([40 + 20 * np.cos(turns), 30 + 20 * np.sin(turns), [(4, 4)] * 40])
    circle[:, :2] += np.random.default_rng(0).normal(0, 0.5, (40, 2))
    assert measure(rows_of(circle, times=TIMES))["distance"][-1] == pytest.approx(40 * np.pi, 0.02)


def limb(degrees):
    """Objects 1, 2 and 3, with this angle from 1 to 3 at the moving object 2."""
    knee = np.array(moving(start=(20, 20), speed=(15, 5)))
    ends = [
        knee + 12 * np.column_stack([np.cos(turn), np.sin(turn), np.zeros((40, 2))])
        for turn in (TIMES, TIMES + np.radians(degrees))
    ]
    paths = enumerate([ends[0], knee, ends[1]], 1)
    return [row for id, path in paths for row in rows_of(path, id, times=TIMES)]


@pytest.mark.parametrize(("start", "rate"), [(90, 40), (-90, -40), (30, -40), (150, 40)])
def test_an_angle_and_its_rate_are_right_through_straight_and_folded(measure, start, rate):
    degrees = start + rate * TIMES
    motion = measure(limb(degrees), angles=[(1, 2, 3)], ids=[2])
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    assert motion["angle"] == pytest.approx(np.degrees(np.arccos(cosine)), abs=1e-3)
    assert motion["angular_velocity"] == pytest.approx(rate * np.sign(sine), abs=1e-3)
    assert motion["signed_angle"] == pytest.approx(degrees, abs=1e-3)


def test_an_angle_needs_all_three_boxes_and_is_on_its_vertex_only(measure):
    motion = measure(limb(np.full(40, 60))[:-2], angles=[(1, 2, 3)])
    known = ~np.isnan(motion["angle"])
    assert (known == ((motion["id"] == 2) & (motion["frame"] < 38))).all()


def test_the_plot_has_units_and_keeps_text_as_text(tmp_path, measure):
    rows = [replace(row, label="$\\x$ <b>") for row in limb(90 + TIMES)]
    measure(rows, angles=[(1, 2, 3)], scale=2, unit="cm", plot=tmp_path / "plot.svg")
    comments = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    text = " ".join(
        filter(
            None, (node.text for node in ElementTree.parse(tmp_path / "plot.svg", comments).iter())
        )
    )
    for title in "x (cm)", "Position (cm)", "Speed (cm/s)", "Acceleration (cm/s²)", "Angle (°)":
        assert title in text


@pytest.mark.parametrize("path", [["lost"] * 3, moving()[:1], moving()[:2]])
def test_a_track_with_hardly_a_box_is_measured_and_plotted(tmp_path, measure, path):
    motion = measure(rows_of(path, times=TIMES), plot=tmp_path / "plot.png")
    assert np.isnan(motion["ax"]).all()
    with Image.open(tmp_path / "plot.png") as plot:
        assert plot.format == "PNG"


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
