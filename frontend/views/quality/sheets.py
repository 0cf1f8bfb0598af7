"""A table of figures, shown on a page by quality/_sheet.html and downloaded as CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from formats.spreadsheet import write_spreadsheet
from projects.fingerprints import fingerprint


class Column(NamedTuple):
    title: str
    # How a number is written on the page. Empty for text.
    format: str = ",.0f"

    def written(self, cell: object) -> str:
        return "–" if cell is None else format(cell, self.format)


@dataclass(frozen=True)
class Sheet:
    """The first cell of a row names it. None is a figure that there is nothing to work out from."""

    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    links: Sequence[str] = ()

    @property
    def version(self) -> str:
        """Goes in the address of its chart, so that a live page gets a new picture."""
        return fingerprint(self.rows)

    def column(self, title: str) -> list[Any]:
        index = [column.title for column in self.columns].index(title)
        return [row[index] for row in self.rows]

    def shown(self) -> Iterator[tuple[str, str | None, list[tuple[str, bool]]]]:
        """Each row's name and link, and its other cells as text, with whether each is a number."""
        for (name, *cells), link in zip_longest(self.rows, self.links):
            pairs = zip(cells, self.columns[1:], strict=True)
            yield name, link, [(column.written(cell), bool(column.format)) for cell, column in pairs]

    def download(self, slug: str, behind: bool = False) -> HttpResponse:
        rows = ([_stored(cell) for cell in row] for row in self.rows)
        disposition = content_disposition_header(True, f"{slug}-{self.name}{'-behind' * behind}.csv")
        return HttpResponse(
            write_spreadsheet([column.title for column in self.columns], rows),
            headers={"Content-Type": "text/csv; charset=utf-8", "Content-Disposition": disposition},
        )


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _stored(cell: object) -> object:
    return round(cell, 4) if isinstance(cell, float) else cell
