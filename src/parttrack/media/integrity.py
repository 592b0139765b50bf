"""Decoding that notices missing frames, which FFmpeg mostly passes over in silence."""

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
_DEEPEST_REORDERING = 16
_DURATION_SLACK = 0.25
_AVI_UNKNOWN_LENGTH = 2**30  # what FFmpeg declares when it writes to a pipe


class DamageError(Exception):
    """The next frame is missing. The message is the cause."""


def promises_frame(packet: "av.Packet[av.VideoStream]", first: av.VideoFrame) -> bool:
    """Whether `packet` is sure to hold one whole frame, with the packet's own timestamp."""
    assert packet.stream is not None
    codec = packet.stream.cctx.codec
    if packet.pts is None or first.interlaced_frame:  # each field may have its own packet
        return False
    if codec.canonical_name == "mpeg4":
        return packet.size > _MPEG4_PLACEHOLDER_BYTES
    return codec.canonical_name in _ONE_FRAME_A_PACKET or codec.intra_only


def whole_packets(
    container: InputContainer, stream: av.VideoStream
) -> Iterator["av.Packet[av.VideoStream]"]:
    """The stream's packets from the beginning; then `DamageError` if the file promised more."""
    reached = 0.0
    for packet in container.demux():
        if not packet.size:
            continue
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None:
            reached = max(reached, (stamp + (packet.duration or 0)) * float(packet.time_base))
        if packet.stream_index == stream.index:
            yield cast("av.Packet[av.VideoStream]", packet)
    if _is_cut_short(container, stream, reached):
        raise DamageError("the file is cut short")


def _is_cut_short(container: InputContainer, stream: av.VideoStream, reached: float) -> bool:
    kind = container.format.name
    if kind.startswith("mov") and len(stream.index_entries) and container.size:
        last = stream.index_entries[len(stream.index_entries) - 1]
        return last.pos + last.size > container.size
    if kind == "avi" and stream.frames < _AVI_UNKNOWN_LENGTH:
        return reached < stream.frames * float(stream.time_base or 0) - _DURATION_SLACK
    if kind.startswith("matroska") and container.duration_estimation_method == "stream":
        return reached < (container.duration or 0) / av.time_base - _DURATION_SLACK
    return False


def decode_checked(decoder: Decoder) -> Iterator[av.VideoFrame]:
    """Every picture from the beginning, up to the first that is missing: then `DamageError`."""
    ledger = _Ledger(decoder.codec.codec.canonical_name in DROPS_FRAME_ON_RESIZE)
    cause = None
    keyed = False
    try:
        for packet in whole_packets(decoder.container, decoder.stream):
            ledger.expect(packet)
            keyed = keyed or packet.is_keyframe
            try:
                pictures = decoder.decode(packet)
            except av.InvalidDataError:
                if keyed and (ledger.has_begun or packet.is_keyframe):
                    raise
                continue  # a recording can open between two key frames
            yield from ledger.admit(pictures)
    except DamageError as error:
        cause = str(error)
    except av.FFmpegError:
        cause = "its data is invalid"
    try:
        rest = decoder.decode(None)
        yield from ledger.admit(ledger.unbroken(rest) if cause else rest)
    except av.FFmpegError:
        cause = cause or "its data is invalid"
    if cause or ledger.is_owed:
        raise DamageError(cause or "a frame cannot be decoded")


class _Ledger:
    """Matches the pictures that leave a decoder with the packets that went in."""

    def __init__(self, drops_on_resize: bool) -> None:
        self._drops_on_resize = drops_on_resize
        self._first: av.VideoFrame | None = None
        self._latest: av.VideoFrame | None = None
        self._early: list[av.Packet[av.VideoStream]] = []
        self._owed: list[int] = []
        self._held: list[av.VideoFrame] = []
        self._reliable = True

    @property
    def has_begun(self) -> bool:
        return self._first is not None

    @property
    def is_owed(self) -> bool:
        return self._reliable and bool(self._owed)

    def expect(self, packet: "av.Packet[av.VideoStream]") -> None:
        if not self._reliable or packet.is_discard:
            return
        if self._first is None:
            self._early.append(packet)
        elif self._first.pts is None or not promises_frame(packet, self._first):
            self._reliable = False
        # A recording cut from a stream can open with pictures that depend on what came before.
        elif packet.pts is not None and packet.pts >= self._first.pts:
            heapq.heappush(self._owed, packet.pts)

    def admit(self, pictures: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
        """Pass pictures on, but hold back those that follow a gap."""
        for picture in pictures:
            if self._first is None:
                self._first = picture
                while self._early:
                    self.expect(self._early.pop())
            resized = (picture.width, picture.height) != (self._first.width, self._first.height)
            if resized and self._drops_on_resize and not self._held:
                self._reliable = False
            self._held.append(picture)
            self._latest = picture
            if self._reliable and self._is_after_gap(picture):
                if len(self._held) > _DEEPEST_REORDERING:
                    raise DamageError("a frame cannot be decoded")
                continue
            yield from self._held
            self._held.clear()

    def unbroken(self, pictures: list[av.VideoFrame]) -> Iterator[av.VideoFrame]:
        """Those of the last pictures before damage that follow on with no room for a lost one."""
        for picture in pictures:
            if (latest := self._latest) is not None:
                if latest.pts is None or picture.pts is None:
                    return
                if not 0 < picture.pts - latest.pts <= 1.5 * latest.duration:
                    return
            yield picture

    def _is_after_gap(self, picture: av.VideoFrame) -> bool:
        if picture.pts is not None and self._owed and picture.pts > self._owed[0]:
            return True
        if len(self._held) == 1 and self._owed and picture.pts == self._owed[0]:
            heapq.heappop(self._owed)
        else:  # nothing is missing: this file's timestamps are merely out of order
            self._reliable = False
        return False
