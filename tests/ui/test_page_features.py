"""Choosing a tracker, reviewing, measuring and jumping, in Chromium."""

import re
import threading

import numpy as np
import pytest

from parttrack import sam2
from parttrack.ui.storage import KeyframesFile
from tests.media.clips import write_clip
from tests.pipeline.scenes import save_images, square, squares
from tests.ui.serving import PATIENCE


@pytest.fixture
def download(monkeypatch):
    """An event that ends a pretended download of the weights, which waits at 39 MB."""
    done = threading.Event()

    def fetch_weights(progress):
        progress(39_000_000, sam2.WEIGHTS_BYTES)
        assert done.wait(PATIENCE)

    monkeypatch.setattr(sam2, "is_installed", lambda: True)
    monkeypatch.setattr(sam2, "weights_are_cached", done.is_set)
    monkeypatch.setattr(sam2, "fetch_weights", fetch_weights)
    yield done
    done.set()


def test_the_accurate_tracker_shows_its_download_and_is_remembered(download, tab, serve, folder):
    tab.expect("#network").to_contain_text("156 MB")
    tab.click("Accurate")
    tab.expect("#activity").to_have_text("Downloading: 39 of 156 MB")
    reopened = serve(folder).status()
    assert (reopened["tracker"], reopened["tracking"]["busy"]) == ("guided", False)
    assert reopened["command"].endswith("--tracker guided")
    download.set()
    tab.has_tracked_all()
    tab.expect("#network").to_be_hidden()
    tab.press("Control+z")
    tab.expect("#trackers [aria-pressed=true]").to_have_text("Fast")
    assert KeyframesFile(folder).load().tracker == "fusion"


@pytest.fixture
def comings_and_goings(serve, folder, tmp_path):
    """Object 1 is hidden on frames 0-2 and 20-29. Object 2 leaves by the right edge."""
    pictures = [
        squares(None if n < 3 or 20 <= n < 30 else (50, 20), (160 + 2 * n, 70)) for n in range(40)
    ]
    client = serve(save_images(tmp_path / "goings", pictures))
    client.place(1, 10, square(50, 20))
    client.place(2, 0, square(160, 70))
    client.edit("direct", backward=True)
    client.track()
    return client


def test_doubts_are_listed_worst_first_and_d_visits_each(open_tab, comings_and_goings):
    tab = open_tab(comings_and_goings.address)
    tab.press("]", "d")
    tab.expect("#inspected").to_have_text("Object 1 on frame 0")
    tab.click("Doubtful 2")
    tab.expect("#doubts span").to_have_text(["lost on 20–29", "lost on 0–2"])
    tab.expect("#doubts [data-picture]").to_have_count(2)
    tab.page.click("#doubts li >> nth=0")
    tab.shows(24)
    tab.press("d")
    tab.shows(0)


def test_outside_looks_different_from_lost(open_tab, comings_and_goings):
    tab = open_tab(comings_and_goings.address)
    tab.go_to(27)
    tab.expect(".verdict").to_have_text(["lost", "outside"])
    lost, outside = tab.page.eval_on_selector_all(
        "#lanes canvas",
        "lanes => lanes.map(c => [...c.getContext('2d')"
        ".getImageData(0.68 * c.width, c.height / 2, 1, 1).data])",
    )
    assert (np.argmax(lost[:3]), np.argmax(outside[:3])) == (0, 2)


def readout(tab, name):
    return tab.expect(f"#plots [name={name}]")


def test_a_line_of_known_length_and_a_rate_give_real_speeds(tab, folder):
    tab.go_to(10)
    tab.press("m")
    tab.expect("#measured").to_contain_text("“Frame rate”")
    tab.enter("#fps", 60)
    readout(tab, "speed").to_have_text("speed 120 px/s")
    tab.click("Draw a known length")
    tab.find_squares()
    tab.drag(tab.at(50, 30), tab.at(122, 84))  # 90 pixels
    tab.expect("#length").to_be_focused()
    tab.enter("#length", "4,5")
    tab.has_saved()
    assert KeyframesFile(folder).load().calibration.scale == pytest.approx(0.05, rel=0.01)
    tab.enter("#scale", "4.5/90")
    readout(tab, "speed").to_have_text("speed 6 /s")
    readout(tab, "cx").to_have_text("x 1.75")
    tab.press("ArrowRight")
    readout(tab, "cx").to_have_text("x 1.85")


def test_marks_with_real_coordinates_set_the_units_and_axes(open_tab, serve, folder, tmp_path):
    pictures = [squares((10 + 2 * n, 20), (50, 70), (150, 70)) for n in range(20)]
    client = serve(save_images(tmp_path / "marks", pictures))
    for id, corner in enumerate([(10, 20), (50, 70), (150, 70)], 1):
        client.place(id, 0, square(*corner))
    client.edit("calibrate", fps=60)
    client.track()
    tab = open_tab(client.address)
    tab.press("m")
    for place, text in enumerate(["0", "0", "5", "0"], 2):
        tab.page.fill(f"#marks input >> nth={place}", text)
    tab.press("Enter")
    tab.go_to(10)
    readout(tab, "speed").to_have_text("speed 6 /s")
    readout(tab, "cx").to_have_text("x -1")
    marks = KeyframesFile(tmp_path / "marks").load().calibration.landmarks
    assert marks == {2: (0, 0), 3: (5, 0)}


def test_a_jump_shows_a_nearby_key_frame_until_its_own_arrives(open_tab, serve, tmp_path):
    pictures = [np.full((48, 64, 3), 2 * n, np.uint8) for n in range(100)]
    client = serve(write_clip(tmp_path / "clip.mp4", pictures))
    tab = open_tab(client.address)
    client.network.held = "picture"
    tab.enter("#frame", 95)
    tab.expect("#loading").to_contain_text(re.compile(r"Loading frame 95… This is frame [89]\d"))
    client.network.held = None
    tab.shows(95)
    tab.expect("#loading").to_be_empty()
