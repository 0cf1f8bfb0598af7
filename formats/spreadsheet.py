"""CSV reports that are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

BATCH_ROWS = 5000


def as_text(cell: object) -> object:
    """Puts an apostrophe before text that a spreadsheet would run as a formula. Numbers stay numbers."""
    if isinstance(cell, str) and (
        cell.startswith(("\t", "\r", "\n")) or cell.lstrip().startswith(tuple("=+-@"))
    ):
        return f"'{cell}"
    return cell


def write_spreadsheet(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    remaining = chain([header], rows)
    while batch := list(islice(remaining, BATCH_ROWS)):
        text = io.StringIO()
        # All text is quoted, or a spreadsheet that splits at semicolons could start a cell inside ours.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(as_text, row) for row in batch)
        yield text.getvalue().encode()
