"""The user's work on a video, and the edits that the page can make to it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from parttrack.geometry import Box
from parttrack.io.rows import Keyframe
from parttrack.media.frames import given_rate
from parttrack.trackers.registry import DEFAULT_TRACKER, TRACKER_NAMES

LONGEST_LABEL = 200


@dataclass(frozen=True)
class Calibration:
    """What turns pixels and frames into real units. The fields are arguments of `export`."""

    landmarks: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    """By id, the real coordinates of objects that are fixed marks."""
    scale: float | None = None
    fps: float | None = None

    def __post_init__(self) -> None:
        if self.scale is not None and not 0 < self.scale < math.inf:
            raise ValueError(f"The length of a pixel must be above 0, not {self.scale:g}.")
        if self.fps is not None:
            given_rate(self.fps)
        if not all(math.isfinite(x) and math.isfinite(y) for x, y in self.landmarks.values()):
            raise ValueError("A mark's real coordinates must be two finite numbers.")


@dataclass(frozen=True)
class Annotations:
    keyframes: tuple[Keyframe, ...] = ()
    """In order of id, then frame."""
    backward: bool = False
    """Whether objects are also tracked back from their first boxes."""
    tracker: str = DEFAULT_TRACKER
    calibration: Calibration = field(default_factory=Calibration)

    def __post_init__(self) -> None:
        if self.tracker not in TRACKER_NAMES:
            raise ValueError(
                f"There is no tracker called {self.tracker!r}. Choose {', '.join(TRACKER_NAMES)}."
            )
        ordered = sorted(self.keyframes, key=lambda key: (key.id, key.frame))
        ids = {key.id for key in ordered}
        marks = {id: point for id, point in self.calibration.landmarks.items() if id in ids}
        object.__setattr__(self, "keyframes", tuple(ordered))
        object.__setattr__(self, "backward", self.backward and bool(ordered))
        object.__setattr__(self, "calibration", replace(self.calibration, landmarks=marks))

    def gives_same_track(self, other: Annotations) -> bool:
        return replace(self, calibration=other.calibration) == other

    def label_of(self, id: int) -> str:
        return next((key.label for key in self.keyframes if key.id == id and key.label), "")


def edited(annotations: Annotations, edit: Mapping[str, Any]) -> Annotations:
    """`annotations` after `edit`, which holds an `action` and that action's arguments."""
    arguments = dict(edit)
    action = arguments.pop("action", None)
    if action not in _ACTIONS:
        raise ValueError(f"The action must be one of {', '.join(_ACTIONS)}, undo or redo.")
    return _ACTIONS[action](annotations, **arguments)


def _place(annotations: Annotations, id: int, frame: int, box: Box | None) -> Annotations:
    # Each keyframe carries the label, so that removing any one of them does not lose it.
    labelled = [key for key in annotations.keyframes if key.id == id and key.label]
    in_force = [key for key in labelled if key.frame <= frame][-1:] or labelled[:1]
    placed = Keyframe(frame, id, box, in_force[0].label if in_force else "")
    return replace(annotations, keyframes=(*_unplace(annotations, id, frame).keyframes, placed))


def _unplace(annotations: Annotations, id: int, frame: int) -> Annotations:
    kept = (key for key in annotations.keyframes if (key.id, key.frame) != (id, frame))
    return replace(annotations, keyframes=tuple(kept))


def _rename(annotations: Annotations, id: int, label: str) -> Annotations:
    if len(label) > LONGEST_LABEL:
        raise ValueError(f"A label can have at most {LONGEST_LABEL} characters.")
    renamed = (replace(key, label=label) if key.id == id else key for key in annotations.keyframes)
    return replace(annotations, keyframes=tuple(renamed))


def _delete(annotations: Annotations, id: int) -> Annotations:
    return replace(
        annotations, keyframes=tuple(key for key in annotations.keyframes if key.id != id)
    )


def _direct(annotations: Annotations, backward: bool) -> Annotations:
    return replace(annotations, backward=bool(backward))


def _choose(annotations: Annotations, tracker: str) -> Annotations:
    return replace(annotations, tracker=tracker)


def _calibrate(annotations: Annotations, **values: Any) -> Annotations:
    """Set `scale` or `fps`, or clear it with None."""
    return replace(annotations, calibration=replace(annotations.calibration, **values))


def _locate(annotations: Annotations, id: int, point: tuple[float, float] | None) -> Annotations:
    """Give an object its real coordinates, or take them away."""
    marks = {other: at for other, at in annotations.calibration.landmarks.items() if other != id}
    if point is not None:
        marks[id] = tuple(point)  # type: ignore[assignment]
    return _calibrate(annotations, landmarks=marks)


_ACTIONS: dict[str, Callable[..., Annotations]] = {
    "place": _place,
    "unplace": _unplace,
    "rename": _rename,
    "delete": _delete,
    "direct": _direct,
    "choose": _choose,
    "calibrate": _calibrate,
    "locate": _locate,
}
