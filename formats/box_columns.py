"""What each column of a table of boxes holds, by its heading, or else by its place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from formats import ava
from formats.annotations import BOX
from formats.errors import BadInput
from formats.layout import (
    HEAD_CHARACTERS,
    MAX_COLUMNS,
    NUMBER,
    SEPARATORS,
    Column,
    Layout,
    find_layout,
    named_positions,
    split_rows,
)
from formats.meanings import NOTHING, UNSURE, Kind, Meaning, Meanings, how_to_correct
from formats.terms import ACTION, PERSON_ID, is_person, is_thing, words_of
from formats.text import bad_line, open_text, plain_name, shown, standard_text

VIDEO, SECOND, FRAME, CLASS, SCORE, LABEL = "video", "second", "frame", "class", "score", "label"
# For each role, the headings that mean it, the surest first. A label is an action or a class.
_SPELLINGS = {
    VIDEO: "video_id video video_name movie youtube_id clip clip_id sequence",
    SECOND: "timestamp middle_frame_timestamp time second seconds sec time_s",
    FRAME: "frame frame_id frame_number frame_index frame_idx frame_no frame_num",
    "x1": "x1 xmin xtl left bb_left bbox_left bbox_x1 box_x1 bbox_x tl_x x",
    "y1": "y1 ymin ytl top bb_top bbox_top bbox_y1 box_y1 bbox_y tl_y y",
    "x2": "x2 xmax xbr right bbox_right bbox_x2 box_x2 br_x",
    "y2": "y2 ymax ybr bottom bbox_bottom bbox_y2 box_y2 br_y",
    "centre-x": "cx xc x_center x_centre center_x centre_x",
    "centre-y": "cy yc y_center y_centre center_y centre_y",
    "width": "bb_width bbox_width bbox_w box_width w width",
    "height": "bb_height bbox_height bbox_h box_height h height",
    ACTION: "action_id action action_name activity behaviour behavior",
    LABEL: "label_id label label_name",
    CLASS: "class_name class_id class cls category_name category_id category object_class",
    PERSON_ID: "person_id track_id tracker_id entity_id tube_id object_id obj_id person track id",
    SCORE: "score confidence conf flag",
}
HEADINGS = [Column(first, aliases=tuple(rest)) for first, *rest in map(str.split, _SPELLINGS.values())]
ROLE_OF = {heading.name: role for heading, role in zip(HEADINGS, _SPELLINGS, strict=True)}
ROLES = (*(role for role in _SPELLINGS if role != LABEL), NOTHING)
AVA_ORDER = (VIDEO, SECOND, *BOX, ACTION, PERSON_ID)
MOT_ORDER = (FRAME, PERSON_ID, "x1", "y1", "width", "height", SCORE, CLASS, NOTHING, NOTHING)
AXES = (("x1", "x2", "centre-x", "width"), ("y1", "y2", "centre-y", "height"))


@dataclass(frozen=True)
class Columns:
    layout: Layout  # its positions are by role
    meanings: dict[str, Meaning]  # by role
    first_rows: list[list[str]]

    def holds_text(self, role: str) -> bool:
        return role in self.meanings and not _are_numbers(
            _cells(self.first_rows, self.layout.positions[role])
        )


def find_header(head: str) -> Layout | None:
    """With the roles that its headings give. Two known ones will do above rows of boxes, or else four."""
    found = []
    for separator in SEPARATORS + " ":
        rows = split_rows(head, separator)
        above = list(takewhile(lambda row: sum(map(_is_number, row.cells)) < len(BOX), rows))
        for row in above:
            named = named_positions(row.cells, HEADINGS)
            if len(row.cells) > len(BOX) and len(named) >= (2 if len(above) < len(rows) else len(BOX)):
                roles = {ROLE_OF[heading]: place for heading, place in named.items()}
                found.append(Layout(separator, row.last_line, roles, len(row.cells), row.cells))
    return max(found, key=lambda layout: len(layout.positions), default=None)


def find_columns(path: Path, meanings: Meanings, order: Sequence[str]) -> Columns:
    """`order` gives the roles of a table without a header."""
    with open_text(path) as text:
        head = standard_text(text.read(HEAD_CHARACTERS))
    header = find_header(head)
    layout = header or _by_place(path, head, order)
    rows = [
        row.cells for row in split_rows(head, layout.separator) if row.lines_before >= layout.lines_before
    ]
    rows = [cells for cells in rows[: -1 if len(head) == HEAD_CHARACTERS else None] if cells != layout.header]
    used = max((place + 1 for cells in rows for place, cell in enumerate(cells) if cell), default=0)
    if not layout.header and (order == MOT_ORDER or meanings.corrections.get(Kind.COLUMN)):
        layout = replace(layout, width=max(layout.width, used))
    if max(layout.width, used) > MAX_COLUMNS:
        raise BadInput(f"{path.name}: a table may have at most {MAX_COLUMNS} columns.")
    usual = _by_heading(header, rows) if header else _by_value(order, rows)

    found, positions = [], {}
    for place, name in enumerate(_names(path, layout, usual, used)):
        example = ", ".join(list(dict.fromkeys(_cells(rows, place)))[:3])
        found.append(meanings.take(path, Kind.COLUMN, name, usual.get(place, NOTHING), ROLES, example))
    # A column that the user gives a role takes it from the column that had it.
    for place, meaning in sorted(enumerate(found), key=lambda item: item[1].taken == item[1].default):
        if meaning.taken == UNSURE:
            raise BadInput(
                f"{path.name}: the column {shown(meaning.name)} may count frames, or seconds as AVA does. "
                f"Say which {how_to_correct(Kind.COLUMN, meaning.name, SECOND)} or ={FRAME}."
            )
        if meaning.taken in positions and meaning.taken != meaning.default:
            raise BadInput(f"{path.name}: only one column can be the {meaning.taken}.")
        if meaning.taken in positions:
            meaning.taken = NOTHING
        elif meaning.taken:
            positions[meaning.taken] = place
    if rows:
        _check(path, positions, found)
    by_role = {role: found[place] for role, place in positions.items()}
    return Columns(replace(layout, positions=positions), by_role, rows)


def _by_place(path: Path, head: str, order: Sequence[str]) -> Layout:
    if order == AVA_ORDER:
        columns = [ava.VIDEO, ava.TIMESTAMP, *ava.CORNERS, ava.ACTION, ava.PERSON]
    else:
        columns = [Column(role, "number") for role in order]
    return find_layout(path, head, columns, len(order))


def _by_value(order: Sequence[str], rows: list[list[str]]) -> dict[int, str]:
    """Column 8 is where files of one format differ."""
    roles, eighth = dict(enumerate(order)), _numbers(rows, 7)
    has_fractions = any(number % 1 for number in eighth)
    if order == AVA_ORDER and has_fractions:
        roles[7] = SCORE
    elif order == MOT_ORDER and (eighth or not any(map(words_of, _cells(rows, 7)))):
        is_class = not has_fractions and max(eighth, default=-1) >= 0
        roles[7] = CLASS if is_class else NOTHING  # a position in the world, or -1 for none
    return roles


def _by_heading(header: Layout, rows: list[list[str]]) -> dict[int, str]:
    named = dict(header.positions)
    # Headings that we do not know keep their usual places, if those that we know are in theirs.
    for order in (AVA_ORDER, MOT_ORDER[:6]):
        leading = {role: place for role, place in named.items() if place < 6}
        if len(leading) > 1 and all(order[place] == role for role, place in leading.items()):
            for place, role in enumerate(order[: header.width]):
                if place not in named.values() and not (role == ACTION and {LABEL, CLASS} & named.keys()):
                    named.setdefault(role, place)
    for start, end, centre, size in AXES:
        if centre in named and plain_name(header.header[named.get(start, 0)]) in ("x", "y"):
            named.pop(start, None)
        for spare in [role for role in (start, end, centre, size) if role in named][2:]:
            del named[spare]
    corners = [number for side in (*AXES[0], *AXES[1]) for number in _numbers(rows, named.get(side))]
    in_fractions = max(corners, default=0) <= ava.COORDINATE_RANGE[1]
    if SECOND in named and FRAME in named:
        del named[SECOND if not in_fractions else FRAME]
    as_in_ava = in_fractions and VIDEO in named
    _settle_labels(named, rows, as_in_ava)
    if as_in_ava and FRAME in named and SECOND not in named:
        named[UNSURE] = named.pop(FRAME)
    return {place: role for role, place in named.items()}


def _settle_labels(named: dict[str, int], rows: list[list[str]], as_in_ava: bool) -> None:
    """Trackers say "label" for a class, and action datasets say "class" for an action."""
    if LABEL in named:
        place = named.pop(LABEL)
        cells = _cells(rows, place)
        if _are_numbers(cells):
            is_class = not as_in_ava and CLASS not in named and (SCORE in named or VIDEO not in named)
        else:
            is_class = any(is_person(cell) or is_thing(cell) for cell in cells)
        if is_class:
            named[CLASS] = place
        else:
            named.setdefault(ACTION, place)
    if as_in_ava and ACTION not in named and CLASS in named and _are_numbers(_cells(rows, named[CLASS])):
        named[ACTION] = named.pop(CLASS)


def _names(path: Path, layout: Layout, usual: dict[int, str], used: int) -> list[str]:
    """A column goes by its heading, or else by its number from 1."""
    headings = layout.header or [""] * min(used, layout.width)
    plain = [plain_name(heading) for heading in headings]
    for place in usual:
        if layout.header and place < len(plain) and plain[place] and plain.count(plain[place]) > 1:
            raise bad_line(path, layout.lines_before, f"two columns are named {shown(headings[place])}.")
    return [
        heading if heading and headings.count(heading) == 1 else str(number)
        for number, heading in enumerate(headings, 1)
    ]


def _check(path: Path, positions: dict[str, int], found: list[Meaning]) -> None:
    if SECOND in positions and FRAME in positions:
        raise BadInput(f"{path.name}: choose a column of seconds or one of frames, not both.")
    missing = [] if SECOND in positions or FRAME in positions else [FRAME]
    for axis in AXES:
        if sum(role in positions for role in axis) < 2:
            missing.append(next(role for role in axis if role not in positions))
    if missing:
        spare = next((meaning.name for meaning in found if not meaning.taken), "NAME")
        raise BadInput(
            f"{path.name} has no column that seems to be the {' or the '.join(missing)}. "
            f"Say which it is {how_to_correct(Kind.COLUMN, spare, missing[0])}."
        )


def _cells(rows: list[list[str]], place: int | None) -> list[str]:
    return [cells[place] for cells in rows if place is not None and place < len(cells) and cells[place]]


def _are_numbers(cells: list[str]) -> bool:
    """One is enough, so that a faulty cell among numbers is reported."""
    return not cells or any(map(_is_number, cells))


def _numbers(rows: list[list[str]], place: int | None) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in _cells(rows, place) if _is_number(cell)]


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))
