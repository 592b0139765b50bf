"""A video file as a source, with exact access to any frame."""

import threading
from bisect import bisect_right
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from copy import copy
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from parttrack.media.decoding import (
    Clock,
    DecodedFrame,
    Decoder,
    DisplayTransform,
    nominal_rate,
    open_video,
)
from parttrack.media.frames import BrokenSourceError, Frames, Source
from parttrack.media.integrity import (
    DROPS_FRAME_ON_RESIZE,
    DamageError,
    decode_checked,
    demux_checked,
    holds_one_frame,
)

_BACKWARD_BYTES = 400 * 2**20
_BACKWARD_FRAMES = 300
_SEEK_ATTEMPTS = 3
_MIN_THREADED_PIXELS = 640 * 360


class _Index(NamedTuple):
    timestamps: Sequence[int | None]
    """Each frame's timestamp."""
    seek_points: Sequence[int]
    """The frames at which decoding can begin; none if timestamps do not identify frames."""
    from_packets: bool
    """Whether the timestamps are the packets' own, rather than those of `Clock`."""
    damaged: bool = False


class VideoSource(Source):
    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.path, self.name = path, str(path)
        self._index: _Index | None = None
        self._indexing = threading.Lock()
        with self._opened(threaded=False) as decoder:
            container, stream, codec = decoder
            self._codec_name = codec.codec.canonical_name
            try:
                self._first = next(decode_checked(decoder))
            except DamageError, StopIteration:
                raise ValueError(f"{path} holds no frame that can be decoded.") from None
            self._transform = DisplayTransform.of(self._first, stream)
            self._clock = Clock(stream, self._first, fps)
            self.width, self.height = self._transform.size
            self.rate = nominal_rate(stream, fps)
            self.pixel_aspect = self._transform.pixel_aspect(stream)
            seconds = (container.duration or 0) / av.time_base
            self._estimate = stream.frames or round(seconds * nominal_rate(stream, None)) or None
        self.frame_bytes = sum(plane.buffer_size for plane in self._first.planes)
        """The memory that one decoded frame holds."""
        self.start_time = self._clock.start
        """Where time 0 is on the file's own clock; None if frames are timed by a rate."""

    def estimated_count(self) -> int | None:
        return self._estimate if self._index is None else self.count()

    def count(self) -> int:
        return len(self._indexed().timestamps)

    def times(self) -> NDArray[np.float64]:
        timestamps, clock = self._indexed().timestamps, copy(self._clock)
        return np.array(
            [clock.time_of(index, timestamp) for index, timestamp in enumerate(timestamps)]
        )

    def seek_point_before(self, index: int) -> int:
        seek_points = self._indexed().seek_points
        place = bisect_right(seek_points, index)
        return seek_points[place - 1] if place else 0

    def lacks(self, index: int) -> str:
        return super().lacks(index) + (" After that it is damaged." * self._indexed().damaged)

    def frames(self, start: int = 0, end: int | None = None) -> Frames:
        if end is not None and end < start:
            return
        if start == 0:
            yield from _until(end, self._decode_from_start())
        else:
            with self._opened() as decoder:
                yield from _until(end, self._from(start, decoder))

    def frames_backward(self, start: int, end: int = 0) -> Frames:
        max_run = max(1, min(_BACKWARD_BYTES // self.frame_bytes, _BACKWARD_FRAMES))
        seek_points = self._indexed().seek_points
        # One decoder serves every run, so that each reuses the memory of the one before.
        with self._opened() as decoder:
            while start >= end:
                # A run that begins where decoding can begin wastes nothing.
                first = max(end, start - max_run + 1)
                place = bisect_right(seek_points, first - 1)
                if first > end and place < len(seek_points) and seek_points[place] <= start:
                    first = seek_points[place]
                run = list(_until(start, self._from(first, decoder)))
                while run:
                    yield run.pop()
                start = first - 1

    def _from(self, start: int, decoder: Decoder) -> Frames:
        timestamps, seek_points, _, damaged = self._indexed()
        # Some formats land later than asked, so earlier seek points are tried as well.
        for seek_point in seek_points[: bisect_right(seek_points, start)][::-1][:_SEEK_ATTEMPTS]:
            if start < len(timestamps):
                for frame in self._after_seeking(decoder, seek_point, start):
                    yield frame
                    start = frame.index + 1
        if start < len(timestamps) or damaged:
            # Counting from the beginning is always right, and explains any damage.
            yield from (frame for frame in self._decode_from_start() if frame.index >= start)

    def _decode_from_start(self) -> Generator[DecodedFrame]:
        index = 0
        with self._opened() as decoder:
            clock = copy(self._clock)
            try:
                for picture in decode_checked(decoder):
                    yield DecodedFrame(index, clock.time(index, picture), picture, self._transform)
                    index += 1
            except DamageError as cause:
                message = f"{self.name} is damaged at frame {index}: {cause}."
                raise BrokenSourceError(message) from None

    def _after_seeking(
        self, decoder: Decoder, seek_point: int, index: int
    ) -> Iterator[DecodedFrame]:
        """Frames from `index` on, decoded from `seek_point`, while they match the index."""
        timestamps, _, from_packets, _ = self._indexed()
        seek_timestamp, wanted = timestamps[seek_point], timestamps[index]
        if seek_timestamp is None or wanted is None:
            return
        container, stream, codec = decoder
        with suppress(av.FFmpegError):
            clock = copy(self._clock)
            decoder.seek(seek_timestamp)
            # Only the H.264 decoder skips non-reference frames reliably.
            skips = from_packets and codec.name == "h264"
            seen_key_frame = False
            for packet in container.demux(stream):
                if skips:
                    early = packet.pts is not None and packet.pts < wanted
                    codec.skip_frame = "NONREF" if early else "DEFAULT"
                for picture in decoder.decode(packet):
                    timestamp = picture.pts if from_packets else clock.timestamp(picture)
                    if timestamp is None:
                        return
                    seen_key_frame = seen_key_frame or (picture.key_frame and timestamp <= wanted)
                    if timestamp < wanted:
                        continue
                    is_next = index < len(timestamps) and timestamp == timestamps[index]
                    if not (seen_key_frame and is_next):
                        return
                    yield DecodedFrame(index, clock.time(index, picture), picture, self._transform)
                    index += 1

    def _indexed(self) -> _Index:
        with self._indexing:
            if self._index is None:
                self._index = self._index_packets() or self._index_pictures()
            return self._index

    def _index_packets(self) -> _Index | None:
        """The index from timestamps alone, if each packet is sure to be one frame."""
        origin = self._first.pts
        timestamps: list[int] = []
        keys: list[int] = []
        with self._opened(threaded=False) as (container, stream, codec):
            has_b_frames = codec.has_b_frames
            watch_size = self._codec_name in DROPS_FRAME_ON_RESIZE
            try:
                for packet in demux_checked(container, stream):
                    if origin is None or packet.pts is None:
                        return None
                    if not holds_one_frame(packet, self._first):
                        return None
                    if packet.is_discard or (packet.pts < origin and len(keys) < 2):
                        continue
                    timestamps.append(packet.pts)
                    if packet.is_keyframe:
                        keys.append(packet.pts)
                        if watch_size and self._is_resized(codec, packet):
                            return None
            except DamageError, av.FFmpegError:
                return None
            # B-frames whose timestamps never go back carry their decoding order, not their own.
            in_decode_order = has_b_frames and _is_increasing(timestamps)
        timestamps.sort()
        if in_decode_order or not _is_increasing(timestamps) or not _is_increasing(keys):
            return None
        return _Index(timestamps, [bisect_right(timestamps, key) - 1 for key in keys], True)

    def _is_resized(self, codec: av.VideoCodecContext, key: av.Packet[av.VideoStream]) -> bool:
        codec.decode(key)
        return (codec.width, codec.height) != (self._first.width, self._first.height)

    def _index_pictures(self) -> _Index:
        timestamps, seek_points, sizes, damaged = [], [], set(), False
        try:
            for frame in self._decode_from_start():
                timestamps.append(self._clock.timestamp(frame.picture))
                if frame.picture.key_frame:
                    seek_points.append(frame.index)
                    sizes.add((frame.picture.width, frame.picture.height))
        except BrokenSourceError:
            damaged = True
        known = [timestamp for timestamp in timestamps if timestamp is not None]
        usable = known == timestamps[: len(known)] and _is_increasing(known)
        # MPEG-4 Part 2 need not repeat its size at key frames, so a seek could miss a change.
        if len(sizes) > 1 and self._codec_name == "mpeg4":
            usable = False
        return _Index(timestamps, seek_points if usable else [], False, damaged)

    @contextmanager
    def _opened(self, *, threaded: bool = True) -> Iterator[Decoder]:
        decoder = open_video(file_address(self.path), self.name)
        with decoder.container:
            # Handing a small picture to another thread costs more than decoding it.
            if threaded and self.width * self.height > _MIN_THREADED_PIXELS:
                decoder.codec.thread_type = "AUTO"
            else:
                decoder.codec.thread_count = 1
            yield decoder


def file_address(path: Path) -> str:
    """`path` for FFmpeg, which would take a name with a colon for a protocol."""
    return f"file:{path}"


def _is_increasing(timestamps: Sequence[int]) -> bool:
    return all(earlier < later for earlier, later in pairwise(timestamps))


def _until(end: int | None, frames: Frames) -> Frames:
    with closing(frames):
        for frame in frames:
            yield frame
            if frame.index == end:
                return
