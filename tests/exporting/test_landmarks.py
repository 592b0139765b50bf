"""Real coordinates from landmarks, under cameras that are known by construction."""

import numpy as np
import pytest

from benchmarks.measuring import errors
from parttrack import Box, export
from tests.io.rows import rows_of
from tests.media.clips import write_clip

TIMES = np.arange(20) / 25
BALL = np.column_stack([2 * TIMES - 0.8, 0.3 - 3.6 * TIMES + 9.81 / 2 * TIMES**2])
CORNERS = {2: (-1, -0.6), 3: (1, -0.6), 4: (1, 0.6), 5: (-1, 0.6)}
FIVE = CORNERS | {6: (0.3, 0.1)}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "clip.mp4", 20)


@pytest.fixture
def measure(clip, tmp_path):
    def measured(rows, landmarks):
        remarks = export(clip, rows, "motion", tmp_path / "out.csv", landmarks=landmarks)
        table = np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True)
        return table, np.column_stack([table["cx"], table["cy"]]), " ".join(remarks)

    return measured


def filmed(places, *, askew=0.2, lost=()):
    """The ball and the landmarks, while the camera shakes, rolls and zooms."""
    rows = []
    shakes = np.random.default_rng(0).uniform(-1, 1, (20, 3)) @ [[0.1j, 0], [0.1, 0], [0, 2 + 2j]]
    for id, place in ({1: BALL} | places).items():
        points = np.broadcast_to(place, BALL.shape) @ [1, 1j]
        points = points / (1 + askew * points.real) * 28 * (1 + shakes[:, 0]) + shakes[:, 1]
        boxes = [Box.around(48 + point.real, 32 + point.imag, 4, 4) for point in points]
        rows += rows_of(["lost" if (id, n) in lost else box for n, box in enumerate(boxes)], id)
    return rows


@pytest.mark.parametrize(
    ("axes", "origin"), [((1, 1), (0, 0)), ((100, -100), (5, 7)), ((1, -1), (4e5, 5e6))]
)
def test_four_landmarks_cancel_perspective_and_set_the_axes(measure, axes, origin):
    landmarks = {id: np.multiply(place, axes) + origin for id, place in CORNERS.items()}
    table, found, remarks = measure(filmed(CORNERS), landmarks)
    np.testing.assert_allclose((found - origin) / axes, BALL, atol=1e-5)
    assert table["ay"][4:-4] == pytest.approx(9.81 * axes[1], rel=1e-4)
    assert ("y points up" in remarks) == (axes[1] < 0)
    assert "residual" not in remarks


@pytest.mark.parametrize(
    ("ids", "up"),
    [((2, 3), 1), ((2, 4), 1), ((2, 4), -1), ((2, 5), -1), ((2, 3, 4), -1), ((3, 4, 5), 1)],
)
def test_two_or_three_landmarks_fix_scale_shift_and_roll(measure, ids, up):
    places = {id: CORNERS[id] for id in ids}
    landmarks = {id: (x, y * up) for id, (x, y) in places.items()}
    _, found, _ = measure(filmed(places, askew=0), landmarks)
    np.testing.assert_allclose(found, BALL * (1, up), atol=1e-5)


def test_a_frame_with_too_few_landmarks_has_no_values(measure):
    rows = filmed(FIVE, lost={(6, 3), (2, 8), (3, 8), (4, 15)})
    table, found, remarks = measure(rows, FIVE)
    known = np.arange(20) != 8
    np.testing.assert_allclose(found[known], BALL[known], atol=1e-5)
    assert np.isnan([table[name][8] for name in ("cx", "speed", "ay", "distance")]).all()
    assert np.flatnonzero(np.isnan(table["residual"])).tolist() == [3, 8, 15]
    assert "no values on frame 8," in remarks
    assert "Object 6 was lost on frame 3." in remarks


def test_a_frame_whose_remaining_landmarks_are_in_line_has_no_values(measure):
    places = CORNERS | {6: (0, 0.6)}
    _, found, _ = measure(filmed(places, lost={(2, 5)}), places)
    assert np.flatnonzero(np.isnan(found[:, 0])).tolist() == [5]


def test_the_residual_shows_a_misplaced_landmark(measure):
    table, _, remarks = measure(filmed(FIVE), FIVE | {6: (0.4, 0.1)})
    assert ((table["residual"] > 0.02) & (table["residual"] < 0.1 / 5**0.5)).all()
    assert f"is {np.median(table['residual']):.2g} at the median" in remarks


def test_a_long_narrow_lane_is_not_degenerate(measure):
    _, found, _ = measure(filmed(CORNERS), {id: (30 * x, 2 * y) for id, (x, y) in CORNERS.items()})
    np.testing.assert_allclose(found, BALL * (30, 2), atol=1e-4)


@pytest.mark.parametrize(
    ("places", "landmarks", "cause"),
    [
        (CORNERS, {2: (0, 0)}, "One landmark"),
        (CORNERS, {2: (0, 0), 3: (0, 0)}, "same coordinates"),
        (CORNERS, {2: (0, 0), 3: (1, np.nan)}, "finite"),
        (CORNERS, {2: (0, 0), 9: (1, 0)}, "no object 9"),
        (CORNERS, {id: (id, 2 * id) for id in CORNERS}, "no three on or near one line"),
        (CORNERS, CORNERS | {5: (0, 0.01)}, "no three on or near one line"),
        (CORNERS | {5: (0, 0)}, CORNERS, "In the picture"),
        (CORNERS, CORNERS | {4: CORNERS[5], 5: CORNERS[4]}, "right id"),
        ({2: (0, 0), 3: (0, 0)}, {2: (0, 0), 3: (1, 0)}, "at one place"),
        ({2: (0, 0)}, {1: (0, 0), 2: (1, 0)}, "none is left"),
    ],
)
def test_degenerate_landmarks_are_refused(measure, tmp_path, places, landmarks, cause):
    with pytest.raises(ValueError, match=cause):
        measure(filmed(places), landmarks)
    assert not list(tmp_path.iterdir())


def test_a_tracked_throw_filmed_askew_gives_g(tmp_path):
    found = errors("throw", tmp_path)
    assert found["g, %"] < 2
    assert found["position, cm"] < 2
