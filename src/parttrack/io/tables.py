"""The one reader of tables, as people, Windows and spreadsheets save them."""

import codecs
import csv
import math
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from io import BufferedReader
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from parttrack.text import parse_boolean

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 30
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_SIGNATURE_BYTES = 64
_LONGEST_LINE = 2**20
_LONGEST_HEADER = 2**16  # below the csv module's limit for one cell
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "windows-1252")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][.,]\d{3}")  # no box lies 10,000 pixels out
_MAYBE_WHOLE_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL_MARKS = {",": ".", ";": ","}


class Header(NamedTuple):
    name: str
    """The file's."""
    columns: dict[str, int]
    """The position of each column, by its name in lower case."""
    delimiter: str
    line: int
    has_title: bool
    """Whether there is text above it."""


class _NoHeaderError(ValueError):
    pass


class Record:
    """One row of a table. A column that the table lacks reads as empty."""

    __slots__ = ("_cells", "_header", "line")

    def __init__(self, header: Header, line: int, cells: list[str]) -> None:
        self._header, self.line, self._cells = header, line, cells

    @property
    def place(self) -> str:
        """The file and line, for messages."""
        return f"{self._header.name}, line {self.line}"

    def error(self, cause: str) -> ValueError:
        return ValueError(f"{self.place}: {cause}")

    def has(self, column: str) -> bool:
        return column in self._header.columns

    def cell(self, column: str) -> str:
        position = self._header.columns.get(column)
        return "" if position is None else self._cells[position].strip()

    def text(self, column: str) -> str:
        """The cell as it was before `spreadsheet_text`."""
        cell = self.cell(column)
        return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell

    def number(self, column: str) -> float:
        """A finite number, with a decimal point or a decimal comma."""
        cell = self.cell(column)
        foreign_mark = "." if self._header.delimiter == ";" else ","
        if foreign_mark in cell and _MAYBE_THOUSANDS.fullmatch(cell):
            raise self._ambiguous(column, foreign_mark)
        try:
            value = float(cell.replace(",", ".").replace("−", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} must be a number, not {_quoted(cell)}.")
        return value

    def integer(self, column: str) -> int:
        """A whole number from 0 up."""
        cell = self.cell(column)
        if cell.isdecimal() and len(cell) < 19:
            return int(cell)
        grouped = _MAYBE_WHOLE_THOUSANDS.fullmatch(cell)
        if grouped and grouped[1] != _DECIMAL_MARKS.get(self._header.delimiter):
            raise self._ambiguous(column, grouped[1])
        value = self.number(column)
        if not 0 <= value < 2**53 or not value.is_integer():
            raise self.error(f"{column} must be a whole number from 0 up, not {_quoted(cell)}.")
        return int(value)

    def boolean(self, column: str) -> bool:
        """An empty cell is false."""
        cell = self.cell(column)
        answer = parse_boolean(cell) if cell else False
        if answer is None:
            raise self.error(f"{column} must be 1 or 0, not {_quoted(cell)}.")
        return answer

    def _ambiguous(self, column: str, mark: str) -> ValueError:
        cell = self.cell(column)
        return self.error(
            f"{column} is {cell!r}, which could be {cell.replace(mark, '')} or have decimals. "
            "Save it without thousands separators, or with one more decimal."
        )


def read_table(path: str | PathLike[str], required: Sequence[str]) -> Iterator[Record]:
    """Stream the rows below the header that names the `required` columns, given in lower case.

    The header settles the delimiter. Title lines above it and blank rows are skipped. Every
    fault is a `ValueError` that names the file and, where there is one, the line.
    """
    with closing(read_lines(path)) as lines:
        top = list(islice(lines, _LINES_ABOVE_HEADER))
        header = _find_header(top, str(path), required)
        yield from _records(chain(top[header.line :], lines), header, required)


def read_header(path: str | PathLike[str], required: Sequence[str]) -> Header | None:
    """The header that `read_table` would find, or None if no line names the `required` columns."""
    with closing(read_lines(path)) as lines, suppress(_NoHeaderError):
        return _find_header(list(islice(lines, _LINES_ABOVE_HEADER)), str(path), required)
    return None


def read_lines(path: str | PathLike[str]) -> Generator[str]:
    """The lines of any table or label file, with their line ends."""
    for number, match in enumerate(_LINE.finditer(_read_text(path)), 1):
        if match.end() - match.start() > _LONGEST_LINE:
            raise ValueError(f"{path}, line {number}: longer than {_LONGEST_LINE:,} characters.")
        yield match[0]


def is_binary(file: BufferedReader) -> bool:
    """Whether `file` starts as a video or a workbook does, and no text. It is not advanced."""
    start = file.peek()[:_SIGNATURE_BYTES]
    return b"\0" in start and not start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _read_text(path: str | PathLike[str]) -> str:
    # Unlike the libraries that guess from statistics, this one never misreads valid UTF-8.
    from bs4.dammit import UnicodeDammit

    try:
        with Path(path).open("rb") as file:
            if not file.peek():
                return ""
            if is_binary(file):
                raise ValueError(f'{path} is not a text file. Save the table as "CSV UTF-8".')
            decoded = UnicodeDammit(file.read(), user_encodings=["utf-8", "windows-1252"])
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}.") from None
    if decoded.unicode_markup and decoded.original_encoding not in _ENCODINGS:
        raise ValueError(
            f'{path} is not UTF-8, UTF-16 or Western European text. Save it as "CSV UTF-8".'
        )
    return decoded.unicode_markup or ""


def spreadsheet_text(text: str) -> str:
    """`text` for a CSV cell, with an apostrophe first if a spreadsheet would run it."""
    return f"'{text}" if _FORMULA.match(text) else text


def _records(lines: Iterator[str], header: Header, required: Sequence[str]) -> Iterator[Record]:
    needed = max(header.columns[column] for column in required) + 1
    width = max(header.columns.values()) + 1
    reader = _reader(lines, header.delimiter, strict=True)
    while True:
        line = header.line + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise ValueError(f"{header.name}, line {line}: check its quotes; {error}.") from None
        if not "".join(cells).strip():
            continue
        record = Record(header, line, cells)
        if len(cells) != width:
            if len(cells) < needed or "".join(cells[width:]).strip():
                raise record.error(
                    f"it has {len(cells)} cells, but the header has {width}. "
                    "Keep empty cells, and quote any that hold the separator."
                )
            cells += [""] * (width - len(cells))
        yield record


def _find_header(top: list[str], name: str, required: Sequence[str]) -> Header:
    missing = list(required)
    for number, line in enumerate(top, 1):
        for delimiter in _DELIMITERS:
            cells = next(_reader([line[:_LONGEST_HEADER]], delimiter), [])
            names = [cell.strip().lower() for cell in cells]
            absent = [column for column in required if column not in names]
            if not absent and len(names) > 1:
                for column, uses in Counter(filter(None, names)).items():
                    if uses > 1:
                        raise ValueError(f"{name}, line {number}: two columns are called {column}.")
                columns = {column: position for position, column in enumerate(names)}
                has_title = bool("".join(top[: number - 1]).strip())
                return Header(name, columns, delimiter, number, has_title)
            missing = min(missing, absent, key=len)
    fault = f"has no column {', '.join(missing)}" if "".join(top).strip() else "is empty"
    raise _NoHeaderError(f"{name} {fault}. It needs a header with {','.join(required)}.")


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Reader:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _quoted(cell: str) -> str:
    return repr(cell[:40]) if cell else "empty"
