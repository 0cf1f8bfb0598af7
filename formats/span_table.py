"""Tables with a row for each span: movie, start, end and label. Tercet's own bouts are one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from core.errors import BadInput
from formats.layout import MAX_COLUMNS, NUMBER, SEPARATORS, Column, Layout, head_of, split_rows
from formats.meanings import NOTHING, UNSURE, Kind, Meanings, how_to_correct
from formats.spans import MOST_SPANS, Observation, Span, Spans, milliseconds
from formats.table import read_table, refuse
from formats.text import bad_line, plain_name, shown

_UNIT = (
    r"(?:in)?(?:s|secs?|seconds?|ms|msecs?|millis(?:econds?)?|mins?|minutes|frames?|(?:hh)?mmss\w*|ssmsec)?"
)
# Each role's headings as `plain_name` spells them, the likeliest first.
HEADINGS = {
    "video": [
        "(movie|video)(id|name|file(name)?|path)?",
        "(media|file|clip|recording)(id|name|file|path)?",
        "(observation|session|trial)(id|name)?",
    ],
    "start": [rf"(time|t|frame|bout|event)?(start|begin|beginning|onset|from)(time(stamp)?)?{_UNIT}"],
    "end": [rf"(time|t|frame|bout|event)?(end|stop|finish|offset|to|until)(time(stamp)?)?{_UNIT}"],
    "duration": [rf"(duration|length|dur){_UNIT}"],
    "action": [
        "(label|behaviou?r|action|activity)s?(name|label|code|class)?",
        "(annotation|class|event|state|code)(name|label|type)?",
        "category|type|value",
    ],
    "individual": ["individual(id|name)?", "(subject|animal|person|participant|actor|focal|track)(id|name)?"],
    "rater": ["(rater|observer|coder|annotator|scorer|labell?er|experimenter)(id|name)?"],
    "source": ["source"],
    "model": ["modelseconds"],
    "before": ["before"],
    "after": ["after"],
}
MOVIE_COLUMN = "movie-column"
ROLES = [*HEADINGS, MOVIE_COLUMN, NOTHING]
TIMES = ("start", "end", "duration")
UNITS_MS = {"seconds": 1000, "milliseconds": 1, "minutes": 60_000}
FRAMES = "frames"
# In Tercet's own bouts: a model among the sources, and the neighbouring time that says nothing of labels.
MODEL, UNSEEN = r"(?i)(^|\+)model(\+|$)", ["not labelled", "out of view"]
OWN_HEADINGS = {"source", "before", "after"}
TIME = re.compile(r"(\d+:){0,2}\d+([.,]\d*)?")


def find_span_layout(head: str) -> Layout | None:
    """With the roles that its headings give. Without a header, it has movie, start, end and label."""
    readings = {separator: split_rows(head, separator) for separator in SEPARATORS}
    for separator, rows in readings.items():
        for row in rows:
            roles = _roles(row.cells)
            if len(row.cells) > 2 and "start" in roles and roles.keys() & {"end", "duration"}:
                return Layout(separator, row.last_line, roles, len(row.cells), row.cells)
    for separator, rows in readings.items():
        filled = [row for row in rows if any(row.cells)]
        if filled and all(_is_span(row.cells) for row in filled[:5]):
            return Layout(separator, 0, {"video": 0, "start": 1, "end": 2, "action": 3}, 4, [])
    return None


def _is_span(cells: list[str]) -> bool:
    return len(cells) == 4 and all(map(TIME.fullmatch, cells[1:3])) and not NUMBER.fullmatch(cells[3])


def _roles(cells: Sequence[str]) -> dict[str, int]:
    names, roles = [plain_name(cell[:100]) for cell in cells[:MAX_COLUMNS]], {}
    for role, patterns in HEADINGS.items():
        places = [at for pattern in patterns for at, name in enumerate(names) if re.fullmatch(pattern, name)]
        if places:  # times in frames need a rate, so any others come first
            roles[role] = min(places, key=lambda at: "frame" in names[at])
    return roles


def read_span_table(path: Path, meanings: Meanings) -> Spans:
    """A model's rows are left out. Without a column of movies, the file names it."""
    layout = _with_corrections(path, meanings)
    rows = _rows(path, layout, meanings)
    extras = [name for name in layout.positions if name not in HEADINGS]
    raters = dict(rows.group_by("video").agg(pl.col("rater").n_unique()).iter_rows())
    varies = rows.group_by("video", "rater").agg(pl.col(extras).drop_nulls().n_unique() > 1)
    constant = [name for name in extras if not varies[name].any()]
    spans = Spans([], from_keyframes=layout.positions.keys() >= OWN_HEADINGS)
    is_model = pl.col("source").str.contains(MODEL).fill_null(False)
    rows = rows.with_columns(is_model=is_model | pl.col("model").str.contains("[1-9]").fill_null(False))
    if "model" in layout.positions:  # between two bouts, it may be the model who saw no label
        rows = rows.with_columns(before=True, after=True)
    for (video, rater), own in rows.group_by("video", "rater", maintain_order=True):
        people = own.filter(~pl.col("is_model"))
        if people.is_empty():
            continue
        cells = {layout.header[int(name)]: own[name].drop_nulls().first() for name in constant}
        if rater and raters[video] == 1 and layout.header:
            cells[layout.header[layout.positions["rater"]]] = rater
        spans.observations.append(
            Observation(
                video or path.stem,
                rater or path.name,
                list(map(Span._make, people.select("individual", "action", "start", "end").iter_rows())),
                unlabelled=_unlabelled(own) if layout.positions.keys() & {"source", "model"} else [],
                columns={name: str(value) for name, value in cells.items() if value is not None},
                names_rater=bool(rater),
            )
        )
    counts = {
        "Left out {:,} of the rows, which a model labelled. Their time stays unlabelled.": "is_model",
        "Took {:,} of the rows for point events, since they have no end.": "is_open",
        "Took {:,} of the rows for time with no label, since they name none.": "is_blank",
    }
    spans.notes += [note.format(count) for note, name in counts.items() if (count := rows[name].sum())]
    if varying := [shown(layout.header[int(name)]) for name in extras if name not in constant]:
        spans.notes.append(f"Left out the columns that vary within a movie: {', '.join(varying[:8])}.")
    return spans


