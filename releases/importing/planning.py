"""Works out what an import would store, a few movies at a time, and reports it. It stores nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl
from django.db import transaction

from formats.annotations import KEYFRAME
from formats.errors import BadInput
from formats.text import shown
from movies.models import Movie, Split
from projects.models import Project
from projects.vocabulary import NewLabel, add_labels
from releases.importing.deciding import decided, with_persons
from releases.importing.naming import LabelNames, MovieNames
from releases.importing.reading import PERSON, Contents, Reader
from releases.importing.report import Choices, Report, named
from releases.importing.sources import Source
from releases.importing.stored import stored_work, submission_counts
from releases.summary import counted

MOST_MOVIES = 500_000
# Publishing rewrites each box and keyframe that joins a movie of the project, while saves wait.
MOST_JOINING = 1_500_000
PIECE_MOVIES, PIECE_PEOPLE = 500, 50_000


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
    submissions = submission_counts(project.movies.all()) if saved else {}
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
    keyframes = decided(contents, stored, stored_people, replace)
    taken = keyframes.filter(pl.col("filled") | pl.col("excluded"))
    filled = taken.filter("filled")
    people = contents.people.join(filled, on=KEYFRAME, how="semi").sort(PERSON)
    people = with_persons(people, stored_people.join(filled, on=KEYFRAME, how="anti"))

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
