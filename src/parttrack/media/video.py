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

from parttrack.media.decoding import Clock, DecodedFrame, Decoder, View, nominal_rate, open_video
from parttrack.media.frames import BrokenSourceError, Frames, Source
from parttrack.media.integrity import (
    DROPS_FRAME_ON_RESIZE,
    DamageError,
    decode_checked,
    promises_frame,
    whole_packets,
)

_BACKWARD_BYTES = 400 * 2**20
_BACKWARD_FRAMES = 300
_SEEK_ATTEMPTS = 3
_SMALL_PICTURE = 640 * 360


class _Index(NamedTuple):
    stamps: Sequence[int | None]
    """Each frame's timestamp."""
    entries: Sequence[int]
    """The frames at which decoding can begin; none if timestamps do not identify frames."""
    of_packets: bool
    """Whether the stamps are the packets' own, rather than those of `Clock`."""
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
            except (DamageError, StopIteration):
                raise ValueError(f"{path} holds no frame that can be decoded.") from None
            self._view, self._clock = View.of(self._first, stream), Clock(stream, self._first, fps)
            self.width, self.height = self._view.size
            self.rate = nominal_rate(stream, fps)
            self.pixel_aspect = self._view.pixel_aspect(stream)
            seconds = (container.duration or 0) / av.time_base
            self._estimate = stream.frames or round(seconds * nominal_rate(stream, None)) or None
        self.frame_bytes = sum(plane.buffer_size for plane in self._first.planes)
        """The memory that one decoded frame holds."""
        self.start_time = self._clock.start
        """Where time 0 is on the file's own clock; None if frames are timed by a rate."""

    def estimated_count(self) -> int | None:
        return self._estimate if self._index is None else self.count()

    def count(self) -> int:
        return len(self._indexed().stamps)

    def times(self) -> NDArray[np.float64]:
        stamps, clock = self._indexed().stamps, copy(self._clock)
        return np.array([clock.time_of(index, stamp) for index, stamp in enumerate(stamps)])

    def lacks(self, index: int) -> str:
        return super().lacks(index) + (" After that it is damaged." * self._indexed().damaged)

    def frames(self, start: int = 0, end: int | None = None) -> Frames:
        if end is not None and end < start:
            return
        if start == 0:
            yield from _until(end, self._counted())
        else:
            with self._opened() as decoder:
                yield from _until(end, self._from(start, decoder))

    def frames_backward(self, start: int, end: int = 0) -> Frames:
        most = max(1, min(_BACKWARD_BYTES // self.frame_bytes, _BACKWARD_FRAMES))
        entries = self._indexed().entries
        # One decoder serves every run, so that each reuses the memory of the one before.
        with self._opened() as decoder:
            while start >= end:
                # A run that begins where decoding can begin wastes nothing.
                first = max(end, start - most + 1)
                place = bisect_right(entries, first - 1)
                if first > end and place < len(entries) and entries[place] <= start:
                    first = entries[place]
                run = list(_until(start, self._from(first, decoder)))
                while run:
                    yield run.pop()
                start = first - 1

    def _from(self, start: int, decoder: Decoder) -> Frames:
        stamps, entries, _, damaged = self._indexed()
        # Some formats land later than asked, so earlier entries are tried as well.
        for entry in entries[: bisect_right(entries, start)][::-1][:_SEEK_ATTEMPTS]:
            if start < len(stamps):
                for frame in self._after_seeking(decoder, entry, start):
                    yield frame
                    start = frame.index + 1
        if start < len(stamps) or damaged:
            # Counting from the beginning is always right, and explains any damage.
            yield from (frame for frame in self._counted() if frame.index >= start)

    def _counted(self) -> Generator[DecodedFrame, None, None]:
        index = 0
        with self._opened() as decoder:
            clock = copy(self._clock)
            try:
                for picture in decode_checked(decoder):
                    yield DecodedFrame(index, clock.time(index, picture), picture, self._view)
                    index += 1
            except DamageError as cause:
                message = f"{self.name} is damaged at frame {index}: {cause}."
                raise BrokenSourceError(message) from None

    def _after_seeking(self, decoder: Decoder, entry: int, index: int) -> Iterator[DecodedFrame]:
        """Frames from `index` on, decoded from `entry`, for as long as they match the index."""
        stamps, _, of_packets, _ = self._indexed()
        entry_stamp, wanted = stamps[entry], stamps[index]
        if entry_stamp is None or wanted is None:
            return
        container, stream, codec = decoder
        with suppress(av.FFmpegError):
            clock = copy(self._clock)
            decoder.seek(entry_stamp)
            # Other decoders' idea of a frame that nothing refers to is not exact.
            skips = of_packets and codec.name == "h264"
            entered = False
            for packet in container.demux(stream):
                if skips:
                    early = packet.pts is not None and packet.pts < wanted
                    codec.skip_frame = "NONREF" if early else "DEFAULT"
                for picture in decoder.decode(packet):
                    stamp = picture.pts if of_packets else clock.stamp(picture)
                    if stamp is None:
                        return
                    entered = entered or (picture.key_frame and stamp <= wanted)
                    if stamp < wanted:
                        continue
                    if not entered or index == len(stamps) or stamp != stamps[index]:
                        return
                    yield DecodedFrame(index, clock.time(index, picture), picture, self._view)
                    index += 1

    def _indexed(self) -> _Index:
        with self._indexing:
            if self._index is None:
                self._index = self._index_packets() or self._index_pictures()
            return self._index

    def _index_packets(self) -> _Index | None:
        """The index from timestamps alone, if each packet is sure to be one frame."""
        origin = self._first.pts
        stamps: list[int] = []
        keys: list[int] = []
        with self._opened(threaded=False) as (container, stream, codec):
            has_b_frames = codec.has_b_frames
            watch_size = self._codec_name in DROPS_FRAME_ON_RESIZE
            try:
                for packet in whole_packets(container, stream):
                    if origin is None or packet.pts is None:
                        return None
                    if not promises_frame(packet, self._first):
                        return None
                    if packet.is_discard or (packet.pts < origin and len(keys) < 2):
                        continue
                    stamps.append(packet.pts)
                    if packet.is_keyframe:
                        keys.append(packet.pts)
                        if watch_size and self._is_resized(codec, packet):
                            return None
            except (DamageError, av.FFmpegError):
                return None
            # B-frames whose timestamps never go back carry their decoding order, not their own.
            mislabelled = has_b_frames and _is_rising(stamps)
        stamps.sort()
        if mislabelled or not _is_rising(stamps) or not _is_rising(keys):
            return None
        return _Index(stamps, [bisect_right(stamps, key) - 1 for key in keys], True)

    def _is_resized(self, codec: av.VideoCodecContext, key: "av.Packet[av.VideoStream]") -> bool:
        codec.decode(key)
        return (codec.width, codec.height) != (self._first.width, self._first.height)

    def _index_pictures(self) -> _Index:
        stamps, entries, sizes, damaged = [], [], set(), False
        try:
            for frame in self._counted():
                stamps.append(self._clock.stamp(frame.picture))
                if frame.picture.key_frame:
                    entries.append(frame.index)
                    sizes.add((frame.picture.width, frame.picture.height))
        except BrokenSourceError:
            damaged = True
        known = [stamp for stamp in stamps if stamp is not None]
        usable = known == stamps[: len(known)] and _is_rising(known)
        # MPEG-4 Part 2 need not repeat its size at key frames, so a seek could miss a change.
        if len(sizes) > 1 and self._codec_name == "mpeg4":
            usable = False
        return _Index(stamps, entries if usable else [], False, damaged)

    @contextmanager
    def _opened(self, *, threaded: bool = True) -> Iterator[Decoder]:
        decoder = open_video(file_address(self.path), self.name)
        with decoder.container:
            # Handing a small picture to another thread costs more than decoding it.
            if threaded and self.width * self.height > _SMALL_PICTURE:
                decoder.codec.thread_type = "AUTO"
            else:
                decoder.codec.thread_count = 1
            yield decoder


def file_address(path: Path) -> str:
    """`path` for FFmpeg, which would take a name with a colon for a protocol."""
    return f"file:{path}"


def _is_rising(stamps: Sequence[int]) -> bool:
    return all(earlier < later for earlier, later in pairwise(stamps))


def _until(end: int | None, frames: Frames) -> Frames:
    with closing(frames):
        for frame in frames:
            yield frame
            if frame.index == end:
                return
