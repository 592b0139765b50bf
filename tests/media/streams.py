"""A video served on loopback, as a camera would."""

import re
import select
import socket
import struct
import threading
from contextlib import contextmanager, suppress
from itertools import takewhile

import av


@contextmanager
def _listening(answer):
    """Give `host:port`, and pass its first client to `answer`, with an event that ends it."""
    done = threading.Event()

    def serve():
        while not select.select([server], [], [], 0.05)[0]:
            if done.is_set():
                return
        with suppress(OSError, av.FFmpegError), server.accept()[0] as client:
            answer(client, done)

    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield f"127.0.0.1:{server.getsockname()[1]}"
        finally:
            done.set()
            thread.join()


@contextmanager
def served(clip, *, interval=0.0, stall=False):
    """Give the address of `clip` as MPEG-TS, a frame each `interval`; `stall` never hangs up."""

    def answer(client, done):
        with (
            client.makefile("wb", buffering=0) as wire,
            av.open(clip) as reader,
            av.open(wire, "w", "mpegts", container_options={"flush_packets": "1"}) as writer,
        ):
            stream = writer.add_stream_from_template(reader.streams.video[0])
            for packet in reader.demux(video=0):
                if packet.size and not done.wait(interval):
                    packet.stream = stream
                    writer.mux(packet)
        if stall:
            done.wait()

    with _listening(answer) as host:
        yield f"tcp://{host}"


@contextmanager
def rtsp_camera(clip, *, status="200 OK"):
    """Give the host of a camera behind NAT: it agrees to UDP, but only TCP gets through.

    `clip` is raw H.264 without B-frames.
    """
    sdp = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"

    def answer(client, done):
        client.settimeout(15)
        over_tcp = False
        with client.makefile("r", encoding="latin-1") as lines:
            while request := "".join(takewhile(str.strip, lines)):
                reply = [f"RTSP/1.0 {status}", *re.findall("CSeq: .*|Transport: .*", request)]
                body = sdp if request.startswith("DESCRIBE") else ""
                reply += ["Session: 1", f"Content-Length: {len(body)}", "", body]
                client.sendall("\r\n".join(reply).encode())
                over_tcp = over_tcp or "RTP/AVP/TCP" in request
                if request.startswith("PLAY") and over_tcp:
                    client.sendall(b"".join(_interleaved_rtp(clip)))
                    client.shutdown(socket.SHUT_WR)
                    done.wait()
                    return

    with _listening(answer) as host:
        yield host


def _interleaved_rtp(clip):
    """Each NAL unit as one RTP packet, framed for the RTSP connection."""
    frame = 0
    for number, unit in enumerate(re.split(b"\0?\0\0\1", clip.read_bytes())[1:]):
        is_slice = unit[0] & 31 in (1, 5)
        packet = struct.pack(">BBHII", 128, 96 + 128 * is_slice, number, 3600 * frame, 1) + unit
        yield struct.pack(">cBH", b"$", 0, len(packet)) + packet
        frame += is_slice
