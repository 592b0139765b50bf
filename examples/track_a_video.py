"""Track one box through a video file, and use the rows as they come."""

import tempfile
from pathlib import Path

import parttrack
from parttrack.synthetic import Scene, wander

BOX = (130, 100, 48, 40)

with tempfile.TemporaryDirectory() as folder:
    # In place of your own clip: two seconds of a drawn scene.
    clip = Path(folder) / "clip.mp4"
    Scene([wander(BOX, 50)]).save(clip, fps=25)

    for row in parttrack.track(clip, BOX, label="tile"):
        where = "nowhere" if row.box is None else "at ({:.1f}, {:.1f})".format(*row.box.centre)
        print(f"{row.time:.2f} s: {row.label} {where}, {row.state}")
