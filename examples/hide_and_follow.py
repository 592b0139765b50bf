"""Make two videos from one track: one hides the object, and one follows it."""

import tempfile
from contextlib import chdir
from pathlib import Path

import av
from PIL import Image

from parttrack.cli import main
from parttrack.synthetic import Scene, hidden, wander

with tempfile.TemporaryDirectory() as folder, chdir(folder):
    # In place of your own footage: an object that cannot be seen for ten frames.
    Path("frames").mkdir()
    for number, picture in enumerate(
        Scene([hidden(wander((130, 100, 48, 40), 60), range(25, 35))])
    ):
        Image.fromarray(picture).save(f"frames/{number}.jpg", quality=95)

    for command in (
        "track frames --fps 30 --box 130,100,48,40 -o track.csv",
        "render frames track.csv --blur -o hidden.mp4",  # ends with the frames to review
        "render frames track.csv --follow 128x128 -o followed.mp4",
    ):
        if status := main(command.split()):
            raise SystemExit(status)

    for name in ("hidden.mp4", "followed.mp4"):
        with av.open(name) as video:
            frames = list(video.decode(video=0))
        print(f"{name}: {len(frames)} frames of {frames[0].width}x{frames[0].height}")
