"""No gesture in Chromium changes anything but what it was meant to."""

import numpy as np
import pytest

from parttrack.io.track_files import read_keyframes
from parttrack.media.drawing import colour_of
from tests.pipeline.scenes import square
from tests.ui.serving import serving, until

FIRST = {(1, 0): square(10, 20), (2, 0): square(150, 70)}
LAG = 0.5


def near(*box):
    return pytest.approx(box, abs=0.5)


@pytest.mark.parametrize(("key", "added"), [("a", {(1, 20): None}), ("Delete", {})])
def test_an_edit_while_a_picture_loads_is_on_the_playheads_frame(tab, client, key, added):
    client.network.lag, client.network.held = LAG, "picture"
    tab.press("d")
    tab.expect("#loading").to_have_css("opacity", "1")
    tab.expect("#loading").to_contain_text("Loading frame 20")
    tab.press(key)
    tab.draw(60, 50, 20, 20)
    tab.expect("#notices").to_contain_text("still loading")
    client.network.held = None
    tab.shows(20)
    tab.has_saved()
    assert client.saved() == FIRST | added


@pytest.mark.parametrize("pause", [0, 300])
def test_a_double_click_deletes_one_object_and_offers_undo(tab, client, pause):
    tab.page.dblclick("#objects .delete >> nth=0", delay=pause)
    tab.expect("#notices").to_contain_text("Deleted object 1.")
    tab.has_saved()
    assert client.saved().keys() == {(2, 0)}
    tab.page.click("#notices button")
    tab.expect("#notices").to_contain_text("Undone: deleted object 1.")
    assert client.saved() == FIRST


def test_keys_pressed_once_too_often_delete_no_other_object(tab, client):
    tab.page.fill("#objects input >> nth=0", "Ada")
    tab.press("Tab", "Space")
    tab.has_saved()
    assert [key.label for key in read_keyframes(client.file)] == ["Ada", ""]
    tab.press("[", "Delete")
    tab.expect("#notices").to_contain_text("Deleted object 1 (Ada).")
    tab.press("Delete", "Shift+Delete", "a")
    tab.has_saved()
    assert client.saved() == {(2, 0): square(150, 70)}


def test_a_drag_after_an_absent_mark_is_a_new_object_unless_one_insists(tab, client):
    tab.go_to(20)
    tab.press("a")
    tab.go_to(30)
    tab.page.mouse.move(*tab.at(70, 20))
    tab.expect("#caption").to_have_text("New object 3")
    tab.draw(70, 20, 10, 10)
    tab.has_saved()
    assert client.saved() == FIRST | {(1, 20): None, (3, 30): near(70, 20, 10, 10)}
    tab.click("Select object 1")
    tab.click("Bring back")
    tab.page.mouse.move(*tab.at(100, 50))
    tab.expect("#caption").to_have_text("Bring back object 1")
    tab.draw(100, 50, 10, 10)
    tab.has_saved()
    assert client.saved()[1, 30] == near(100, 50, 10, 10)


def test_a_box_redrawn_on_its_keyframe_replaces_it_and_one_elsewhere_is_new(tab, client):
    client.network.lag = LAG
    tab.draw(6, 16, 12, 12)
    tab.expect("#notices").to_contain_text("Changed the box of object 1 on frame 0.")
    tab.draw(60, 50, 20, 20)
    tab.draw(56, 46, 20, 20)  # before the first try has been saved
    tab.draw(149, 69, 12, 12)
    tab.has_saved()
    assert client.saved() == {
        (1, 0): near(6, 16, 12, 12),
        (2, 0): near(149, 69, 12, 12),
        (3, 0): near(56, 46, 20, 20),
    }


def test_a_drag_from_a_neighbours_edge_corrects_the_selected_object(tab, client):
    tab.go_to(10)
    tab.page.mouse.click(*tab.at(155, 75))
    tab.enter("#objects input >> nth=1", "Bob")
    tab.page.mouse.move(*tab.at(40, 30))
    tab.expect("#caption").to_have_text("Correct object 2 (Bob)")
    tab.draw(40, 30, 15, 15)
    tab.has_saved()
    assert client.saved() == FIRST | {(2, 10): near(40, 30, 15, 15)}


@pytest.mark.parametrize("key", ["Escape", "Control+z"])
def test_typing_can_be_cancelled(tab, client, key):
    for field, before in (("#numbers input >> nth=0", "10"), ("#objects input >> nth=0", "")):
        tab.page.fill(field, "3")
        tab.press(key)
        tab.expect(field).to_have_value(before)
    tab.page.click("#name")
    tab.has_saved()
    assert client.status()["revision"] == 2


def test_a_refused_number_does_not_block_the_next_and_undo_works_in_fields(tab, client):
    client.network.lag = LAG
    tab.page.fill("#numbers input >> nth=0", "900")
    for text in ("22,5", "14"):
        tab.press("Tab")
        tab.page.keyboard.type(text)
    tab.press("Tab")
    tab.has_saved()
    assert client.saved()[1, 0] == (10, 22.5, 14, 10)
    tab.press("Control+z")
    tab.expect("#numbers input >> nth=2").to_have_value("10")
    assert client.saved()[1, 0] == (10, 22.5, 10, 10)


