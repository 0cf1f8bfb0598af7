"""What each column of a table of boxes holds, by its heading, or else by its place."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import permutations, takewhile
from pathlib import Path

import numpy as np

from core.errors import BadInput
from formats import ava
from formats.annotations import BOX
from formats.layout import (
    HEAD_CHARACTERS,
    MAX_COLUMNS,
    NO_VALUE,
    NUMBER,
    SEPARATORS,
    Column,
    Layout,
    find_layout,
    named_positions,
    split_rows,
)
from formats.meanings import NOTHING, UNSURE, Kind, Meaning, Meanings, how_to_correct
from formats.terms import ACTION, PERSON_ID, is_person, is_subject, is_thing, words_of
from formats.text import bad_line, open_text, plain_name, shown, standard_text
from formats.video_ids import VIDEO_SUFFIX

VIDEO, SECOND, FRAME, CLASS, SCORE, LABEL = "video", "second", "frame", "class", "score", "label"
BOX_SCORE, ACTION_SCORE = "person-score", "action-score"
# For each role, the headings that mean it, the surest first. A label is an action or a class.
_SPELLINGS = {
    VIDEO: "video_id video video_name movie youtube_id clip clip_id sequence",
    SECOND: "timestamp middle_frame_timestamp time second seconds sec time_s",
    FRAME: "frame frame_id frame_number frame_index frame_idx frame_no frame_num frame_nr frame_count",
    "x1": "x1 xmin xtl left bb_left bbox_left bbox_x1 box_x1 bbox_x tl_x x",
    "y1": "y1 ymin ytl top bb_top bbox_top bbox_y1 box_y1 bbox_y tl_y y",
    "x2": "x2 xmax xbr right bbox_right bbox_x2 box_x2 br_x",
    "y2": "y2 ymax ybr bottom bbox_bottom bbox_y2 box_y2 br_y",
    "centre-x": "cx xc x_center x_centre center_x centre_x x_mid mid_x",
    "centre-y": "cy yc y_center y_centre center_y centre_y y_mid mid_y",
    "width": "bb_width bbox_width bbox_w box_width w width",
    "height": "bb_height bbox_height bbox_h box_height h height",
    ACTION: "action_id action action_name activity behaviour behavior",
    LABEL: "label_id label label_name",
    CLASS: "class_name cls_name class_label class_id cls_id class cls category_name category_id category "
    "object_class obj_class",
    PERSON_ID: "person_id track_id tracker_id entity_id tube_id object_id obj_id person track id",
    SCORE: "score confidence conf confidence_score probability prob flag",
    BOX_SCORE: "person_score person_conf person_confidence box_score bbox_score det_score detection_score "
    "box_conf det_conf detection_confidence",
    ACTION_SCORE: "action_score action_conf action_confidence action_prob label_score behaviour_score",
}
HEADINGS = [Column(first, aliases=tuple(rest)) for first, *rest in map(str.split, _SPELLINGS.values())]
ROLE_OF = {heading.name: role for heading, role in zip(HEADINGS, _SPELLINGS, strict=True)}
ROLES = (*(role for role in _SPELLINGS if role not in (LABEL, ACTION_SCORE)), NOTHING)
AVA_ORDER = (VIDEO, SECOND, *BOX, ACTION, PERSON_ID)
MOT_ORDER = (FRAME, PERSON_ID, "x1", "y1", "width", "height", SCORE, CLASS, NOTHING, NOTHING)
AXES = (("x1", "x2", "centre-x", "width"), ("y1", "y2", "centre-y", "height"))
# What scripts put round the heading of a coordinate or a score, as in bbox_xmin or "Left (px)".
AFFIX = re.compile(r"^(bb|b?box|det|detection|track)[\W_]+|[\W_]+(px|pixels?|norm|normali[sz]ed)\W*$", re.I)
MEASURES = [heading for heading in HEADINGS if ROLE_OF[heading.name] in (*AXES[0], *AXES[1], SCORE)]
FROM_ZERO = {"x0": "x1", "y0": "y1", "x1": "x2", "y1": "y2"}
CORNER, CENTRE, INDEX = "corner", "centre", "index"
# These head a column of classes only where its values say so.
VAGUE_HEADINGS = ("name", "type", "object", "objectname", "objecttype")
# The width and height of a movie's picture, by video id, or None for a table that names no movie.
SizeOf = Callable[[str | None], tuple[float, float] | None]


@dataclass(frozen=True)
class Columns:
    layout: Layout  # its positions are by role
    meanings: dict[str, Meaning]  # by role
    first_rows: list[list[str]]

    def holds_text(self, role: str) -> bool:
        cells = _cells(self.first_rows, self.layout.positions.get(role))
        return not _are_numbers([cell for cell in cells if role != PERSON_ID or not re.match(NO_VALUE, cell)])


def find_header(head: str) -> Layout | None:
    """With the roles that its headings give. Two known ones will do above rows of boxes, or else four."""
    found = []
    for separator in SEPARATORS + " ":
        rows = split_rows(head, separator)
        above = list(takewhile(lambda row: sum(map(_is_number, row.cells)) < len(BOX), rows))
        for row in above:
            # NumPy writes a # before the header.
            cells = row.cells[1:] if separator == " " and row.cells[:1] == ["#"] else row.cells
            named = _named(cells)
            if len(cells) > len(BOX) and len(named) >= (2 if len(above) < len(rows) else len(BOX)):
                roles = {ROLE_OF[heading]: place for heading, place in named.items()}
                found.append(Layout(separator, row.last_line, roles, len(cells), cells))
    return max(found, key=lambda layout: len(layout.positions), default=None)


def _named(cells: list[str]) -> dict[str, int]:
    bare = [plain_name(AFFIX.sub("", cell)) for cell in cells]
    if "x0" in bare and "x2" not in bare:
        return named_positions(cells, HEADINGS) | named_positions(
            [FROM_ZERO.get(c, c) for c in bare], MEASURES
        )
    return named_positions(bare, MEASURES) | named_positions(cells, HEADINGS)


def find_columns(path: Path, meanings: Meanings, order: Sequence[str], size_of: SizeOf) -> Columns:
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
    skipped = int(not header and _has_index(path, meanings, head, order, rows))
    if not layout.header and (skipped or order == MOT_ORDER or meanings.corrections.get(Kind.COLUMN)):
        layout = replace(layout, width=max(layout.width, used))
    if max(layout.width, used) > MAX_COLUMNS:
        raise BadInput(f"{path.name}: a table may have at most {MAX_COLUMNS} columns.")
    if header:
        usual = _by_heading(path, meanings, header, rows, size_of)
    else:
        roles = _by_value(order, [cells[skipped:] for cells in rows])
        usual = {place + skipped: role for place, role in roles.items()}

    found, positions = [], {}
    for place, name in enumerate(_names(path, layout, usual, rows)):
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


def _has_index(
    path: Path, meanings: Meanings, head: str, order: Sequence[str], rows: list[list[str]]
) -> bool:
    """Whether a table without a header starts with the numbers that pandas gives its rows."""
    if re.match(r"\W0\W1\W2\W", head):  # pandas numbered the columns too
        return True
    first, second = _numbers(rows, 0), _cells(rows, 1)
    if not first or len(set(first)) < len(_cells(rows, 0)):
        return False
    if order == AVA_ORDER:
        return not _are_numbers(second)  # video ids, where the seconds would be
    # One person's frames look like an index. But an index puts the box's height where the score would be.
    if min(_numbers(rows, 6), default=0) <= 1 or (first[0] != 0 and len(set(second)) == 1):
        return False
    is_sure = _cells(rows, len(MOT_ORDER)) or any(0 < score < 1 for score in _numbers(rows, 7))
    doubt = "the first column may be an index of the rows, as pandas writes, or the frame"
    return meanings.choice(path, "first-column", INDEX if is_sure else UNSURE, (INDEX, FRAME), doubt) == INDEX


def _by_value(order: Sequence[str], rows: list[list[str]]) -> dict[int, str]:
    """The columns after the box are where files of one format differ."""
    roles, eighth = dict(enumerate(order)), _numbers(rows, 7)
    has_fractions = any(number % 1 for number in eighth)
    if order == AVA_ORDER and has_fractions:
        roles[7] = SCORE
    elif order == MOT_ORDER and (eighth or not any(map(words_of, _cells(rows, 7)))):
        is_class = not has_fractions and max(eighth, default=-1) >= 0
        roles[7] = CLASS if is_class else NOTHING  # a position in the world, or -1 for none
        if is_class:
            roles |= _boxmot_scores(rows)
    return roles


def _boxmot_scores(rows: list[list[str]]) -> dict[int, str]:
    """BoxMOT's files look like MOT's ground truth, which has a flag, a class from 1 and a visibility."""
    frames, flags, classes, ninth = (_numbers(rows, place) for place in (0, 6, 7, 8))
    if set(flags) == {0} and set(ninth) == {-1}:  # some versions cut every score to a whole number
        return {6: NOTHING}
    # Ground truth goes track by track, or has people who are wholly visible.
    is_by_frame = frames == sorted(frames) and len(set(frames)) < len(frames)
    if (
        set(flags) == {1}
        and ninth
        and all(0 < score < 1 for score in ninth)
        and (0 in classes or is_by_frame)
    ):
        return {6: NOTHING, 8: SCORE}
    return {}


def _by_heading(
    path: Path, meanings: Meanings, header: Layout, rows: list[list[str]], size_of: SizeOf
) -> dict[int, str]:
    named = dict(header.positions)
    _settle_scores(named)
    _name_by_values(named, header.header, rows)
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
    size_of = (lambda video_id: (1, 1)) if in_fractions else size_of
    if _has_centres(path, meanings, named, header.header, rows, size_of):
        named["centre-x"], named["centre-y"] = named.pop("x1"), named.pop("y1")
    if SECOND in named and FRAME in named:
        is_on_seconds = not any(second % 1 for second in _numbers(rows, named[SECOND]))
        del named[FRAME if in_fractions and is_on_seconds else SECOND]
    as_in_ava = in_fractions and VIDEO in named
    _settle_labels(named, rows, as_in_ava, meanings.subject)
    if as_in_ava and FRAME in named and SECOND not in named:
        named[UNSURE] = named.pop(FRAME)
    return {place: role for role, place in named.items()}


def _settle_scores(named: dict[str, int]) -> None:
    """Of two scores, a plain one is whichever the other is not. SCORE is then the action's."""
    if ACTION_SCORE in named:
        if SCORE in named:
            named.setdefault(BOX_SCORE, named[SCORE])
        named[SCORE] = named.pop(ACTION_SCORE)
    elif BOX_SCORE in named and named[BOX_SCORE] == named.get(SCORE):
        del named[BOX_SCORE]


