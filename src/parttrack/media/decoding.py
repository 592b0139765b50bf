"""Decoding with PyAV: stream selection, orientation, colour conversion and timestamps."""

import threading
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple, cast

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import ColorTrc, VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from parttrack.media.frames import (
    MAX_PIXELS,
    Bytes,
    SourceFrame,
    given_rate,
    over_black,
    too_large,
)

# FFmpeg would show any text file as a video of a terminal.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
DEFAULT_RATE = Fraction(25)
_ROUNDING = 1e-9
_HDR_TRANSFERS = {ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67}
# FFmpeg's own VP8 and VP9 decoders ignore alpha.
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
_COLOUR_TAGS = "colorspace", "color_range", "color_primaries", "color_trc"
_converters = threading.local()


class Decoder(NamedTuple):
    """An open video stream, and the codec that decodes its packets."""

    container: InputContainer
    stream: av.VideoStream
    codec: av.VideoCodecContext

    def decode(self, packet: av.Packet[av.VideoStream] | None) -> list[av.VideoFrame]:
        return self.codec.decode(packet)

    def seek(self, timestamp: int) -> None:
        self.container.seek(timestamp, stream=self.stream)
        if self.codec.is_open:
            self.codec.flush_buffers()


class DisplayTransform(NamedTuple):
    """A stream's coded size, and the rotation and flips that display its pictures upright."""

    stored_width: int
    stored_height: int
    transposed: bool = False
    row_step: int = 1
    column_step: int = 1
    alpha_is_padding: bool = False

    @classmethod
    def of(cls, picture: av.VideoFrame, stream: av.VideoStream) -> DisplayTransform:
        # Screen recorders write 32-bit AVI with a fourth byte of zero, which FFmpeg calls alpha.
        padded = (
            stream.container.format.name in ("avi", "dshow")
            and picture.format.name == "bgra"
            and not picture.to_ndarray()[..., 3].any()
        )
        # The matrix, unlike `picture.rotation`, tells a mirror image from a half turn.
        matrix = picture.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls(picture.width, picture.height, alpha_is_padding=padded)
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        transposed = abs(b) > abs(a)
        down, across = (b, c) if transposed else (d, a)
        steps = (-1 if down < 0 else 1, -1 if across < 0 else 1)
        return cls(picture.width, picture.height, transposed, *steps, padded)

    @property
    def size(self) -> tuple[int, int]:
        """The upright width and height."""
        size = self.stored_width, self.stored_height
        return size[::-1] if self.transposed else size

    def upright(self, pixels: Bytes) -> Bytes:
        """A view of `pixels`, with no copy."""
        turned = pixels.swapaxes(0, 1) if self.transposed else pixels
        return turned[:: self.row_step, :: self.column_step]

    def pixel_aspect(self, stream: av.VideoStream) -> Fraction:
        stored = as_fraction(stream.sample_aspect_ratio) or Fraction(1)
        return 1 / stored if self.transposed else stored


class DecodedFrame(SourceFrame):
    """A frame of video. It is converted to RGB only on demand, by the thread that asks."""

    def __init__(
        self, index: int, time: float, picture: av.VideoFrame, transform: DisplayTransform
    ) -> None:
        super().__init__(index, time)
        self.picture, self.transform = picture, transform
        self.garbled = picture.is_corrupt or bool(picture.decode_error_flags)

    @property
    def is_hdr(self) -> bool:
        return self.picture.color_trc in _HDR_TRANSFERS

    @property
    def has_alpha(self) -> bool:
        layout = self.picture.format
        # Alpha is the second component of grey and the fourth of colour, or is in the palette.
        stored = layout.has_palette or len(layout.components) in (2, 4)
        return stored and not self.transform.alpha_is_padding

    @property
    def rgb(self) -> Bytes:
        if not self.is_hdr:
            return np.ascontiguousarray(self.pixels)
        from parttrack.media.hdr import tone_map  # Numba is slow to import

        signal = cast(NDArray[np.uint16], self.converted("rgb48le").to_ndarray())
        rgb = tone_map(signal, self.picture.color_trc, self.picture.color_primaries)
        if self.has_alpha:
            rgb = over_black(Image.fromarray(np.dstack([rgb, self._bytes("rgba")[..., 3]])))
        return np.ascontiguousarray(self.transform.upright(rgb))

    @property
    def pixels(self) -> Bytes:
        # Trackers read any strides, which spares rotated video a slow copy.
        if self.has_alpha:
            return self.transform.upright(over_black(Image.fromarray(self._bytes("rgba"))))
        return self.transform.upright(self._bytes("rgb24"))

    def _bytes(self, pixel_format: str) -> Bytes:
        return cast(Bytes, self.converted(pixel_format).to_ndarray())

    def converted(self, pixel_format: str) -> av.VideoFrame:
        """The stored picture in another format, at the first frame's size if that has changed."""
        width, height = self.transform.stored_width, self.transform.stored_height
        return converter(pixel_format).reformat(
            self.picture, width, height, pixel_format, threads=1
        )


