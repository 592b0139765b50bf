"""The user's keyframes for a video, and the edits that the page can make to it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from parttrack.geometry import Box
from parttrack.io.rows import Keyframe

LONGEST_LABEL = 200


@dataclass(frozen=True)
class Annotations:
    keyframes: tuple[Keyframe, ...] = ()
    """In order of id, then frame."""
    backward: bool = False
    """Whether objects are also tracked from their first boxes back to frame 0."""

    def __post_init__(self) -> None:
        ordered = sorted(self.keyframes, key=lambda key: (key.id, key.frame))
        object.__setattr__(self, "keyframes", tuple(ordered))
        object.__setattr__(self, "backward", self.backward and bool(ordered))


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


_ACTIONS: dict[str, Callable[..., Annotations]] = {
    "place": _place,
    "unplace": _unplace,
    "rename": _rename,
    "delete": _delete,
    "direct": _direct,
}
