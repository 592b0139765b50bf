"""What an edit changed, in words. It is read from the result, so it serves undo and redo too."""

from typing import NamedTuple

from parttrack.io.rows import Keyframe
from parttrack.text import object_title
from parttrack.ui.edits import Annotations
from parttrack.ui.tracker_choices import tracker_title


class Change(NamedTuple):
    text: str
    id: int | None = None
    frame: int | None = None
    """With `id`, where the change can be seen."""
    discards: bool = False
    """Whether it threw away keyframes, a label or tracked boxes."""


def change_between(old: Annotations, new: Annotations) -> Change:
    before = {(key.id, key.frame): key for key in old.keyframes}
    after = {(key.id, key.frame): key for key in new.keyframes}
    places = sorted(at for at in before | after if before.get(at) != after.get(at))
    if not places:
        return _change_of_settings(old, new)
    id, frame = place = places[0]
    if any(other != id for other, _ in places):
        return Change("Changed several objects.", id, frame, discards=True)
    name = _name(id, new.label_of(id) or old.label_of(id))
    if all(key.id != id for key in new.keyframes):
        return Change(f"Deleted {name}.", id, frame, discards=True)
    if all(key.id != id for key in old.keyframes):
        return Change(f"Added {name} on frame {frame}.", id, frame)
    return _change_of_keyframe(name, before.get(place), after.get(place))._replace(id=id)


def _change_of_keyframe(name: str, old: Keyframe | None, new: Keyframe | None) -> Change:
    if new is None:
        assert old is not None
        text = f"Removed the keyframe of {name} on frame {old.frame}."
        return Change(text, frame=old.frame, discards=True)
    if old is not None and old.box == new.box:
        verb = "Labelled" if new.label else "Removed the label of"
        return Change(f"{verb} {name}.", discards=not new.label)
    if new.box is None:
        text = f"Marked {name} absent from frame {new.frame}."
    else:
        text = f"{'Changed the' if old else 'Drew a'} box of {name} on frame {new.frame}."
    return Change(text, frame=new.frame, discards=old is not None or new.box is None)


def _change_of_settings(old: Annotations, new: Annotations) -> Change:
    if old.backward != new.backward:
        return Change(f"Turned “Backward too” {'on' if new.backward else 'off'}.")
    if old.tracker != new.tracker:
        return Change(f"Chose the tracker “{tracker_title(new.tracker)}”.")
    before, after = old.calibration, new.calibration
    for id in {*before.landmarks, *after.landmarks}:
        if before.landmarks.get(id) != after.landmarks.get(id):
            return Change(f"Changed the real coordinates of {_name(id, new.label_of(id))}.", id)
    return Change(f"Changed the {'frame rate' if before.fps != after.fps else 'scale'}.")


def _name(id: int, label: str) -> str:
    title = object_title(id, label)
    return title[0].lower() + title[1:]
