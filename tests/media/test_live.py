import socket
import time

import pytest

from parttrack.media import live
from parttrack.media.frames import BrokenSourceError
from parttrack.media.source import open_source
from tests.media.clips import number_of, write_clip
from tests.media.streams import served


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Two hundred frames in two seconds."""
    path = tmp_path_factory.mktemp("live") / "clip.mp4"
    return write_clip(path, 200, stamps=list(range(0, 2000, 10)))


def test_a_reader_that_keeps_up_gets_every_frame(clip, monkeypatch):
    monkeypatch.setattr(live, "LONGEST_WAIT", 5.0)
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
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{bound.getsockname()[1]}"
        with pytest.raises(ValueError, match=f"^rtsp://{host}/door cannot be opened") as caught:
            open_source(f"rtsp://me:secret@{host}/door?key=secret")
    assert "secret" not in str(caught.value)
