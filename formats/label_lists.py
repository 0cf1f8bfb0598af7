"""A project's actions, from a label map, JSON, a table, or a plain list of names."""

import json
import re
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from core.errors import BadInput
from core.names import name_key
from formats.labelmap import GROUPS, MAX_ID, MAX_LABELS, MAX_MEGABYTES, Label, is_label_map, parse_label_map
from formats.layout import SEPARATORS, Column, named_positions, split_rows
from formats.text import bad_line, plain_name, read_text, shown, standard_text
from formats.video_ids import VIDEO_SUFFIX

if TYPE_CHECKING:
    import polars as pl

MAX_NAME_CHARACTERS = 200
COLUMNS = [
    Column("name", aliases=("label_name", "action_name", "class_name", "label", "action", "class")),
    Column("group", aliases=("label_type", "type", "category"), required=False),
    Column("id", "integer", ("label_id", "action_id", "class_id"), required=False),
]
BOX_HEADINGS = {"video", "videoid", "frame", "time", "timestamp", "x1", "xmin"}
HEADING = re.compile(r"\[(.+)\]|(.+):")
NUMBERED = re.compile(r"([0-9]{1,10})(?:\s*[:,;\t]|[.)]\s|\s+[-–—=]\s)\s*(\D.*)")
NUMBER_FIRST = re.compile(r"([0-9]{1,10}) +(.+)")
NUMBER_LAST = re.compile(r"(.*[^ :=])[ :=]++([0-9]{1,10})")
FENCE = re.compile(r"^[ \t]*(```|~~~)[`~]*[\w-]*[ \t]*$", re.MULTILINE)
BULLET = re.compile(r"^(?:[-*+–—]\s+(?:\[[ xX]\]\s+)?|[•◦▪▫‣⁃·・●○■□\uf0b7\uf0a7]\s*)")
EMPHASIS = re.compile(r"(\*\*|`)(.+?)\1")
QUOTED = re.compile(r"""^(["'])([^"']+)\1,?$""")
# A comment, a rule, or pandas' header of an unnamed column. "#1 priority" is none of them.
NOT_A_NAME = re.compile(r"#(?![0-9]).*|[-*_=:\s]*|,0")
YOLO_SETTING = re.compile(r"^(nc: *[0-9]|(path|train|val): .*/)", re.MULTILINE)
JSON_START = re.compile(r"""^[ \t]*(\{|\[\s*+["'{]|\[\]$)""", re.MULTILINE)
# In a folder of labels, lists with such names are of something else.
OTHER_LISTS = re.compile(r"readme|licen[cs]e|(?<![a-z])(train|val|test)|video|movie|file_?(name|list)", re.I)
STANDARD_GROUPS = {plain_name(spelling): group for key, group in GROUPS.items() for spelling in (key, group)}


class Entry(NamedTuple):
    name: str
    group: str | None
    id: int | None
    line: int | None  # JSON's reader tells none


def read_vocabulary(path: Path, first_id: int = 1) -> list[Label]:
    """Labels in the file's order. Those without an id get the lowest free ones from `first_id`."""
    text = FENCE.sub("", read_text(path, MAX_MEGABYTES))
    if is_label_map(text):
        return parse_label_map(path, text)
    if YOLO_SETTING.search(text) and re.search(r"^names:", text, re.MULTILINE):
        raise BadInput(f"{path.name} is YOLO's data file. Keep only its names, a line each, as in 0: walk.")
    if JSON_START.search(text):
        entries = _json_entries(path, text, first_id)
    else:
        entries = _table_entries(path) if _header(path, text) else _listed_entries(path, text)
    if not entries:
        raise BadInput(f"{path.name} names no actions.")
    if len(entries) > MAX_LABELS:
        raise BadInput(f"{path.name} names more than {MAX_LABELS:,} actions, the limit for a vocabulary.")
    return _labels(path, entries, first_id)


