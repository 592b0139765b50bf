"""Kinds of footage on which trackers are known to fail, drawn with a known truth."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

import parttrack
from parttrack import Box
from parttrack.synthetic import Scene, glide, wander
from tests.trackers.following import START, follow, follow_scene, overlaps


def with_discs(ground, boxes, colour):
    """Plain ellipses on `ground`, drawn large and reduced, so that their edges are smooth."""
    picture = Image.fromarray(ground)
    cover = Image.new("L", (3 * picture.width, 3 * picture.height))
    for box in boxes:
        ImageDraw.Draw(cover).ellipse([3 * edge for edge in box.corners], 255)
    picture.paste(colour, mask=cover.reduce(3))
    return np.asarray(picture)


@pytest.mark.parametrize(
    ("side", "speed", "rest"), [(14, 30, 8), (8, 22, 0), (10, 38, 3), (20, 45, 0)]
)
@pytest.mark.parametrize("colour", [(245, 245, 240), (215, 230, 40)])
def test_a_small_fast_ball_is_followed_from_a_tight_box(side, speed, rest, colour):
    ground = Scene([[None]], size=(800, 360), seed=side)[0]
    times = np.maximum(np.arange(rest + 16) - rest, 0)
    path = [Box(30 + speed * t, 300 - 0.5 * speed * t + 0.7 * t * t, side, side) for t in times]
    results = follow("fusion", [with_discs(ground, [box], colour) for box in path], path[0])
    held = (overlaps(results, path) > 0.5) & [result.found for result in results]
    assert held[rest + 1 :].mean() >= 0.9


MEETINGS = {
    "head on": (
        glide((40, 100, 44, 26), (260, 100, 44, 26), 70),
        glide((260, 100, 44, 26), (40, 100, 44, 26), 70),
    ),
    "at an angle": (
        glide((60, 40, 30, 30), (220, 170, 30, 30), 60),
        glide((60, 170, 30, 30), (220, 40, 30, 30), 60),
    ),
    "overtaking": (
        glide((20, 100, 36, 28), (270, 100, 36, 28), 70),
        glide((110, 106, 36, 28), (180, 106, 36, 28), 70),
    ),
    "touch and part": tuple(
        [*way, *[way[-1]] * 8, *way[::-1]]
        for way in (
            glide((60, 100, 40, 28), (126, 100, 40, 28), 25),
            glide((220, 104, 40, 28), (154, 104, 40, 28), 25),
        )
    ),
}


@pytest.mark.parametrize("paths", MEETINGS.values(), ids=MEETINGS)
def test_look_alikes_that_meet_keep_their_own_boxes(paths):
    ground = Scene([[None]])[0] // 2 + 110
    first, *rest = (with_discs(ground, boxes, (40, 32, 30)) for boxes in zip(*paths, strict=True))
    with parttrack.MultiTracker() as both:
        for id, path in enumerate(paths):
            both.add(id, first, path[0])
        *_, last = map(both.update, rest)
    for id, path in enumerate(paths):
        assert last[id].found
        assert last[id].box.iou(path[-1]) > 0.6


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("zoom", [0.5, 0.6, 1.5, 2])
def test_a_sudden_zoom_is_followed(zoom, seed):
    path = wander((290, 200, 40, 48), 40, reach=(25, 10))
    scene = Scene([path], size=(640, 480), noise=2, seed=seed)
    frames, truth = [], []
    for index, (picture, box) in enumerate(zip(scene, scene.paths[0], strict=True)):
        scale = zoom if index >= 15 else 1
        view = Box.around(320, 240, 320 / scale, 240 / scale)
        frames.append(Image.fromarray(picture).resize((320, 240), box=view.corners))
        truth.append(Box(*np.multiply(box.shifted(-view.x, -view.y), scale)))
    assert overlaps(follow("fusion", frames, truth[0]), truth)[28:].min() > 0.8


def test_a_low_frame_rate_is_followed():
    path = wander(START, 30, reach=(110, 60), period=14, growth=1.6)
    results, overlap = follow_scene("fusion", Scene([path], noise=2))
    assert all(result.found for result in results)
    assert overlap.mean() > 0.7


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ((-55, 90), (120, 90)),
        ((295, 60), (120, 80)),
        ((130, -40), (130, 110)),
        ((100, 220), (120, 60)),
    ],
)
def test_a_box_drawn_on_an_entering_object_grows_to_the_whole_of_it(start, end):
    scene = Scene([glide((*start, 80, 60), (*end, 80, 60), 50)], noise=2)
    results = follow("fusion", scene, scene.paths[0][0].clipped(320, 240))
    assert results[-1].box.iou(scene.paths[0][-1]) > 0.75


def test_a_whole_object_that_touches_the_border_does_not_grow():
    results, overlap = follow_scene(
        "fusion", Scene([glide((0, 90, 48, 56), (150, 90, 48, 56), 50)])
    )
    assert results[-1].found
    assert overlap.min() > 0.75


@pytest.mark.parametrize("seed", range(2))
def test_a_box_from_the_border_does_not_stretch_to_where_the_object_is_found_again(seed):
    path = (
        [Box(0, 100, 40, 40)] * 3 + [None] * 4 + glide((200, 100, 40, 40), (214, 100, 40, 40), 14)
    )
    scene = Scene([path, [(70, 98, 60, 44)] * len(path)], seed=seed, noise=2)
    assert follow_scene("fusion", scene)[1][-1] > 0.75


def test_the_size_does_not_zigzag_during_a_steady_zoom():
    results, _ = follow_scene("fusion", Scene([glide((130, 100, 40, 40), (120, 90, 60, 60), 40)]))
    assert np.diff([result.box.w for result in results]).min() > -0.2


def test_an_absent_objects_box_blocks_nothing():
    scene = Scene([[START] * 8 + [None] * 6 + [START] * 6], noise=2)
    tracker = parttrack.create()
    tracker.init(scene[0], START)
    *_, last = (tracker.update(frame, avoid=[[np.nan] * 4]) for frame in list(scene)[1:])
    assert last.found
