"""A loop written for OpenCV's CSRT, in which only the line that makes the tracker has changed."""

from parttrack.adapters import OpenCVTracker
from parttrack.synthetic import Scene, wander

# In place of cv2.VideoCapture: BGR frames of a drawn scene.
box = (130, 100, 48, 40)
frames = (frame[..., ::-1] for frame in Scene([wander(box, 40)]))

tracker = OpenCVTracker.create()  # was: cv2.TrackerCSRT.create()
tracker.init(next(frames), box)
for number, frame in enumerate(frames, 1):
    ok, (x, y, w, h) = tracker.update(frame)
    print(number, f"{w}x{h} at ({x}, {y})" if ok else "lost")
