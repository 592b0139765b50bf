"""supervision's `Detections`, in and out."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, cast

import numpy as np

from parttrack.adapters.opencv import as_rgb
from parttrack.geometry import Box
from parttrack.io.detections_file import DetectorBox
from parttrack.pipeline.association import FORGET_AFTER, Associator
from parttrack.trackers.multi import MultiTracker
from parttrack.trackers.registry import DEFAULT_TRACKER


@dataclass(frozen=True)
class _Class:
    id: int
    name: str = field(compare=False)


class SupervisionTracker:
    """Follows what a detector finds, also through the frames on which it does not run.

    A new object is reported once it has been detected `confirm_after` times, or at once on the
    first frame. One that the detector keeps missing is dropped. So is one that leaves the picture
    or stays lost for `forget_after` frames; None keeps looking for those.
    `name` and `options` are those of `parttrack.create`. Arrays are BGR, as supervision's are.
    """

    def __init__(
        self,
        name: str = DEFAULT_TRACKER,
        *,
        confirm_after: int = 2,
        forget_after: int | None = FORGET_AFTER,
        **options: Any,
    ) -> None:
        try:
            self._detections = import_module("supervision").Detections
        except ImportError:
            raise ImportError("SupervisionTracker needs: pip install supervision") from None
        self._associator = Associator(
            MultiTracker(name, **options), confirm_after=confirm_after, forget_after=forget_after
        )
        self._has_names = False

    def update(self, frame: Any, detections: Any = None) -> Any:
        """The `Detections` of the objects in sight on the next frame, with their `tracker_id`.

        Each of `detections` corrects the object of its class that it lies on, or starts a new one.
        Pass None if the detector did not run, and empty `Detections` if it found nothing.
        """
        if detections is not None and not isinstance(detections, self._detections):
            kind = type(detections).__name__
            raise TypeError(f"detections must be supervision.Detections, not {kind}.")
        self._associator.update(
            as_rgb(frame), None if detections is None else self._read(detections)
        )
        return self._in_sight()

    def _read(self, detections: Any) -> list[DetectorBox]:
        ids = [0] * len(detections) if detections.class_id is None else detections.class_id.tolist()
        names = detections.data.get("class_name")
        kinds = zip(ids, [""] * len(ids) if names is None else map(str, names), strict=True)
        self._has_names = self._has_names or names is not None
        return [
            DetectorBox(Box(left, top, right - left, bottom - top), _Class(*kind))
            for (left, top, right, bottom), kind in zip(
                detections.xyxy.tolist(), kinds, strict=True
            )
        ]

    def _in_sight(self) -> Any:
        confirmed = {known.id: known for known in self._associator.objects if known.id is not None}
        results = {id: self._associator.result(confirmed[id]) for id in sorted(confirmed)}
        found = {id: result for id, result in results.items() if result.found}
        classes = [cast(_Class, confirmed[id].kind) for id in found]
        data = {"state": np.array([result.state.value for result in found.values()], str)}
        if self._has_names or not found:
            data["class_name"] = np.array([each.name for each in classes], str)
        return self._detections(
            xyxy=np.array([result.box.corners for result in found.values()]).reshape(-1, 4),
            confidence=np.array([result.confidence for result in found.values()], float),
            class_id=np.array([each.id for each in classes], int),
            tracker_id=np.array(list(found), int),
            data=data,
        )
