import numpy as np
import pytest

import parttrack
from parttrack import Box
from parttrack.io.track_table import TrackTable
from parttrack.media.canvas import Canvas
from parttrack.media.drawing import colour_of
from parttrack.media.source import open_source
from parttrack.rendering.follow import Follow, crop_size, steady_path
from tests.io.rows import rows_of
from tests.media.clips import read_plainly, write_clip

FRAMES = 40
CHECKS = np.dstack([(np.indices((120, 240)) // 3).sum(0) % 2 * 160 + 40] * 3).astype(np.uint8)
WALK = [(20 + 4 * n, 50, 16, 20) for n in range(FRAMES)]


@pytest.fixture(scope="module")
def checks(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "checks.mp4", [CHECKS] * FRAMES)


@pytest.fixture
def rendered(tmp_path):
    def render(source, rows, **options):
        remarks = parttrack.render(source, rows, tmp_path / "out.mp4", **options)
        return [picture.astype(int) for _, picture in read_plainly(tmp_path / "out.mp4")], remarks

    return render


def inside(picture, box):
    left, top, right, bottom = (max(round(edge), 0) for edge in Box(*box).corners)
    return picture[top:bottom, left:right, 1].astype(float)


def detail(picture, box):
    """How much of the checks is left in `box`, from 0 to 1."""
    before, after = inside(CHECKS, box), inside(picture, box)
    return abs(((before - before.mean()) * (after - after.mean())).mean()) / before.var()


def test_boxes_have_trails_that_stop_at_a_gap(tmp_path, rendered):
    grey = write_clip(tmp_path / "grey.mp4", [np.full_like(CHECKS, 90)] * FRAMES)
    pictures, remarks = rendered(grey, rows_of([*WALK[:20], "lost", *WALK[21:35]], 2))
    assert remarks == ["Object 2 was lost on frame 20.", "Object 2 has no rows on frames 35-39."]
    assert len(pictures) == FRAMES
    assert pictures[19][60, 94] == pytest.approx(colour_of(2), abs=45)
    assert pictures[19][60, 50, 2] > 170
    assert np.ptp(pictures[20][30:]) < 12
    assert pictures[34][60, 130, 2] > 170
    assert np.ptp(pictures[34][:, :105]) < 12
    assert np.ptp(pictures[39]) < 12


def test_an_object_that_has_left_is_not_tagged_as_lost(tmp_path, rendered):
    grey = write_clip(tmp_path / "grey.mp4", [np.full_like(CHECKS, 90)] * FRAMES)
    leaving = [(160 + 4 * n, 50, 16, 20) for n in range(20)]
    pictures, remarks = rendered(grey, rows_of([*leaving, *["lost"] * 20]))
    assert np.ptp(pictures[30]) < 12
    assert "taken to be outside" in remarks[-1]


def test_blur_hides_the_box_and_a_margin_and_nothing_else(checks, rendered):
    other = rows_of([(200, 90, 20, 20)] * FRAMES, 2)
    pictures, remarks = rendered(checks, rows_of(WALK) + other, blur=True, ids=[1])
    for picture, box in zip(pictures, WALK, strict=True):
        assert detail(picture, Box(*box).scaled(1.8)) < 0.03
        assert detail(picture, (0, 84, 240, 36)) > 0.9
    assert remarks[0] == "Not hidden: Object 2."
    assert remarks[1].startswith("Watch the video")


def test_a_partly_hidden_object_has_a_wider_margin(checks, rendered):
    pictures, _ = rendered(checks, rows_of([(90, 42, 36, 36)] * FRAMES, occluded={1}), blur=True)
    beside = (66, 42, 6, 36)
    assert detail(pictures[0], beside) > 0.8
    assert detail(pictures[1], beside) < 0.03


def test_a_long_loss_is_covered_between_its_ends(checks, rendered):
    pictures, _ = rendered(checks, rows_of([WALK[0], *["lost"] * 38, WALK[-1]]), blur=True)
    assert max(map(detail, pictures, WALK, strict=True)) < 0.03


@pytest.mark.parametrize(
    "box", [(-9, -9, 16, 16), (231, 111, 40, 40), (0, 0, 239, 119), (0, 60, 239, 6)]
)
def test_blur_reaches_the_edges_of_an_odd_picture(tmp_path, rendered, box):
    odd = write_clip(tmp_path / "odd.mp4", [CHECKS[:119, :239].copy()], pixel_format="yuv444p")
    [picture], _ = rendered(odd, rows_of([box]), blur=True)
    assert np.abs(np.diff(inside(picture, box))).max() < 15
    assert np.abs(np.diff(inside(picture, box), axis=0)).max() < 15


@pytest.mark.parametrize("other", [[], rows_of(WALK, 2)])
def test_an_object_without_any_box_cannot_pass_for_hidden(checks, rendered, other):
    with pytest.raises(ValueError, match="Object 1 has no box"):
        rendered(checks, rows_of(["lost"] * 3) + other, blur=True)


def test_the_person_in_the_subway_has_no_detail_left(real_data, rendered):
    folder = real_data / "papers" / "Subway"
    truth = np.loadtxt(folder / "groundtruth_rect.txt", delimiter=",") - (1, 1, 0, 0)
    rows = parttrack.track(folder / "video.mp4", truth[0])
    pictures, _ = rendered(folder / "video.mp4", rows, blur=True)
    for (_, before), after, box in zip(
        read_plainly(folder / "video.mp4"), pictures, truth, strict=True
    ):
        was, now = (np.diff(inside(p, box), axis=0).ravel() for p in (before, after))
        assert abs(np.cov(was, now)[0, 1]) / was.var() < 0.1


@pytest.mark.parametrize("view", [{"follow": (240, 120)}, {"stabilise": True}])
@pytest.mark.parametrize(
    ("choice", "hidden"),
    [({"blur": True}, [2, 3]), ({"hide": [3]}, [3]), ({"blur": True, "hide": [1]}, [1, 2, 3])],
)
def test_hiding_combines_with_following_and_holding(checks, rendered, view, choice, hidden):
    boxes = {id: (70 * id - 30, 50, 18, 18) for id in (1, 2, 3)}
    rows = [row for id, box in boxes.items() for row in rows_of([box] * FRAMES, id)]
    pictures, remarks = rendered(checks, rows, ids=[1], **view, **choice)
    assert [id for id, box in boxes.items() if inside(pictures[9], box).std() < 10] == hidden
    assert ("Not hidden: Object 1" in " ".join(remarks)) == (1 not in hidden)


def test_the_only_object_is_both_hidden_and_followed(checks, rendered):
    pictures, _ = rendered(checks, rows_of(WALK), blur=True, follow=(64, 64), ids=[1])
    assert pictures[20].shape == (64, 64, 3)
    assert inside(pictures[20], (24, 24, 16, 16)).std() < 10 < pictures[20][:8].std()


def ramps(tmp_path, frames=FRAMES):
    """A clip whose red and green say where each pixel is."""
    y, x = np.indices((120, 240))
    picture = np.dstack([x, 2 * y, np.full_like(x, 128)]).astype(np.uint8)
    return write_clip(tmp_path / "ramps.mp4", [picture] * frames, options={"qp": "0"})


def test_follow_holds_the_object_without_its_jitter(tmp_path):
    shake = np.pad(np.random.default_rng(0).uniform(-3, 3, (FRAMES, 2)), ((0, 0), (0, 2)))
    path = [*(WALK + shake)[:15], *["lost"] * 10, *(WALK + shake)[25:]]
    source = open_source(ramps(tmp_path))
    follow = Follow(TrackTable.load(rows_of(path), source, max), crop_size((79, 60)), 25)
    # Unencoded, since an encoder's own errors on a ramp are larger than the crop's.
    crops = [follow.apply(frame.index, Canvas.of(frame)) for frame in source]
    pictures = [crop.picture.to_ndarray(format="rgb24") for crop in crops]
    assert pictures[0].shape == (60, 80, 3)
    centres = np.array([picture[..., :2].mean((0, 1)) / (1, 2) for picture in pictures])
    assert (np.abs(centres - [Box(*box).centre for box in WALK]) < (32, 5)).all()
    assert np.abs(np.diff(centres, 2, axis=0)).mean() < 0.5
    assert np.abs(np.diff(centres, axis=0)).max() < 5
    assert not follow.remarks


@pytest.mark.parametrize(
    ("size", "box", "covered"),
    [((32, 32), (100, 20, 40, 80), (88, 88)), ((180, 320), (0, 0, 9, 9), (67.5, 120))],
)
def test_the_crop_is_scaled_to_hold_the_object_and_fit_the_picture(
    tmp_path, rendered, size, box, covered
):
    pictures, remarks = rendered(ramps(tmp_path, 4), rows_of([box]), follow=size)
    assert pictures[1].shape[1::-1] == size
    assert np.ptp(pictures[1][..., :2], (0, 1)) / (1, 2) == pytest.approx(covered, abs=6)
    assert "scaled to" in remarks[-1]


def path_for(starts, times=None):
    starts = np.array(starts, float)
    frames = np.flatnonzero(~np.isnan(starts))
    times = np.arange(len(starts)) / 30 if times is None else times
    return steady_path(times, frames, starts[frames], np.full(len(frames), 40), 300, 1620, 24)


@pytest.mark.parametrize("seed", range(5))
def test_a_darting_object_stays_in_a_crop_that_moves_more_gently(seed):
    rng = np.random.default_rng(seed)
    starts = (900 + np.cumsum(np.repeat(rng.uniform(-35, 35, 30), 15))).clip(0, 1880)
    path = path_for(starts)
    assert (path >= np.maximum(starts + 40 - 300, 0) - 1e-6).all()
    assert (path <= np.minimum(starts, 1620) + 1e-6).all()
    assert np.abs(np.diff(path, 2)).max() < np.abs(np.diff(starts, 2)).max() / 4


@pytest.mark.parametrize("gap", [1, 10, 100])
def test_a_gap_of_any_length_is_crossed_by_a_pan(gap):
    path = path_for([200] * 100 + [np.nan] * gap + [1600] * 100)
    assert (path[0], path[-1]) == pytest.approx((70, 1470))
    assert np.abs(np.diff(path)).max() < 50
    assert np.abs(np.diff(path, 2)).max() < 8


def test_steady_motion_stays_centred_at_a_variable_frame_rate():
    times = np.cumsum(np.random.default_rng(0).uniform(0.01, 0.06, 200))
    starts = 200 + 150 * times
    assert (starts - path_for(starts, times))[40:-40] == pytest.approx(130, abs=0.01)
