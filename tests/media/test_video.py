import shutil
import threading
from types import SimpleNamespace

import av
import numpy as np
import pytest
from av.stream import Disposition

from parttrack.media import video
from parttrack.media.browser import FrameBrowser
from parttrack.media.frames import BrokenSourceError, garbled_from
from parttrack.media.source import open_source
from tests.media.clips import (
    COLON,
    number_of,
    numbered,
    packet_places,
    read_plainly,
    silence,
    write_clip,
)

UNEVEN = (500 + np.cumsum([0] + [20, 40, 130, 33] * 10)[:40]).tolist()
KINDS = {
    "b-frames.mp4": {},
    "threaded.mp4": {"size": (704, 400)},
    "open-gop.mp4": {"options": {"x264-params": "open-gop=1:keyint=10:bframes=3:b-adapt=0"}},
    "variable.mp4": {"stamps": UNEVEN},
    "variable.mkv": {"stamps": UNEVEN},
    "fragments.mp4": {"muxing": {"movflags": "frag_keyframe+empty_moov"}},
    "transport.ts": {},
    "raw.h264": {},
    "b-frames.avi": {},
    "flash.flv": {},
    "xvid.avi": {"codec": "mpeg4", "options": {"bf": "2", "g": "12"}},
    "jpeg.avi": {"codec": "mjpeg", "pixel_format": "yuvj420p"},
    "odd.mp4": {"size": (97, 65), "pixel_format": "yuv444p"},
    "deep.mp4": {"pixel_format": "yuv420p10le"},
    "one.mpg": {"codec": "mpeg1video", "options": {"bf": "2"}},
    "eight.webm": {"codec": "libvpx", "options": {"g": "12"}},
    "nine.webm": {"codec": "libvpx-vp9", "options": {"g": "12", "cpu-used": "8"}},
    "hevc.mp4": {"codec": "libx265", "options": {"x265-params": "keyint=12:log-level=none"}},
    "moving.gif": {"codec": "gif", "pixel_format": "rgb8"},
    "sound-first.mp4": {"before": silence},
    "sound-first.mkv": {"before": silence},
}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "clip.mp4", 150)


@pytest.mark.parametrize("name", KINDS)
def test_every_way_to_a_frame_gives_what_plain_reading_gives(tmp_path, name):
    path = write_clip(tmp_path / name, **KINDS[name])
    plain = [pixels for _, pixels in read_plainly(path)]
    source = open_source(path)
    frames = list(source)
    assert [frame.index for frame in frames] == list(range(40))
    assert source.count() == 40
    assert (source.height, source.width) == plain[0].shape[:2]
    stamps = KINDS[name].get("stamps", range(0, 1600, 40))
    assert [f.time for f in frames] == pytest.approx([(s - stamps[0]) / 1000 for s in stamps])
    sought = [source.frame(index) for index in (39, 1, 11, 12, 13, 23, 29, 38)]
    backward = list(source.frames_backward(37, 3))
    assert [frame.index for frame in backward] == list(range(37, 2, -1))
    tail = list(source.frames(27, 1000))
    assert len(tail) == 13
    for frame in frames + sought + backward + tail:
        assert np.array_equal(frame.rgb, plain[frame.index])
        assert frame.time == pytest.approx(frames[frame.index].time)
        assert not frame.garbled


@pytest.mark.parametrize("size", [(96, 64), (704, 400)])
def test_a_recording_that_starts_between_key_frames(tmp_path, size):
    path = write_clip(tmp_path / "late.ts", 60, size=size, **KINDS["open-gop.mp4"])
    path.write_bytes(path.read_bytes()[packet_places(path)[5][0] :])
    source = open_source(path)
    plain = list(range(10, 60))
    assert [number_of(frame.rgb) for frame in source] == plain
    assert [number_of(source.frame(n).rgb) for n in range(source.count())] == plain


def test_a_clip_trimmed_by_an_edit_list(tmp_path):
    path = write_clip(tmp_path / "trimmed.mp4", stamps=list(range(-200, 1400, 40)))
    source = open_source(path)
    assert [number_of(frame.rgb) for frame in source] == list(range(5, 40))
    assert (source.count(), number_of(source.frame(20).rgb)) == (35, 25)


