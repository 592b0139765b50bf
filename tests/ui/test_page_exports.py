"""What the Export dialog hands out in Chromium is what it says."""

import csv
import io
import re

import numpy as np
import pytest

from tests.pipeline.scenes import square


def open_export(tab, product):
    tab.press("e")
    tab.page.check(f"[name=product][value={product}]")


def speed(data, frame=10):
    """Of object 1, which moves 2 pixels a frame."""
    lines = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    return next(float(n["speed"]) for n in lines if (n["id"], n["frame"]) == ("1", str(frame)))


def test_a_scale_is_read_as_it_was_meant_or_refused(tab):
    open_export(tab, "motion")
    tab.page.click("#make")
    tab.expect("#jobs").to_contain_text("“Frame rate”")
    tab.page.fill("[name=fps]", "60")
    for text in ("4.5/90", "0,05", " 4,5 / 90"):
        tab.page.fill("[name=scale]", text)
        assert speed(tab.download("#make")[1]) == pytest.approx(6)
        tab.expect("#jobs").to_contain_text("Length of a pixel: 0.05 · Frame rate: 60")
    for text, words in (("1,250", "could be 1250 or 1.250"), ("5 cm", "not a"), ("1/0", "not a")):
        tab.page.fill("[name=scale]", text)
        tab.page.click("#make")
        tab.expect("#refusal").to_contain_text(words)


def test_settings_outlive_a_correction_and_a_reload(tab, client):
    open_export(tab, "motion")
    tab.page.fill("[name=fps]", "60")
    tab.page.fill("[name=scale]", "4.5/90")
    tab.page.select_option("[name=relative_to]", "2")
    _, before = tab.download("#make")
    tab.page.check("[value=otb]")
    tab.page.select_option("[name=id]", "2")
    tab.press("Escape")
    client.place(1, 30, square(70, 20))
    tab.page.reload()
    tab.has_tracked_all()
    tab.press("e")
    tab.expect("[name=id]").to_have_value("2")
    tab.page.check("[value=motion]")
    tab.expect("[name=scale]").to_have_value("4.5/90")
    assert tab.download("#make")[1].splitlines()[:10] == before.splitlines()[:10]
    tab.expect("#jobs").to_contain_text("Relative to: 2")


def test_a_blurred_video_is_out_of_date_once_a_missed_person_is_added(tab):
    open_export(tab, "blur")
    tab.download("#make")
    tab.expect("#jobs").to_contain_text("squares.blur.mp4 is ready.")
    tab.press("Escape")
    tab.draw(60, 60, 20, 20)
    tab.press("e")
    tab.expect("#jobs").to_contain_text("squares.blur.mp4 is out of date")
    tab.expect("[name=blur]:checked").to_have_count(3)
    tab.download("#make")
    tab.expect("#jobs li").to_have_text(re.compile("is ready.*Hide: 1, 2, 3", re.DOTALL))


@pytest.mark.parametrize(
    ("disturbance", "also"), [("save", ["squares.track.csv"]), ("double", []), ("reload", [])]
)
def test_an_export_arrives_whatever_happens_meanwhile(
    open_tab, client, allowance, disturbance, also
):
    client.place(1, 0, square(10, 20))
    tab, names = open_tab(client.address), []
    tab.page.on("download", lambda download: names.append(download.suggested_filename))
    client.network.lag = 0.5
    open_export(tab, "mot")
    tab.page.click("#make", click_count=1 + (disturbance == "double"))
    tab.expect("#jobs").to_contain_text("Tracking the rest first")
    tab.press("Escape", "Escape")
    if disturbance == "save":
        tab.press("Control+s")
    if disturbance == "reload":
        tab.page.reload()
    allowance.release(19)
    tab.expect("#making").to_have_text(re.compile(r"Making squares\.\w+\.\w+ · 50%"))
    allowance.release(99)
    tab.until(lambda: len(names) == 1 + len(also))
    assert sorted(names) == ["squares.mot.txt", *also]
    assert [job["collected"] for job in client.status()["jobs"]] == [True] * len(names)


def test_an_untracked_start_is_named_with_its_remedy(open_tab, client):
    client.place(2, 12, square(150, 70))
    tab = open_tab(client.address)
    tab.download("[data-command=download]")
    tab.expect("#notices").to_contain_text("not tracked before frame 12")
    tab.click("Details")
    tab.expect("#jobs").to_contain_text("turn on “Backward too”")
    tab.page.click("#untracked button")
    tab.expect("#jobs").to_contain_text("out of date")
    assert len(tab.download("#make")[1].splitlines()) == 1 + 40
    tab.expect("#jobs").not_to_contain_text("not tracked")


def test_the_preview_covers_only_the_chosen_objects(tab):
    def white_squares():
        tab.expect("#preview figcaption").to_have_text("Frame 0.")
        pixels = tab.page.eval_on_selector(
            "#preview canvas", "c => [...c.getContext('2d').getImageData(0, 0, 200, 100).data]"
        )
        red = np.reshape(pixels, (100, 200, 4))[..., 0]
        return [red[y + 2 : y + 8, x + 2 : x + 8].min() > 200 for x, y in ((10, 20), (150, 70))]

    open_export(tab, "blur")
    assert white_squares() == [False, False]
    tab.page.uncheck("[name=blur][value='2']")
    assert white_squares() == [False, True]
    tab.page.uncheck("[name=blur][value='1']")
    tab.expect("#preview").to_contain_text("Choose at least one object")
    tab.press("Escape", "]", "Shift+Delete")
    tab.expect("#objects li").to_have_count(1)
    tab.draw(60, 60, 20, 20)  # another object 2
    tab.press("e")
    tab.expect("[name=blur][value='2']").to_be_checked()


def test_an_upright_crop_follows_one_object_and_hides_another(tab):
    open_export(tab, "follow")
    tab.click("Upright")
    tab.page.check("[name=hide][value='2']")
    tab.download("#make")
    tab.expect("#jobs").to_contain_text("Follow: 1 · Size: 56×100 · Hide: 2")
