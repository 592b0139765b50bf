"""A stream or camera as a source: it does not wait, so frames that are late get dropped."""

import os
import threading
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep
from urllib.parse import urlsplit

import av

from parttrack.media.decoding import (
    Clock,
    DecodedFrame,
    Decoder,
    DisplayTransform,
    nominal_rate,
    open_video,
)
from parttrack.media.frames import BrokenSourceError, Frames, Source

STALL_SECONDS = 10.0
MAX_LATENCY = 0.2
"""A frame that has waited for this many seconds gives way to a newer one."""
_CAMERA_DRIVERS = ("v4l2", "avfoundation", "dshow")
_MAX_QUEUED = 64
_MAX_FRAME_SECONDS = 1.0
_PROBE_OPTIONS = {"analyzeduration": "200000", "fpsprobesize": "0"}
# AVFoundation opens a camera only at the exact top rate of one of its modes.
_AVFOUNDATION_RATES = 30, 29.97, 25, 60, 59.94, 50, 24, 20, 15
_POLL_SECONDS = 0.002
_WINDOWS_PIPES = "\\\\.\\pipe\\"


def is_live(address: str) -> bool:
    """Whether `address` names a stream, camera or pipe, rather than a file or folder."""
    if address.startswith(_WINDOWS_PIPES):  # asking whether one exists would connect to it
        return True
    if os.path.exists(address):  # noqa: PTH110 (Path raises on an address too long for a name)
        return Path(address).is_fifo() or Path(address).is_char_device()
    scheme = address.partition(":")[0]
    is_url = "://" in address and scheme != "file" and len(scheme) > 1  # one letter is a drive
    return address == "-" or scheme in _CAMERA_DRIVERS or is_url