def _name_by_values(named: dict[str, int], headings: list[str], rows: list[list[str]]) -> None:
    """A column of video files gives the movie, and the classes' names are surer than their numbers."""
    for place, heading in enumerate(headings):
        cells, numbers = _cells(rows, place), _cells(rows, named.get(CLASS))
        if place in named.values() or _are_numbers(cells):
            continue
        if all(map(VIDEO_SUFFIX.search, cells)):
            named.setdefault(VIDEO, place)
        elif plain_name(heading) in VAGUE_HEADINGS and ACTION not in named and _are_numbers(numbers):
            names, pairs = set(cells), set(zip(cells, numbers, strict=False))
            goes_with_numbers = 1 < len(names) == len(set(numbers)) == len(pairs)
            if goes_with_numbers or {"person", "pedestrian"} & set(map(plain_name, names)):
                named[CLASS] = place


def _has_centres(
    path: Path,
    meanings: Meanings,
    named: dict[str, int],
    headings: list[str],
    rows: list[list[str]],
    size_of: SizeOf,
) -> bool:
    """Ultralytics' x and y are a centre, and others' a corner. Unless the file shows which, the user says."""
    places = [named[role] for role in ("x1", "y1", "width", "height") if role in named]
    names = [headings[place] for place in places[:2]]
    if len(places) < len(BOX) or [plain_name(AFFIX.sub("", name)) for name in names] != ["x", "y"]:
        return False
    if "x-y" not in meanings.corrections.get(Kind.SETTING, {}):
        # After its box and score, MOT has a visibility or a position in the world, mostly -1.
        ends_as_mot = set(_numbers(rows, 8)) == {-1} or plain_name("".join(headings[8:])).startswith("vis")
        is_mot = places == [2, 3, 4, 5] and ends_as_mot
        if not rows or is_mot or meanings.corrections.get(Kind.COLUMN, {}).keys() >= set(names):
            return False
        if fitting := _only_fit(rows, places, named.get(VIDEO), size_of):
            return fitting == CENTRE
    doubt = "x and y may be a box's top left corner, or its centre as in Ultralytics' xywh"
    return meanings.choice(path, "x-y", UNSURE, (CORNER, CENTRE), doubt) == CENTRE


