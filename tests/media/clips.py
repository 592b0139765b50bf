"""Small videos made with PyAV alone, and PyAV's own plain reading of them."""

import sys
from fractions import Fraction

import av
import numpy as np

WIDTH, HEIGHT = 96, 64
COLON = "-" if sys.platform == "win32" else ":"
"""For file names that FFmpeg could take for a protocol. Windows forbids them."""


def numbered(index, size=(WIDTH, HEIGHT)):
    """A picture that spells its number in binary stripes, above a drifting texture."""
    width, height = size
    x = np.arange(width)
    picture = np.empty((height, width, 3), np.uint8)
    picture[:] = (128 + 60 * np.sin((x + index) / 5))[:, None]
    picture[:16] = np.where(index >> np.minimum(x // 8, 12) & 1, 230, 20)[:, None]
    picture[-16:, :16] = (200, 40, 40)
    return picture


def number_of(picture):
    return sum(int(picture[8, 8 * bit + 4, 1] > 128) << bit for bit in range(10))


def write_clip(
    path,
    frames=40,
    *,
    codec="libx264",
    pixel_format="yuv420p",
    size=(WIDTH, HEIGHT),
    stamps=None,
    first=0,
    options=None,
    muxing=None,
    before=None,
    prepare=None,
):
    """`frames` is a count of numbered pictures, or the pictures.

    `stamps` are in milliseconds. Without them, the 25 fps clock starts at frame `first`.
    """
    pictures = [numbered(n, size) for n in range(frames)] if isinstance(frames, int) else frames
    if options is None and codec == "libx264":
        options = {"g": "12", "x264-params": "bframes=3:b-adapt=0:scenecut=0", "preset": "veryfast"}
    with av.open(f"file:{path}", "w", container_options=muxing or {}) as container:
        finish = before(container) if before else None
        stream = container.add_stream(codec, 25, options or {})
        stream.cctx.height, stream.cctx.width = pictures[0].shape[:2]
        stream.cctx.pix_fmt, stream.cctx.thread_count = pixel_format, 1
        tick = Fraction(1, 1000 if stamps else 25)
        stream.cctx.time_base = tick
        if prepare:
            prepare(stream)
        if finish:
            finish()
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(
                picture, "rgba" if picture.shape[2] == 4 else "rgb24"
            )
            frame.pts, frame.time_base = stamps[index] if stamps else first + index, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def read_plainly(path):
    """Each frame's time and RGB pixels."""
    with av.open(f"file:{path}") as container:
        return [(f.time, f.to_ndarray(format="rgb24")) for f in container.decode(video=0)]


def packet_places(path):
    with av.open(f"file:{path}") as container:
        return [(p.pos, p.size) for p in container.demux(video=0) if p.size]


def silence(container):
    """For `before`: puts a sound track ahead of the video."""
    stream = container.add_stream("aac", 8000, layout="mono")

    def finish():
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts = 8000, 0
        container.mux(stream.encode(frame) + stream.encode(None))

    return finish
