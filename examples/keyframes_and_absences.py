"""Start in the middle, track backward too, and mark the frames on which the object is absent."""

import tempfile

import parttrack
from parttrack import Keyframe
from parttrack.synthetic import Scene, hidden, wander

path = wander((130, 100, 48, 40), 50)

with tempfile.TemporaryDirectory() as folder:
    # In place of your own folder of images: a tile that is away on frames 30 to 39.
    Scene([hidden(path, range(30, 40))]).save(folder)

    keyframes = [
        Keyframe(frame=15, id=1, box=path[15], label="tile"),
        Keyframe(frame=30, id=1, box=None),
        Keyframe(frame=40, id=1, box=path[40]),
    ]
    for row in parttrack.track(folder, keyframes=keyframes, backward=True, end=45, fps=25):
        print(row.frame, row.state, "(given)" if row.keyframe else "")
