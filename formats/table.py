"""The one reader of delimited tables, as programs and spreadsheets save them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from core.errors import BadInput
from formats.layout import HEAD_CHARACTERS, NO_VALUE, Column, Layout, find_layout
from formats.memory import BYTES_PER_TRACK_LINE, check_memory, count_lines
from formats.text import bad_line, not_text, shown, standard_text

__all__ = ["TYPES", "Column", "read_table", "refuse", "table_batches"]

MAX_LINES = 100_000_000
MAX_LINE_BYTES = 100_000
MAX_CELL_BYTES = 10_000
BLOCK_BYTES = 2**24
# A block holds fewer cells than bytes, unless its lines are far shorter than the table is wide.
MAX_BLOCK_CELLS = 20_000_000
MAX_INTEGER = 2**53
TYPES = {"text": pl.String, "number": pl.Float64, "integer": pl.Int64}


def read_table(
    path: Path, columns: Sequence[Column], positional: int = 0, layout: Layout | None = None
) -> pl.DataFrame:
    """A frame of `columns`, and `line`, the line of the file on which each row starts.

    Columns are found by their header. With `positional`, the header is optional: a file without one
    holds up to that many of the first columns, in order. Empty cells and absent columns are null.
    A `layout` says where the columns are, in place of all that.
    """
    check_memory([path], BYTES_PER_TRACK_LINE)
    return pl.concat(table_batches(path, columns, positional, layout))


def table_batches(
    path: Path, columns: Sequence[Column], positional: int = 0, layout: Layout | None = None
) -> Iterator[pl.DataFrame]:
    """`read_table` a few megabytes at a time. Gives at least one batch."""
    _check_length(path)
    for first_line, line_count, block in _blocks(path):
        if layout is None:
            layout = find_layout(path, block[:HEAD_CHARACTERS].decode(errors="ignore"), columns, positional)
        if first_line == 1:
            block = b"".join(block.split(b"\n", layout.lines_before)[layout.lines_before :])
            first_line += layout.lines_before
        if line_count * (layout.width + 1) > MAX_BLOCK_CELLS:
            raise bad_line(path, first_line, "a great many lines from here on are empty or nearly so.")
        cells = _without_filler(_split(path, block, first_line, layout, columns), layout)
        too_many = pl.col(str(layout.width)).str.strip_chars() != ""
        refuse(path, cells, too_many, f"expected at most {layout.width} columns, but found more.")
        _check_for_total(path, cells)
        _check_for_thousands(path, cells, layout, columns)
        yield cells.select(*(_typed(path, cells, column, layout) for column in columns), "line")


def refuse(path: Path, rows: pl.DataFrame, where: pl.Expr | pl.Series, cause: str) -> None:
    """Raises for the first row at fault, if there is one. `cause` may quote its cells, as `{name}`."""
    faulty = rows.select(where).to_series() if isinstance(where, pl.Expr) else where
    if faulty.any():
        row = rows.filter(faulty).row(0, named=True)
        values = {name: shown(value) if isinstance(value, str) else value for name, value in row.items()}
        raise bad_line(path, row["line"], cause.format_map(values))


def _check_length(path: Path) -> None:
    """Counts first, so that a table past the limit is refused at once."""
    if path.stat().st_size > MAX_LINES * len("a,1\n") and count_lines(path) > MAX_LINES:
        raise _too_long(path)


def _too_long(path: Path) -> BadInput:
    return BadInput(f"{path.name} has more than {MAX_LINES:,} lines, the limit for a table.")


def _blocks(path: Path) -> Iterator[tuple[int, int, bytes]]:
    """Runs of whole rows in UTF-8, each after the number of its first line and its count of lines."""
    line = 1
    with path.open("rb") as stream:
        while True:
            block = stream.read(BLOCK_BYTES)
            is_last = len(block) < BLOCK_BYTES
            rest = stream.readline(MAX_LINE_BYTES)
            quotes = block.count(b'"') if b'"' in block else 0
            while (quotes + rest.count(b'"')) % 2 and (more := stream.readline(MAX_LINE_BYTES - len(rest))):
                rest += more
            if len(rest) >= MAX_LINE_BYTES:
                raise _unsplittable(path, block + rest, line)
            block = _standard(path, block + rest)
            count = block.count(b"\n")
            yield line, count, block
            if is_last:
                return
            line += count
            if line > MAX_LINES:
                raise _too_long(path)


def _standard(path: Path, block: bytes) -> bytes:
    if b"\0" in block:
        raise not_text(path)
    # polars reads CR LF itself, and the largest files are ASCII: spare those several copies.
    if block.isascii() and (b"\r" not in block or block.count(b"\r") == block.count(b"\r\n")):
        return block
    try:
        return standard_text(block.decode("utf-8-sig")).encode()
    except UnicodeDecodeError:
        raise not_text(path) from None


def _split(
    path: Path, block: bytes, first_line: int, layout: Layout, columns: Sequence[Column]
) -> pl.DataFrame:
    """Cells in columns "0", "1", …, with one more than expected to catch rows that are too long.

    Numbers are parsed here if all are plainly written, which is twice as fast; otherwise all is text.
    Between semicolons no number is plain, since 1.038 may be a thousand and more.
    """
    names = [str(position) for position in range(layout.width + 1)]
    data = f"{layout.separator.join(names)}\n".encode() + block
    types = {str(layout.positions[c.name]): TYPES[c.kind] for c in columns if c.name in layout.positions}
    for overrides in ({},) if layout.separator == ";" else (types, {}):
        with suppress(pl.exceptions.PolarsError):
            schema = dict.fromkeys(names, pl.String) | overrides
            cells = pl.read_csv(
                data,
                separator=layout.separator,
                schema=schema,
                truncate_ragged_lines=True,
                row_index_name="line",
                row_index_offset=first_line,
            )
            break
    else:
        raise _unsplittable(path, block, first_line)
    if b'"' not in block:
        return cells
    breaks = pl.sum_horizontal(pl.col(pl.String).str.count_matches("\n", literal=True))
    return cells.with_columns(pl.col("line") + breaks.cum_sum() - breaks)


def _unsplittable(path: Path, block: bytes, first_line: int) -> BadInput:
    lines = list(enumerate(block.split(b"\n"), first_line))
    for number, line in lines:
        if len(line) >= MAX_LINE_BYTES:
            return bad_line(path, number, f"a line may have at most {MAX_LINE_BYTES:,} bytes.")
    quoted = [number for number, line in lines if b'"' in line]
    unpaired = [number for number, line in lines if line.count(b'"') % 2]
    cause = 'a quotation mark is out of place. Quote the whole cell, and write " inside it as "".'
    return bad_line(path, (unpaired or quoted or [first_line])[0], cause)


def _without_filler(cells: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Drops empty rows, and the header where it comes again in files that were joined."""
    if any(cell.dtype != pl.String and not cell.has_nulls() for cell in cells if cell.name != "line"):
        return cells  # a number on every row
    text = [
        pl.col(str(position)).cast(pl.String).str.strip_chars().fill_null("")
        for position in range(layout.width + 1)
    ]
    filler = pl.all_horizontal(cell == "" for cell in text)
    if layout.header:
        filler |= pl.all_horizontal(cell == name for cell, name in zip(text, layout.header, strict=False))
    return cells.filter(~filler)