def test_recordings_joined_end_to_end_whose_timestamps_restart(tmp_path):
    parts = [[numbered(n) for n in numbers] for numbers in (range(30), range(30, 50))]
    joined = b"".join(write_clip(tmp_path / "part.ts", part).read_bytes() for part in parts)
    (tmp_path / "joined.ts").write_bytes(joined)
    source = open_source(tmp_path / "joined.ts")
    assert [number_of(frame.rgb) for frame in source] == list(range(50))
    assert [number_of(source.frame(n).rgb) for n in (14, 31, 44)] == [14, 31, 44]
    assert [frame.time for frame in source] == pytest.approx(np.arange(50) / 25)


def test_an_avi_that_was_written_to_a_pipe_is_not_taken_for_cut(tmp_path):
    pieces = []
    with av.open(SimpleNamespace(write=pieces.append), "w", "avi") as writer:
        stream = writer.add_stream("mpeg4", 25, width=96, height=64)
        for n in range(20):
            writer.mux(stream.encode(av.VideoFrame.from_ndarray(numbered(n))))
    (tmp_path / "piped.avi").write_bytes(b"".join(pieces))
    assert len(list(open_source(tmp_path / "piped.avi"))) == 20


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_orientation_is_applied(tmp_path, degrees, mirrored):
    path = write_clip(
        tmp_path / "phone.mp4", 2, prepare=lambda s: s.set_display_rotation(degrees, mirrored)
    )
    expected = np.rot90(read_plainly(path)[0][1], degrees // 90)
    source = open_source(path)
    assert np.array_equal(source.frame(0).rgb, expected[:, ::-1] if mirrored else expected)
    assert (source.height, source.width) == expected.shape[:2]


def test_cover_art_is_not_the_video(tmp_path):
    def cover(container):
        stream = container.add_stream("mjpeg")
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 32, 32, "yuvj420p"
        stream.disposition = Disposition.attached_pic
        return lambda: container.mux(stream.encode(av.VideoFrame(32, 32, "yuvj420p")))

    source = open_source(write_clip(tmp_path / "cover.mp4", 10, before=cover))
    assert [number_of(frame.rgb) for frame in source] == list(range(10))


@pytest.mark.parametrize(
    "name", ["é à.mp4", "a%d.mp4", "a[1].mp4", f"take{COLON}1.mp4", f"v4l2{COLON}1.mp4"]
)
def test_names_are_taken_literally(clip, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copy(clip, name)
    assert number_of(open_source(name).frame(17).rgb) == 17


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.mp4", None, "does not exist"),
        ("empty.mp4", b"", "is empty"),
        ("words.mp4", b"words " * 500, "not a video"),
        ("words.txt", b"words\n" * 500, "no video|not a video"),
        ("words.png", b"words " * 500, "not an image"),
        ("huge.y4m", b"YUV4MPEG2 W12000 H12000 F25:1 C420\nFRAME\n", "megapixels"),
    ],
)
def test_what_is_no_video_is_refused_by_name(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}.*({cause})"):
        open_source(tmp_path / name)


def test_a_frame_past_the_end_is_refused(clip):
    with pytest.raises(ValueError, match="no frame 150: its frames are 0 to 149"):
        open_source(clip).frame(150)


def numbers_before_damage(path):
    numbers = []
    with pytest.raises(BrokenSourceError, match=path.name):
        numbers.extend(number_of(frame.rgb) for frame in open_source(path))
    return numbers


