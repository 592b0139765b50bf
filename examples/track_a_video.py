"""Track one box through a video file, and use the rows as they come."""

import tempfile
from pathlib import Path

import av

import parttrack
from parttrack.synthetic import Scene, wander

BOX = (130, 100, 48, 40)

with tempfile.TemporaryDirectory() as folder:
    # In place of your own clip: two seconds of a drawn scene.
    clip = Path(folder) / "clip.mp4"
    with av.open(clip, "w") as video:
        stream = video.add_stream("libx264", 25, width=320, height=240)
        for picture in Scene([wander(BOX, 50)]):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        video.mux(stream.encode(None))

    for row in parttrack.track(clip, BOX, label="tile"):
        where = "nowhere" if row.box is None else "at ({:.1f}, {:.1f})".format(*row.box.centre)
        print(f"{row.time:.2f} s: {row.label} {where}, {row.state}")