def _with_corrections(path: Path, meanings: Meanings) -> Layout:
    """Its positions are by role, and a movie's own columns go by their place."""
    head = head_of(path)
    layout = find_span_layout(head) or _named_by_user(path, head, meanings)
    if layout.width > MAX_COLUMNS:
        raise bad_line(path, layout.lines_before, f"a table may have at most {MAX_COLUMNS} columns.")
    found = {place: role for role, place in layout.positions.items()}
    positions: dict[str, int] = {}
    headings = layout.header or [""] * layout.width
    for place, heading in enumerate(headings):
        if heading and headings.count(heading) > 1 and place in found:
            raise bad_line(path, layout.lines_before, f"two columns are named {shown(heading)}.")
        is_own = heading and not re.fullmatch(
            r"unnamed\d+|index|cutshort|comments?|notes?|remarks?", plain_name(heading)
        )
        default = found.get(place, MOVIE_COLUMN if is_own else NOTHING)
        meaning = meanings.take(path, Kind.COLUMN, heading or str(place + 1), default, ROLES)
        if meaning.taken == MOVIE_COLUMN and heading:
            positions[str(place)] = place
        elif meaning.taken in HEADINGS and (meaning.taken != default or meaning.taken not in positions):
            positions[meaning.taken] = place
    for role in ("start", "duration" if "duration" in positions else "end", "action"):
        if role not in positions:
            how = how_to_correct(Kind.COLUMN, "HEADING", role)
            raise BadInput(f"{path.name} has no column that Tercet knows for the {role}. Choose one {how}.")
    return replace(layout, positions=positions)


