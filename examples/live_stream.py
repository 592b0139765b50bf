"""Track a live stream. Frames that tracking cannot keep up with are dropped."""

import contextlib
import socket
import threading
import time

import av

import parttrack
from parttrack.synthetic import Scene, wander

BOX, RATE = (130, 100, 48, 40), 30


def camera(server):
    """In place of rtsp://...: sends a drawn scene, in real time, to whoever connects."""
    with (
        contextlib.suppress(OSError),
        server.accept()[0] as client,
        client.makefile("wb", 0) as wire,
        av.open(wire, "w", "mpegts") as video,
    ):
        stream = video.add_stream("libx264", RATE, {"tune": "zerolatency"}, width=320, height=240)
        for picture in Scene([wander(BOX, 45)]):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
            time.sleep(1 / RATE)


with socket.create_server(("127.0.0.1", 0)) as server:
    threading.Thread(target=camera, args=(server,), daemon=True).start()
    address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
    for row in parttrack.track(address, BOX, stop_after_lost=2):
        print(row.frame, row.state, row.box and f"x = {row.box.x:.0f}")
