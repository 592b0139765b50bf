import errno
import time

import av
import pytest

from parttrack.media import live
from parttrack.media.frames import BrokenSourceError
from parttrack.media.source import open_source
from tests.media.clips import number_of, write_clip
from tests.media.streams import rtsp_camera, served


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Two hundred frames in two seconds."""
    path = tmp_path_factory.mktemp("live") / "clip.mp4"
    return write_clip(path, 200, stamps=list(range(0, 2000, 10)))


def test_a_reader_that_keeps_up_gets_every_frame(clip, monkeypatch):
    monkeypatch.setattr(live, "MAX_LATENCY", 5.0)
    with served(clip) as address, open_source(address) as source:
        frames = list(source)
    assert [(f.index, number_of(f.rgb)) for f in frames] == [(n, n) for n in range(200)]
    assert frames[150].time == pytest.approx(1.5)
    assert (source.dropped, source.ended) == (0, True)


def test_a_slow_reader_skips_frames_but_not_the_marked_ones(clip):
    with served(clip, interval=0.01) as address, open_source(address) as source:
        source.keep = {77}
        numbers = []
        for frame in source:
            assert number_of(frame.rgb) == frame.index
            numbers.append(frame.index)
            time.sleep(0.1)
    assert {0, 77, 199} <= set(numbers)
    assert numbers == sorted(numbers)
    assert source.dropped == 200 - len(numbers) > 100


def test_a_stall_is_reported_after_the_frames_that_came(clip, monkeypatch):
    monkeypatch.setattr(live, "STALL_SECONDS", 1.0)
    frames = []
    with served(clip, stall=True) as address, pytest.raises(BrokenSourceError, match="stalled"):
        frames.extend(open_source(address))
    assert frames[-1].index > 190


def test_a_refusal_names_the_address_without_its_password():
    with (
        rtsp_camera(None, status="403 Forbidden") as host,
        pytest.raises(ValueError, match=f"^rtsp://{host}/door cannot be opened") as caught,
    ):
        open_source(f"rtsp://me:secret@{host}/door?key=secret")
    assert "secret" not in str(caught.value)


def test_rtsp_arrives_where_udp_is_blocked(tmp_path, monkeypatch):
    monkeypatch.setattr(live, "MAX_LATENCY", 5.0)
    raw = write_clip(tmp_path / "raw.h264", 40, options={"bf": "0"})
    with rtsp_camera(raw) as host, open_source(f"rtsp://{host}/door") as source:
        assert [number_of(frame.rgb) for frame in source.frames(0, 29)] == list(range(30))


class MacCamera:
    """A container that, like FFmpeg's AVFoundation input, says EAGAIN between frames."""

    def __init__(self, container):
        self._container, self._packets = container, container.demux(video=0)

    def __getattr__(self, name):
        return getattr(self._container, name)

    def demux(self, _):
        for packet in self._packets:
            yield packet
            raise av.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")


@pytest.fixture
def mac_camera(clip, monkeypatch):
    """Stands in for FFmpeg's input, which wants the top rate of a mode, and defaults to 29.97."""
    modes, open_file = [], av.open

    def open_camera(address, mode, format, options, timeout):
        assert (address, format) == ("0", "avfoundation")
        if not any(abs(float(options.get("framerate", 29.97)) - top) < 0.01 for top in modes):
            raise av.error.OSError(errno.EIO, "Input/output error")
        return MacCamera(open_file(clip))

    monkeypatch.setattr(av, "open", open_camera)
    return modes


@pytest.mark.parametrize("rate", [30, 29.97, 25, 60])
def test_a_mac_camera_is_opened_at_a_rate_that_it_has(mac_camera, rate):
    mac_camera.append(rate)
    with open_source("avfoundation:0") as source:
        assert [number_of(frame.rgb) for frame in source.frames(0, 9)] == list(range(10))
    assert float(source.rate) == rate


def test_a_mac_camera_that_never_opens_is_refused_by_name(mac_camera):
    with pytest.raises(ValueError, match=r"^avfoundation:0 cannot be opened"):
        open_source("avfoundation:0")


def test_windows_pipes_are_live_and_drives_are_not():
    assert live.is_live(r"\\.\pipe\camera")
    assert not live.is_live("D://clips/missing.mp4")
