"""Writing video that keeps its timestamps and colours, and plays in a browser."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
from av.video.frame import PictureType

from parttrack.media.canvas import Canvas
from parttrack.media.decoding import DEFAULT_RATE
from parttrack.media.video import file_address

H264 = "libx264", {"preset": "veryfast", "crf": "20"}
VP9 = "libvpx-vp9", {"deadline": "realtime", "cpu-used": "6", "crf": "28", "b": "0", "row-mt": "1"}
_FORMATS = {
    ".mp4": ("mp4", H264),
    ".m4v": ("mp4", H264),
    ".mov": ("mov", H264),
    ".mkv": ("matroska", H264),
    ".webm": ("webm", VP9),
}
# This divides a millisecond, and the frame interval of every common rate.
_TIME_BASE = Fraction(1, 360_000)
MAX_SIDE = 16384
# Written in fragments, so that it plays however it is cut off; closing makes it an ordinary file.
_MP4_OPTIONS = {"movflags": "hybrid_fragmented+delay_moov", "frag_duration": "1000000"}


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise ValueError(f"{path} is not the name of a video. End it in {', '.join(_FORMATS)}.")


def check_video_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise ValueError(f"A video can be at most {MAX_SIDE} pixels wide and high.")


class VideoWriter:
    """Encodes canvases of one size into `path`, whose suffix chooses the format.

    The video starts at the time of the first frame written. `rate` times frames that have none.
    Other streams, such as sound, may be added to `container` before the first `write`.
    A canvas must not change once it is written, since it is encoded later.
    """

    def __init__(
        self, path: Path, rate: Fraction | None = None, pixel_aspect: Fraction = Fraction(1)
    ) -> None:
        check_video_name(path)
        self._rate, self._pixel_aspect = rate or DEFAULT_RATE, pixel_aspect
        kind, (codec, options) = _FORMATS[path.suffix.lower()]
        with as_os_error():
            self.container = av.open(
                file_address(path),
                "w",
                format=kind,
                container_options=_MP4_OPTIONS if kind in ("mp4", "mov") else {},
            )
        stream = self.container.add_stream(codec, self._rate, dict(options))
        assert isinstance(stream, av.VideoStream)
        self._stream = stream
        self._duration = max(1, round(1 / self._rate / _TIME_BASE))
        self._origin = 0.0
        self._pts = -1
        self._waiting: av.VideoFrame | None = None
        self.written = 0

    def write(self, canvas: Canvas, time: float | None = None) -> None:
        if time is None:
            time = float(self.written / self._rate)
        if not self.written:
            self._begin(canvas)
            self._origin = time
        pts = round((time - self._origin) * _TIME_BASE.denominator)
        if pts <= self._pts:  # the source's clock jumped back, and players need it to rise
            self._origin -= (self._pts + self._duration - pts) / _TIME_BASE.denominator
            pts = self._pts + self._duration
        self._encode_waiting(PictureType.NONE)
        self._waiting, self._pts = canvas.picture, pts
        self.written += 1

    def close(self) -> None:
        with as_os_error(), self.container:
            if self.written:
                # FFmpeg ends an MP4 where its last fragment ends, which would cut off a frame
                # that was stored ahead of its turn. A keyframe is never stored so.
                self._encode_waiting(PictureType.I)
                self._encode(None)

    def _begin(self, canvas: Canvas) -> None:
        check_video_size(canvas.width, canvas.height)
        encoder = self._stream.cctx
        encoder.width, encoder.height, encoder.pix_fmt = canvas.width, canvas.height, "yuv420p"
        encoder.time_base = self._stream.time_base = _TIME_BASE
        encoder.sample_aspect_ratio = self._pixel_aspect
        encoder.thread_type = "FRAME"
        for tag, value in canvas.tags._asdict().items():
            setattr(encoder, tag, value)

    def _encode_waiting(self, kind: PictureType) -> None:
        picture, self._waiting = self._waiting, None
        if picture is not None:
            picture.pts, picture.time_base, picture.pict_type = self._pts, _TIME_BASE, kind
            self._encode(picture)

    def _encode(self, picture: av.VideoFrame | None) -> None:
        with as_os_error():
            for packet in self._stream.encode(picture):
                packet.duration = self._duration
                self.container.mux(packet)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@contextmanager
def as_os_error() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise OSError(f"The video could not be written: {error.strerror}.") from None
