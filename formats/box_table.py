"""Tables of boxes for import: AVA's, MOT's, and whatever a tracker or a script writes under a header."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from core.errors import BadInput
from formats import ava
from formats.annotations import BOX, MAX_SECONDS, PERSON_SCORE, Annotations
from formats.box_columns import AXES, BOX_SCORE, CLASS, FRAME, SCORE, SECOND, VIDEO, Columns, find_columns
from formats.keyframe_boxes import Sampling, normalised, sampled, with_shapes
from formats.labelmap import MAX_LABELS
from formats.layout import Column
from formats.meanings import NOTHING, UNSURE, Kind, Meanings
from formats.span_table import MODEL
from formats.table import read_table, refuse
from formats.terms import (
    ACTION,
    NO_ANSWER,
    PEOPLE,
    PERSON_ID,
    class_meaning,
    means_people,
    of_people,
    with_action_ids,
)
from formats.text import plain_name

FRACTIONS, PIXELS = "fractions", "pixels"
PERCENT, UNSCALED = "percent", "unscaled"
AVA_NAMES = {
    VIDEO: "video_id",
    SECOND: "timestamp",
    **{side: side for side in BOX},
    ACTION: "action_id",
    PERSON_ID: "person_id",
    SCORE: "score",
}


@dataclass(frozen=True)
class Surroundings:
    """What is known of a table from outside it."""

    video_id: str
    width: float | None = None
    height: float | None = None
    class_names: Sequence[str] = ()  # of the classes from 1


def read_box_table(path: Path, sampling: Sampling, order: Sequence[str], known: Surroundings) -> Annotations:
    """`order` gives the roles of the columns if there is no header."""

    def size_of(video_id: str | None) -> tuple[float, float] | None:
        shape = sampling.shape_of(video_id or known.video_id)
        return (known.width or shape.width, known.height or shape.height) if shape else None

    columns = find_columns(path, sampling.meanings, order, size_of)
    roles = columns.layout.positions.keys()
    if not columns.first_rows:
        raise BadInput(f"{path.name} holds no boxes.")
    has_avas_columns = AVA_NAMES.keys() >= roles >= {VIDEO, SECOND, *BOX}
    # With seconds, a box in pixels is refused until the user says so: the picture's size would be a guess.
    in_fractions = SECOND in roles and _coordinates(path, sampling.meanings, FRACTIONS) == FRACTIONS
    if in_fractions and has_avas_columns and not any(map(columns.holds_text, (ACTION, PERSON_ID))):
        annotations = _read_ava(path, columns)
        rows, notes = _less_model_labels(path, annotations.rows, columns)
        annotations = replace(annotations, rows=rows, notes=(*annotations.notes, *notes))
        return replace(
            annotations, rows=_with_scaled_scores(path, annotations.rows, columns, sampling.meanings)
        )
    rows, of_model = _less_model_labels(path, _rows(path, columns, known), columns)
    rows, notes = _wanted(path, rows, sampling, known)
    notes += of_model
    rows = _with_scaled_scores(path, rows, columns, sampling.meanings)
    if PERSON_SCORE in rows:
        rows = _with_scaled_scores(path, rows, columns, sampling.meanings, PERSON_SCORE)
    if rows.is_empty():
        raise BadInput(f"{path.name} holds no boxes, or only ones that are flagged 0, to be ignored.")
    annotations = placed(path, rows, sampling, notes)
    if ACTION not in roles or columns.holds_text(ACTION):
        return annotations
    if not all(name.isdigit() for name in annotations.label_names.values()):
        raise BadInput(f"{path.name} gives actions both by id and as the names of classes. Choose one.")
    return with_action_ids(annotations)


def _less_model_labels(path: Path, rows: pl.DataFrame, columns: Columns) -> tuple[pl.DataFrame, list[str]]:
    """Tercet's own table marks them. Their keyframes go whole, or those individuals would seem absent."""
    headings = [plain_name(heading) for heading in columns.layout.header]
    if "source" not in headings or ACTION not in columns.layout.positions:
        return rows, []
    layout = replace(columns.layout, positions={"source": headings.index("source")})
    sources = read_table(path, [Column("source", required=False)], layout=layout)
    marked = rows.join(sources.filter(pl.col("source").str.contains(MODEL)), "line", "semi")
    if marked.is_empty():
        return rows, []
    keyframe = [name for name in ("video_id", "time_ms", SECOND, FRAME) if name in rows]
    kept = rows.join(marked, keyframe, "anti", maintain_order="left")
    if kept.is_empty():
        raise BadInput(f"{path.name} holds only keyframes that a model labelled, which are not ground truth.")
    return kept, [f"Left out {marked.n_unique(keyframe):,} of the keyframes, which a model labelled."]


