import csv
import io
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import parttrack
from parttrack.cli import main
from parttrack.io.track_files import read_track
from parttrack.media.drawing import colour_of
from parttrack.pipeline.summary import RunSummary
from parttrack.synthetic import Scene, hidden, wander
from tests.media.clips import packet_places, read_plainly, write_clip
from tests.media.streams import served

PATH = hidden(wander((70, 50, 44, 40), 50, reach=(30, 15)), range(40, 50))
BOX = ["--box", "70,50,44,40"]
COMMAND = [sys.executable, "-m", "parttrack"]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("command") / "clip.mp4"
    scene = Scene([PATH], size=(192, 144))
    return str(write_clip(path, list(scene), muxing={"movflags": "faststart"}))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_rows_go_to_standard_output_and_the_summary_to_standard_error(clip, capsys):
    assert main(["track", clip, *BOX, "--label", "=tile", "--set", "seed=3"]) == 0
    out, err = capsys.readouterr()
    assert out.startswith("frame,time,id,label,x,y,w,h,confidence,state,keyframe\n")
    lines = list(csv.DictReader(io.StringIO(out)))
    rows = list(parttrack.track(clip, PATH[0], options={"seed": 3}))
    assert [line["state"] for line in lines] == [row.state for row in rows]
    for line, row in zip(lines[:40], rows, strict=False):
        assert [float(line[name]) for name in "xywh"] == pytest.approx(row.box, abs=1e-4)
    assert [lines[-1][name] for name in ("label", "x", "state")] == ["'=tile", "", "lost"]
    assert "1 object through 50 frames" in err
    assert "Object 1 (=tile) was lost on frames 4" in err
    assert "A keyframe helps most on frame 4" in err
    assert "--tracker guided" in err


