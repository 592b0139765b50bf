"""The page in real Chromium."""

import re
import shlex

import numpy as np
import pytest

from parttrack.cli import main
from parttrack.io.track_files import read_keyframes, read_track
from parttrack.media.drawing import colour_of
from parttrack.synthetic import Scene, glide
from tests.media.clips import write_clip
from tests.pipeline.scenes import save_images, square
from tests.ui.serving import running_command, until

MAGENTA = (255, 0, 255)


def keyframes(path, count):
    """The saved keyframes, once there are so many."""
    until(lambda: path.exists() and len(read_keyframes(path)) == count)
    return read_keyframes(path)


def test_draw_track_correct_undo_reload_kill_and_download(open_tab, tmp_path):
    truth = glide((40, 60, 48, 40), (140, 90, 48, 40), 30)
    pictures = list(Scene([truth]))
    for picture in pictures:
        picture[:2] = picture[-2:] = MAGENTA  # to find the picture by
    clip = write_clip(tmp_path / "clip.mp4", pictures, pixel_format="yuv444p")
    saved = tmp_path / "clip.mp4.keyframes.csv"

    with running_command(clip) as (process, address):
        tab = open_tab(address)
        low, high = tab.find(MAGENTA)

        def at(x, y):
            return low + (high - low) * (x, y) / (320, 240)

        tab.drag(at(40, 60), at(88, 100))
        tab.enter("#objects input", "token")
        tab.page.get_by_role("button", name="Track", exact=True).click()
        tab.shows(29)
        tab.has_tracked_all()
        _, plain = tab.download("[data-command=download]")

        tab.go_to(15)
        x, y = truth[15].centre
        tab.drag(at(x, y), at(x + 6, y))
        assert keyframes(saved, 2)[1].box == pytest.approx(truth[15].shifted(6, 0), abs=4)
        tab.press("Control+z")
        keyframes(saved, 1)
        tab.page.reload()
        tab.shows(15)
        tab.has_tracked_all()
        assert tab.download("[data-command=download]") == ("clip.track.csv", plain)
        tab.press("Control+Shift+z")
        keyframes(saved, 2)
        tab.go_to(25)
        tab.press("a")
        keyframes(saved, 3)
        process.kill()
        tab.expect("#notices").to_contain_text("parttrack is not answering")

    with running_command(clip) as (_, address):
        tab = open_tab(address)
        tab.expect("#objects input").to_have_value("token")
        tab.has_tracked_all()
        _, corrected = tab.download("[data-command=download]")

    expected = tmp_path / "expected.csv"
    assert main(["track", str(clip), "--keyframes", str(saved), "-o", str(expected)]) == 0
    assert corrected == expected.read_bytes() != plain
    rows = list(read_track(expected))
    assert min(row.box.iou(truth[row.frame]) for row in rows[:15]) > 0.7
    assert {row.state for row in rows[25:]} == {"absent"}


@pytest.mark.parametrize(
    ("frame", "size", "density", "turns"),
    [
        ((300, 200), (1000, 700), 1, 0),
        ((300, 200), (700, 900), 2, 11),
        ((2001, 1203), (900, 600), 1, 0),
        ((2001, 1203), (1300, 640), 1.25, 11),
    ],
)
def test_boxes_land_on_the_right_pixels(open_tab, serve, tmp_path, frame, size, density, turns):
    target = x, y, w, h = frame[0] - 90, 31, 23, 17
    picture = np.zeros((*frame[::-1], 3), np.uint8)
    picture[y : y + h, x : x + w] = 255
    client = serve(save_images(tmp_path / "frames", [picture]))
    tab = open_tab(client.address, size=size, density=density)
    white = (255, 255, 255), 128
    if turns:
        spot = np.mean(tab.find(*white), axis=0)
        tab.page.mouse.move(*spot)
        for _ in range(turns):
            before = tab.page.inner_text("#zoom")
            tab.page.mouse.wheel(0, -150)
            tab.expect("#zoom").not_to_have_text(before)
        tab.drag(spot, (210, 250), "right")
    low, high = tab.find(*white)
    scale = (high - low)[0] / w
    assert scale > 4 or not turns
    tab.drag(high, low)
    # One pixel of the screen each way, and half of the frame's for a smoothed edge.
    assert keyframes(client.file, 1)[0].box == pytest.approx(target, abs=2 / scale + 0.1)
    _, drawn_high = tab.find(colour_of(1))
    if turns:  # otherwise the caption is wider than the box
        assert drawn_high == pytest.approx(high + 2, abs=1.5)
        tab.drag(high, high + np.array([3, 2]) * scale)
        until(lambda: read_keyframes(client.file)[0].box.w > w + 1)
        assert read_keyframes(client.file)[0].box == pytest.approx((x, y, w + 3, h + 2), abs=0.6)


