"""Long H.264 clips for benchmarks, made quickly: one loop of a scene, its packets repeated."""

import tempfile
from pathlib import Path

import av

from parttrack.synthetic import Scene, wander

LOOP, RATE = 250, 30
"""The loop is one group of pictures of x264's default length."""
FOLDER = Path(tempfile.gettempdir()) / "parttrack-benchmarks"
SIZES = {"240p": (320, 240), "360p": (640, 360), "720p": (1280, 720), "1080p": (1920, 1080)}
_BITS_A_PIXEL = 0.1  # 2.8 Mbit/s at 720p and 6.2 at 1080p, as for streaming


def boxes(size, objects=1):
    """Where the objects are on the first frame of every loop."""
    width, height = SIZES[size]
    cells = [(0.12 + 0.21 * (n % 4), 0.2 + 0.45 * (n // 4)) for n in range(objects)]
    return [(round(x * width), round(y * height), height // 7, height // 8) for x, y in cells]


def clip(size, frames, objects=1):
    """The path of a clip, which is kept in the temporary folder for later runs."""
    path = FOLDER / f"{size}-{objects}-{frames}.mp4"
    if not path.exists():
        scratch = path.with_suffix(".part")
        with av.open(_loop(size, objects)) as reader, av.open(scratch, "w", "mp4") as writer:
            stream = writer.add_stream_from_template(reader.streams.video[0])
            tick = reader.streams.video[0].time_base
            loop = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in reader.demux() if p.size]
            for index in range(frames):
                data, pts, dts, key = loop[index % LOOP]
                shift = round(index // LOOP * LOOP / RATE / float(tick))
                packet = av.Packet(data)
                packet.pts, packet.dts, packet.is_keyframe = pts + shift, dts + shift, key
                packet.duration = round(1 / RATE / float(tick))
                packet.stream, packet.time_base = stream, tick
                writer.mux(packet)
        scratch.replace(path)
    return path


def _loop(size, objects):
    path = FOLDER / f"{size}-{objects}.mp4"
    if path.exists():
        return path
    FOLDER.mkdir(exist_ok=True)
    width, height = SIZES[size]
    reach = (width / 25, height / 15)
    paths = [wander(box, LOOP, reach=reach, period=LOOP) for box in boxes(size, objects)]
    with av.open(path.with_suffix(".part"), "w", "mp4") as writer:
        stream = writer.add_stream("libx264", RATE, {"preset": "veryfast"})
        stream.cctx.width, stream.cctx.height = width, height
        stream.cctx.bit_rate = round(_BITS_A_PIXEL * width * height * RATE)
        stream.cctx.thread_type = "FRAME"
        for picture in Scene(paths, size=(width, height), noise=3):
            writer.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        writer.mux(stream.encode(None))
    return path.with_suffix(".part").replace(path)