def test_the_video_has_the_box_on_every_frame_also_going_backward(clip):
    box = ",".join(map(str, PATH[20]))
    options = ["--start", "20", "--end", "35", "--backward", "-o", "t.csv", "--video", "v.mp4"]
    assert main(["track", clip, "--box", box, *options]) == 0
    for row, (time, picture) in zip(read_track("t.csv"), read_plainly("v.mp4"), strict=True):
        assert time == pytest.approx(row.time)
        side = picture[round(row.box.y) : round(row.box.y + row.box.h), round(row.box.x) - 1]
        assert np.abs(side - np.array(colour_of(1))).max(axis=1).min() < 60


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gone.mp4", *BOX], "gone.mp4 does not exist"),
        (["earlier.csv", *BOX], "also an input"),
        (["CLIP"], "--box"),
        (["CLIP", "--box", "1,2,3"], "four numbers"),
        (["CLIP", "--box", "1,2,0,nan"], "192x144"),
        (["CLIP", *BOX, "--start", "50"], "no frame 50"),
        (["CLIP", *BOX, "--set", "flavour=red"], "no option 'flavour'"),
        (["CLIP", *BOX, "--cores", "0"], "cores must be"),
        (["CLIP", *BOX, "--fps", "1e12", "--video", "v.mp4"], "fps must be from"),
        (["CLIP", *BOX, "--video", "CLIP"], "also an input"),
        (["CLIP", *BOX, "--video", "gone/v.mp4"], "folder does not exist"),
        (["CLIP", *BOX, "--video", "v.xyz"], "not the name of a video"),
        (["CLIP", "--keyframes", "gone.csv"], "gone.csv cannot be read"),
    ],
)
def test_bad_input_gets_one_line_and_overwrites_nothing(clip, tmp_path, capsys, arguments, cause):
    (tmp_path / "earlier.csv").write_text("earlier")
    arguments = [clip if word == "CLIP" else word for word in arguments]
    assert main(["track", *arguments, "-o", "earlier.csv"]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_picture_too_wide_for_a_video_leaves_the_earlier_track(tmp_path, capsys):
    Image.new("L", (17_000, 100)).save("wide.png")
    (tmp_path / "t.csv").write_text("earlier")
    assert main(["track", "wide.png", *BOX, "-o", "t.csv", "--video", "v.mp4"]) == 2
    assert "at most 16384" in capsys.readouterr().err
    assert (tmp_path / "t.csv").read_text() == "earlier"


def test_a_high_speed_camera_s_rate_gives_true_times_and_a_video(clip):
    options = ["--fps", "123456.789123", "--end", "9", "-o", "t.csv", "--video", "v.mp4"]
    assert main(["track", clip, *BOX, *options]) == 0
    assert list(read_track("t.csv"))[-1].time == 0.000073
    assert len(read_plainly("v.mp4")) == 10


def test_a_cut_stack_of_pages_keeps_its_rows_and_fails(clip, tmp_path, capsys):
    first, *rest = [Image.fromarray(picture) for _, picture in read_plainly(clip)[:10]]
    first.save("stack.tif", save_all=True, append_images=rest)
    whole = (tmp_path / "stack.tif").read_bytes()
    (tmp_path / "stack.tif").write_bytes(whole[: len(whole) * 55 // 100])
    assert main(["track", "stack.tif", *BOX, "-o", "t.csv"]) == 1
    assert "stack.tif cannot be used" in capsys.readouterr().err
    assert len(list(read_track("t.csv"))) == 5


def test_an_image_of_another_depth_is_named_and_ends_the_run(clip, tmp_path, capsys):
    grey = read_plainly(clip)[0][1][..., 1]
    (tmp_path / "images").mkdir()
    for number, pixels in enumerate([grey, grey, grey.astype(np.uint16)]):
        Image.fromarray(pixels).save(f"images/{number}.png")
    assert main(["track", "images", *BOX, "-o", "t.csv"]) == 1
    assert "2.png cannot be used: its pixels are uint16" in capsys.readouterr().err
    assert len(list(read_track("t.csv"))) == 2


def test_a_cut_video_keeps_its_rows_and_fails(clip, tmp_path, capsys):
    with open(clip, "rb") as whole:  # noqa: PTH123
        (tmp_path / "cut.mp4").write_bytes(whole.read(packet_places(clip)[24][0]))
    assert main(["track", "cut.mp4", *BOX, "-o", "t.csv", "--video", "v.mp4"]) == 1
    assert "cut.mp4 is damaged at frame 24" in capsys.readouterr().err
    assert len(list(read_track("t.csv"))) == len(read_plainly("v.mp4")) == 24


def test_the_end_of_a_stream_is_announced(clip, capsys):
    with served(clip) as address:
        assert main(["track", address, *BOX, "-o", "t.csv"]) == 0
    assert capsys.readouterr().err.endswith(f"to keep up.\n{address} has ended.\n")


def start(*arguments, **more):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *arguments], **pipes, **more)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT")
def test_rows_come_at_once_and_ctrl_c_leaves_them_whole_and_a_video_that_plays(clip):
    with (
        served(clip, stall=True) as address,
        start("track", address, *BOX, "--video", "v.mp4") as p,
    ):
        lines = [p.stdout.readline() for _ in range(4)]
        p.send_signal(signal.SIGINT)
        lines += p.stdout.readlines()
        assert "Stopped early" in p.stderr.read()
    assert p.returncode == 130
    assert all(line.count(",") == 10 and line.endswith("\n") for line in lines)
    assert len(read_plainly("v.mp4")) == len(lines) - 1


def test_a_closed_pipe_ends_the_run_without_a_traceback(clip):
    with start("track", clip, *BOX) as process:
        process.stdout.close()
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 1


@pytest.mark.parametrize("room", [20, 1000])
def test_a_full_disk_leaves_whole_rows_or_the_earlier_file(clip, tmp_path, room):
    resource = pytest.importorskip("resource")
    list(parttrack.track(clip, PATH[0]))  # the compile cache must not meet the limit first
    (tmp_path / "t.csv").write_text("earlier")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    with start("track", clip, *BOX, "-o", "t.csv", preexec_fn=limit) as process:
        assert "t.csv: File too large" in (messages := process.stderr.read())
    assert process.returncode == 1
    if room == 20:
        assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
    else:
        assert "unfinished result is in t.partial.csv" in messages
        assert (tmp_path / "t.csv").read_text() == "earlier"
        assert (tmp_path / "t.partial.csv").read_text().endswith(",0\n")
        assert len(list(read_track("t.partial.csv"))) > 10


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_stopped_run_keeps_the_earlier_files_and_its_own(
    clip, tmp_path, capsys, monkeypatch, name
):
    number = getattr(signal, name, None)
    if number is None or signal.getsignal(number) is signal.SIG_IGN:
        pytest.skip(f"There is no {name} here")
    add = RunSummary.add

    def add_until_stopped(summary, rows):
        add(summary, rows)
        if summary.frames == 8:
            signal.raise_signal(number)

    monkeypatch.setattr(RunSummary, "add", add_until_stopped)
    earlier = [tmp_path / "t.csv", tmp_path / "v.mp4"]
    for path in earlier:
        path.write_text("earlier")
    assert main(["track", clip, *BOX, "-o", "t.csv", "--video", "v.mp4"]) == 128 + number
    assert [path.read_text() for path in earlier] == ["earlier"] * 2
    assert len(list(read_track("t.partial.csv"))) == len(read_plainly("v.partial.mp4")) == 8
    messages = capsys.readouterr().err
    assert all(words in messages for words in ("no rows on frames 8-49", "t.partial", "v.partial"))


def test_a_track_is_never_written_over_a_video(clip, tmp_path, capsys):
    (tmp_path / "other.mp4").write_bytes(b"a video")
    assert main(["track", clip, *BOX, "-o", "other.mp4"]) == 2
    assert "name of a video" in capsys.readouterr().err
    assert (tmp_path / "other.mp4").read_bytes() == b"a video"


def test_the_summary_names_every_gap_and_what_a_track_fed_back_keeps(clip, tmp_path, capsys):
    (tmp_path / "keys.csv").write_text("frame,id,x,y,w,h\n1,1,70,50,44,40\n10,1,,,,\n")
    assert main(["track", clip, "--keyframes", "keys.csv", "--end", "20", "-o", "t.csv"]) == 0
    assert capsys.readouterr().err.splitlines()[1:] == [
        "Object 1 is marked absent on frames 10-20.",
        "Object 1 has no rows on frames 0, 21-49.",
    ]
    assert main(["track", clip, "--keyframes", "t.csv", "--end", "20"]) == 0
    assert "t.csv has 2 keyframes among its 20 rows. The rest" in capsys.readouterr().err


def test_help_loads_nothing_heavy():
    program = (
        "import sys; from parttrack.cli import main; main(['track', '--help']); "
        "assert not {'numpy', 'av', 'numba', 'PIL', 'rich'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "--stop-after-lost" in done.stdout


def test_frames_saves_the_frame_asked_for(clip, capsys):
    assert main(["frames", clip, "--at", "17", "-o", "f.png"]) == 0
    with Image.open("f.png") as sheet:
        middles = np.asarray(sheet)[32 + 2 :: 4, 52 + 2 :: 4][:144, :192]
    assert np.array_equal(middles, read_plainly(clip)[17][1])
    assert main(["frames", clip, "--at", "50", "-o", "f.png"]) == 2
    assert "no frame 50" in capsys.readouterr().err


def test_the_demo_follows_its_object(capsys):
    assert main(["demo"]) == 0
    assert "on target in 240 of 240 frames" in capsys.readouterr().out
    rows = list(read_track("parttrack-demo/track.csv"))
    assert len(rows) == len(read_plainly("parttrack-demo/tracked.mp4")) == 240


def test_subway(real_data):
    folder = real_data / "papers" / "Subway"
    lines = (folder / "groundtruth_rect.txt").read_text().split()
    truth = [parttrack.Box(*map(float, line.split(","))).shifted(-1, -1) for line in lines]
    arguments = ["--box", ",".join(map(str, truth[0])), "-o", "t.csv", "--video", "v.mp4"]
    assert main(["track", str(folder / "video.mp4"), *arguments]) == 0
    pairs = zip(read_track("t.csv"), truth, strict=True)
    assert np.mean([bool(row.box) and row.box.iou(box) >= 0.5 for row, box in pairs]) >= 0.9
    assert len(read_plainly("v.mp4")) == len(truth)