class LiveSource(Source):
    """Can be read once. Dropped frames keep their numbers, so the numbers that remain have gaps."""

    live = True

    def __init__(self, address: str, fps: float | None = None) -> None:
        self.name = _redacted(address)
        self.keep: Collection[int] = ()
        """Frames that are never dropped, such as those that boxes were drawn on."""
        self._decoder, camera_rate = _connect(address, self.name)
        self._container, stream, _ = self._decoder
        self._pictures = self._decode()
        try:
            first = next(self._pictures)
        except av.FFmpegError, StopIteration:
            self._container.close()
            raise ValueError(f"{self.name} sent no frame that can be decoded.") from None
        self._transform, self._clock = DisplayTransform.of(first, stream), Clock(stream, first, fps)
        self.width, self.height = self._transform.size
        self.rate = nominal_rate(stream, fps or camera_rate)
        self.pixel_aspect = self._transform.pixel_aspect(stream)
        self._first = first
        # A recording that is merely fetched from a server can wait.
        self._can_wait = bool(self._container.duration)
        self._queue: deque[tuple[float, DecodedFrame]] = deque()
        self._changed = threading.Condition()
        self._started = self._closed = self._drained = False
        self._error: Exception | None = None
        self._received = 1

    def count(self) -> int:
        """The number of frames so far."""
        return self._received

    def estimated_count(self) -> None:
        return None

    def frames_backward(self, start: int, end: int = 0) -> Frames:
        raise ValueError(f"{self.name} is live, so it cannot be read backward. Record it first.")

    def frames(self, start: int = 0, end: int | None = None) -> Frames:
        if self._started or self._closed:
            raise ValueError(f"{self.name} is live and has been read. Open it again.")
        self._started = True
        self.keep = {start, *self.keep} if end is None else {start, end, *self.keep}
        threading.Thread(target=self._receive, args=(start,), daemon=True).start()
        try:
            while frame := self._next():
                yield frame
                if frame.index == end:
                    return
        finally:
            self.close()

    def close(self) -> None:
        """Safe on any thread: a reader that is waiting for a frame sees the stream end."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        if not self._started:
            self._container.close()

    def _next(self) -> DecodedFrame | None:
        with self._changed:
            # FFmpeg's own timeout does not reach a read from a pipe or a camera.
            while not (self._queue or self._drained or self._closed):
                received = self._received
                if not self._changed.wait(STALL_SECONDS) and received == self._received:
                    raise self._stalled()
            if self._closed:
                return None
            self._drop_late()
            self._changed.notify_all()
            if self._queue:
                return self._queue.popleft()[1]
            if self._error:
                raise self._error
            self.ended = True
            return None

    def _drop_late(self) -> None:
        if self._can_wait:
            return
        limit = monotonic() - MAX_LATENCY
        for entry in list(self._queue)[:-1]:
            due, frame = entry
            if due < limit and frame.index not in self.keep:
                self._queue.remove(entry)
                self.dropped += 1

    def _receive(self, start: int) -> None:
        picture: av.VideoFrame | None = self._first
        index, time, scheduled = 0, 0.0, monotonic()
        try:
            while picture is not None and not self._closed:
                previous, time = time, self._clock.time(index, picture)
                scheduled += min(max(time - previous, 0), _MAX_FRAME_SECONDS)
                self._received = index + 1
                if index >= start:
                    # Frames that come in a burst, ahead of their time, are not late.
                    due = max(scheduled, monotonic())
                    self._enqueue(due, DecodedFrame(index, time, picture, self._transform))
                picture, index = next(self._pictures, None), index + 1
        except av.ExitError, av.BlockingIOError:
            self._error = self._stalled()
        except av.FFmpegError as error:
            cause = f"broke off after frame {index}: {error.strerror}"
            self._error = BrokenSourceError(f"{self.name} {cause}.")
        finally:
            self._container.close()
            with self._changed:
                self._drained = True
                self._changed.notify_all()

    def _enqueue(self, due: float, frame: DecodedFrame) -> None:
        with self._changed:
            self._queue.append((due, frame))
            self._changed.notify_all()
            self._drop_late()
            while len(self._queue) >= _MAX_QUEUED and not self._closed:
                self._changed.wait(MAX_LATENCY / 4)
                self._drop_late()

    def _decode(self) -> Iterator[av.VideoFrame]:
        for packet in self._packets():
            try:
                yield from self._decoder.decode(packet)
            except av.InvalidDataError:  # streams lose packets, and recover at a key frame
                self.dropped += 1

    def _packets(self) -> Iterator[av.Packet[av.VideoStream]]:
        latest = monotonic()
        while True:
            try:
                for packet in self._container.demux(self._decoder.stream):
                    yield packet
                    latest = monotonic()
                return
            except av.BlockingIOError:  # AVFoundation's answer while no frame is ready
                if monotonic() - latest > STALL_SECONDS:
                    raise
                sleep(_POLL_SECONDS)

    def _stalled(self) -> BrokenSourceError:
        return BrokenSourceError(
            f"{self.name} stalled: nothing came for {STALL_SECONDS:g} s "
            f"after frame {self._received - 1}."
        )


def _connect(address: str, name: str) -> tuple[Decoder, float | None]:
    """Open `address`. Also returns the frame rate that a camera was set to, if any."""

    def attempt(target: str, device: str | None = None, **options: str) -> Decoder:
        options |= _PROBE_OPTIONS
        return open_video(target, name, device=device, options=options, timeout=STALL_SECONDS)

    scheme, _, camera = address.partition(":")
    if scheme == "avfoundation":
        for rate in _AVFOUNDATION_RATES:
            with suppress(ValueError):  # if all fail, the attempt below reports why
                return attempt(camera, scheme, framerate=str(rate)), rate
    if scheme in _CAMERA_DRIVERS:
        return attempt(camera, scheme), None
    if scheme == "rtsp":  # FFmpeg tries UDP first, whose packets NAT and firewalls drop
        return attempt(address, rtsp_flags="prefer_tcp"), None
    return attempt("pipe:0" if address == "-" else address), None


def _redacted(address: str) -> str:
    """Cameras take passwords in their addresses, and messages end up in logs."""
    if "://" not in address:
        return "standard input" if address == "-" else address
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
