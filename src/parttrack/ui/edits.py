"""What the user has said about a video, and the edits that the page can make to it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from parttrack.geometry import Box
from parttrack.io.rows import Keyframe

LONGEST_LABEL = 200


@dataclass(frozen=True)
class Marking:
    keyframes: tuple[Keyframe, ...] = ()
    """In order of id, then frame."""
    backward: bool = False
    """Whether objects are also tracked from their first boxes back to frame 0."""

    def __post_init__(self) -> None:
        ordered = sorted(self.keyframes, key=lambda key: (key.id, key.frame))
        object.__setattr__(self, "keyframes", tuple(ordered))
        object.__setattr__(self, "backward", self.backward and bool(ordered))


def edited(marking: Marking, edit: Mapping[str, Any]) -> Marking:
    """`marking` after `edit`, which holds an `action` and that action's arguments."""
    arguments = dict(edit)
    action = arguments.pop("action", None)
    if action not in _ACTIONS:
        raise ValueError(f"The action must be one of {', '.join(_ACTIONS)}, undo or redo.")
    return _ACTIONS[action](marking, **arguments)


def _place(marking: Marking, id: int, frame: int, box: Box | None) -> Marking:
    # Each keyframe carries the label, so that removing any one of them does not lose it.
    labelled = [key for key in marking.keyframes if key.id == id and key.label]
    in_force = [key for key in labelled if key.frame <= frame][-1:] or labelled[:1]
    placed = Keyframe(frame, id, box, in_force[0].label if in_force else "")
    return replace(marking, keyframes=(*_unplace(marking, id, frame).keyframes, placed))


def _unplace(marking: Marking, id: int, frame: int) -> Marking:
    kept = (key for key in marking.keyframes if (key.id, key.frame) != (id, frame))
    return replace(marking, keyframes=tuple(kept))


def _rename(marking: Marking, id: int, label: str) -> Marking:
    if len(label) > LONGEST_LABEL:
        raise ValueError(f"A label can have at most {LONGEST_LABEL} characters.")
    renamed = (replace(key, label=label) if key.id == id else key for key in marking.keyframes)
    return replace(marking, keyframes=tuple(renamed))


def _delete(marking: Marking, id: int) -> Marking:
    return replace(marking, keyframes=tuple(key for key in marking.keyframes if key.id != id))


def _direct(marking: Marking, backward: bool) -> Marking:
    return replace(marking, backward=bool(backward))


_ACTIONS: dict[str, Callable[..., Marking]] = {
    "place": _place,
    "unplace": _unplace,
    "rename": _rename,
    "delete": _delete,
    "direct": _direct,
}
