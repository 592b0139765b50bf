"""The order in which places are tried. A drawn map of likeness stands in for the network."""

import numpy as np
import pytest

from parttrack import Box
from parttrack.trackers.guided.crop import coverage
from parttrack.trackers.guided.search import Search

FRAME, LAST = Box(0, 0, 1280, 720), Box(600, 300, 40, 30)


def showing(*things):
    """A scan that sees each (box, likeness), and nothing like the object elsewhere."""

    def scan(region):
        maps = [likeness * coverage(box, region, 14) for box, likeness in things]
        return np.max([np.zeros((14, 14)), *maps], axis=0)

    return scan


def places(scan, turns):
    """Where close looks go, apart from `fusion`'s own place."""
    search = Search(LAST)
    every = [search.next_place(LAST, None, FRAME, scan) for _ in range(turns)]
    return [place for place in every if place not in (None, LAST)]


@pytest.mark.parametrize("last", [LAST, Box(0, 0, 20, 150), Box(9, 9, 1200, 700)])
def test_the_scans_see_the_object_whole_wherever_it_is(last):
    search, regions = Search(last), []
    for _ in range(40):
        search.next_place(last, None, FRAME, regions.append)
    assert regions[0].centre == pytest.approx(last.centre)
    for x, y in np.random.default_rng(0).uniform(0, (1280 - last.w, 720 - last.h), (200, 2)):
        there = Box(x, y, last.w, last.h)
        assert max(region.intersection(there).area for region in regions) > 0.999 * there.area


@pytest.mark.parametrize("there", [Box(680, 230, 40, 30), Box(20, 660, 40, 36)])
def test_a_place_like_the_object_gets_a_close_look(there):
    first = places(showing((there, 0.7)), 40)[0]
    assert first.iou(there) > 0.15
    assert first[2:] == LAST[2:]


def test_nothing_unlike_the_object_or_beyond_the_frame_does():
    assert not places(showing((FRAME, 0.3)), 40)
    corner, search = Box(0, 0, 40, 30), Search(Box(0, 0, 40, 30))
    assert search.next_place(corner, None, FRAME, showing((Box(-90, -90, 80, 80), 1))) is None


@pytest.mark.parametrize(
    ("twin", "there"),
    [(Box(520, 300, 40, 30), Box(690, 330, 40, 30)), (Box(60, 60, 40, 30), Box(170, 60, 40, 30))],
    ids=["near", "in a far tile"],
)
def test_a_look_alike_that_was_refused_does_not_hide_the_object(twin, there):
    first, second, *_ = places(showing((twin, 0.9), (there, 0.7)), 80)
    assert first.iou(twin) > 0.15
    assert second.iou(there) > 0.15


def test_of_two_equal_places_the_nearer_is_tried_first():
    near, far = Box(660, 330, 40, 30), Box(490, 200, 40, 30)
    assert places(showing((far, 0.7), (near, 0.7)), 1)[0].iou(near) > 0.15


def test_leads_are_tried_at_once_but_do_not_stop_the_scans():
    search, regions = Search(LAST), []
    leads = [Box(50 * number, 100, 40, 30) for number in range(4)]
    tried = [search.next_place(LAST, lead, FRAME, regions.append) for lead in leads]
    assert tried[::2] == leads[::2]
    assert len(regions) == 2


def test_something_that_is_never_confirmed_does_not_stop_the_scans():
    search, regions = Search(LAST), []
    for _ in range(12):
        search.next_place(LAST, None, FRAME, regions.append)
        search.note(sighted=True)
    assert len(regions) == 4