def class_names(path: Path, action_ids: "pl.Series") -> dict[int, str]:
    """Names by id, for labels with these ids. Where they count from 0, so does a file that gives none."""
    return {label.id: label.name for label in read_vocabulary(path, 0 if action_ids.min() == 0 else 1)}


def is_vocabulary(path: Path, head: str) -> bool:
    """Whether a file that starts with `head` holds actions' names, and no boxes or keyframes."""
    head = FENCE.sub("", head)
    if is_label_map(head):
        return True
    if JSON_START.search(head):
        try:
            return bool(_json_entries(path, FENCE.sub("", read_text(path, MAX_MEGABYTES)), 1))
        except BadInput:
            return False
    if header := _header(path, head):
        return BOX_HEADINGS.isdisjoint(map(plain_name, header))
    lines = [line for line in map(_undecorated, head.split("\n")) if not NOT_A_NAME.fullmatch(line)]
    # Rows of data have a number in a cell after the first, or nothing but numbers.
    is_data = re.compile(r"[\t;,|]\W*[0-9]|(\s[0-9.]+){2}|^[\W0-9]*$").search
    is_other = OTHER_LISTS.search(path.stem) and not re.search("label|class|action", path.stem, re.I)
    return bool(lines) and not is_other and not any(is_data(x) or VIDEO_SUFFIX.search(x) for x in lines)


def _json_entries(path: Path, text: str, first_id: int) -> list[Entry]:
    """`{"walk": 0}`, `{"1": "walk"}`, `["walk"]` or `[{"id": 1, "name": "walk"}]`."""
    try:
        parsed = json.loads(text, object_pairs_hook=tuple)  # a dict would hide a name that comes twice
    except json.JSONDecodeError as error:
        raise bad_line(path, error.lineno, f"this is not valid JSON: {error.msg}.") from None
    except (ValueError, RecursionError):
        parsed = [None]
    entries = [_json_entry(path, item, isinstance(parsed, tuple)) for item in parsed]
    # SlowFast gives each name the index of its model's output, which is the action id less one.
    if isinstance(parsed, tuple) and any(value in (0, "0") for _, value in parsed):
        return [entry._replace(id=(entry.id or 0) + first_id) for entry in entries]
    return entries


def _json_entry(path: Path, item: Any, is_pair: bool) -> Entry:
    name, group, number = item, None, None
    if is_pair:
        name, number = item
        if isinstance(number, str) and re.fullmatch(r"[0-9]{1,10}", name):
            name, number = number, name
    elif isinstance(item, tuple):
        named = named_positions([key for key, _ in item], COLUMNS)
        name, group, number = (item[named[c.name]][1] if c.name in named else None for c in COLUMNS)
        name = None if any(isinstance(value, list | tuple) for _, value in item) else name
    if isinstance(number, str) and re.fullmatch(r"[0-9]{1,10}", number):
        number = int(number)
    has_id = type(number) is int or (number is None and not is_pair)
    if not (isinstance(name, str) and isinstance(group, str | None) and has_id):
        raise BadInput(f'{path.name} is JSON, but not actions’ names such as {{"walk": 0, "sit": 1}}.')
    return Entry(_from_json(name), group and _from_json(group), number, None)


def _from_json(text: str) -> str:
    return standard_text(text.encode(errors="replace").decode())  # an escape may be half of a character


def _header(path: Path, text: str) -> list[str]:
    """Empty for a list, whose actions may well be called `label` or `talk, action`."""
    for separator in SEPARATORS:
        rows = [row.cells for row in split_rows(text, separator) if any(row.cells)]
        for index, cells in enumerate(rows):
            named = named_positions(cells, COLUMNS)
            if "name" not in named:
                continue
            if len(cells) > 1:
                below = rows[index + 1 :]
                is_header = len(named) > 1 or (bool(below) and all(len(row) > 1 for row in below))
            else:
                is_verb = name_key(cells[0]) in ("label", "class") and path.suffix.lower() != ".csv"
                is_header = index == 0 and bool(re.fullmatch(r"[\w ]+", cells[0])) and not is_verb
            if is_header:
                return cells
    return []


