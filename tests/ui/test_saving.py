import errno
import os
import shutil
from pathlib import Path

import pytest

from parttrack import Keyframe
from parttrack.io.track_files import read_keyframes
from parttrack.ui.storage import KeyframesFile
from tests.pipeline.scenes import square

HEADER = "frame,id,x,y,w,h,label\n"


def test_each_edit_is_in_the_file_and_can_be_undone_and_redone(client):
    first, second = "0,1,10,20,10,10,", "5,1,20.25,20,10,10,"
    steps = [
        ("place", {"id": 1, "frame": 0, "box": [10, 20, 10, 10]}, [first]),
        ("rename", {"id": 1, "label": "=a, é"}, [first + '"\'=a, é"']),
        ("rename", {"id": 1, "label": "cat"}, [first + "cat"]),
        (
            "place",
            {"id": 1, "frame": 5, "box": [20.25, 20, 10, 10]},
            [first + "cat", second + "cat"],
        ),
        ("unplace", {"id": 1, "frame": 0}, [second + "cat"]),
        ("place", {"id": 2, "frame": 9, "box": None}, [second + "cat", "9,2,,,,,"]),
        ("delete", {"id": 1}, ["9,2,,,,,"]),
    ]
    texts = [HEADER]
    for action, details, lines in steps:
        client.edit(action, **details).raise_for_status()
        texts.append(HEADER + "".join(f"{line}\n" for line in lines))
        assert client.file.read_text("utf-8") == texts[-1]
    for action, expected in (("undo", texts[-2::-1]), ("redo", texts[1:])):
        for text in expected:
            client.edit(action)
            assert client.file.read_text("utf-8") == text
    assert {path.name for path in client.file.parent.iterdir()} == {"squares", client.file.name}


def test_a_bad_edit_changes_nothing(client):
    client.place(1, 0, square(10, 20))
    before = client.file.read_bytes(), client.status()
    good = {"id": 1, "frame": 3, "box": [1, 1, 9, 9]}
    for action, details, words in [
        ("place", good | {"box": [500, 0, 9, 9]}, "wholly outside"),
        ("place", good | {"box": [1, 1, 1, 9]}, "at least 2 pixels"),
        ("place", good | {"box": "1199"}, "four numbers"),
        ("place", good | {"frame": 40}, "no frame 40"),
        ("place", good | {"id": -1}, "whole number"),
        ("place", {"id": 1}, "not one that the page makes"),
        ("rename", {"id": 1, "label": "a" * 201}, "at most 200"),
        ("rename", {"id": 1, "label": ["a"]}, "label is text"),
        ("explode", {}, "must be one of"),
    ]:
        answer = client.edit(action, **details)
        assert (answer.status_code, words in answer.text) == (400, True), answer.text
    for body in (b"", b"[1]", b"{", b"\xff", b"[" * 50_000, b'{"id": 1e999}'):
        assert client.post("edit", content=body).status_code == 400
    assert (client.file.read_bytes(), client.status()) == before


def test_an_edit_that_cannot_be_saved_is_not_made(client, monkeypatch):
    def fill_the_disk(path, data):
        path.write_text("fra")
        raise OSError(errno.ENOSPC, "No space left on device")

    client.place(1, 0, square(10, 20))
    before = client.file.read_bytes(), client.status()
    monkeypatch.setattr(type(client.file), "write_bytes", fill_the_disk)
    assert "No space left" in client.edit("delete", id=1).text
    assert "No space left" in client.edit("undo").text
    assert (client.file.read_bytes(), client.status()) == before


def test_two_servers_on_one_file_keep_each_others_edits(serve, folder):
    one, other = serve(folder), serve(folder)
    one.place(1, 0, square(10, 20))
    stale = {"revision": 0, "action": "place", "id": 1, "frame": 0, "box": square(150, 70)}
    assert other.post("edit", json=stale).status_code == 409
    other.place(2, 0, square(150, 70))
    assert [key.box for key in read_keyframes(one.file)] == [square(10, 20), square(150, 70)]


def test_a_file_that_is_replaced_meanwhile_is_left_alone(client):
    client.place(1, 0, square(10, 20))
    client.file.write_text("shopping list")
    answer = client.edit("delete", id=1)
    assert answer.status_code == 409
    assert "not a plain keyframes file" in answer.text
    assert client.file.read_text() == "shopping list"
    client.file.unlink()
    client.place(1, 3, None)
    assert [key.frame for key in read_keyframes(client.file)] == [0, 3]


