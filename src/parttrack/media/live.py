"""A stream or camera as a source: it does not wait, so frames that are late get dropped."""

import os
import threading
from collections import deque
from collections.abc import Collection, Iterator
from pathlib import Path
from time import monotonic
from urllib.parse import urlsplit

import av

from parttrack.media.decoding import Clock, DecodedFrame, View, nominal_rate, open_video
from parttrack.media.frames import BrokenSourceError, Frames, Source

STALL_SECONDS = 10.0
LONGEST_WAIT = 0.2
"""A frame that has waited for this many seconds gives way to a newer one."""
_CAMERA_DRIVERS = ("v4l2", "avfoundation", "dshow")
_MOST_WAITING = 64
_LONGEST_FRAME = 1.0
_PROBE_MICROSECONDS = 200_000


def is_live(address: str) -> bool:
    """Whether `address` names a stream, camera or pipe, rather than a file or folder."""
    if os.path.exists(address):  # noqa: PTH110 (Path raises on an address too long for a name)
        return Path(address).is_fifo() or Path(address).is_char_device()
    scheme = address.partition(":")[0]
    return address == "-" or scheme in _CAMERA_DRIVERS or ("://" in address and scheme != "file")


class LiveSource(Source):
    """Can be read once. Dropped frames keep their numbers, so the numbers that remain have gaps."""

    live = True

    def __init__(self, address: str, fps: float | None = None) -> None:
        self.name = _without_secrets(address)
        self.keep: Collection[int] = ()
        """Frames that are never dropped, such as those that boxes were drawn on."""
        driver, _, camera = address.partition(":")
        device = driver if driver in _CAMERA_DRIVERS else None
        self._container, self._stream = open_video(
            camera if device else "pipe:0" if address == "-" else address,
            self.name,
            device=device,
            options={"analyzeduration": str(_PROBE_MICROSECONDS), "fpsprobesize": "0"},
            timeout=STALL_SECONDS,
        )
        self._pictures = self._decode()
        try:
            first = next(self._pictures)
        except (av.FFmpegError, StopIteration):
            self._container.close()
            raise ValueError(f"{self.name} sent no frame that can be decoded.") from None
        self._view, self._clock = View.of(first), Clock(self._stream, first, fps)
        self.width, self.height = self._view.size
        self.rate = nominal_rate(self._stream, fps)
        self.pixel_aspect = self._view.pixel_aspect(self._stream)
        self._first = first
        # A recording that is merely fetched from a server can wait.
        self._can_wait = bool(self._container.duration)
        self._waiting: deque[tuple[float, DecodedFrame]] = deque()
        self._changed = threading.Condition()
        self._started = self._closed = self._drained = False
        self._fault: Exception | None = None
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
            while not (self._waiting or self._drained or self._closed):
                received = self._received
                if not self._changed.wait(STALL_SECONDS) and received == self._received:
                    raise self._stalled()
            if self._closed:
                return None
            self._drop_late()
            self._changed.notify_all()
            if self._waiting:
                return self._waiting.popleft()[1]
            if self._fault:
                raise self._fault
            self.ended = True
            return None

    def _drop_late(self) -> None:
        if self._can_wait:
            return
        limit = monotonic() - LONGEST_WAIT
        for entry in list(self._waiting)[:-1]:
            due, frame = entry
            if due < limit and frame.index not in self.keep:
                self._waiting.remove(entry)
                self.dropped += 1

    def _receive(self, start: int) -> None:
        picture: av.VideoFrame | None = self._first
        index, time, scheduled = 0, 0.0, monotonic()
        try:
            while picture is not None and not self._closed:
                previous, time = time, self._clock.time(index, picture)
                scheduled += min(max(time - previous, 0), _LONGEST_FRAME)
                self._received = index + 1
                if index >= start:
                    # Frames that come in a burst, ahead of their time, are not late.
                    due = max(scheduled, monotonic())
                    self._offer(due, DecodedFrame(index, time, picture, self._view))
                picture, index = next(self._pictures, None), index + 1
        except av.ExitError:
            self._fault = self._stalled()
        except av.FFmpegError as error:
            cause = f"broke off after frame {index}: {error.strerror}"
            self._fault = BrokenSourceError(f"{self.name} {cause}.")
        finally:
            self._container.close()
            with self._changed:
                self._drained = True
                self._changed.notify_all()

    def _offer(self, due: float, frame: DecodedFrame) -> None:
        with self._changed:
            self._waiting.append((due, frame))
            self._changed.notify_all()
            self._drop_late()
            while len(self._waiting) >= _MOST_WAITING and not self._closed:
                self._changed.wait(LONGEST_WAIT / 4)
                self._drop_late()

    def _decode(self) -> Iterator[av.VideoFrame]:
        for packet in self._container.demux(self._stream):
            try:
                yield from packet.decode()
            except av.InvalidDataError:  # streams lose packets, and recover at a key frame
                self.dropped += 1

    def _stalled(self) -> BrokenSourceError:
        return BrokenSourceError(
            f"{self.name} stalled: nothing came for {STALL_SECONDS:g} s "
            f"after frame {self._received - 1}."
        )


def _without_secrets(address: str) -> str:
    """Cameras take passwords in their addresses, and messages end up in logs."""
    if "://" not in address:
        return "standard input" if address == "-" else address
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