def _table_entries(path: Path) -> list[Entry]:
    from formats.table import read_table  # polars is slow to import

    rows = read_table(path, COLUMNS).iter_rows()
    return [Entry(*row) for row in rows if not FENCE.match(row[0]) and row[0].strip(":-")]


def _undecorated(line: str) -> str:
    """Without the bullets, emphasis and quotes that a document, a chat or a script gives a list."""
    return QUOTED.sub(r"\2", EMPHASIS.sub(r"\2", BULLET.sub("", line.strip())))


def _listed_entries(path: Path, text: str) -> list[Entry]:
    entries, group = [], None
    for number, line in enumerate(map(_undecorated, text.split("\n")), 1):
        if NOT_A_NAME.fullmatch(line):
            continue
        if heading := HEADING.fullmatch(line):
            group = (heading[1] or heading[2]).strip()
        elif numbered := NUMBERED.fullmatch(line):
            entries.append(Entry(numbered[2], group, int(numbered[1]), number))
        else:
            entries.append(Entry(line, group, None, number))
    _check_separators(path, entries)
    return entries if any(entry.id is not None for entry in entries) else _with_bare_ids(entries)


def _check_separators(path: Path, entries: list[Entry]) -> None:
    """A name may hold a comma, as AVA's do; but one on every line means a table."""
    names = [re.sub(r"\([^()]*\)", "", entry.name) for entry in entries]
    if len(names) > 1 and any(all(mark in name for name in names) for mark in SEPARATORS):
        raise bad_line(
            path, entries[0].line, "this looks like a table. Give it a header such as name,group,id."
        )
    if len(names) == 1 and any(mark in names[0] for mark in SEPARATORS):
        raise bad_line(
            path, entries[0].line, "this looks like several actions. Put each on a line of its own."
        )


def _with_bare_ids(entries: list[Entry]) -> list[Entry]:
    """`2 people` and `level: 2` are names, unless every line has its number in the same way."""
    if len(entries) < 2:
        return entries
    starts = [e._replace(name=m[2], id=int(m[1])) for e in entries if (m := NUMBER_FIRST.fullmatch(e.name))]
    ends = [e._replace(name=m[1], id=int(m[2])) for e in entries if (m := NUMBER_LAST.fullmatch(e.name))]
    are_marked = all(re.search(r"[:=] *[0-9]+$", entry.name) for entry in entries)
    for parted, is_clear in ((starts, False), (ends, are_marked)):
        ids = [entry.id or 0 for entry in parted]
        are_distinct = len({e.name for e in parted}) == len(entries)
        if are_distinct and (is_clear or (ids[0] < 2 and ids == sorted({*ids}))):
            return parted
    return entries


def _labels(path: Path, entries: list[Entry], first_id: int) -> list[Label]:
    given = {entry.id for entry in entries}
    free = (number for number in count(first_id) if number not in given)
    labels: dict[int, Label] = {}
    earlier: dict[str, Entry] = {}
    for entry in entries:
        name = " ".join(entry.name.split())
        group = STANDARD_GROUPS.get(plain_name(entry.group), entry.group) if entry.group else None
        label = Label(next(free) if entry.id is None else entry.id, name, group)
        if not 0 < len(name) <= MAX_NAME_CHARACTERS or "\0" in name:
            raise bad_line(path, entry.line, f"a name must be text of 1 to {MAX_NAME_CHARACTERS} characters.")
        if not 0 <= label.id <= MAX_ID:
            raise bad_line(path, entry.line, f"the id {label.id} is not from 0 to {MAX_ID:,}.")
        if (twin := earlier.setdefault(name_key(name), entry)) is not entry:
            place = f"on line {twin.line}" if twin.line else "in the file"
            raise bad_line(path, entry.line, f"{shown(name)} is already {place}.")
        if labels.setdefault(label.id, label) != label:
            raise bad_line(path, entry.line, f"the id {label.id} is already {shown(labels[label.id].name)}.")
    return list(labels.values())