@pytest.mark.parametrize("content", [b"name,age\nAda,36\n", b"\xff\xd8\xff", b"frame,id\n1,2\n"])
@pytest.mark.parametrize("named", [False, True])
def test_an_unrelated_file_of_that_name_is_refused(serve, folder, content, named):
    path = folder.with_name("squares.keyframes.csv")
    path.write_bytes(content)
    with pytest.raises(ValueError, match=r"squares\.keyframes\.csv"):
        serve(folder, path if named else None)
    assert path.read_bytes() == content


def test_a_track_is_started_from_but_not_written_over(serve, folder):
    given = folder.with_name("track.csv")
    text = "frame,id,x,y,w,h,keyframe,notes\n0,1,10,20,10,10,1,mine\n1,1,12,20,10,10,0,\n"
    given.write_text(text)
    serve(folder, given).place(1, 7, None)
    assert given.read_text() == text
    again = KeyframesFile(folder, given)
    assert again.path.name == "track.keyframes.csv"
    assert again.load().keyframes == (Keyframe(0, 1, square(10, 20)), Keyframe(7, 1, None))


@pytest.mark.parametrize(
    ("text", "boxes"),
    [("\ufeffFrame;ID;X;Y;W;H\r\n\r\n0;1;10,5;20;10;10\r\n", [square(10.5, 20)]), ("", [])],
)
def test_a_spreadsheets_file_or_an_empty_one_is_used_in_place(serve, folder, text, boxes):
    given = folder.with_name("keys.csv")
    given.write_bytes(text.encode())
    serve(folder, given).place(1, 7, None)
    assert [key.box for key in read_keyframes(given)] == [*boxes, None]


def test_tracking_backward_is_remembered(client, folder):
    client.place(1, 9, square(28, 20))
    client.edit("direct", backward=True)
    assert KeyframesFile(folder).load().backward
    assert read_keyframes(client.file) == [Keyframe(9, 1, square(28, 20))]
    client.edit("undo")
    assert not KeyframesFile(folder).load().backward


def test_the_tracker_and_the_calibration_are_remembered(client, serve, folder):
    client.place(1, 0, square(10, 20))
    client.place(2, 0, square(150, 70))
    client.edit("choose", tracker="wpm")
    client.edit("calibrate", scale=1 / 3, fps=239.76)
    client.edit("locate", id=2, point=[-0.5, 0])
    again = serve(folder).status()
    assert again["tracker"] == "wpm"
    assert again["calibration"] == {"landmarks": {"2": [-0.5, 0]}, "scale": 1 / 3, "fps": 239.76}
    assert serve(folder, None, "fusion").status()["tracker"] == "fusion"
    assert len(read_keyframes(client.file)) == 2


def test_keyframes_in_a_read_only_folder_are_the_starting_point(client, folder, monkeypatch):
    client.place(1, 0, square(10, 20))
    elsewhere = folder.with_name("elsewhere")
    elsewhere.mkdir()
    assert KeyframesFile(folder, elsewhere / "new.csv").load().keyframes == ()
    monkeypatch.setattr(os, "access", lambda path, mode: path == elsewhere)  # root may write all
    with pytest.raises(ValueError, match="--keyframes FILE"):
        KeyframesFile(folder)
    file = KeyframesFile(folder, elsewhere / "new.csv")
    assert file.load().keyframes == (Keyframe(0, 1, square(10, 20)),)
    assert (file.path.name, file.latest) == ("new.csv", client.file)


def test_a_file_that_cannot_be_written_again_is_not_called_saved(serve, folder):
    given = folder.with_name("work") / "keys.csv"
    given.parent.mkdir()
    client = serve(folder, given)
    client.place(1, 0, square(10, 20))
    shutil.rmtree(given.parent)
    assert "keys.csv is gone" in client.status()["fileFault"]
    given.parent.mkdir()
    assert client.status()["fileFault"] is None
    assert client.saved() == {(1, 0): square(10, 20)}


def test_a_file_of_the_first_release_opens_as_it_is(folder):
    given = shutil.copy(Path(__file__).parents[1] / "io/samples/keyframes-0.1.csv", folder.parent)
    file = KeyframesFile(folder, Path(given))
    assert (file.origin, file.load().tracker) == (None, "fusion")
    assert set(file.load().keyframes) == set(read_keyframes(given))


def test_a_users_own_column_is_not_taken_for_a_setting(folder):
    given = folder.with_name("keys.csv")
    given.write_text("frame,id,x,y,w,h,scale,tracker\n0,1,10,20,10,10,2,CSRT\n")
    file = KeyframesFile(folder, given)
    assert (file.origin, file.load().calibration.scale) == (given, None)
