"""Options are the fields of frozen dataclasses, checked here against their declarations."""

from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from os import PathLike
from typing import Any, Literal, get_args, get_origin


def between[Number: (int, float)](low: Number, high: Number, *, default: Number) -> Number:
    """Declare a numeric option and its inclusive range."""
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True, kw_only=True, eq=False)
class TrackerOptions:
    """Fields are `bool`, a `Literal`, an optional path, or a number declared by `between`."""

    seed: int = between(0, 2**63 - 1, default=0)
    """Seeds every random choice: the same input and seed give the same output."""

    def __post_init__(self) -> None:
        for option in fields(self):
            if option.init:
                _check(option.name, getattr(self, option.name), option.type, option.metadata)


def _check(name: str, value: Any, kind: Any, metadata: Any) -> None:
    if get_origin(kind) is Literal:
        if value not in get_args(kind) or isinstance(value, float):
            choices = ", ".join(map(str, get_args(kind)))
            raise ValueError(f"{name} must be one of {choices}, not {value!r}.")
    elif str in get_args(kind):
        if not isinstance(value, str | PathLike | None):
            raise TypeError(f"{name} must be a path, not {value!r}.")
    elif kind is bool:
        if not isinstance(value, bool):
            raise TypeError(f"{name} must be true or false, not {value!r}.")
    else:
        low, high = metadata["range"]
        noun = "a whole number" if kind is int else "a number"
        message = f"{name} must be {noun} from {low} to {high}, not {value!r}."
        if isinstance(value, bool) or not isinstance(value, Integral if kind is int else Real):
            raise TypeError(message)
        if not low <= value <= high:
            raise ValueError(message)