def _coordinates(path: Path, meanings: Meanings, default: str) -> str:
    return meanings.take(path, Kind.SETTING, "coordinates", default, (FRACTIONS, PIXELS)).taken


def _with_scaled_scores(
    path: Path, rows: pl.DataFrame, columns: Columns, meanings: Meanings, name: str = SCORE
) -> pl.DataFrame:
    """Percent become fractions. MOT's detectors have scales of their own, which can look like percent."""
    scores = pl.col(name).filter(pl.col(name) != -1).round(2)  # trackers write -1 for none
    low, high = rows.select(low=scores.min(), high=scores.max()).row(0)
    if high is None or 0 <= low <= high <= 1:
        return rows
    is_mot = FRAME in rows and not columns.layout.header
    default = PERCENT if low >= 0 and 50 < high <= 100 and not is_mot else UNSURE
    doubt = (
        f"the scores run from {low:g} to {high:g}. They may be percent, or on a detector's own scale, "
        "to be left unscaled and compared with the setting least-score"
    )
    is_percent = meanings.choice(path, "scores", default, (PERCENT, UNSCALED), doubt) == PERCENT
    return rows.with_columns(pl.col(name) / 100) if is_percent else rows


def _read_ava(path: Path, columns: Columns) -> Annotations:
    positions = {AVA_NAMES[role]: place for role, place in columns.layout.positions.items()}
    annotations = ava.read_ava(path, replace(columns.layout, positions=positions))
    rows = annotations.rows
    if rows.is_empty():
        raise BadInput(f"{path.name} holds no boxes.")
    # One whole number on every row, as scripts write for want of ids or scores, says nothing.
    scores = rows["score"].drop_nulls()
    if scores.n_unique() == 1 and not scores[0] % 1:
        rows = rows.with_columns(score=pl.lit(None, pl.Float64))
    if annotations.notes and PERSON_ID in columns.meanings:  # the whole column showed that it holds no ids
        columns.meanings[PERSON_ID].taken = SCORE if rows["score"].count() else NOTHING
    return replace(annotations, rows=rows)


def _rows(path: Path, columns: Columns, known: Surroundings) -> pl.DataFrame:
    """In the names of `sampling.PIXEL_SCHEMA`, with the frames as the file counts them."""
    roles = columns.layout.positions.keys()
    table = read_table(path, [_column(role, columns) for role in roles], layout=columns.layout)
    absent = {VIDEO: pl.lit(known.video_id), SCORE: pl.lit(None, pl.Float64)}
    absent |= dict.fromkeys((ACTION, CLASS, PERSON_ID), pl.lit(None, pl.Int64))
    table = table.with_columns(**{role: value for role, value in absent.items() if role not in roles})
    (x1, x2), (y1, y2) = (_ends(table, *axis) for axis in AXES)
    person, action = pl.col(PERSON_ID), pl.col(ACTION)
    if columns.holds_text(PERSON_ID):
        person = pl.when(~person.str.to_lowercase().is_in(NO_ANSWER)).then(person)
        person = person.rank("dense").cast(pl.Int64) - 1
    if not columns.holds_text(ACTION):
        action = pl.when(action >= 0).then(action)
    rows = table.select(
        *(FRAME if FRAME in roles else SECOND, CLASS, SCORE, "line"),
        *([pl.col(BOX_SCORE).alias(PERSON_SCORE)] if BOX_SCORE in roles else []),
        **dict(zip(BOX, (x1, y1, x2, y2), strict=True)),
        video_id=VIDEO,
        label=action.cast(pl.String),
        person_id=pl.when(person >= 0).then(person),  # trackers write -1 for none
        width=pl.lit(known.width, pl.Float64),
        height=pl.lit(known.height, pl.Float64),
    )
    is_inverted = (pl.col("x1") > pl.col("x2")) | (pl.col("y1") > pl.col("y2"))
    cause = "the box {x1}, {y1}, {x2}, {y2} ends before it starts. Check which columns are corners or sizes."
    refuse(path, rows, is_inverted, cause)
    return rows


def _column(role: str, columns: Columns) -> Column:
    is_optional = role in (ACTION, CLASS, PERSON_ID, SCORE, BOX_SCORE)
    if role == VIDEO or (is_optional and role not in (SCORE, BOX_SCORE) and columns.holds_text(role)):
        return Column(role, required=not is_optional)
    is_whole = role in (FRAME, ACTION, CLASS, PERSON_ID)
    return Column(
        role, "integer" if is_whole else "number", required=not is_optional, may_say_none=role == PERSON_ID
    )


