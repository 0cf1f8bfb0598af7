"""Compares the files with the project, keyframe by keyframe, and decides what to store. It stores nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl
from django.db import transaction

from formats.annotations import KEYFRAME
from formats.errors import BadInput
from formats.text import shown
from movies.models import Keyframe, Movie, Split
from projects.models import Project
from projects.vocabulary import NewLabel, add_labels
from releases.importing.naming import LabelNames, MovieNames
from releases.importing.reading import PERSON, Contents, Reader
from releases.importing.report import Choices, Report, named
from releases.importing.sources import Source
from releases.importing.stored import last_submissions, stored_work
from releases.summary import counted

MOST_MOVIES = 500_000
# Publishing rewrites each box and keyframe that joins a movie of the project, while saves wait.
MOST_JOINING = 1_500_000
PIECE_MOVIES, PIECE_PEOPLE = 500, 50_000
# Beside labels, which are from 0, what can be known of a person. Person ids count down from FIRST_ID.
EXISTS, SETTLED, FIRST_ID = -1, -2, -3
NOBODY = -1


@dataclass(frozen=True)
class Piece:
    """What to store on a few whole movies."""

    splits: dict[str, str]
    # KEYFRAME, filled (it takes the file's people, or has nobody) and excluded.
    keyframes: pl.DataFrame
    # As `Contents` has them, plus `person`, the id to store.
    people: pl.DataFrame


@dataclass(frozen=True)
class Plan:
    project: Project  # unsaved if the import creates it
    new_labels: list[NewLabel]
    label_ids: dict[int, int]  # of the labels that it had, by number
    known_movies: dict[str, Movie]  # those that the files name
    moves: dict[int, str]  # new splits, by movie id
    submissions: dict[int, int]
    pieces: list[Piece]
    report: Report


def make_plan(project: Project, sources: Sequence[Source], choices: Choices) -> Plan:
    saved = project if project.pk else None
    report = Report(new_project=not saved)
    label_ids = dict(project.labels.values_list("number", "pk")) if saved else {}
    submissions = last_submissions(project.movies.all()) if saved else {}
    labels, movies = LabelNames(saved), MovieNames(saved)
    contents = Reader(labels, movies, project.interval_ms, choices, report).read(sources)
    if len(contents.splits) > MOST_MOVIES:
        raise BadInput(f"The files name more than {MOST_MOVIES:,} movies. Import them in parts.")
    _try_labels(saved, labels.new)
    report.new_labels = [label.name for label in labels.new]

    known = {name: movies.movies[name] for name in contents.splits if name in movies.movies}
    moves = _moves(known, contents.splits)
    report.moved_movies = dict(Counter(moves.values()))
    pieces = [_plan_piece(part, known, choices.replace, report) for part in _parts(contents)]
    new = (split for piece in pieces for name, split in piece.splits.items() if name not in known)
    report.new_movies = dict(Counter(new))
    _limit_joining(pieces, known)
    report.notes += _beyond_footage(contents.people, known)
    return Plan(project, labels.new, label_ids, known, moves, submissions, pieces, report)


def _try_labels(project: Project | None, labels: list[NewLabel]) -> None:
    """So that a preview refuses what the vocabulary would."""
    if labels:
        with transaction.atomic():
            add_labels(project or Project.objects.create(), labels)
            transaction.set_rollback(True)


def _limit_joining(pieces: list[Piece], known: dict[str, Movie]) -> None:
    rows = 0
    for piece in pieces:
        joins = pl.col("video_id").is_in([name for name in piece.splits if name in known])
        rows += piece.keyframes.filter(joins).height + piece.people.filter(joins).height
    if rows > MOST_JOINING:
        raise BadInput(
            f"One import can add {MOST_JOINING:,} boxes and keyframes to movies that the project "
            "already has. Import the files in parts."
        )


def _moves(known: dict[str, Movie], splits: dict[str, str | None]) -> dict[int, str]:
    moves = {}
    for name, movie in known.items():
        if (split := splits[name]) and split != movie.split:
            if movie.group or movie.keyframes.filter(checked=True).exists():
                raise BadInput(
                    f"{shown(name)} is already in use in the {movie.split} split, so it cannot be imported "
                    f"into {split}. Choose {movie.split}, or move the movie in the admin first."
                )
            moves[movie.pk] = split
    return moves


def _beyond_footage(people: pl.DataFrame, known: dict[str, Movie]) -> list[str]:
    spans = [
        (name, *(movie.window or (0, movie.duration_ms)))
        for name, movie in known.items()
        if movie.window or movie.duration_ms
    ]
    schema = {"video_id": pl.String, "start": pl.Int64, "end": pl.Int64}
    keyframes = people.select(KEYFRAME).join(pl.DataFrame(spans, schema, orient="row"), on="video_id")
    beyond = keyframes.filter(~pl.col("time_ms").is_between("start", "end", closed="left")).unique()
    if beyond.is_empty():
        return []
    return [
        f"Nobody can see or label {counted(beyond.height, 'keyframe')} outside the footage of "
        f"{named(beyond['video_id'].unique().sort())}. Check that the times count from the video's start."
    ]


def _parts(contents: Contents) -> Iterator[Contents]:
    sizes = dict(contents.people["video_id"].value_counts().iter_rows())
    groups: list[dict[str, str | None]] = []
    size = 0
    for name, split in contents.splits.items():
        if not groups or size >= PIECE_PEOPLE or len(groups[-1]) == PIECE_MOVIES:
            groups.append({})
            size = 0
        groups[-1][name] = split
        size += sizes.get(name, 0)
    places = {name: place for place, group in enumerate(groups) for name in group}
    place = pl.col("video_id").replace_strict(places, return_dtype=pl.Int64).alias("place")
    tables = (contents.people, contents.empty, contents.excluded, contents.unsettled)
    parted = [t.with_columns(place).partition_by("place", as_dict=True, include_key=False) for t in tables]
    for number, group in enumerate(groups):
        people, empty, excluded, unsettled = (
            parts.pop((number,), table.clear()) for parts, table in zip(parted, tables, strict=True)
        )
        yield Contents(people, empty, excluded, unsettled, group)


def _plan_piece(contents: Contents, known: dict[str, Movie], replace: bool, report: Report) -> Piece:
    stored, stored_people = stored_work([known[name] for name in contents.splits if name in known])
    keyframes = _decided(contents, stored, stored_people, replace)
    taken = keyframes.filter(pl.col("filled") | pl.col("excluded"))
    filled = taken.filter("filled")
    people = contents.people.join(filled, on=KEYFRAME, how="semi").sort(PERSON)
    people = _with_persons(people, stored_people.join(filled, on=KEYFRAME, how="anti"))

    sizes = people["labels"].list.len()
    report.keyframes += filled.height
    report.empty_keyframes += filled.height - people.select(KEYFRAME).unique().height
    report.excluded_keyframes += int(taken["excluded"].sum())
    report.replaced_keyframes += int(filled["checked"].sum())
    report.boxes += people.height
    report.boxes_to_label += int(((sizes == 0) & ~people["settled"]).sum())
    report.labels += int(sizes.filter(people["settled"]).sum())
    report.proposals += int(sizes.filter(~people["settled"]).sum())
    left_alone = dict(keyframes["left_alone"].value_counts().iter_rows())
    report.unchanged += left_alone.get("unchanged", 0)
    report.worked_on += left_alone.get("worked_on", 0)
    report.conflicting += left_alone.get("conflicting", 0)

    names = taken["video_id"].unique().sort()
    splits = {name: contents.splits[name] or Split.TRAIN.value for name in names}
    return Piece(splits, taken.select(*KEYFRAME, "filled", "excluded").sort(KEYFRAME), people)


def _decided(
    contents: Contents, stored: pl.DataFrame, stored_people: pl.DataFrame, replace: bool
) -> pl.DataFrame:
    """Every keyframe of the files: whether it is filled, whether it is excluded, or why it is left alone."""
    imported = stored.filter("checked", ~pl.col("worked_on")).select(KEYFRAME)
    theirs = _facts(contents.people.join(imported, on=KEYFRAME, how="semi"), contents.empty)
    ours = _facts(
        stored_people.join(imported, on=KEYFRAME, how="semi"),
        imported.join(stored_people, on=KEYFRAME, how="anti"),
    )
    marks = {
        "given": pl.concat([contents.people.select(KEYFRAME), contents.empty]),
        "barred": contents.excluded,
        "unsettled": contents.unsettled,
        "adds": theirs.join(ours, on=theirs.columns, how="anti"),
        "drops": ours.join(theirs, on=theirs.columns, how="anti"),
    }
    keyframes = pl.concat([marks["given"], contents.excluded, contents.unsettled]).unique()
    for name, marked in marks.items():
        marked = marked.select(KEYFRAME).unique().with_columns(pl.lit(True).alias(name))
        keyframes = keyframes.join(marked, on=KEYFRAME, how="left")
    keyframes = keyframes.join(stored, on=KEYFRAME, how="left").with_columns(
        pl.col(pl.Boolean).fill_null(False)
    )

    given, barred, unsettled, adds, drops = map(pl.col, marks)
    worked_on, is_new = pl.col("worked_on"), pl.col("status").is_null()
    supersedes = (adds | drops) if replace else (adds & ~drops)
    filled = given & ~worked_on & (~pl.col("checked") | supersedes)
    is_open = pl.col("status").eq_missing(Keyframe.Status.OPEN.value)
    excluded = (is_new & (barred | unsettled)) | (is_open & barred & ~worked_on)
    left_alone = (
        pl.when(worked_on & (given | barred))
        .then(pl.lit("worked_on"))
        .when(given & ~filled & adds)
        .then(pl.lit("conflicting"))
        .when(~filled & ~excluded)
        .then(pl.lit("unchanged"))
    )
    return keyframes.select(*KEYFRAME, "checked", filled=filled, excluded=excluded, left_alone=left_alone)


def _facts(people: pl.DataFrame, empty: pl.DataFrame) -> pl.DataFrame:
    """All that is known of some keyframes, a row for each thing, so that two sources can be compared."""
    facts = [
        people.select(*PERSON, fact=pl.lit(EXISTS)),
        people.filter("settled").select(*PERSON, fact=pl.lit(SETTLED)),
        people.select(*PERSON, fact=FIRST_ID - pl.col("person_id")),
        people.select(*PERSON, fact="labels").explode("fact"),
        empty.with_columns(printed=pl.lit(NOBODY), fact=pl.lit(EXISTS)),
    ]
    return pl.concat(facts, how="vertical_relaxed").drop_nulls("fact")


def _with_persons(people: pl.DataFrame, staying: pl.DataFrame) -> pl.DataFrame:
    """A file's ids are kept, unless a tracklet that people have confirmed in the movie has one of them."""
    given = pl.col("person_id")
    in_use = staying.group_by("video_id").agg(free=pl.coalesce(given, "own_id").max() + 1)
    clashing = staying.join(
        people, left_on=["video_id", "own_id"], right_on=["video_id", "person_id"], how="semi"
    )
    people = people.join(in_use, on="video_id", how="left", maintain_order="left")
    free = pl.col("free").fill_null(0)
    shifted = given + pl.when(pl.col("video_id").is_in(clashing["video_id"].implode())).then(free).otherwise(
        0
    )
    people = people.with_columns(person=shifted)
    first_fresh = pl.max_horizontal(pl.col("person").max().over("video_id") + 1, free)
    fresh = first_fresh + given.is_null().cum_sum().over("video_id") - 1
    return people.with_columns(person=pl.coalesce("person", fresh)).drop("free")
