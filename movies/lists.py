"""A CSV with a row for each movie: where it goes, and the user's own columns."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from core.errors import BadInput
from core.names import name_key
from formats.layout import Column, find_layout
from formats.spreadsheet import as_text, write_spreadsheet
from formats.text import bad_line, read_text, shown
from formats.video_ids import MovieIndex
from movies.columns import column_names, stored_name, stored_value
from projects.models import Project

MOST_MEGABYTES = 20
FILE = Column("file", aliases=("video", "movie", "name", "path", "filename", "file_name", "video_id", "clip"))
PLACEMENT = [Column(name, required=False) for name in ("split", "group", "window")]
PLACED_ALREADY = (
    "A split, group or window counts only when a video is added, so those were left as they were."
)


@dataclass(frozen=True)
class Row:
    listing: Path
    line: int
    file: str
    split: str
    group: str
    window: str
    cells: dict[str, str]  # by heading, as the file has it

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except BadInput as error:
            raise bad_line(self.listing, self.line, str(error)) from error


def read_list(path: Path) -> list[Row]:
    from formats.table import read_table  # polars is slow to import

    fixed = [FILE, *PLACEMENT]
    layout = find_layout(path, read_text(path, MOST_MEGABYTES), fixed, 0)
    # One with no heading, such as the row numbers that pandas and R write, is nobody's.
    headings = {
        at: _unguarded(name)
        for at, name in enumerate(layout.header)
        if name and at not in layout.positions.values()
    }
    keys = [name_key(stored_name(name)) for name in headings.values()]
    for name, key in zip(headings.values(), keys, strict=True):
        if keys.count(key) > 1:
            raise bad_line(path, layout.lines_before, f"two columns are named {shown(name)}.")
    own = {f"column {at + 1}": at for at in headings}
    columns = [*fixed, *(Column(name, required=False) for name in own)]
    table = read_table(path, columns, layout=replace(layout, positions=layout.positions | own))
    if table.is_empty():
        raise BadInput(f"{path.name} lists no videos.")
    rows = []
    for file, split, group, window, *values, line in table.fill_null("").iter_rows():
        row = Row(path, line, _unguarded(file), split, group, window, {})
        with row.blamed():
            for name, value in zip(headings.values(), values, strict=True):
                row.cells[name] = stored_value(name, _unguarded(value))
        rows.append(row)
    return rows


def _unguarded(cell: str) -> str:
    """Without the apostrophe that `write_list` puts before what looks like a formula."""
    return cell[1:] if as_text(cell[1:]) == cell else cell


def cells_by_movie(project: Project, rows: Sequence[Row], hint: str = "") -> dict[int, dict[str, str]]:
    """For rows that name movies of the project. `hint` says what else was tried for one that does not."""
    movies = list(project.movies.values_list("name", "file_name", "pk"))
    index, ids = MovieIndex(movie[:2] for movie in movies), {name: pk for name, _, pk in movies}
    found: dict[int, dict[str, str]] = {}
    for row in rows:
        with row.blamed():
            if (name := index.find(row.file)) is None:
                raise BadInput(f"{hint or 'no movie of the project matches'} “{row.file}”.")
            if found.setdefault(ids[name], row.cells) != row.cells:
                raise BadInput(f"“{row.file}” is listed twice, differently.")
    return found


def write_list(project: Project) -> Iterator[bytes]:
    names = column_names(project)
    movies = sorted(project.movies.values_list("name", "columns"), key=lambda movie: movie[0])
    rows = ([movie, *((cells or {}).get(name, "") for name in names)] for movie, cells in movies)
    return write_spreadsheet(["movie", *names], rows)