def _check_for_total(path: Path, cells: pl.DataFrame) -> None:
    first = cells["0"]
    if cells.height > 1 and first[-1] in ("Total", "TOTAL", "Total:") and first[-2] != first[-1]:
        raise bad_line(path, cells["line"][-1], "this looks like a row of totals. Delete it.")


def _check_for_thousands(path: Path, cells: pl.DataFrame, layout: Layout, columns: Sequence[Column]) -> None:
    """Refuses 1,038 or 1.038 unless other numbers, or else the separator, show its mark to be decimal."""
    numeric = [
        str(layout.positions[c.name]) for c in columns if c.kind != "text" and c.name in layout.positions
    ]
    if not numeric or cells[numeric[0]].dtype != pl.String:
        return
    numbers = pl.concat([cells.select("line", cell=pl.col(name).str.strip_chars()) for name in numeric])
    cell = pl.col("cell")
    grouped = {mark: cell.str.contains(rf"^-?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}$") for mark in ",."}
    decimal = [
        mark
        for mark in ",."
        if numbers.select((cell.str.contains(f"[{mark}][0-9]") & ~grouped[mark]).any()).item()
    ] or ["," if layout.separator == ";" else "."]
    for mark in grouped.keys() - decimal:
        refuse(
            path, numbers, grouped[mark], "{cell} is ambiguous. Write numbers without thousands separators."
        )


def _typed(path: Path, cells: pl.DataFrame, column: Column, layout: Layout) -> pl.Series | pl.Expr:
    position = layout.positions.get(column.name)
    if position is None:
        return pl.lit(None, TYPES[column.kind]).alias(column.name)
    text = cells[str(position)]
    if column.kind == "text":
        values = _trimmed(text)
        cause = f"{column.name} is longer than {MAX_CELL_BYTES:,} bytes."
        refuse(path, cells, values.str.len_bytes() > MAX_CELL_BYTES, cause)
    else:
        values = text.cast(TYPES[column.kind], strict=False)
        if values.null_count() > text.null_count() or not values.is_finite().all():
            values = _respelled_numbers(path, cells.select("line", cell=_trimmed(text)), column)
    if column.required and values.has_nulls():
        refuse(path, cells, values.is_null(), f"{column.name} is missing.")
    return values.alias(column.name)


def _trimmed(text: pl.Series) -> pl.Series:
    trimmed = text.cast(pl.String).str.strip_chars()
    return trimmed.replace("", None) if (trimmed == "").any() else trimmed


def _respelled_numbers(path: Path, cells: pl.DataFrame, column: Column) -> pl.Series:
    """Numbers with spaces around them or a decimal comma, and whole numbers written as 7.0."""
    text = cells["cell"]
    if column.may_say_none:
        text = text.set(text.str.contains(NO_VALUE), None)
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    unreadable = text.is_not_null() & ~numbers.is_finite().fill_null(False)
    refuse(path, cells, unreadable, f"{column.name} should be a number, not {{cell}}.")
    if column.kind == "number":
        return numbers
    fractional = (numbers != numbers.floor()) | (numbers.abs() > MAX_INTEGER)
    refuse(path, cells, fractional, f"{column.name} should be a whole number, not {{cell}}.")
    return numbers.cast(pl.Int64)