def _named_by_user(path: Path, head: str, meanings: Meanings) -> Layout:
    starts = {name for name, role in meanings.corrections.get(Kind.COLUMN, {}).items() if role == "start"}
    for separator in SEPARATORS:
        for row in split_rows(head, separator):
            if starts.intersection(row.cells):
                return Layout(separator, row.last_line, _roles(row.cells), len(row.cells), row.cells)
    raise BadInput(f"{path.name} needs a header row that names the columns movie, start, end and label.")


def _rows(path: Path, layout: Layout, meanings: Meanings) -> pl.DataFrame:
    required = {"start", "video"} & layout.positions.keys()
    columns = [Column(name, required=name in required) for name in {**HEADINGS, **layout.positions}]
    rows = read_table(path, columns, layout=layout)
    if rows.is_empty():
        raise BadInput(f"{path.name} has a header, but no rows.")
    if rows.height > MOST_SPANS:
        raise BadInput(f"{path.name} has more than {MOST_SPANS:,} spans. Import it in parts.")
    times = [name for name in TIMES if name in layout.positions][:2]
    if not any(rows[name].str.contains(r"[^\d.,\s-]").any() for name in times):
        # As numbers, the table's reader judges what 1,038 means.
        rows = rows.update(
            read_table(path, [Column(t, "number", required=False) for t in times], layout=layout)
        )
    given = rows
    for name in times:
        rows = rows.with_columns(milliseconds(path, rows, name, _unit_ms(path, layout, name, meanings)))
    start, end = pl.col("start"), pl.col("end")
    if "end" not in times:
        rows = rows.with_columns(end=start + pl.col("duration"))
    refuse(path, given, rows["start"] < 0, "the start {start} is before the movie's.")
    refuse(path, given, rows["end"] < rows["start"], "this span ends before it starts.")
    # Tercet's own tables put an apostrophe before what a spreadsheet would take for a formula.
    rows = rows.with_columns(pl.col(pl.String).str.replace(r"^'([=+@-])", "$1"))
    return rows.with_columns(
        end.fill_null(start),
        pl.col("individual", "action").fill_null(""),
        pl.col("before", "after").is_in(UNSEEN).fill_null(False),
        is_open=end.is_null(),
        is_blank=pl.col("action").is_null(),
    )


def _unit_ms(path: Path, layout: Layout, role: str, meanings: Meanings) -> float:
    heading = plain_name(layout.header[layout.positions[role]]) if layout.header else ""
    endings = {
        "seconds": r"ssms(ec)?$",
        FRAMES: "frame",
        "milliseconds": r"(ms|msecs?|millis(econds?)?)$",
        "minutes": r"min(ute)?s?$",
    }
    default = next((unit for unit, ending in endings.items() if re.search(ending, heading)), "seconds")
    unit = meanings.take(path, Kind.SETTING, "time-unit", default, [*UNITS_MS, FRAMES]).taken
    if unit != FRAMES:
        return UNITS_MS[unit]
    if meanings.take(path, Kind.SETTING, "frames-a-second", UNSURE).taken == UNSURE:
        how = how_to_correct(Kind.SETTING, "frames-a-second", "25")
        raise BadInput(f"{path.name} counts in frames. Give their rate {how}.")
    if (rate := meanings.number(path, "frames-a-second", UNSURE)) <= 0:
        raise BadInput("The setting frames-a-second should be more than 0.")
    return 1000 / rate


def _unlabelled(rows: pl.DataFrame) -> list[Span]:
    """A model's bouts, and the gaps beside those or beside a bout that unlabelled time cut short."""
    found: list[Span] = []
    last = rows.select(pl.col("end").max()).item()
    for (individual,), own in rows.sort("start").group_by("individual", maintain_order=True):
        reached, is_open = 0, False
        bouts = own.select("start", "end", "is_model", "before", "after")
        for start, end, is_model, cut_start, cut_end in bouts.iter_rows():
            if start > reached and (is_open or is_model or cut_start):
                found.append(Span(individual, "", reached, start))
            if is_model:
                found.append(Span(individual, "", start, end))
            if end >= reached:
                reached, is_open = end, is_model or cut_end
        if is_open and reached < last:
            found.append(Span(individual, "", reached, last))
    return found