def test_escape_leaves_new_object_mode_and_tracking_goes_on(tab, client):
    tab.go_to(10)
    tab.press("n")
    tab.expect("#hint").to_contain_text("new object")
    tab.press("Escape", "Escape")
    tab.draw(26, 16, 14, 14)
    tab.has_saved()
    tab.has_tracked_all()
    assert client.saved().keys() == {*FIRST, (1, 10)}
    assert len(client.get("frames/39/rows").json()["rows"]) == 2


@pytest.mark.parametrize("keys", [["Control+s"], []])
def test_a_label_that_is_being_typed_outlives_a_reload(tab, client, keys):
    client.network.lag = LAG
    tab.page.fill("#objects input >> nth=0", "Ada")
    tab.expect("#saved").not_to_contain_text("Saved")
    tab.press(*keys)
    tab.page.reload()
    tab.expect("#objects input >> nth=0").to_have_value("Ada")


def test_typing_goes_on_in_its_field_when_the_list_changes(tab, client):
    tab.page.fill("#objects input >> nth=1", "Ad")
    client.edit("delete", id=1)
    client.place(3, 0, square(90, 50))
    tab.expect("#objects .swatch").to_have_text(["2", "3"])
    tab.press("a", "Enter")
    tab.has_saved()
    assert [key.label for key in read_keyframes(client.file)] == ["Ada", ""]


def test_a_deleted_keyframes_file_is_written_again(tab, client, folder):
    client.file.unlink()
    until(client.file.exists)
    assert client.saved() == FIRST
    with serving(folder, folder.with_name("unwatched.csv")) as unwatched:
        unwatched.place(7, 0, square(10, 20))
        unwatched.file.unlink()
    assert unwatched.saved() == {(7, 0): square(10, 20)}


def test_undo_and_redo_go_to_their_change_on_a_russian_keyboard(tab, client):
    client.place(2, 30, square(140, 70))
    tab.expect("#notices").to_contain_text("another tab")
    for shift, done in ((False, "Undone"), (True, "Redone")):
        tab.go_to(3)
        press = {"key": "Я" if shift else "я", "code": "KeyZ", "ctrlKey": True, "shiftKey": shift}
        tab.page.dispatch_event("body", "keydown", press)
        tab.expect("#notices").to_contain_text(f"{done}: drew a box of object 2 on frame 30.")
        tab.shows(30)
        tab.expect("#inspected").to_contain_text("Object 2")
        assert ((2, 30) in client.saved()) == shift


def test_a_slow_undo_does_not_pull_the_playhead_from_where_it_has_gone(tab, client):
    client.place(2, 30, square(140, 70))
    tab.expect("#notices").to_contain_text("another tab")
    client.network.held = "edit$"
    tab.press("Control+z")
    tab.go_to(7)
    client.network.held = None
    tab.expect("#notices").to_contain_text("Undone")
    tab.press("a")
    tab.has_saved()
    assert client.saved() == FIRST | {(1, 7): None}


def test_a_slow_undo_leaves_a_newly_selected_object_selected(tab, client):
    client.place(1, 30, square(40, 20))
    tab.expect("#notices").to_contain_text("another tab")
    tab.expect("#inspected").to_contain_text("Object 1")
    client.network.held = "edit$"
    tab.press("Control+z", "]")
    client.network.held = None
    tab.expect("#notices").to_contain_text("Undone")
    tab.press("Delete")
    tab.has_saved()
    assert client.saved().keys() == {(1, 0)}


def test_a_box_can_be_made_with_the_keys_alone(tab, client):
    tab.press("n", "c", "ArrowLeft", "Escape", "n", "c", "Enter")
    tab.has_saved()
    x, y, w, h = client.saved()[3, 0]
    assert (x + w / 2, y + h / 2) == pytest.approx((100, 50), abs=0.5)
    tab.press("c", "Alt+ArrowRight", "Alt+Shift+ArrowDown", "Enter")
    tab.has_saved()
    assert client.saved() == FIRST | {(3, 0): (x + 1, y, w, h + 1)}


def test_stepping_does_not_undo_a_pan(tab):
    tab.press("z", "Shift+ArrowRight")
    tab.shows(10)

    def box_is_in_sight():
        return (np.abs(tab.picture()[0] - colour_of(1)).max(axis=2) < 20).any()

    assert box_is_in_sight()
    for _ in range(2):
        tab.drag((900, 300), (100, 300), "right")
    tab.press("ArrowRight")
    tab.shows(11)
    assert not box_is_in_sight()


def test_sixteen_lanes_fit_and_the_selected_object_scrolls_into_view(open_tab, client):
    for id in range(1, 17):
        client.place(id, 0, square(11 * id, 50))
    tab = open_tab(client.address)
    for lane in (0, 15):
        tab.expect(f"#lanes .lane >> nth={lane}").to_be_in_viewport(ratio=0.9)
    for id in range(17, 31):
        client.place(id, 0, square(5 * id, 80))
    tab.expect("#objects li").to_have_count(30)
    tab.press("[")
    for last in ("#objects li >> nth=29", "#lanes .lane >> nth=29"):
        tab.expect(last).to_be_in_viewport(ratio=0.9)
