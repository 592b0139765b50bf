"""Trackers and their options by name, for names that arrive as text."""

from collections.abc import Iterable
from dataclasses import fields
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

from parttrack.text import parse_boolean

if TYPE_CHECKING:
    from parttrack.trackers.contract import Tracker

DEFAULT_TRACKER = "fusion"
_CLASSES = {
    "fusion": "FusionTracker",
    "guided": "GuidedTracker",
    "wpm": "WeightedPartsTracker",
    "wpn": "PNBlocksTracker",
}
TRACKER_NAMES = tuple(_CLASSES)


def create(name: str = DEFAULT_TRACKER, **options: Any) -> "Tracker":  # noqa: UP037
    """Make the tracker called `name`: "fusion", "guided", "wpm" or "wpn", with keyword options."""
    known = _option_types(name)
    for option in options:
        if option not in known:
            raise TypeError(f"{name} has no option {option!r}. It has: {', '.join(known)}.")
    return _tracker_class(name)(**options)


def parse_options(name: str, settings: Iterable[str]) -> dict[str, Any]:
    """Turn texts of the form OPTION=VALUE into options that `create` accepts, or raise."""
    known = _option_types(name)
    options: dict[str, Any] = {}
    for setting in settings:
        option, equals, text = (piece.strip() for piece in setting.partition("="))
        if not equals:
            raise ValueError(f"An option is written OPTION=VALUE, not {setting!r}.")
        option = option.replace("-", "_")
        options[option] = _parse(text, known.get(option))
    try:
        create(name, **options)
    except TypeError as error:
        raise ValueError(str(error)) from None
    return options


def _parse(text: str, kind: Any) -> object:
    """`text` as a `kind`; unchanged if it is not one, for the option's own check to explain."""
    if kind is bool:
        return text if (value := parse_boolean(text)) is None else value
    if get_origin(kind) is Literal:
        return {str(choice): choice for choice in get_args(kind)}.get(text, text)
    try:
        return kind(text) if kind in (int, float) else text
    except ValueError:
        return text


def _tracker_class(name: str) -> type[Tracker]:
    if name not in _CLASSES:
        raise ValueError(f"There is no tracker called {name!r}. Choose {', '.join(_CLASSES)}.")
    found: type[Tracker] = getattr(import_module(f"parttrack.trackers.{name}"), _CLASSES[name])
    return found


def _option_types(name: str) -> dict[str, Any]:
    return {option.name: option.type for option in fields(_tracker_class(name)) if option.init}
