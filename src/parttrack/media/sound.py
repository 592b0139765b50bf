"""Copying or transcoding a video's audio streams into a new video."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer

from parttrack.media.video import VideoSource, file_address
from parttrack.media.writer import VideoWriter, as_os_error

# For each container, the audio codecs that browsers play, and the encoder for any other.
# Vorbis is never copied, because its codec header can hold titles and comments.
_CODECS = {
    "mp4": ({"aac", "mp3", "opus", "flac"}, "aac"),
    "mov": ({"aac", "mp3"}, "aac"),
    "matroska": ({"aac", "mp3", "opus", "flac"}, "aac"),
    "webm": ({"opus"}, "libopus"),
}
_SAMPLE_RATE, _BIT_RATE_PER_CHANNEL = 48_000, 96_000
_PRIMING_TOLERANCE = Fraction(1, 1000)  # priming samples end at time 0, give or take rounding
_MAX_PRIMING = 8192  # samples
_CLOCK_RESTART = Fraction(1, 2)
_AUDIBLE_GAP = _SAMPLE_RATE // 20


class Sound:
    """Adds each sound track of `source` to a writer that has not begun, in step with its frames.

    No metadata is copied, since titles may name people. `remark` is called with a message for
    each track that cannot be copied.
    """

    def __init__(
        self, source: VideoSource, writer: VideoWriter, remark: Callable[[str], None]
    ) -> None:
        self._reader = av.open(file_address(source.path))
        self._output, self._remark, self._name = writer.container, remark, source.name
        self._tracks: dict[int, _CopiedTrack] = {}
        self._reached = -float("inf")
        playable, fallback = _CODECS[self._output.format.name]
        for stream in self._reader.streams.audio:
            if source.start_time is None:
                remark("The sound is left out, since the frames do not keep their own times.")
                break
            if not stream.cctx or not stream.cctx.sample_rate:
                remark(f"A sound track of {source.name} cannot be read, and is left out.")
            elif stream.cctx.codec.canonical_name in playable:
                copy = self._output.add_stream_from_template(stream, opaque=True)
                if copy.cctx.initial_padding > _MAX_PRIMING:  # trimmed off, and not copied
                    copy.cctx.initial_padding = 0
                kind = _AacTrack if stream.cctx.name == "aac" else _CopiedTrack
                self._tracks[stream.index] = kind(stream, copy, source.start_time)
            else:
                encoder = _add_encoder(self._output, fallback, stream)
                self._tracks[stream.index] = _TranscodedTrack(stream, encoder, source.start_time)
        self._packets = self._all_packets()

    def copy_until(self, time: float | None) -> None:
        """Write the sound up to so many seconds after the first frame; all of it for None."""
        while (time is None or self._reached < time) and (packet := next(self._packets, None)):
            self._reached = float((packet.pts or 0) * packet.time_base)
            with as_os_error():
                self._output.mux(packet)

    def close(self) -> None:
        self._reader.close()

    def _all_packets(self) -> Iterator[av.Packet[Any]]:
        if not self._tracks:
            return
        try:
            for packet in self._reader.demux([track.stream for track in self._tracks.values()]):
                if packet.size:
                    yield from self._tracks[packet.stream_index].process(packet)
        except av.FFmpegError:
            self._remark(f"The sound of {self._name} is damaged, and ends early.")
        for track in self._tracks.values():
            yield from track.flush()


class _CopiedTrack:
    """One track's packets, moved to the new video's clock."""

    def __init__(self, stream: av.AudioStream, target: av.AudioStream, origin: Fraction) -> None:
        self.stream, self._target = stream, target
        assert stream.time_base
        self._time_base = Fraction(stream.time_base.numerator, stream.time_base.denominator)
        self._offset = -round(origin / self._time_base)
        self._latest: int | None = None
        self._end = 0
        target.disposition = stream.disposition

    def process(self, packet: av.Packet[Any]) -> Iterator[av.Packet[Any]]:
        timestamp = self._end if packet.pts is None else packet.pts + self._offset
        if self._latest is not None and timestamp <= self._latest:
            if (self._latest - timestamp) * self._time_base > _CLOCK_RESTART:  # joined recordings
                self._offset += self._end - timestamp
                timestamp = self._end
            timestamp = max(timestamp, self._latest + 1)
        packet.pts = packet.dts = self._latest = timestamp
        self._end = timestamp + (packet.duration or 0)
        if self._end * self._time_base >= -_PRIMING_TOLERANCE:
            yield from self._output_packets(packet)

    def flush(self) -> Iterator[av.Packet[Any]]:
        return iter(())

    def _output_packets(self, packet: av.Packet[Any]) -> Iterator[av.Packet[Any]]:
        packet.stream = self._target
        yield packet


class _AacTrack(_CopiedTrack):
    """AAC. In MPEG-TS each packet has an ADTS header, which fragmented MP4 refuses."""

    def __init__(self, stream: av.AudioStream, target: av.AudioStream, origin: Fraction) -> None:
        super().__init__(stream, target, origin)
        self._filter = av.BitStreamFilterContext("aac_adtstoasc", stream)

    def _output_packets(self, packet: av.Packet[Any]) -> Iterator[av.Packet[Any]]:
        for bare in self._filter.filter(packet):
            bare.time_base = self._time_base
            yield from super()._output_packets(bare)


class _TranscodedTrack(_CopiedTrack):
    """A track that browsers would not play, transcoded."""

    _resampler: av.AudioResampler | None = None
    _shape: object = None
    _samples: int | None = None

    def flush(self) -> Iterator[av.Packet[Any]]:
        if self._resampler:
            yield from self._encoded(self._resampler.resample(None))
            yield from self._target.encode(None)

    def _output_packets(self, packet: av.Packet[Any]) -> Iterator[av.Packet[Any]]:
        try:
            frames = self.stream.decode(packet)
        except av.InvalidDataError:  # one bad packet is a click, as in a player
            return
        for frame in frames:
            shape = frame.format.name, frame.layout.name, frame.sample_rate
            if self._resampler is None or shape != self._shape:  # broadcasts change in mid-stream
                encoder = self._target.cctx
                self._resampler = av.AudioResampler(encoder.format, encoder.layout, _SAMPLE_RATE)
                self._shape = shape
            due = round((frame.pts or 0) * self._time_base * _SAMPLE_RATE)
            if self._samples is None or due > self._samples + _AUDIBLE_GAP:
                self._samples = due
            frame.pts = None
            yield from self._encoded(self._resampler.resample(frame))

    def _encoded(self, frames: list[av.AudioFrame]) -> Iterator[av.Packet[Any]]:
        for frame in frames:
            frame.pts, frame.time_base = self._samples, Fraction(1, _SAMPLE_RATE)
            self._samples = (self._samples or 0) + frame.samples
            yield from self._target.encode(frame)


def _add_encoder(output: OutputContainer, codec: str, like: av.AudioStream) -> av.AudioStream:
    channels = min(like.cctx.layout.nb_channels, 2)
    stream = output.add_stream(codec, _SAMPLE_RATE)
    assert isinstance(stream, av.AudioStream)
    stream.cctx.layout = "mono" if channels == 1 else "stereo"
    stream.cctx.bit_rate = _BIT_RATE_PER_CHANNEL * channels
    return stream
