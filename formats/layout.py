"""Where a table's columns are: its separator, its header, and the first row of data."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from core.errors import BadInput
from formats.text import bad_line, open_text, plain_name, shown, standard_text

SEPARATORS = "\t;,|"  # in a tie the earlier wins: a comma may be a decimal mark
HEAD_ROWS = 100
HEAD_CHARACTERS = 100_000
MAX_COLUMNS = 500
NUMBER = re.compile(r"[+-]?(\d++[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
NO_VALUE = r"(?i)^(none|nan|null|<?n/?a>?)?$"  # as Python, pandas and R write it


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["text", "number", "integer"] = "text"
    aliases: tuple[str, ...] = ()
    required: bool = True  # an optional column may be absent, and its cells empty
    may_say_none: bool = False  # a number's cell may be NO_VALUE


@dataclass(frozen=True)
class Layout:
    separator: str
    lines_before: int  # title and header lines above the data
    positions: dict[str, int]
    width: int
    header: list[str]  # empty where the columns go by position


@dataclass(frozen=True)
class Row:
    cells: list[str]
    lines_before: int
    last_line: int


def head_of(path: Path) -> str:
    with open_text(path) as text:
        return standard_text(text.read(HEAD_CHARACTERS))


def find_layout(path: Path, head: str, columns: Sequence[Column], positional: int) -> Layout:
    """The layout of the file that starts with `head`; see `read_table` for `positional`."""
    separators = SEPARATORS + " " if positional else SEPARATORS
    readings = {separator: split_rows(head, separator) for separator in separators}
    separator = max(separators, key=lambda candidate: _evidence(readings[candidate], columns))
    rows = readings[separator]
    first_cells = {row.cells[0] for row in rows if _is_data(row.cells, columns[:positional])} - {""}
    for row in rows:
        # A row that starts as rows of data do is one of them, however faulty, and no title.
        if _is_data(row.cells, columns[:positional]) or first_cells.intersection(row.cells[:1]):
            return Layout(separator, row.lines_before, _in_order(columns[:positional]), positional, [])
        named = named_positions(row.cells, columns)
        if is_header(row.cells, columns):
            _check_header(path, row, columns)
            unnamed = {
                name: position
                for name, position in _in_order(columns[:positional]).items()
                if position < len(row.cells) and _is_in_order(named, columns, position)
            }
            return Layout(separator, row.last_line, unnamed | named, len(row.cells), row.cells)
        if positional and len(named) > 2 and not named.items() <= _in_order(columns).items():
            raise _missing_columns(path, columns, named)
    if not positional:
        best = max((named_positions(row.cells, columns) for row in rows), key=len, default={})
        raise _missing_columns(path, columns, best)
    if head.strip():
        expected = ", ".join(column.name for column in columns[:positional])
        raise bad_line(path, 1, f"expected rows of {expected}, but the file starts {shown(head)}.")
    return Layout(separator, 0, {}, positional, [])


def split_rows(head: str, separator: str) -> list[Row]:
    """The first rows of a file, as far as they can be split."""
    reader = csv.reader(io.StringIO(head[:HEAD_CHARACTERS]), delimiter=separator)
    rows: list[Row] = []
    for cells in islice(reader, HEAD_ROWS):
        before = rows[-1].last_line if rows else 0
        rows.append(Row([cell.strip() for cell in cells], before, reader.line_num))
    return rows


def named_positions(cells: Sequence[str], columns: Sequence[Column]) -> dict[str, int]:
    """Which columns a header row names, and where. A column's own name beats its aliases."""
    names = [plain_name(cell) for cell in cells]
    positions = {}
    for column in columns:
        for spelling in map(plain_name, (column.name, *column.aliases)):
            if spelling in names:
                positions[column.name] = names.index(spelling)
                break
    return positions


def is_header(cells: Sequence[str], columns: Sequence[Column]) -> bool:
    named = named_positions(cells, columns)
    return bool(named) and all(column.name in named for column in columns if column.required)


def _evidence(rows: list[Row], columns: Sequence[Column]) -> tuple[bool, int, int]:
    """The right separator shows a header, or the most column names, or failing that the most numbers."""
    names = max((len(named_positions(row.cells, columns)) for row in rows), default=0)
    numbers = sum(bool(NUMBER.fullmatch(cell)) for row in rows for cell in row.cells)
    return any(is_header(row.cells, columns) for row in rows), names if names > 1 else 0, numbers


def _is_data(cells: list[str], columns: Sequence[Column]) -> bool:
    """One number in its place is enough, so that a faulty first row is reported and not skipped."""
    numbers = [str(index) for index in range(len(cells))]
    if len(cells) > 2 and cells in (numbers, ["", *numbers[:-1]]):
        return False  # the header that pandas gives unnamed columns, without or with its index
    return any(
        column.kind != "text" and NUMBER.fullmatch(cell) for column, cell in zip(columns, cells, strict=False)
    )


def _in_order(columns: Sequence[Column]) -> dict[str, int]:
    return {column.name: position for position, column in enumerate(columns)}


def _is_in_order(named: dict[str, int], columns: Sequence[Column], position: int) -> bool:
    """Whether a heading that we do not know stands in a header that otherwise has the usual order."""
    usual = _in_order(columns)
    return position not in named.values() and all(
        usual[name] == found for name, found in named.items() if found < position
    )


def _missing_columns(path: Path, columns: Sequence[Column], named: dict[str, int]) -> BadInput:
    missing = [column.name for column in columns if column.required and column.name not in named]
    return BadInput(f"{path.name} needs a header row that names the columns {', '.join(missing)}.")


def _check_header(path: Path, row: Row, columns: Sequence[Column]) -> None:
    if len(row.cells) > MAX_COLUMNS:
        raise bad_line(path, row.last_line, f"a table may have at most {MAX_COLUMNS} columns.")
    names = [plain_name(cell) for cell in row.cells]
    for position in named_positions(row.cells, columns).values():
        if names.count(names[position]) > 1:
            raise bad_line(path, row.last_line, f"two columns are named {shown(row.cells[position])}.")