def _only_fit(rows: list[list[str]], places: list[int], video: int | None, size_of: SizeOf) -> str | None:
    """CORNER or CENTRE, if that keeps every box in the picture while the other puts many well outside."""
    spans: list[tuple[float, float, float]] = []
    for cells in rows:
        box = [number for place in places for number in _numbers([cells], place)]
        if len(box) == len(BOX) and (picture := size_of(next(iter(_cells([cells], video)), None))):
            spans += zip(box[:2], box[2:], picture, strict=True)
    at, size, side = np.reshape(spans, (-1, 3)).T
    outside = {CORNER: np.maximum(-at, at + size - side), CENTRE: size / 2 - np.minimum(at, side - at)}
    for one, other in permutations(outside):
        if all(outside[one] <= side / 100) and sum(outside[other] >= size / 4) > len(spans) / 10:
            return one
    return None


def _settle_labels(named: dict[str, int], rows: list[list[str]], as_in_ava: bool, subject: str) -> None:
    """Trackers say "label" for a class, and action datasets say "class" for an action."""
    if LABEL in named:
        place = named.pop(LABEL)
        cells = _cells(rows, place)
        if _are_numbers(cells):
            is_class = not as_in_ava and CLASS not in named and (SCORE in named or VIDEO not in named)
        else:
            is_class = any(is_person(cell) or is_thing(cell) or is_subject(cell, subject) for cell in cells)
        if is_class:
            named[CLASS] = place
        else:
            named.setdefault(ACTION, place)
    if as_in_ava and ACTION not in named and CLASS in named and _are_numbers(_cells(rows, named[CLASS])):
        named[ACTION] = named.pop(CLASS)


def _names(path: Path, layout: Layout, usual: dict[int, str], rows: list[list[str]]) -> list[str]:
    """A column goes by its heading, or else by its number from 1."""
    headings = layout.header or [""] * min(max(map(len, rows), default=0), layout.width)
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
