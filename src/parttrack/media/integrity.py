"""Decoding that detects dropped frames and truncation, which FFmpeg mostly does not report."""

import heapq
from collections.abc import Iterable, Iterator
from typing import cast

import av
from av.container import InputContainer

from parttrack.media.decoding import Decoder

DROPS_FRAME_ON_RESIZE = {"mpeg1video", "mpeg2video", "mpeg4"}
"""Codecs whose decoder discards its delayed frame when the size changes, with no damage."""
_ONE_FRAME_A_PACKET = {"h264", "hevc", "vp9", "av1", "mpeg1video", "mpeg2video", "mpeg4"}
_MPEG4_PLACEHOLDER_BYTES = 19
_MAX_REORDER_DEPTH = 16
_DURATION_TOLERANCE = 0.25
_AVI_UNKNOWN_LENGTH = 2**30  # what FFmpeg declares when it writes to a pipe


class DamageError(Exception):
    """The next frame is missing. The message is the cause."""


def holds_one_frame(packet: av.Packet[av.VideoStream], first: av.VideoFrame) -> bool:
    """Whether `packet` is sure to hold one whole frame, with the packet's own timestamp."""
    assert packet.stream is not None
    codec = packet.stream.cctx.codec
    if packet.pts is None or first.interlaced_frame:  # each field may have its own packet
        return False
    if codec.canonical_name == "mpeg4":
        return packet.size > _MPEG4_PLACEHOLDER_BYTES
    return codec.canonical_name in _ONE_FRAME_A_PACKET or codec.intra_only


def demux_checked(
    container: InputContainer, stream: av.VideoStream
) -> Iterator[av.Packet[av.VideoStream]]:
    """The stream's packets from the beginning; then `DamageError` if the file is truncated."""
    reached = 0.0
    for packet in container.demux():
        if not packet.size:
            continue
        timestamp = packet.dts if packet.pts is None else packet.pts
        if timestamp is not None:
            reached = max(reached, (timestamp + (packet.duration or 0)) * float(packet.time_base))
        if packet.stream_index == stream.index:
            yield cast("av.Packet[av.VideoStream]", packet)
    if _is_truncated(container, stream, reached):
        raise DamageError("the file is cut short")


def _is_truncated(container: InputContainer, stream: av.VideoStream, reached: float) -> bool:
    kind = container.format.name
    if kind.startswith("mov") and len(stream.index_entries) and container.size:
        last = stream.index_entries[len(stream.index_entries) - 1]
        return last.pos + last.size > container.size
    if kind == "avi" and stream.frames < _AVI_UNKNOWN_LENGTH:
        return reached < stream.frames * float(stream.time_base or 0) - _DURATION_TOLERANCE
    if kind.startswith("matroska") and container.duration_estimation_method == "stream":
        return reached < (container.duration or 0) / av.time_base - _DURATION_TOLERANCE
    return False


def decode_checked(decoder: Decoder) -> Iterator[av.VideoFrame]:
    """Every picture from the beginning, up to the first that is missing: then `DamageError`."""
    detector = _DroppedFrameDetector(decoder.codec.codec.canonical_name in DROPS_FRAME_ON_RESIZE)
    cause = None
    seen_key_frame = False
    try:
        for packet in demux_checked(decoder.container, decoder.stream):
            detector.submit(packet)
            seen_key_frame = seen_key_frame or packet.is_keyframe
            try:
                pictures = decoder.decode(packet)
            except av.InvalidDataError:
                if seen_key_frame and (detector.has_output or packet.is_keyframe):
                    raise
                continue  # a recording can open between two key frames
            yield from detector.receive(pictures)
    except DamageError as error:
        cause = str(error)
    except av.FFmpegError:
        cause = "its data is invalid"
    try:
        rest = decoder.decode(None)
        yield from detector.receive(detector.contiguous(rest) if cause else rest)
    except av.FFmpegError:
        cause = cause or "its data is invalid"
    if cause or detector.has_pending:
        raise DamageError(cause or "a frame cannot be decoded")


class _DroppedFrameDetector:
    """Matches the timestamps of a decoder's output frames with those of its input packets."""

    def __init__(self, drops_on_resize: bool) -> None:
        self._drops_on_resize = drops_on_resize
        self._first: av.VideoFrame | None = None
        self._latest: av.VideoFrame | None = None
        self._leading_packets: list[av.Packet[av.VideoStream]] = []
        self._pending_pts: list[int] = []
        self._buffered: list[av.VideoFrame] = []
        self._reliable = True

    @property
    def has_output(self) -> bool:
        return self._first is not None

    @property
    def has_pending(self) -> bool:
        return self._reliable and bool(self._pending_pts)

    def submit(self, packet: av.Packet[av.VideoStream]) -> None:
        if not self._reliable or packet.is_discard:
            return
        if self._first is None:
            self._leading_packets.append(packet)
        elif self._first.pts is None or not holds_one_frame(packet, self._first):
            self._reliable = False
        # A recording cut from a stream can open with pictures that depend on what came before.
        elif packet.pts is not None and packet.pts >= self._first.pts:
            heapq.heappush(self._pending_pts, packet.pts)

    def receive(self, pictures: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
        """Pass pictures on, but hold back those that follow a gap."""
        for picture in pictures:
            if self._first is None:
                self._first = picture
                while self._leading_packets:
                    self.submit(self._leading_packets.pop())
            resized = (picture.width, picture.height) != (self._first.width, self._first.height)
            if resized and self._drops_on_resize and not self._buffered:
                self._reliable = False
            self._buffered.append(picture)
            self._latest = picture
            if self._reliable and self._is_after_gap(picture):
                if len(self._buffered) > _MAX_REORDER_DEPTH:
                    raise DamageError("a frame cannot be decoded")
                continue
            yield from self._buffered
            self._buffered.clear()

    def contiguous(self, pictures: list[av.VideoFrame]) -> Iterator[av.VideoFrame]:
        """The frames flushed after damage, up to the first gap in their timestamps."""
        for picture in pictures:
            if (latest := self._latest) is not None:
                if latest.pts is None or picture.pts is None:
                    return
                if not 0 < picture.pts - latest.pts <= 1.5 * latest.duration:
                    return
            yield picture

    def _is_after_gap(self, picture: av.VideoFrame) -> bool:
        if picture.pts is not None and self._pending_pts and picture.pts > self._pending_pts[0]:
            return True
        if len(self._buffered) == 1 and self._pending_pts and picture.pts == self._pending_pts[0]:
            heapq.heappop(self._pending_pts)
        else:  # nothing is missing: this file's timestamps are merely out of order
            self._reliable = False
        return False