@pytest.mark.parametrize(
    ("name", "making"),
    [
        ("cut.mp4", {"muxing": {"movflags": "faststart"}}),
        ("cut.mp4", {"muxing": {"movflags": "faststart"}, "size": (704, 400)}),
        ("cut.mkv", {}),
        ("cut.avi", KINDS["jpeg.avi"]),
    ],
)
def test_a_cut_file_gives_its_good_frames_and_then_says_so(tmp_path, name, making):
    path = write_clip(tmp_path / name, **making)
    whole = path.read_bytes()
    for place, size in packet_places(path)[24:28]:
        for length in (place, place + size // 2):
            path.write_bytes(whole[:length])
            numbers = numbers_before_damage(path)
            assert numbers == list(range(len(numbers)))
            assert len(numbers) >= 19


@pytest.mark.parametrize("size", [(96, 64), (704, 400)])
def test_numbers_do_not_shift_past_a_destroyed_frame(tmp_path, size):
    path = write_clip(tmp_path / "hole.mp4", size=size)
    data = bytearray(path.read_bytes())
    place, length = packet_places(path)[15]
    data[place : place + length] = bytes(length)
    path.write_bytes(data)
    numbers = numbers_before_damage(path)
    assert numbers == list(range(len(numbers)))
    assert 10 <= len(numbers) <= 16
    assert number_of(open_source(path).frame(30).rgb) == 30


def test_times_stay_true_past_a_hole_in_matroska(tmp_path):
    path = write_clip(tmp_path / "hole.mkv", 60, muxing={"cluster_time_limit": "400"})
    data = bytearray(path.read_bytes())
    place, _ = packet_places(path)[17]
    data[place - 8 : place + 64] = bytes(72)
    path.write_bytes(data)
    source = open_source(path)
    frames = list(source)
    assert len(frames) == source.count() < 60
    assert (number_of(frames[-1].rgb), frames[-1].time) == (59, pytest.approx(59 / 25))


def test_a_transport_stream_that_lost_packets_is_not_said_to_be_complete(tmp_path):
    path = write_clip(tmp_path / "lossy.ts", 60)
    data, places = path.read_bytes(), packet_places(path)
    path.write_bytes(data[: places[24][0] + 188] + data[places[27][0] :])
    frames = list(open_source(path))
    assert len(frames) == 58
    assert frames[-1].time == pytest.approx(59 / 25)
    first = next(frame.index for frame in frames if frame.garbled)
    assert "frames may be missing" in str(garbled_from(path.name, first, ""))


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    ("codec", "b_frames"),
    [("mpeg2video", "0"), ("mpeg2video", "2"), ("mpeg4", "2"), ("libx264", "2")],
)
def test_a_change_of_size_gives_every_frame_that_ffmpeg_decodes(tmp_path, codec, b_frames, restart):
    def part(numbers, zoom, first):
        pictures = [numbered(n).repeat(zoom, 0).repeat(zoom, 1) for n in numbers]
        making = {"codec": codec, "options": {"bf": b_frames, "g": "8"}, "first": first}
        return write_clip(tmp_path / "part.ts", pictures, **making).read_bytes()

    path = tmp_path / "resized.ts"
    path.write_bytes(part(range(20), 1, 5) + part(range(20, 40), 2, 5 if restart else 25))
    expected = [number_of(p if len(p) == 64 else p[::2, ::2]) for _, p in read_plainly(path)]
    assert len(expected) >= 39
    source = open_source(path)
    assert [number_of(frame.rgb) for frame in source] == expected
    assert source.count() == len(expected)
    assert [number_of(f.rgb) for f in source.frames_backward(len(expected) - 1)] == expected[::-1]
    assert number_of(source.frame(25).rgb) == expected[25]
    assert source.frame(25).rgb.shape == (64, 96, 3)


def test_fps_replaces_the_timestamps(clip):
    assert open_source(clip, fps=1000).frame(40).time == pytest.approx(0.04)


@pytest.fixture
def decoded(monkeypatch):
    """The numbers of the frames that sources make."""
    made, make = [], video.DecodedFrame
    monkeypatch.setattr(
        video, "DecodedFrame", lambda n, *rest: made.append(n) or make(n, *rest), raising=True
    )
    return made


def test_a_jump_does_not_read_from_the_start(clip, decoded):
    open_source(clip).frame(140)
    assert decoded == [140]


def test_going_backward_holds_few_frames_and_makes_each_once(clip, decoded, monkeypatch):
    source = open_source(clip)
    monkeypatch.setattr(video, "_BACKWARD_BYTES", 30 * source.frame_bytes)
    for given, frame in enumerate(source.frames_backward(149)):
        assert number_of(frame.rgb) == 149 - given
        assert len(decoded) - given <= 30
    assert sorted(decoded) == list(range(150))


def test_the_browser_gives_the_right_frames_to_several_threads(clip):
    walks = [
        [*range(100, 20, -1), *range(20, 60), 149, 0],
        np.random.default_rng(0).integers(0, 150, 30).tolist(),
    ]
    seen = [[], []]
    with FrameBrowser(open_source(clip)) as browser:
        threads = [
            threading.Thread(
                target=out.extend, args=((number_of(browser.frame(n).rgb) for n in walk),)
            )
            for walk, out in zip(walks, seen, strict=True)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        with pytest.raises(ValueError, match="no frame 150"):
            browser.frame(150)
        assert number_of(browser.frame(149).rgb) == 149
    assert seen == walks


def test_the_browser_does_not_decode_again_for_each_step(clip, decoded):
    with FrameBrowser(open_source(clip)) as browser:
        for index in [*range(140, 10, -1), *range(10, 60)]:
            browser.frame(index)
    assert len(decoded) < 200
