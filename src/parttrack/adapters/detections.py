"""supervision's `Detections`, in and out."""

from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from itertools import count
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from parttrack.adapters.opencv import as_rgb
from parttrack.geometry import Box
from parttrack.trackers.boxes import checked_box
from parttrack.trackers.multi import MultiTracker
from parttrack.trackers.registry import DEFAULT_TRACKER
from parttrack.vision.frame import Frame

_SAME_OBJECT_OVERLAP = 0.3


@dataclass
class _Object:
    class_id: int
    class_name: str | None
    frames_lost: int = 0


class SupervisionTracker:
    """Follows what a detector finds, also through the frames on which it does not run.

    An object that stays lost for `forget_after` frames is dropped; None keeps looking for it.
    `name` and `options` are those of `parttrack.create`. Arrays are BGR, as supervision's are.
    """

    def __init__(
        self, name: str = DEFAULT_TRACKER, *, forget_after: int | None = 150, **options: Any
    ) -> None:
        try:
            self._detections = import_module("supervision").Detections
        except ImportError:
            raise ImportError("SupervisionTracker needs: pip install supervision") from None
        self._trackers = MultiTracker(name, **options)
        self._forget_after = np.inf if forget_after is None else forget_after
        self._objects: dict[Any, _Object] = {}
        self._ids = count(1)

    def update(self, frame: Any, detections: Any = None) -> Any:
        """The `Detections` of the objects in sight on the next frame, with their `tracker_id`.

        Each of `detections` corrects the object of its class that it overlaps, or starts a new one.
        """
        if detections is not None and not isinstance(detections, self._detections):
            kind = type(detections).__name__
            raise TypeError(f"detections must be supervision.Detections, not {kind}.")
        frame = as_rgb(frame)
        self._trackers.update(frame)
        if detections is not None:
            self._take(frame, _usable(detections, Frame(frame)))
        for id, result in list(self._trackers.items()):
            known = self._objects[id]
            known.frames_lost = 0 if result.found else known.frames_lost + 1
            if not result.found and known.frames_lost >= self._forget_after:
                self._trackers.remove(id)
                del self._objects[id]
        return self._in_sight()

    def _take(self, frame: Any, seen: list[tuple[Box, _Object]]) -> None:
        ids = list(self._objects)
        overlaps = np.zeros((len(seen), len(ids)))
        for row, (box, new) in enumerate(seen):
            for column, id in enumerate(ids):
                overlap = box.iou(self._trackers[id].box)
                if overlap >= _SAME_OBJECT_OVERLAP and new.class_id == self._objects[id].class_id:
                    overlaps[row, column] = overlap
        pairs = zip(*linear_sum_assignment(overlaps, maximize=True), strict=True)
        matches = {row: ids[column] for row, column in pairs if overlaps[row, column]}
        for row, (box, new) in enumerate(seen):
            if row in matches:
                self._trackers.correct(matches[row], frame, box)
            else:
                id = next(self._ids)
                self._trackers.add(id, frame, box)
                self._objects[id] = new

    def _in_sight(self) -> Any:
        found = {id: result for id, result in self._trackers.items() if result.found}
        objects = [self._objects[id] for id in found]
        data = {"state": np.array([result.state.value for result in found.values()], str)}
        if any(one.class_name for one in objects):
            data["class_name"] = np.array([one.class_name or "" for one in objects])
        return self._detections(
            xyxy=np.array([result.box.corners for result in found.values()]).reshape(-1, 4),
            confidence=np.array([result.confidence for result in found.values()], float),
            class_id=np.array([one.class_id for one in objects], int),
            tracker_id=np.array(list(found), int),
            data=data,
        )


def _usable(detections: Any, frame: Frame) -> list[tuple[Box, _Object]]:
    """Detectors now and then give a sliver or a box outside the picture; those are passed over."""
    names = detections.data.get("class_name")
    seen = []
    for row, (left, top, right, bottom) in enumerate(detections.xyxy.tolist()):
        class_id = 0 if detections.class_id is None else int(detections.class_id[row])
        with suppress(ValueError):
            box = checked_box((left, top, right - left, bottom - top), frame.width, frame.height)
            seen.append((box, _Object(class_id, None if names is None else str(names[row]))))
    return seen
