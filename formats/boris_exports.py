"""BORIS's tabular and aggregated exports, as version 7 and later versions lay them out."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from core.errors import BadInput
from formats.boris import Event, Session, paired, to_spans
from formats.layout import MAX_COLUMNS, SEPARATORS, Column, Layout, head_of, named_positions, split_rows
from formats.meanings import UNSURE, Kind, Meanings, how_to_correct
from formats.spans import Spans, Term, milliseconds
from formats.table import read_table, refuse
from formats.text import plain_name, shown
from formats.video_ids import without_folders

COLUMNS = [
    Column("Behavior", aliases=("Behaviour",)),
    *(
        Column(name, aliases=aliases, required=False)
        for name, aliases in {
            "Observation id": (),
            "Observation type": (),
            "Source": (),
            "Media duration (s)": (),
            "file": ("Media file name", "Media file path", "Media file"),
            "total": ("Total length", "Media total length", "Total media length", "Total duration"),
            "offset": ("Time offset (s)",),
            "FPS": ("FPS (frame/s)",),
            "Subject": (),
            "Behavioral category": (),
            "Status": ("Behavior type",),
            "Time": (),
            "start": ("Start (s)",),
            "stop": ("Stop (s)",),
        }.items()
    ),
]
NO_VALUE = ("NA", "LIVE", "Not found", "Not defined")
MODIFIER = re.compile(r"modifiers?\d*")
# BORIS's other headings, as `plain_name` spells them. Any beyond these are independent variables.
NO_VARIABLE = re.compile(
    rf"|{MODIFIER.pattern}|observation(date|duration.*)|description|codingduration|durations?|behaviortype"
    r"|comment(start|stop)?|image(index|filepath).*|frameindex|mediafile(name|path)?"
)
PLAYER = re.compile(r"(?i)player #(\d+):? *")
# The length of a video that the project has, by the name that a file gives it.
LengthOf = Callable[[str], int | None]


def find_boris_layout(head: str) -> Layout | None:
    for separator in SEPARATORS:
        rows = split_rows(head, separator)
        for row in rows:
            named = named_positions(row.cells, COLUMNS)
            is_timed = {"start", "stop"} <= named.keys() or {"Time", "Status"} <= named.keys()
            is_boris = "Observation id" in named or {"Time", "Status", "Subject"} <= named.keys()
            if "Behavior" in named and is_timed and is_boris and len(row.cells) <= MAX_COLUMNS:
                return Layout(separator, row.last_line, named, len(row.cells), row.cells)
    return None


def read_boris_export(path: Path, meanings: Meanings, length_of: LengthOf) -> Spans:
    head = head_of(path)
    layout = find_boris_layout(head)
    assert layout
    named = layout.positions
    headings = {at: plain_name(cell) for at, cell in enumerate(layout.header) if at not in named.values()}
    modifiers = [at for at, heading in headings.items() if MODIFIER.fullmatch(heading)]
    own_places = [at for at, heading in headings.items() if not NO_VARIABLE.fullmatch(heading)]
    others = {str(at): at for at in (*own_places, *modifiers)}
    named.update(others)
    rows = read_table(path, [*COLUMNS, *(Column(name, required=False) for name in others)], layout=layout)
    if rows["Observation type"].str.contains("(?i)pictures|images").any():
        raise BadInput(f"{path.name} has observations of pictures. Export those of videos alone.")
    times = ["Time", "start", "stop", "total", "offset"]
    blank = pl.col(*times, "file", "Source", "Media duration (s)", "Behavioral category")
    rows = rows.with_columns(blank.replace(NO_VALUE, None))
    is_aggregated = "start" in named
    refuse(path, rows, pl.col("start" if is_aggregated else "Time").is_null(), "the time is missing.")
    rows = rows.with_columns(milliseconds(path, rows, name) for name in times).with_columns(
        pl.col("Subject").fill_null(""),
        pl.col("Status").fill_null("STATE").str.to_uppercase(),
        modifiers=pl.concat_str([pl.lit(""), *map(str, modifiers)], separator="|", ignore_nulls=True),
    )
    refuse(path, rows, pl.col("stop") < pl.col("start"), "this event stops before it starts.")

    above = [row.cells for row in split_rows(head, layout.separator) if row.last_line < layout.lines_before]
    about = _preamble(path, above)
    sessions, notes = [], []
    for (name,), own in rows.group_by("Observation id", maintain_order=True):
        first, key = own.row(0, named=True), ("Subject", "Behavior", "modifiers")
        if is_aggregated:
            stop = pl.when(pl.col("Status") == "POINT").then("start").otherwise("stop")
            events = list(map(Event._make, own.select(*key, "start", stop.alias("stop")).iter_rows()))
        else:
            events = paired(own.select(*key, "Time", "Status").iter_rows())
        steady = [at for at in own_places if first[str(at)] and own[str(at)].n_unique() == 1]
        variables = {layout.header[at]: first[str(at)] for at in steady}
        offset = about.offset_ms if first["offset"] is None else first["offset"]
        session = Session(name or about.name, events, _playlist(first), offset, about.variables | variables)
        if not session.media:
            files = [file for file, _ in about.media] or own.sort("Time", "start")["file"].drop_nulls()
            listed = [part for file in files for part in file.split(";")]
            notes += _measure(path, session, list(dict.fromkeys(listed)), first["total"], meanings, length_of)
        sessions.append(session)
    groups = rows.select("Behavior", pl.col("Behavioral category").fill_null("")).unique(maintain_order=True)
    spans = to_spans(path, sessions, {name: Term(group) for name, group in groups.iter_rows()}, meanings)
    spans.notes += notes
    return spans


def _preamble(path: Path, rows: list[list[str]]) -> Session:
    """The old tabular layout describes its one observation above the header."""
    session, in_variables = Session(path.stem, [], []), False
    for key, value, *_ in ([*cells, "", ""] for cells in rows):
        if in_variables and value:
            session.variables[key] = value
        elif key == "Observation id" and value:
            session.name = value
        elif key == "Player #1" and value:
            session.media.append((value, None))
        elif key == "Time offset (s)" and value:
            cell = pl.DataFrame({"offset": [value], "line": [None]})
            session.offset_ms = milliseconds(path, cell, "offset")[0]
        in_variables = bool(key) and (in_variables or (key, value) == ("variable", "value"))
    return session


def _playlist(row: dict[str, Any]) -> list[tuple[str, int | None]]:
    """The new layouts list every player's files, and their lengths."""
    if not row["Source"] or not row["Media duration (s)"]:
        return []
    files = PLAYER.sub("", row["Source"].split("|")[0]).split(";")
    lengths = row["Media duration (s)"].split("|")[0].replace(",", ".").split(";")
    if len(files) != len(lengths) or not all(re.fullmatch(r"\d{1,7}(\.\d*)?", text) for text in lengths):
        return []
    return [(file.strip(), round(float(text) * 1000)) for file, text in zip(files, lengths, strict=True)]


def _measure(
    path: Path, session: Session, files: list[str], total: int | None, meanings: Meanings, length_of: LengthOf
) -> list[str]:
    """The old layouts give only the files' total length, so the others must come from elsewhere."""
    lengths: list[int | None] = []
    for file in files[:-1]:
        setting, known = f"length of {without_folders(file)}", length_of(file)
        default = f"{known / 1000:.3f}" if known else UNSURE
        if meanings.take(path, Kind.SETTING, setting, default).taken == UNSURE:
            session.media = [(session.name, total)]
            return [
                f"{shown(session.name)} plays {len(files)} videos in a row, and this layout does not say "
                "how long each is, so it becomes one movie. To part it, import the BORIS project, add the "
                f"videos first, or give the seconds {how_to_correct(Kind.SETTING, setting, '600')}."
            ]
        lengths.append(max(round(meanings.number(path, setting, default) * 1000), 0))
    rest = total - sum(filter(None, lengths)) if total else 0
    session.media = list(zip(files, [*lengths, rest if rest > 0 else None], strict=False))
    return []
