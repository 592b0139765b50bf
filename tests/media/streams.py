"""A video served on loopback, as a camera would."""

import select
import socket
import threading
from contextlib import contextmanager, suppress

import av


@contextmanager
def served(clip, *, interval=0.0, stall=False):
    """Give the address of `clip` as MPEG-TS, a frame each `interval`; `stall` never hangs up."""
    done = threading.Event()

    def serve():
        while not select.select([server], [], [], 0.05)[0]:
            if done.is_set():
                return
        with suppress(OSError, av.FFmpegError), server.accept()[0] as client:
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

    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield f"tcp://127.0.0.1:{server.getsockname()[1]}"
        finally:
            done.set()
            thread.join()
