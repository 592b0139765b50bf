"""Small conversions between values and the text that users write and read."""

import re
from collections.abc import Sequence

_TRUE, _FALSE = ("1", "true", "on", "yes", "y", "x"), ("0", "false", "off", "no", "n")
_BOOLEANS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
_ZERO_DECIMALS = re.compile(r"[.,]0+$")  # a spreadsheet may save 1 as 1.00


def parse_boolean(text: str) -> bool | None:
    """True or False as an option or a spreadsheet spells it; None for any other text."""
    return _BOOLEANS.get(_ZERO_DECIMALS.sub("", text.lower()))


def object_title(id: int, label: str) -> str:
    """What messages call an object."""
    return f"Object {id}" + (f" ({label})" if label else "")


def frame_ranges(ranges: Sequence[Sequence[int]], omitted: int = 0) -> str:
    """Pairs of a first and a last frame as "frames 3-7, 12", with a count of `omitted` ranges."""
    words = [f"{first}" if first == last else f"{first}-{last}" for first, last in ranges]
    if omitted:
        words.append(f"and {omitted} more stretches")
    single = len(words) == 1 and ranges[0][0] == ranges[0][1]
    return f"{'frame' if single else 'frames'} {', '.join(words)}"
