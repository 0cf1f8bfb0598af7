"""Reads every file of an import into one table of people, in the project's names and numbers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from core.boxes import MOST_BOXES, WHOLE_PICTURE
from core.errors import BadInput
from core.names import name_key
from formats.annotations import (
    BOX,
    KEYFRAME,
    KEYFRAME_SCHEMA,
    PART_ROWS,
    PERSON_SCORE,
    SCHEMA,
    keyframe_parts,
)
from formats.ava import read_exclusions
from formats.keyframe_boxes import MovieShape, Sampling, UnknownMovies
from formats.label_studio import REGIONS, TIMELINE
from formats.meanings import NOTHING, Kind, Meanings
from formats.memory import check_memory
from formats.recognise import Format, read_annotations, recognise
from formats.terms import is_person
from formats.text import bad_line, shown
from movies.plans import MAX_DURATION_MS
from projects.models import Project
from releases.imports.names import LabelNames, MovieNames, near_matches
from releases.imports.report import Choices, Report
from releases.imports.shapes import Shapes
from releases.imports.sources import EMPTY, EXCLUDED, TABLE, UNLABELLED, Source, on_movies_clocks
from releases.summary import counted

LEAST_SCORE = 0.5
PERSON = [*KEYFRAME, "printed"]
_thousandths = [(pl.col(side).round(3) * 1000).round().cast(pl.Int64) for side in BOX]
# A box as AVA's files print it. Rows that agree in this are one person, but see `_with_twins`.
PRINTED = pl.sum_horizontal(side * 1001**place for place, side in enumerate(_thousandths)).alias("printed")
# In a whole scene everyone has the same box, so their ids tell them apart. These are below any box's.
FIRST_SCENE_PERSON = -2
SCENE_PERSON = (FIRST_SCENE_PERSON - pl.col("person_id")).alias("printed")
Found = list[tuple[Source, Format]]


@dataclass(frozen=True)
class Contents:
    # PERSON, BOX, person_id (null without one), labels (a list), settled (the labels are ground truth),
    # and score, which only a detector's boxes have. A keyframe has those alone, or none.
    people: pl.DataFrame
    empty: pl.DataFrame
    excluded: pl.DataFrame
    # An export's exclusions, which are mostly keyframes that nobody had finished.
    unsettled: pl.DataFrame
    # For every movie that is named. None where neither the user nor a file's name gives one.
    splits: dict[str, str | None]
    is_scene: bool = False  # every box is the whole picture, and `printed` is SCENE_PERSON

    @classmethod
    def without_keyframes(cls, splits: dict[str, str | None]) -> "Contents":
        none = pl.DataFrame(schema=KEYFRAME_SCHEMA)
        nobody = _people_of(pl.DataFrame(schema={**SCHEMA, "settled": pl.Boolean}), none, Counter())
        return cls(nobody, none, none, none, splits)


def recognised(sources: Sequence[Source], meanings: Meanings) -> Found:
    return [(source, _format_of(source, meanings)) for source in sources if not _is_blank(source)]


def _format_of(source: Source, meanings: Meanings) -> Format:
    """A table holds spans once the user names a column of starts. Label Studio's JSON may hold both kinds."""
    if "start" in meanings.corrections.get(Kind.COLUMN, {}).values() and _is_table(source):
        return Format.SPAN_TABLE
    found, regions = recognise(source.path), meanings.corrections.get(Kind.SETTING, {}).get(REGIONS)
    return Format.TIMELINE_LABELS if found == Format.LABEL_STUDIO and regions == TIMELINE else found


def _is_table(source: Source) -> bool:
    return source.path.suffix.lower() in (".csv", ".tsv", ".txt")


def read_label_maps(found: Found, labels: LabelNames) -> None:
    """They come first, the fullest of them leading, since the other files depend on them."""
    maps = [source.path for source, kind in found if kind == Format.LABEL_MAP]
    for path in sorted(maps, key=lambda path: -path.stat().st_size):
        labels.read_map(path)


def check_corrections(choices: Choices) -> list[str]:
    """Notes on those that fit nothing in the files."""
    if (unused := choices.meanings.unused()) and not choices.has_preview:
        raise BadInput(unused[0])
    return unused


