"""Options are the fields of frozen dataclasses, checked here against their declarations."""

from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal, TypeVar, get_args, get_origin

Number = TypeVar("Number", int, float)


def between(low: Number, high: Number, *, default: Number) -> Number:
    """Declare a numeric option and its inclusive range."""
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True, kw_only=True, eq=False)
class TrackerOptions:
    """Fields are `bool`, a `Literal` of strings, or an `int` or `float` declared by `between`."""

    seed: int = between(0, 2**63 - 1, default=0)
    """Seeds every random choice: the same input and seed give the same output."""

    def __post_init__(self) -> None:
        for option in fields(self):
            if option.init:
                _check(option.name, getattr(self, option.name), option.type, option.metadata)


def _check(name: str, value: Any, kind: Any, metadata: Any) -> None:
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise ValueError(f"{name} must be one of {', '.join(get_args(kind))}, not {value!r}.")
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