def _ends(table: pl.DataFrame, start: str, end: str, centre: str, size: str) -> tuple[pl.Expr, pl.Expr]:
    """Along one axis, from any two of its four columns."""
    first, second = [role for role in (start, end, centre, size) if role in table][:2]
    along = {start: 0, centre: 0.5, end: 1}
    if second == size:
        length = pl.col(size)
    else:
        length = (pl.col(second) - pl.col(first)) / (along[second] - along[first])
    low = pl.col(first) - along[first] * length
    return low, pl.col(end) if end in table else low + length


def _wanted(
    path: Path, rows: pl.DataFrame, sampling: Sampling, known: Surroundings
) -> tuple[pl.DataFrame, list[str]]:
    """Less the rows that are flagged to be ignored, or of other things than people."""
    notes, count = [], rows.height
    # In MOT's ground truth it is a flag.
    if PERSON_SCORE not in rows and rows[SCORE].is_in([-1.0, 0.0, 1.0]).all():
        rows = rows.filter(pl.col(SCORE).ne_missing(0)).with_columns(score=pl.lit(None, pl.Float64))
    if rows.height < count:
        notes.append(f"Left out {count - rows.height:,} rows flagged 0.")
    if not rows[CLASS].count():
        return rows, notes
    values = rows[CLASS].drop_nulls().unique().sort().to_list()
    if len(values) > MAX_LABELS:
        raise BadInput(f"{path.name} has more than {MAX_LABELS:,} classes. Check which column is the class.")
    listed = dict(enumerate(known.class_names, 1))
    names = {value: listed.get(value) or str(value) for value in values}
    # Detectors trained on COCO count from 0 or from 1, and people come first, as they do in MOT.
    # Among several numbers, only the user knows that of any other subject.
    subject, first, uses = sampling.meanings.subject, 0 if 0 in values else 1, {}
    person = first if len(values) == 1 or means_people(subject) else None
    for value, name in names.items():
        if isinstance(value, str) or value in listed:
            uses[name] = class_meaning(path, sampling.meanings, name, names.values(), sampling.actions)
        else:
            default = PEOPLE if value in (-1, person) else NOTHING
            uses[name] = sampling.meanings.take(path, Kind.CLASS, name, default, (PEOPLE, NOTHING)).taken
    rows, left_out = of_people(
        path, rows.with_columns(pl.col(CLASS).replace_strict(names, default=None)), uses, subject
    )
    return rows, notes + left_out


def placed(path: Path, rows: pl.DataFrame, sampling: Sampling, notes: list[str]) -> Annotations:
    fits = pl.all_horizontal(pl.col(BOX).is_between(*ava.COORDINATE_RANGE))
    usual = FRACTIONS if SECOND in rows or rows.select(fits.all()).item() else PIXELS
    if _coordinates(path, sampling.meanings, usual) == FRACTIONS:
        refuse(path, rows, ~fits, "the box {x1}, {y1}, {x2}, {y2} seems to be in pixels, not from 0 to 1.")
        rows = rows.with_columns(width=1.0, height=1.0, in_fractions=True)
    if FRAME in rows:
        rows, counted_from = from_first_frame(path, rows, sampling.meanings)
        is_tubes = rows["label"].count() and not rows[SCORE].count()
        found = sampled(path, with_sole_actors(rows) if is_tubes else rows, sampling, notes + counted_from)
        return replace(found, actors_only=bool(is_tubes) and not rows["person_id"].count())
    cause = f"the timestamp {{second}} is not a number of seconds from 0 to {MAX_SECONDS:,}."
    refuse(path, rows, ~pl.col(SECOND).is_between(0, MAX_SECONDS), cause)
    if "in_fractions" not in rows:
        rows, unknown = with_shapes(path, rows, sampling)
        notes += unknown
    return normalised(rows.with_columns(time_ms=(pl.col(SECOND) * 1000).round().cast(pl.Int64)), notes)


def from_first_frame(path: Path, rows: pl.DataFrame, meanings: Meanings) -> tuple[pl.DataFrame, list[str]]:
    """With frames from 0. A file counts them from 1, unless it has a frame 0."""
    first = meanings.number(path, "first-frame", 0 if rows[FRAME].min() == 0 else 1)
    refuse(path, rows, pl.col(FRAME) < first, f"frames count from {first:g}, but this is frame {{frame}}.")
    notes = [] if first == 1 else [f"Took its frames to count from {first:g}."]
    return rows.with_columns(pl.col(FRAME) - first), notes


def with_sole_actors(rows: pl.DataFrame) -> pl.DataFrame:
    """Action tubes often have no ids, but a movie that never shows two boxes at once has one actor."""
    boxes, frames = pl.struct(FRAME, *BOX).n_unique(), pl.col(FRAME).n_unique()
    is_solo = ((boxes == frames) & pl.col("person_id").is_null().all()).over("video_id")
    return rows.with_columns(person_id=pl.when(is_solo).then(0).otherwise("person_id"))