class Reader:
    def __init__(self, labels: LabelNames, movies: MovieNames, choices: Choices, report: Report) -> None:
        self._labels, self._movies, self._choices, self._report = labels, movies, choices, report
        self._shapes = Shapes(movies.movies)
        self._splits: dict[str, str | None] = {}
        self._rows = [pl.DataFrame(schema={**SCHEMA, "settled": pl.Boolean})]
        none = pl.DataFrame(schema=KEYFRAME_SCHEMA)
        self._empty, self._excluded, self._unsettled = [none], [none], [none]

    def read(self, found: Found, project: Project) -> Contents:
        check_memory([source.path for source, kind in found if kind == Format.AVA])
        read_label_maps(found, self._labels)
        vocabulary, refusals = list(self._labels.names.values()), []
        for source, kind in found:
            name = "empty keyframes" if kind == Format.EXCLUSIONS and _lists_empty(source) else kind
            self._report.files.append(f"{source.path.name}: {name}")
            try:
                if kind == Format.EXCLUSIONS:
                    self._read_keyframes(source)
                elif kind != Format.LABEL_MAP:
                    self._read_boxes(source)
            except UnknownMovies as refusal:  # read on, so that every file's movie can be chosen at once
                refusals.append(str(refusal))
        meanings = self._choices.meanings
        near = near_matches(meanings, Kind.VIDEO, self._movies.movies)
        if refusals:
            raise BadInput(" ".join([refusals[0], *near]))
        self._report.notes += self._labels.settle_vocabulary(found[0][0].path) if found else []
        unused = check_corrections(self._choices)
        self._labels.default_to_ava()
        near += near_matches(meanings, Kind.ACTION, vocabulary)
        self._report.notes += self._labels.notes + near + unused

        is_scene = self._is_scene(project, any(source.from_export for source, _ in found))
        people = self._people(SCENE_PERSON if is_scene else PRINTED)
        empty = pl.concat(self._empty).unique()
        for part in people.select(KEYFRAME).iter_slices(PART_ROWS):
            empty = empty.join(part, on=KEYFRAME, how="anti")
        if self._choices.proposals and empty.height:
            self._report.notes.append(
                f"Left {counted(empty.height, 'empty keyframe')} for annotators to check from the start."
            )
            empty = empty.clear()
        return Contents(
            people, empty, pl.concat(self._excluded), pl.concat(self._unsettled), self._splits, is_scene
        )

    def _read_keyframes(self, source: Source) -> None:
        keyframes = self._placed(source, read_exclusions(source.path))
        excluded = self._unsettled if source.from_export else self._excluded
        (self._empty if _lists_empty(source) else excluded).append(keyframes)

    def _read_boxes(self, source: Source) -> None:
        path, movies = source.path, set()

        def shape_of(given: str) -> MovieShape | None:
            movies.add(name := self._movies.movie_for(path, given))
            return self._shapes.of(name)

        actions = {name_key(name) for name in self._labels.names.values()}
        sampling = Sampling(shape_of, meanings=self._choices.meanings, actions=actions)
        try:
            annotations = read_annotations(path, sampling, self._choices.movie or None)
        except UnknownMovies:
            if movies == {NOTHING}:
                return
            raise
        name = source.path.name
        self._report.notes += [note if name in note else f"{name}: {note}" for note in annotations.notes]
        rows = self._labels.numbered(path, annotations)
        # One animal in a cage is all that there is to box.
        self._labels.files.actors_only |= annotations.actors_only and is_person(sampling.meanings.subject)
        rows = self._without_weak(path, rows, has_names=bool(annotations.label_names))
        is_truth = pl.col("action_id").is_not_null() | (source.role == UNLABELLED)
        rows = pl.concat([rows, annotations.empty_keyframes], how="diagonal")
        rows = self._placed(source, rows).with_columns(settled=is_truth & (not self._choices.proposals))
        if rows["score"].count():  # a file's other people on a labelled keyframe are as sure
            rows = rows.with_columns(pl.when(~pl.col("settled").any().over(KEYFRAME)).then("score"))
        self._rows.append(rows.drop_nulls("x1").select(self._rows[0].columns))
        self._empty.append(rows.filter(pl.col("x1").is_null()).select(KEYFRAME))

    def _without_weak(self, path: Path, rows: pl.DataFrame, has_names: bool) -> pl.DataFrame:
        """A score is its label's, as a model scores every class on every box. With none it is the box's."""
        if PERSON_SCORE in rows and self._choices.proposals:
            rows = self._without_weak_people(path, rows)
        if not rows["score"].count():
            return rows
        least = self._choices.meanings.number(path, "least-score", LEAST_SCORE)
        if least > 1 and (rows["score"] <= 1).all():
            raise BadInput(f"The least-score for {path.name} should be from 0 to 1, such as 0.5 for 50%.")
        is_weak, has_label = (pl.col("score") < least).fill_null(False), pl.col("action_id").is_not_null()
        labels, boxes = rows.select(
            labels=(is_weak & has_label).sum(), boxes=(is_weak & ~has_label).sum()
        ).row(0)
        # Ground truth in AVA's layout often keeps the detector's score. Beside a name, it is that name's.
        is_models = labels or (has_names and rows.select((has_label & (pl.col("score") < 1)).any()).item())
        if is_models and not self._choices.proposals:
            raise BadInput(
                f"{path.name} holds a model's scores, not ground truth. Import it as proposals. "
                "If people chose its labels, leave out its column of scores."
            )
        self._report.notes += [
            f"{path.name}: Left out {counted(count, what)} scored under {least:g}."
            for count, what in ((labels, "label"), (boxes, "box"))
            if count
        ]
        return rows.filter(has_label | ~is_weak).with_columns(pl.when(~is_weak).then("action_id"))

    def _without_weak_people(self, path: Path, rows: pl.DataFrame) -> pl.DataFrame:
        """Where the person has a score of their own, it decides on the box, however sure the action."""
        least = self._choices.meanings.number(path, "least-score", LEAST_SCORE)
        person = pl.col(PERSON_SCORE).replace(-1, None)
        is_weak = (person < least).fill_null(False)
        if boxes := rows.filter(is_weak).n_unique([*KEYFRAME, *BOX]):
            self._report.notes.append(
                f"{path.name}: Left out {counted(boxes, 'box')} scored under {least:g}."
            )
        of_label = pl.when(pl.col("action_id").is_not_null()).then("score")
        return rows.filter(~is_weak).with_columns(score=pl.coalesce(of_label, person, "score"))

    def _placed(self, source: Source, rows: pl.DataFrame) -> pl.DataFrame:
        """With the project's names for its movies, whose split is noted."""
        path, rows = source.path, on_movies_clocks(source, rows)
        ids = rows["video_id"].unique(maintain_order=True)
        if (late := rows.filter(pl.col("time_ms") >= MAX_DURATION_MS)).height:
            first = late.row(0, named=True)
            cause = f"second {first['time_ms'] // 1000:,} is past 48 hours, the longest that a movie can be."
            raise bad_line(path, first.get("line"), cause)
        if self._choices.movie and len(ids) > 1:
            raise BadInput(f"{path.name} covers {len(ids):,} movies, so it cannot be given to one.")
        names = self._movies.renaming(path, ids)
        split = self._choices.split or source.split
        for name in filter(None, names.values()):
            earlier = self._splits.get(name)
            if split and earlier and split != earlier:
                raise BadInput(
                    f"{path.name} puts {shown(name)} in {split}, but another file has it in {earlier}."
                )
            self._splits[name] = split or earlier
        altered = {given: name for given, name in names.items() if given != name}
        if not altered:
            return rows
        return rows.with_columns(pl.col("video_id").replace(altered)).filter(pl.col("video_id") != NOTHING)

    def _is_scene(self, project: Project, has_export: bool) -> bool:
        """Whether the boxes are a whole-scene project's. A new project follows such an export."""
        is_whole = pl.all_horizontal(
            pl.col(name) == side for name, side in zip(BOX, WHOLE_PICTURE, strict=True)
        )
        fits = (is_whole & pl.col("person_id").is_not_null() & pl.col("score").is_null()).all()
        files = [rows for rows in self._rows if rows.height]
        if not files or not (project.whole_scene or (has_export and not project.pk)):
            return False
        is_scene = all(rows.select(fits).item() for rows in files)
        if project.whole_scene and not is_scene:
            raise BadInput(
                "This project labels whole scenes, and the files hold boxes. Import them into another "
                "project, or import spans here, as a table of movie, start, end and label."
            )
        return is_scene

    def _people(self, identity: pl.Expr) -> pl.DataFrame:
        rows, empty = pl.concat(self._rows), pl.concat(self._empty)
        self._rows.clear()
        counts: Counter[str] = Counter()
        people = pl.concat(_people_of(part, empty, counts, identity) for part in keyframe_parts(rows))
        self._report.notes += [note.format(counted(count, "box")) for note, count in counts.items() if count]
        return people


