"""A stand-in for `cv2.TrackerCSRT`."""

from typing import Any, Self

import numpy as np

from parttrack.trackers.contract import BoxLike
from parttrack.trackers.registry import DEFAULT_TRACKER, create
from parttrack.trackers.result import Result


class OpenCVTracker:
    """Write `OpenCVTracker()` where the code says `cv2.TrackerCSRT.create()`.

    `name` and `options` are those of `parttrack.create`. Frames are BGR, BGRA or grey.
    """

    def __init__(self, name: str = DEFAULT_TRACKER, **options: Any) -> None:
        if options.get("channels") == "bgr":  # true of the frames, but the tracker is given RGB
            del options["channels"]
        self._tracker = create(name, **options)
        self.result: Result | None = None
        """The latest frame's full result, with the fractional box and the state."""

    @classmethod
    def create(cls, name: str = DEFAULT_TRACKER, **options: Any) -> Self:
        return cls(name, **options)

    def init(self, image: Any, boundingBox: BoxLike) -> bool:  # noqa: N803
        """Start on the object. Returns True, which code written for `cv2.legacy` tests."""
        self.result = self._tracker.init(as_rgb(image), boundingBox)
        return True

    def update(self, image: Any) -> tuple[bool, tuple[int, int, int, int]]:
        """`(True, (x, y, w, h))` in whole pixels or, like OpenCV, `(False, (0, 0, 0, 0))`."""
        result = self.result = self._tracker.update(as_rgb(image))
        if not result.found:
            return False, (0, 0, 0, 0)
        x, y, w, h = result.box
        return True, (round(x), round(y), max(round(w), 1), max(round(h), 1))

    def getTrackingScore(self) -> float:  # noqa: N802
        """The latest confidence, from 0 to 1; -1 before `init`."""
        return -1.0 if self.result is None else self.result.confidence


def as_rgb(image: Any) -> Any:
    """An RGB view of OpenCV's BGR, so that boxes equal the command's to the last digit."""
    if type(image).__name__ == "UMat":
        image = image.get()
    if isinstance(image, np.ndarray) and image.ndim == 3 and image.shape[2] in (3, 4):
        return image[:, :, 2::-1]
    return image