def test_keys_and_timeline_move_through_the_video(open_tab, client):
    client.place(1, 4, square(18, 20))
    client.place(2, 0, square(150, 70))
    client.track()
    tab = open_tab(client.address)
    for keys, frame in [
        (["ArrowRight"] * 3, 3),
        ([",", "Shift+ArrowRight"], 12),
        (["d"], 20),
        (["End"], 39),
        (["Shift+D"], 20),
        (["ArrowUp"], 4),
        (["j"], 0),
        (["l", "l", "l"], 39),
    ]:
        tab.press(*keys)
        tab.shows(frame)
    ruler = tab.page.locator("#ruler").bounding_box()
    middle = ruler["x"] + ruler["width"] / 2 + 2, ruler["y"] + 9
    tab.drag((ruler["x"] + 20, middle[1]), middle)
    tab.shows(20)
    tab.expect(".verdict").to_have_text(["lost", "tracking 100%"])
    tab.press("Home")
    tab.expect(".verdict").to_have_text(["", "keyframe"])
    tab.press("b")
    tab.expect(".verdict").to_have_text(["tracking 100%", "keyframe"])
    tab.press("]", "Delete")
    tab.expect("#objects li").to_have_count(1)
    tab.press("?")
    tab.expect("#help").to_contain_text("Next doubtful stretch", use_inner_text=True)
    tab.expect("#notices").to_be_empty()


def test_boxes_appear_as_they_are_tracked_until_it_is_stopped(open_tab, client, allowance):
    client.place(1, 0, square(10, 20))
    tab = open_tab(client.address)
    tab.press("t")
    allowance.release(7)
    tab.shows(7)
    tab.expect("#numbers input >> nth=0").to_have_value("24")
    tab.page.get_by_role("button", name="Stop").click()
    tab.expect("#activity").to_have_text("Stopped at 20%.")
    tab.press("End")
    tab.shows(39)


def test_two_tabs_do_not_overwrite_each_other(open_tab, client):
    client.place(1, 0, square(10, 20))
    one, other = open_tab(client.address), open_tab(client.address)
    held = []
    other.page.route(re.compile("/edit"), lambda route: held.append(route))
    other.enter("#objects input", "late")
    until(lambda: other.page.evaluate("1") and held)
    one.enter("#objects input", "early")
    until(lambda: read_keyframes(client.file)[0].label)
    held[0].continue_()
    other.expect("#notices").to_contain_text("Your edit was not saved. Another tab")
    other.expect("#objects input").to_have_value("early")
    assert read_keyframes(client.file)[0].label == "early"
    client.place(2, 0, square(150, 70))
    one.expect("#objects li").to_have_count(2)


def test_names_stay_text_and_errors_are_shown(open_tab, serve, folder):
    markup = "<img src=x onerror=alert(1)>&amp;"
    client = serve(folder.rename(folder.with_name(markup)))
    client.place(2**62 + 1, 0, square(10, 20))
    tab = open_tab(client.address)
    tab.enter("#objects input", markup)
    tab.expect("#lanes span").to_have_text(f"{2**62 + 1} {markup}")
    tab.expect("#name").to_have_text(markup)
    tab.enter("#numbers input >> nth=0", 900)
    tab.expect("#notices").to_contain_text("it lies wholly outside")
    tab.expect("#numbers input >> nth=0").to_have_value("10")
    tab.expect("img").to_have_count(1)


def test_the_command_that_the_page_shows_gives_its_download(open_tab, tmp_path):
    truth = glide((40, 60, 48, 40), (70, 70, 48, 40), 12)
    clip = write_clip(tmp_path / "Ada's <b> clip.mp4", list(Scene([truth])))
    given, expected = tmp_path / "track.csv", tmp_path / "expected.csv"
    given.write_text("frame,id,x,y,w,h,keyframe\n6,1,56,65,48,40,1\n")
    flags = ["--tracker", "wpm", "--set", "part_weights=false", "--fps", "239.76"]
    with running_command(clip, "--keyframes", given, *flags) as (_, address):
        tab = open_tab(address)
        for first_frame in (6, 0):
            tab.has_tracked_all()
            tab.press("e")
            _, downloaded = tab.download("#make")
            program, *arguments = shlex.split(tab.page.inner_text("#command"))
            assert (program, main([*arguments, "-o", str(expected)])) == ("parttrack", 0)
            assert downloaded == expected.read_bytes()
            assert next(read_track(expected)).frame == first_frame
            tab.press("Escape")
            if first_frame:
                tab.page.get_by_role("button", name="Backward too").click()
                tab.expect("aside [data-command=backward]").to_have_attribute(
                    "aria-pressed", "true"
                )
