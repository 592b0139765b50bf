import re
import signal
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from parttrack import render
from parttrack.cli import main
from parttrack.io.track_files import write_track
from parttrack.rendering.blur import Covers
from tests.io.rows import rows_of
from tests.media.clips import number_of, numbered, packet_places, read_plainly, write_clip

ROWS = rows_of([(10 + n / 2, 30, 20, 20) for n in range(10)] + ["lost"] * 2, label="cup")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_clip("clip.mp4", muxing={"movflags": "faststart"})
    write_track(Path("track.csv"), ROWS)


def run(flags, source="clip.mp4"):
    return main(["render", source, "track.csv", *flags.split()])


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-o clip.mp4", "also an input"),
        ("-o out.txt", "not the name of a video"),
        ("-o out.mp4 --model weights", "goes with --outline"),
        ("-o out.mp4 --hide 2", "no object 2"),
        ("-o out.mp4 --hide 1 --id 1", "--id has no effect"),
        ("-o out.mp4 --follow 32", "such as 640x360"),
        ("-o out.mp4 --follow 0x32", "from 16"),
        ("-o out.mp4 --follow 16000x16000", "80 megapixels"),
        ("-o out.mp4 --blur --margin -1", "from 0 to"),
        ("-o out.mp4 --margin 1", "goes with --blur"),
    ],
)
def test_bad_usage_is_one_line(capsys, flags, cause):
    before = everything()
    assert run(flags) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line
    assert everything() == before


def test_images_play_at_the_rate_at_which_they_were_tracked(capsys):
    Path("a:b").mkdir()
    for n in range(12):
        Image.fromarray(numbered(n)).save(f"a:b/frame{n}.png")
    write_track(Path("track.csv"), rows_of([(9, 30, 9, 9)] * 12, times=np.arange(12) / 7.5))
    assert run("--blur -o %d:é.mp4", "a:b") == 0
    times, pictures = zip(*read_plainly("%d:é.mp4"), strict=True)
    assert times == pytest.approx(np.arange(12) / 7.5)
    assert list(map(number_of, pictures)) == list(range(12))


def test_blur_names_the_gaps_the_frames_to_review_and_the_cure(capsys):
    assert run("--blur -o out.mp4") == 0
    said = capsys.readouterr().err
    assert "Object 1 (cup) was lost on frames 10-11." in said
    assert "Object 1 (cup) has no rows on frames 12-39." in said
    assert re.search(r"Review frames \d-39\.", said)
    assert "add a keyframe" in said


def test_a_track_of_a_copy_at_another_rate_is_refused(capsys):
    write_track(Path("track.csv"), rows_of([(9, 30, 9, 9)] * 20, times=np.arange(20) / 12.5))
    assert run("--blur -o out.mp4") == 2
    assert "does not fit" in capsys.readouterr().err
    assert not Path("out.mp4").exists()


def test_a_damaged_source_gives_the_video_so_far_and_status_1(capsys):
    Path("clip.mp4").write_bytes(Path("clip.mp4").read_bytes()[: packet_places("clip.mp4")[24][0]])
    assert run("--blur -o out.mp4") == 1
    *remarks, error = capsys.readouterr().err.splitlines()
    assert re.search(r"Review frames \d-23", " ".join(remarks))
    assert "damaged at frame 24" in error
    assert len(read_plainly("out.mp4")) == 24


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_video_plays_and_spares_the_earlier_one(capsys, monkeypatch, number):
    def interrupted(self, frame, canvas):
        if frame == 20:
            signal.raise_signal(number)
        return canvas

    monkeypatch.setattr(Covers, "apply", interrupted)
    Path("out.mp4").write_text("earlier")
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert run("--blur -o out.mp4") == 128 + number
    finally:
        signal.signal(signal.SIGINT, earlier)
    said = capsys.readouterr().err
    assert "Review" in said
    assert "out.partial.mp4" in said
    assert len(read_plainly("out.partial.mp4")) == 20
    assert Path("out.mp4").read_text() == "earlier"


def test_a_full_disk_leaves_the_earlier_video_and_the_part_that_was_written(capsys):
    resource = pytest.importorskip("resource")
    noise = np.random.default_rng(0).integers(0, 256, (150, 64, 96, 3), np.uint8)
    write_clip("clip.mp4", list(noise))
    assert run("-o out.mp4") == 0
    earlier, limits = Path("out.mp4").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(earlier) // 2, limits[1]))
    try:
        assert run("-o out.mp4") == 1
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "out.partial.mp4" in capsys.readouterr().err
    assert Path("out.mp4").read_bytes() == earlier
    with av.open("out.partial.mp4") as partial:
        assert 25 <= sum(packet.size > 0 for packet in partial.demux()) < 150


def test_a_cancelled_render_spares_the_earlier_video():
    def cancel(done, total):
        if done == 30:
            raise RuntimeError(total)

    Path("out.mp4").write_text("earlier")
    before = everything()
    with pytest.raises(RuntimeError, match="40"):
        render("clip.mp4", ROWS, "out.mp4", progress=cancel)
    assert everything() == before
