"""A project's actions, from a label map, a table, or a plain list of names."""

import re
from itertools import count
from pathlib import Path
from typing import NamedTuple

from formats.errors import BadInput
from formats.labelmap import (
    GROUPS,
    MAX_ID,
    MAX_LABELS,
    MAX_MEGABYTES,
    Label,
    is_label_map,
    parse_label_map,
)
from formats.layout import SEPARATORS, Column, named_positions, split_rows
from formats.text import bad_line, plain_name, read_text, shown

MAX_NAME_CHARACTERS = 200
COLUMNS = [
    Column("name", aliases=("label_name", "action_name", "class_name", "label", "action", "class")),
    Column("group", aliases=("label_type", "type", "category"), required=False),
    Column("id", "integer", ("label_id", "action_id", "class_id"), required=False),
]
HEADING = re.compile(r"\[(.+)\]|(.+):")
NUMBERED = re.compile(r"([0-9]{1,10})(?:\s*[:,;\t]|\.\s)\s*(\D.*)")
STANDARD_GROUPS = {plain_name(spelling): group for key, group in GROUPS.items() for spelling in (key, group)}


class Entry(NamedTuple):
    name: str
    group: str | None
    id: int | None
    line: int


def read_vocabulary(path: Path) -> list[Label]:
    """Labels in the file's order. Those without an id get the lowest free ones from 1."""
    text = read_text(path, MAX_MEGABYTES)
    if is_label_map(text):
        return parse_label_map(path, text)
    entries = _table_entries(path) if _has_header(text) else _listed_entries(path, text)
    if not entries:
        raise BadInput(f"{path.name} names no actions.")
    if len(entries) > MAX_LABELS:
        raise BadInput(f"{path.name} names more than {MAX_LABELS:,} actions, the limit for a vocabulary.")
    return _labels(path, entries)


def _has_header(text: str) -> bool:
    """A lone `name` is a header only on the first line: further down it could be an action."""
    for separator in SEPARATORS:
        rows = [row.cells for row in split_rows(text, separator) if any(row.cells)]
        for index, cells in enumerate(rows):
            named = named_positions(cells, COLUMNS)
            if "name" in named and (index == 0 or len(cells) > 1):
                return True
    return False


def _table_entries(path: Path) -> list[Entry]:
    from formats.table import read_table  # polars is slow to import

    return [Entry(*row) for row in read_table(path, COLUMNS).iter_rows()]


def _listed_entries(path: Path, text: str) -> list[Entry]:
    entries, group = [], None
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        if heading := HEADING.fullmatch(line):
            group = (heading[1] or heading[2]).strip()
        elif numbered := NUMBERED.fullmatch(line):
            entries.append(Entry(numbered[2], group, int(numbered[1]), number))
        else:
            entries.append(Entry(line, group, None, number))
    # A name may hold a comma, as AVA's do; but one on every line means a table.
    if len(entries) > 1 and any(
        all(mark in re.sub(r"\([^()]*\)", "", e.name) for e in entries) for mark in SEPARATORS
    ):
        raise bad_line(
            path, entries[0].line, "this looks like a table. Give it a header such as name,group,id."
        )
    return entries


def _labels(path: Path, entries: list[Entry]) -> list[Label]:
    given = {entry.id for entry in entries}
    free = (number for number in count(1) if number not in given)
    labels: dict[int, Label] = {}
    lines: dict[str, int] = {}
    for entry in entries:
        name = " ".join(entry.name.split())
        group = STANDARD_GROUPS.get(plain_name(entry.group), entry.group) if entry.group else None
        label = Label(next(free) if entry.id is None else entry.id, name, group)
        if not 0 < len(name) <= MAX_NAME_CHARACTERS or "\0" in name:
            raise bad_line(path, entry.line, f"a name must be text of 1 to {MAX_NAME_CHARACTERS} characters.")
        if not 0 <= label.id <= MAX_ID:
            raise bad_line(path, entry.line, f"the id {label.id} is not from 0 to {MAX_ID:,}.")
        if lines.setdefault(name.casefold(), entry.line) != entry.line:
            raise bad_line(path, entry.line, f"{shown(name)} is already on line {lines[name.casefold()]}.")
        if labels.setdefault(label.id, label) != label:
            raise bad_line(path, entry.line, f"the id {label.id} is already {shown(labels[label.id].name)}.")
    return list(labels.values())
