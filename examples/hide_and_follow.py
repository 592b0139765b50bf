"""Make two videos from one track: one hides the object, and one follows it."""

import tempfile
from contextlib import chdir

import av

import parttrack
from parttrack.synthetic import Scene, hidden, wander

with tempfile.TemporaryDirectory() as folder, chdir(folder):
    # In place of your own footage: an object that cannot be seen for ten frames.
    Scene([hidden(wander((130, 100, 48, 40), 60), range(25, 35))]).save("clip.mp4")

    rows = list(parttrack.track("clip.mp4", (130, 100, 48, 40)))
    for remark in parttrack.render("clip.mp4", rows, "hidden.mp4", blur=True):
        print(remark)  # names the frames to review
    parttrack.render("clip.mp4", rows, "followed.mp4", follow=(128, 128))

    for name in ("hidden.mp4", "followed.mp4"):
        with av.open(name) as video:
            frames = list(video.decode(video=0))
        print(f"{name}: {len(frames)} frames of {frames[0].width}x{frames[0].height}")
