"""Make videos from one track: hide one object while following another, and hold one still."""

import tempfile
from contextlib import chdir

import av

import parttrack
from parttrack.synthetic import Scene, hidden, wander

with tempfile.TemporaryDirectory() as folder, chdir(folder):
    # In place of your own footage: a face that cannot be seen for ten frames, and a player.
    face, player = (60, 60, 40, 40), (200, 140, 48, 40)
    Scene([hidden(wander(face, 60), range(25, 35)), wander(player, 60)]).save("clip.mp4")
    rows = list(parttrack.track("clip.mp4", [face, player], label=["face", "player"]))

    remarks = parttrack.render("clip.mp4", rows, "shared.mp4", hide=[1], follow=(192, 160), ids=[2])
    print(*remarks, sep="\n")  # they name the frames to review
    covers = parttrack.covers("clip.mp4", rows, ids=[1])
    print("Hidden on frame 30:", covers.at(30))

    parttrack.render("clip.mp4", rows, "steady.mp4", stabilise=True, ids=[2])

    for name in ("shared.mp4", "steady.mp4"):
        with av.open(name) as video:
            frames = list(video.decode(video=0))
        print(f"{name}: {len(frames)} frames of {frames[0].width}x{frames[0].height}")
