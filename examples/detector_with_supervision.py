"""Run a detector on one frame in 20, and let trackers fill the rest. Needs supervision.

The latecomer is first detected on frame 20, and is reported once frame 40 has confirmed it.
"""

import numpy as np
import supervision as sv

from parttrack.adapters import SupervisionTracker
from parttrack.synthetic import Scene, hidden, wander

first = wander((70, 60, 48, 40), 50, reach=(30, 15))
latecomer = hidden(wander((200, 150, 40, 48), 50, reach=(30, 15)), range(10))
scene = Scene([first, latecomer])


def detect(number):
    """Stands in for a model, such as sv.Detections.from_ultralytics(model(frame)[0])."""
    corners = [path[number].corners for path in scene.paths if path[number]]
    return sv.Detections(np.array(corners), class_id=np.zeros(len(corners), int))


tracker, annotator = SupervisionTracker(), sv.BoxAnnotator()
for number, rgb in enumerate(scene):
    frame = rgb[..., ::-1].copy()
    tracked = tracker.update(frame, detect(number) if number % 20 == 0 else None)
    picture = annotator.annotate(frame, tracked)
    print(
        number, dict(zip(tracked.tracker_id.tolist(), tracked.xyxy.round().tolist(), strict=True))
    )