def converter(purpose: str) -> VideoReformatter:
    """This thread's converter for one purpose: setting up a new one costs more than a frame."""
    kept: dict[str, VideoReformatter] = vars(_converters)
    if purpose not in kept:
        kept[purpose] = VideoReformatter()
    return kept[purpose]


def open_video(
    address: str,
    name: str,
    *,
    device: str | None = None,
    options: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> Decoder:
    """Open `address` and choose its video stream, or raise a `ValueError` about `name`."""
    # Probing decodes a frame, so the limit has to be in force already.
    limited = {"max_pixels": str(MAX_PIXELS), **(options or {})}
    try:
        container = av.open(address, "r", format=device, options=limited, timeout=timeout)
    except av.ExitError:
        raise ValueError(f"{name} sent no video for {timeout:g} s.") from None
    except av.InvalidDataError, av.EOFError:
        raise ValueError(f"{name} is not a video, or is too damaged to open.") from None
    except av.FFmpegError as error:
        raise ValueError(f"{name} cannot be opened: {error.strerror}.") from None
    try:
        stream = _choose_stream(container, name)
        return Decoder(container, stream, _choose_codec(stream))
    except ValueError:
        container.close()
        raise


def _choose_stream(container: InputContainer, name: str) -> av.VideoStream:
    moving = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not moving or container.format.name in _TEXT_FORMATS:
        raise ValueError(f"{name} holds no video.")
    stream = next((s for s in moving if s.disposition & Disposition.default), moving[0])
    if not stream.cctx:
        raise ValueError(f"{name} is in a video format that FFmpeg cannot decode.")
    if stream.cctx.width * stream.cctx.height > MAX_PIXELS:
        raise too_large(name)
    return stream


def _choose_codec(stream: av.VideoStream) -> av.VideoCodecContext:
    codec = stream.cctx
    has_alpha = any(key.lower() == "alpha_mode" for key in stream.metadata)
    if has_alpha and (name := _ALPHA_DECODERS.get(codec.codec.canonical_name)):
        codec = cast(av.VideoCodecContext, av.CodecContext.create(name, "r"))
        for tag in _COLOUR_TAGS:
            setattr(codec, tag, getattr(stream.cctx, tag))
    codec.options = {"max_pixels": str(MAX_PIXELS)}
    return codec


def nominal_rate(stream: av.VideoStream, fps: float | None) -> Fraction:
    if fps is not None:
        return given_rate(fps)
    return as_fraction(stream.guessed_rate) or as_fraction(stream.average_rate) or DEFAULT_RATE


def as_fraction(ratio: av.AVRational | None) -> Fraction | None:
    return Fraction(ratio.numerator, ratio.denominator) if ratio else None


class Clock:
    """Gives frames their times: from `fps` if given, else from timestamps, else from the rate."""

    def __init__(self, stream: av.VideoStream, first: av.VideoFrame, fps: float | None) -> None:
        self._time_base = as_fraction(stream.time_base) or Fraction(1)
        self._use_dts = stream.container.format.name == "avi"
        self._origin = None if fps else self.timestamp(first)
        self._rate = fps or float(nominal_rate(stream, None))
        self._known, self._latest = (0, 0.0), 0.0

    def timestamp(self, picture: av.VideoFrame) -> int | None:
        # AVI has no presentation timestamps, and FFmpeg's guess at them is wrong for B-frames.
        return picture.dts if self._use_dts else picture.best_effort_timestamp

    @property
    def start(self) -> Fraction | None:
        """The first frame's timestamp in seconds, if times are taken from timestamps."""
        return None if self._origin is None else self._origin * self._time_base

    def time(self, index: int, picture: av.VideoFrame) -> float:
        return self.time_of(index, self.timestamp(picture))

    def time_of(self, index: int, timestamp: int | None) -> float:
        known_index, known_time = self._known
        if timestamp is not None and self._origin is not None:
            time = (
                (timestamp - self._origin) * self._time_base.numerator / self._time_base.denominator
            )
            # Joined recordings restart their timestamps, but time goes on.
            if time > self._latest + _ROUNDING:
                self._known, self._latest = (index, time), time
                return time
        self._latest = known_time + (index - known_index) / self._rate
        return self._latest
