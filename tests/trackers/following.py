"""Running a tracker over frames whose truth is known."""

import numpy as np

import parttrack
from parttrack.synthetic import Scene, wander

START = (130.0, 90.0, 48.0, 56.0)
SCENE = Scene([wander(START, 24)], noise=2)
FRAMES = list(SCENE)


def follow(name, frames, box=START, **options):
    """The result on each frame."""
    tracker, frames = parttrack.create(name, **options), iter(frames)
    return [tracker.init(next(frames), box), *map(tracker.update, frames)]


def overlaps(results, path):
    pairs = zip(results, path, strict=True)
    return np.array([result.box.iou(box) if box else np.nan for result, box in pairs])


def follow_scene(name, scene, **options):
    """The results for a scene's first target, and their overlaps with it."""
    results = follow(name, scene, scene.paths[0][0], **options)
    return results, overlaps(results, scene.paths[0])