def _people_of(
    rows: pl.DataFrame, empty: pl.DataFrame, counts: Counter[str], identity: pl.Expr = PRINTED
) -> pl.DataFrame:
    """Of some whole keyframes. It `counts` the boxes that it drops or alters, by the note that says so."""
    # Not in the aggregation: there, or on its lists, this takes several times as long.
    is_label = pl.col("action_id").is_not_null() & pl.struct(*PERSON, "twin", "action_id").is_first_distinct()
    people = (
        _with_twins(rows.with_columns(identity))
        .with_columns(is_label=is_label)
        .group_by(*PERSON, "twin", maintain_order=True)
        .agg(
            pl.col(BOX).first(),
            pl.col("person_id").min(),
            pl.col("settled").any(),
            pl.col("score").max(),
            is_scored=pl.col("score").null_count() == 0,
            labels=pl.col("action_id").filter("is_label"),
        )
        .with_columns(pl.when("is_scored").then("score"))
        .drop("twin")
    )
    left, top, right, bottom = _thousandths
    visible = people.filter(left < right, top < bottom)
    counts["Left out {} too thin to write down."] += people.height - visible.height
    people = visible
    if people["is_scored"].any():  # beside people who are known, a detector's would be the same ones again
        certain, scored = people.filter(~pl.col("is_scored")), people.filter("is_scored")
        unknown = scored.join(pl.concat([certain.select(KEYFRAME), empty]), on=KEYFRAME, how="anti")
        counts["Left out {} with a score, on keyframes whose people are known."] += len(scored) - len(unknown)
        people = pl.concat([certain, unknown]).sort(PERSON)
    _limit_crowds(people)
    # A tracklet has one box on each keyframe.
    is_repeat = pl.col("person_id").is_not_null() & ~pl.struct(*KEYFRAME, "person_id").is_first_distinct()
    repeats = people.select(is_repeat.sum()).item()
    counts["Unlinked {} whose person id is also someone else's on that keyframe."] += repeats
    people = people.drop("is_scored")
    return people.with_columns(pl.when(~is_repeat).then("person_id")) if repeats else people


