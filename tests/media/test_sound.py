from fractions import Fraction

import av
import numpy as np
import pytest

from parttrack import render
from tests.io.rows import rows_of
from tests.media.clips import read_plainly, write_clip

ROWS = rows_of([(10, 10, 20, 20)], times=[None])
RATE, BEEP = 48_000, 1.0


def beeping(codec, layout="mono", tracks=1):
    """For `write_clip`: two seconds of sound, with a beep from `BEEP` on the file's clock."""

    def before(container):
        streams = [container.add_stream(codec, RATE, layout=layout) for _ in range(tracks)]
        times = np.arange(2 * RATE) / RATE
        wave = (0.5 * np.sin(2 * np.pi * 800 * times) * (times >= BEEP)).astype(np.float32)

        def finish():
            for stream in streams:
                samples = np.tile(wave, (stream.cctx.layout.nb_channels, 1))
                frame = av.AudioFrame.from_ndarray(samples, "fltp", layout)
                frame.sample_rate, frame.pts, frame.time_base = RATE, 0, Fraction(1, RATE)
                container.mux(stream.encode(frame) + stream.encode(None))

        return finish

    return before


def beep_after_first_frame(path):
    with av.open(path) as container:
        for frame in container.decode(audio=0):
            samples = av.AudioResampler("fltp").resample(frame)[0].to_ndarray()[0]
            if (loud := np.abs(samples) > 0.15).any():
                return frame.time + loud.argmax() / frame.sample_rate - read_plainly(path)[0][0]
    raise AssertionError("There is no beep.")


def sound_of(path):
    with av.open(path) as container:
        names = [stream.cctx.codec.canonical_name for stream in container.streams.audio]
        return names, [bytes(p) for p in container.demux() if p.size and p.stream.type == "audio"]


def test_sound_is_copied_bit_for_bit(tmp_path):
    clip = write_clip(tmp_path / "in.mp4", 50, before=beeping("aac", tracks=2))
    render(clip, ROWS, tmp_path / "out.mp4", blur=True)
    (_, before), (names, after) = sound_of(clip), sound_of(tmp_path / "out.mp4")
    assert names == ["aac", "aac"]
    assert sorted(after) == sorted(before)


@pytest.mark.parametrize("first", [0, 400])
@pytest.mark.parametrize(
    ("name", "codec", "layout", "suffix", "expected"),
    [
        ("in.mp4", "aac", "mono", ".mp4", "aac"),
        ("in.mp4", "aac", "stereo", ".webm", "opus"),
        ("in.mp4", "aac", "mono", ".mkv", "aac"),
        ("in.ts", "aac", "stereo", ".mp4", "aac"),
        ("in.ts", "ac3", "5.1(side)", ".mp4", "aac"),
        ("in.mov", "pcm_s16le", "stereo", ".mp4", "aac"),
        ("in.mkv", "libopus", "stereo", ".mp4", "opus"),
        ("in.mkv", "libmp3lame", "stereo", ".mov", "mp3"),
    ],
)
def test_sound_stays_in_step(tmp_path, first, name, codec, layout, suffix, expected):
    stamps = (first + np.cumsum([0] + [20, 60] * 15)).tolist()
    clip = write_clip(tmp_path / name, len(stamps), stamps=stamps, before=beeping(codec, layout))
    output = tmp_path / f"out{suffix}"
    assert "sound" not in " ".join(render(clip, ROWS, output))
    assert sound_of(output)[0] == [expected]
    assert beep_after_first_frame(output) == pytest.approx(BEEP - first / 1000, abs=0.004)
    times = np.array([time for time, _ in read_plainly(output)])
    assert times - times[0] == pytest.approx((np.array(stamps) - first) / 1000)
    assert times[0] == pytest.approx(0, abs=0 if suffix in (".mp4", ".mov") else 0.025)


def test_sound_that_an_editor_trimmed_off_takes_no_more_with_it(tmp_path):
    whole = write_clip(tmp_path / "whole.mp4", 50, before=beeping("aac"))
    with av.open(whole) as reader, av.open(tmp_path / "in.mp4", "w") as writer:
        copies = [writer.add_stream_from_template(stream) for stream in reader.streams]
        for packet in (packet for packet in reader.demux() if packet.size):
            cut = round(0.8 / float(packet.time_base))
            packet.pts, packet.dts = packet.pts - cut, packet.dts - cut
            packet.stream = copies[packet.stream_index]
            writer.mux(packet)
    for output in (tmp_path / "out.mp4", tmp_path / "out.mkv"):
        render(tmp_path / "in.mp4", ROWS, output)
        assert beep_after_first_frame(output) == pytest.approx(BEEP - 0.8, abs=0.004)


def test_joined_recordings_keep_all_their_sound(tmp_path):
    part = write_clip(tmp_path / "part.ts", 50, before=beeping("aac"))
    (tmp_path / "in.ts").write_bytes(part.read_bytes() * 2)
    render(tmp_path / "in.ts", ROWS, tmp_path / "out.mp4")
    assert len(sound_of(tmp_path / "out.mp4")[1]) >= 2 * len(sound_of(part)[1]) - 1
    with av.open(tmp_path / "out.mp4") as container:
        assert container.duration / av.time_base == pytest.approx(4, abs=0.1)


def test_sound_is_left_out_on_request_or_when_frames_are_retimed(tmp_path):
    clip = write_clip(tmp_path / "in.mp4", 5, before=beeping("aac"))
    assert "sound" not in " ".join(render(clip, ROWS, tmp_path / "mute.mp4", mute=True))
    assert "left out" in render(clip, ROWS, tmp_path / "slow.mp4", fps=5)[-1]
    assert sound_of(tmp_path / "mute.mp4") == sound_of(tmp_path / "slow.mp4") == ([], [])
    assert read_plainly(tmp_path / "slow.mp4")[-1][0] == pytest.approx(0.8)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])
@pytest.mark.parametrize("codec", ["aac", "libopus", "flac", "pcm_s16le"])
def test_no_text_of_the_source_is_in_the_output(tmp_path, codec, suffix):
    def titled(container):
        finish = beeping(codec)(container)
        for owner in (container, *container.streams):
            owner.metadata.update(dict.fromkeys(("title", "language", "comment"), "Jane Private"))
        return finish

    def title_video(stream):
        stream.metadata["title"] = "Jane Private"

    clip = write_clip(tmp_path / "in.mkv", 5, before=titled, prepare=title_video)
    assert b"Jane Private" in clip.read_bytes()
    output = tmp_path / f"out{suffix}"
    render(clip, ROWS, output, blur=True)
    assert len(sound_of(output)[0]) == 1
    assert b"Jane" not in output.read_bytes()
