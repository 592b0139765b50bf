"""Score two trackers on a video whose true boxes are known."""

import tempfile
from pathlib import Path

import numpy as np

import parttrack
from parttrack.synthetic import Scene, wander

with tempfile.TemporaryDirectory() as folder:
    # In place of your own footage: clip.mp4, with one x,y,w,h line for each frame in clip.txt.
    scene = Scene([wander((130, 100, 48, 40), 40)])
    scene.save(Path(folder, "clip.mp4"))
    np.savetxt(Path(folder, "clip.txt"), scene.truth(), delimiter=",")

    scores = parttrack.evaluate(folder, ["fusion", "wpm"])
    for name, measures in scores.as_json()["trackers"].items():
        print(f"{name}: AUC {measures['auc']:.2f}, centre error {measures['cle']:.1f} px")