def _with_twins(rows: pl.DataFrame) -> pl.DataFrame:
    """`twin` is the id of someone who shares a box with another, from whom they are mostly apart.

    Other ids on one box are one person's: some tools give each action a track, or each row an id.
    """
    person = pl.col("person_id")
    boxes = rows.select(*PERSON, person).drop_nulls("person_id")
    shared = boxes.filter(person.min().over(PERSON) != person.max().over(PERSON)).unique()
    if shared.is_empty():
        return rows.with_columns(twin=pl.lit(None, pl.Int64))
    pair, boxes = ["video_id", "person_id", "other"], boxes.unique()
    pairs = shared.join(shared.rename({"person_id": "other"}), PERSON).filter(person < pl.col("other"))
    together = pairs.select(pair).unique().join(boxes, ["video_id", "person_id"])
    together = together.join(boxes.rename({"person_id": "other", "printed": "others"}), [*KEYFRAME, "other"])
    apart = together.group_by(pair).agg(apart=(pl.col("printed") != pl.col("others")).mean() > 0.5)
    twins = apart.filter("apart").select("video_id", person_id="other", twin="other").unique()
    return rows.join(twins, ["video_id", "person_id"], "left", maintain_order="left")


def _limit_crowds(people: pl.DataFrame) -> None:
    crowded = people.group_by(KEYFRAME).len().filter(pl.col("len") > MOST_BOXES).sort(KEYFRAME)
    if crowded.height:
        name, time_ms, count = crowded.row(0)
        raise BadInput(
            f"The files put {count:,} people on {shown(name)} at {time_ms / 1000:g} s. "
            f"A keyframe holds at most {MOST_BOXES}."
        )


def _is_blank(source: Source) -> bool:
    """An export writes a split's table and exclusions even when they have no rows."""
    may_be = source.from_export or EXCLUDED in source.path.name
    return may_be and source.path.is_file() and not source.path.stat().st_size


def _lists_empty(source: Source) -> bool:
    """Empty keyframes are written just as excluded ones are, so only the name tells."""
    return EMPTY in source.path.name or (source.from_export and source.role == TABLE)
