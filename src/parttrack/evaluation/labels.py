"""Benchmarks' label files: one region a line, with no frame numbers and usually no header."""

import re
from pathlib import Path

import numpy as np

from parttrack.evaluation.metrics import Values
from parttrack.io.tables import read_header, read_lines

_NO_BOX = (np.nan,) * 4
_NUMERIC = re.compile(r"[-+−]?[.,]?\d[-+\d.,e]*$|nan$|m\d+$", re.IGNORECASE)
# What a header's four cells would say if its boxes were corners, centres or in another order.
_WRONG_HEADINGS = (
    r"(?i)(y|top|w|width|c_?x|x_?c\w*|cent\w+_x)$",
    r"(?i)(x|left|w|width|x2|x_?max)$",
    r"(?i)(h|height|x2|x_?max|right)$",
    r"(?i)(w|width|y2|y_?max|bottom)$",
)


def has_frame_column(path: Path) -> bool:
    """Whether `path` is a table in our own format, whose rows say which frame they are for."""
    return read_header(path, ["frame"]) is not None


def read_regions(path: Path, *, shapes: bool = False) -> Values:
    """Four numbers for each line, NaN where there is no region.

    With `shapes`, VOT's polygons and masks are read too, as their bounding boxes.
    """
    rows: list[tuple[float, ...]] = []
    for number, line in enumerate(read_lines(path), 1):
        cells = _cells(line)
        if not cells or cells[0].startswith("# ") or cells[0] == "#":
            continue
        numeric = [bool(_NUMERIC.match(cell)) for cell in cells]
        try:
            # Only lines of words above the first box are titles; a box with a typo is not one.
            if rows or numeric[0] or sum(numeric) > len(cells) / 2:
                rows.append(_region(cells, shapes))
            elif len(cells) == 4 and any(map(re.match, _WRONG_HEADINGS, cells, strict=True)):
                raise ValueError("the columns must be the left, top, width and height")
        except ValueError as error:
            raise ValueError(f"{path}, line {number}: {error}.") from None
    return np.array(rows, float).reshape(-1, 4)


def read_flags(path: Path, count: int) -> Values:
    """One number for each of `count` frames, on one line or many."""
    text = " ".join(read_lines(path))
    try:
        flags = np.array(text.replace(",", " ").split(), float)
    except ValueError:
        raise ValueError(f"{path} must hold one number for each frame, and nothing else.") from None
    if len(flags) != count:
        raise ValueError(f"{path} has {len(flags)} values for {count} boxes.")
    return flags


def _cells(line: str) -> list[str]:
    """Between semicolons or tabs, a comma is a decimal mark; elsewhere it separates."""
    line = line.replace('"', "").strip(",;| \t\r\n")
    separator = r"\s*[;|\t]\s*" if re.search(r"[;|]|[^,]\t", line) else r"\s*,\s*|\s+"
    return [cell.replace(",", ".") for cell in re.split(separator, line)] if line else []


def _region(cells: list[str], shapes: bool) -> tuple[float, ...]:
    is_mask = shapes and cells[0].startswith("m")
    numbers = [_number(cell) for cell in (cells[0].removeprefix("m" * is_mask), *cells[1:])]
    if is_mask:
        return _mask_bounds(numbers)
    if len(numbers) == 4:
        return tuple(numbers)
    if len(numbers) == 1 and (shapes or np.isnan(numbers[0])):  # VOT's codes for "no region"
        return _NO_BOX
    # Neither frame,id,x,y,w,h nor a MOTChallenge line may pass for a polygon.
    if shapes and len(numbers) >= 8 and len(numbers) % 2 == 0 and numbers[7:] != [-1, -1, -1]:
        points = np.reshape(numbers, (-1, 2))
        return (*points.min(axis=0), *np.ptp(points, axis=0))
    raise ValueError(f"a box is four numbers, x,y,w,h, but there are {len(numbers)}")


def _number(cell: str) -> float:
    try:
        return float(cell.replace("−", "-"))
    except ValueError:
        raise ValueError(
            f"{cell[:40]!r} is not a number; write NaN where there is no box"
        ) from None


def _mask_bounds(numbers: list[float]) -> tuple[float, ...]:
    """A mask is x, y, w, h and then run lengths along its rows, background first."""
    if len(numbers) < 4 or sum(numbers[4:]) > numbers[2] * numbers[3]:
        raise ValueError("the mask's runs do not fit its size")
    x, y, width, _, *runs = numbers
    ends = np.cumsum(runs)
    spans = [(end - run, end - 1) for run, end in zip(runs[1::2], ends[1::2], strict=True) if run]
    if not spans:
        return _NO_BOX
    rows, columns = np.divmod(spans, width)
    wraps = (rows[:, 0] != rows[:, 1]).any()
    left, right = (0, width - 1) if wraps else (columns.min(), columns.max())
    return x + left, y + rows.min(), right - left + 1, np.ptp(rows) + 1
