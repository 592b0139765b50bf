import os
import subprocess
import sys
from pathlib import Path

import pytest

from parttrack.io.outputs import (
    GrowingFile,
    NotPlacedError,
    atomic_folder,
    atomic_output,
    check_new_folder,
    check_outputs,
    check_text_output,
)
from parttrack.io.track_files import write_keyframes, write_track


@pytest.mark.skipif(sys.platform == "win32", reason="Links need privileges on Windows")
def test_outputs_that_would_do_harm_are_refused(tmp_path):
    source = tmp_path / "clip.mp4"
    source.write_text("video")
    (tmp_path / "soft").symlink_to(source)
    (tmp_path / "hard").hardlink_to(source)
    for name, cause in [
        ("clip.mp4", "also an input"),
        ("soft", "also an input"),
        ("hard", "also an input"),
        ("gone/out.csv", "folder does not exist"),
        (".", "is a folder"),
        ("new.png", "would be a frame"),
        ("first.csv", "also another output"),
    ]:
        with pytest.raises(ValueError, match=cause):
            check_outputs([tmp_path / "first.csv", tmp_path / name], [source, tmp_path, None])


@pytest.mark.skipif(sys.platform == "win32", reason="Links need privileges on Windows")
def test_an_atomic_output_appears_whole_or_not_at_all(tmp_path):
    path, link = tmp_path / "out.csv", tmp_path / "link.csv"
    path.write_text("earlier")
    path.chmod(0o600)
    link.symlink_to(path)

    def write(fail):
        with atomic_output(link) as scratch:
            scratch.write_text("later")
            if fail:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(fail=True)
    assert (path.read_text(), set(tmp_path.iterdir())) == ("earlier", {path, link})
    write(fail=False)
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("later", 0o600)
    assert link.is_symlink()


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def grow(path, text, error=None):
    with GrowingFile(path) as file:
        file.write(text)
        assert file.location.read_text() == text
        if error:
            raise error


def test_a_growing_file_replaces_the_earlier_one_only_when_it_is_finished(tmp_path):
    path = tmp_path / "out.csv"
    for text in "first", "second", "third":
        with pytest.raises(KeyboardInterrupt) as stopped:
            grow(path, text, KeyboardInterrupt())
    assert "out.partial-2.csv" in stopped.value.__notes__[0]
    partial = {"out.partial.csv": "second", "out.partial-2.csv": "third"}
    assert contents(tmp_path) == {"out.csv": "first", **partial}
    grow(path, "whole")
    assert contents(tmp_path) == {"out.csv": "whole", **partial}


def test_a_kept_draft_takes_the_name_only_if_that_replaces_nothing(tmp_path):
    def write(text):
        with atomic_output(tmp_path / "out.mp4", keep_if=lambda *_: True) as draft:
            draft.write_text(text)
            raise OSError("The disk is full.")

    for text in "first", "second":
        with pytest.raises(OSError, match="full"):
            write(text)
    assert contents(tmp_path) == {"out.mp4": "first", "out.partial.mp4": "second"}


def test_text_neither_replaces_a_video_nor_takes_the_name_of_one(tmp_path):
    (tmp_path / "recording").write_bytes(b"\0\0\0\x18ftypmp42")
    for name in "new.MP4", "new.png", "recording":
        for write in check_text_output, GrowingFile, lambda path: write_track(path, []):
            with pytest.raises(ValueError, match="Choose another name"):
                write(tmp_path / name)
    (tmp_path / "excel.txt").write_text("frame", encoding="utf-16")
    write_track(tmp_path / "excel.txt", [])
    assert (tmp_path / "excel.txt").read_bytes().startswith(b"frame,time")


def test_finished_work_is_kept_and_named_if_a_player_holds_the_output(tmp_path, monkeypatch):
    path = tmp_path / "out.csv"
    path.write_text("earlier")

    def replace(draft, target):
        if target == path:
            raise PermissionError(13, "Access is denied", str(draft))
        os.replace(draft, target)  # noqa: PTH105
        return target

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(NotPlacedError, match=r"out\.csv could not .*denied.* in .*out\.new\.csv"):
        grow(path, "later")
    with pytest.raises(OSError, match="another program"):
        write_keyframes(path, [])
    assert contents(tmp_path) == {"out.csv": "earlier", "out.new.csv": "later"}


@pytest.mark.parametrize("existing", [False, True])
def test_a_kill_leaves_nothing_hidden_or_in_the_way(tmp_path, existing):
    folder = tmp_path / "set"
    if existing:
        folder.mkdir()
    killed = """
import os, pathlib, sys
from parttrack.io.outputs import atomic_folder, atomic_output
folder = pathlib.Path(sys.argv[1])
with atomic_folder(folder) as draft, atomic_output(folder.with_name("out.mp4")):
    (draft / "old.txt").write_text("old")
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", killed, folder]).returncode == 9
    assert not list(tmp_path.rglob(".*"))
    check_new_folder(folder)
    with atomic_folder(folder) as draft:
        (draft / "new.txt").write_text("new")
    assert contents(folder) == {"new.txt": "new"}


@pytest.mark.parametrize("existing", [False, True])
def test_a_folder_that_was_filled_meanwhile_loses_nothing(tmp_path, existing):
    folder = tmp_path / "set"
    if existing:
        folder.mkdir()

    def write():
        with atomic_folder(folder) as draft:
            (draft / "data.yaml").write_text("ours")
            folder.mkdir(exist_ok=True)
            (folder / "data.yaml").write_text("theirs")

    with pytest.raises(NotPlacedError) as failed:
        write()
    assert (folder / "data.yaml").read_text() == "theirs"
    assert contents(failed.value.kept) == {"data.yaml": "ours"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows limits the whole path")
def test_the_longest_file_name_can_be_written(tmp_path):
    path = tmp_path / ("é" * 125 + ".csv")
    write_track(path, [])
    assert list(tmp_path.iterdir()) == [path]
