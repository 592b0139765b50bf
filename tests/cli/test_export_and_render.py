import csv
import math
import os
import signal
import sys
from pathlib import Path

import pytest
from PIL import Image

from parttrack.cli import main
from parttrack.exporting.image_sets import LabelledFrame
from parttrack.io.track_files import write_track
from tests.io.rows import rows_of
from tests.media.clips import numbered, write_clip

ROWS = rows_of([(10 + n / 2, 30, 20, 20) for n in range(10)] + ["lost"] * 2, label="cup")
HEADER = "frame,id,x,y,w,h,keyframe\n"
JOBS = ["export --format mot -o out.txt", "export --format yolo -o out", "render -o out.mp4"]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_clip("clip.mp4", muxing={"movflags": "faststart"})
    write_track(Path("track.csv"), ROWS)


def run(job, source="clip.mp4", track="track.csv"):
    command, *flags = job.split()
    return main([command, source, track, *flags])


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(capsys, cause, *job):
    before = everything()
    assert run(*job) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line
    assert everything() == before


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("40,1,,,,,0", "clip.mp4 has no frame 40: its frames are 0 to 39"),
        ("0,1,5,5,9,9,1\n3,1,96,5,9,9,1", "frame 3, the box 96,5,9,9 of object 1 is outside"),
        ("0,1,500,5,9,9,0", "which is 96x64"),
        ("0,1,5,5,1e300,9,0", "does not fit"),
        ("2,1,5,5,9,9,0\n0,1,5,5,9,9,0\n2,1,,,,,0", "two rows for object 1 on frame 2"),
        ("0,1,5,five,9,9,0", "line 2: y must be a number"),
        ("", "has no rows"),
    ],
)
def test_a_track_that_does_not_fit_is_refused_before_any_writing(capsys, job, rows, cause):
    Path("track.csv").write_text(HEADER + rows)
    Path("out.txt").write_text("earlier")
    assert_refused(capsys, cause, job)


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ("export --format voc", "Choose from cvat, mot"),
        ("export --format mot -o track.csv", "also an input"),
        ("export --format mot -o no/out.txt", "folder does not exist"),
        ("export --format mot --every 2", "--every is for the format yolo"),
        ("export --format mot --id 3", "no object 3, only 1"),
        ("export --format yolo", "needs -o"),
        ("export --format yolo -o out --every 0", "1 or more"),
        ("export --format motion --scale 0", "above 0"),
        ("export --format motion --scale nan", "above 0"),
        ("export --format motion --scale 2cm", "such as 0.025"),
        ("export --format mot -o other.mp4", "name of a video"),
        ("export --format mot --landmark 1=0,0", "--landmark is for the format motion"),
        ("export --format motion --landmark 1=1,5,0,8", "with decimal points"),
        ("export --format motion --landmark 1=0,0 --landmark 1=1,0", "twice for object 1"),
        ("export --format motion --landmark 1=0,0 --scale 2", "drop --scale"),
        ("export --format motion --angle 1,2", "three ids"),
        ("export --format motion --angle 1,2,1", "three different"),
        ("export --format motion --unit m", "Give one of those"),
        ("export --format motion --plot plot.csv", "not the name of a plot"),
        ("export --format motion --plot no/plot.png", "folder does not exist"),
        ("export --format motion --smooth 4", "odd number"),
        ("export --format motion --relative-to 2", "no object 2"),
    ],
)
def test_bad_usage_is_one_line(capsys, job, cause):
    assert_refused(capsys, cause, job)


@pytest.mark.parametrize("job", JOBS)
def test_missing_and_live_inputs_are_named(capsys, job):
    assert_refused(capsys, "gone.mp4 does not exist", job, "gone.mp4")
    assert_refused(capsys, "gone.csv cannot be read", job, "clip.mp4", "gone.csv")
    assert_refused(capsys, "recorded file", job, "-")


@pytest.mark.parametrize("name", ["cvat", "mot", "otb", "jsonl", "motion"])
def test_a_track_sorted_and_saved_by_a_spreadsheet_gives_the_same_text(capsys, name):
    assert run(f"export --format {name} -o clean") == 0
    header, *lines = Path("track.csv").read_text().replace(",", ";").replace(".", ",").splitlines()
    saved = "\r\n".join(["My track", header.upper(), ";;;", *reversed(lines)])
    Path("é [1] %d.csv").write_text(saved, "utf-8-sig")
    assert run(f"export --format {name}", track="é [1] %d.csv") == 0
    assert capsys.readouterr().out == Path("clean").read_text()


def test_a_scale_can_be_a_length_over_its_pixels(capsys):
    assert run("export --format motion --scale 4/50 --smooth 3") == 0
    assert float(capsys.readouterr().out.splitlines()[3].split(",")[8]) == pytest.approx(1)


def test_an_export_may_not_replace_one_of_the_images(capsys):
    folder = Path("ab" if sys.platform == "win32" else "a:b")
    folder.mkdir()
    for n in range(12):
        Image.fromarray(numbered(n)).save(folder / f"frame{n}.png")
    assert_refused(capsys, "a frame of", f"export --format mot -o {folder}/frame3.png", str(folder))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM"])
def test_a_closed_terminal_or_a_kill_leaves_nothing(monkeypatch, name):
    number, before = signal.Signals[name], sorted(Path().iterdir())
    monkeypatch.setattr(LabelledFrame, "jpeg", lambda _: signal.raise_signal(number))
    earlier = signal.signal(number, lambda *_: pytest.fail("The export did not handle it."))
    try:
        assert run("export --format yolo -o out") == 128 + number
    finally:
        signal.signal(number, earlier)
    assert sorted(Path().iterdir()) == before


def test_landmarks_and_an_angle_reach_the_table(capsys):
    corners = [(10, 40, 4, 4), (50, 40, 4, 4), (50, 10, 4, 4)]
    write_track(
        "track.csv", [row for id, box in enumerate(corners, 1) for row in rows_of([box], id)]
    )
    assert run("export --format motion --landmark 1=0,0 --landmark 3=-4,3 --angle 1,2,3") == 0
    [row] = csv.DictReader(capsys.readouterr().out.splitlines())
    assert float(row["angle"]) == pytest.approx(90)
    assert math.hypot(float(row["cx"]), float(row["cy"])) == pytest.approx(4)


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")
def test_a_full_disk_is_one_line(capsys):
    assert run("export --format cvat -o /dev/full") == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "No space left" in line
