"""Works out what an import would store, a few movies at a time, and reports it. It stores nothing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import polars as pl
from django.db import transaction

from annotation.labels import vocabulary_of
from consensus.ballots import Group, too_many
from core.errors import BadInput
from core.names import name_key
from formats.annotations import BOX, KEYFRAME
from formats.text import shown
from movies.models import Keyframe, Movie, Split
from projects.models import Label, Project
from projects.vocabulary import NewLabel, add_labels
from releases.imports.names import LabelNames, MovieNames
from releases.imports.precedence import decided, with_earlier_labels, with_persons
from releases.imports.reader import PERSON, SCENE_PERSON, Contents, Found, Reader
from releases.imports.report import Choices, Report, Sample, named
from releases.imports.scene_setup import Scene, scene_of_boxes
from releases.imports.span_boxes import BoxLabels
from releases.imports.stored import is_bare_scene, stored_work, submission_counts
from releases.imports.vocabularies import FileVocabulary, Stretches, stretches_of
from releases.summary import counted

MOST_MOVIES = 500_000
# Publishing rewrites each box and keyframe that joins a movie of the project, while saves wait.
MOST_JOINING = 1_500_000
PIECE_MOVIES, PIECE_PEOPLE = 500, 50_000
SAMPLES = 4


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
    label_ids: dict[int, int]  # of the labels that it had, by number
    submissions: dict[int, int]
    report: Report
    new_labels: list[NewLabel] = field(default_factory=list)
    known_movies: dict[str, Movie] = field(default_factory=dict)  # those that the files name
    moves: dict[int, str] = field(default_factory=dict)  # new splits, by movie id
    pieces: list[Piece] = field(default_factory=list)
    vocabulary: FileVocabulary = field(default_factory=FileVocabulary)
    stretches: Stretches = field(default_factory=dict)  # where it holds
    # Only spans bring the rest.
    scene: Scene | None = None
    limits: dict[str, int] = field(default_factory=dict)  # of new groups, by `name_key`
    columns: dict[str, dict[str, str]] = field(default_factory=dict)  # by movie
    box_labels: dict[str, BoxLabels] = field(default_factory=dict)  # by movie
    as_proposals: bool = False

    def add_labels_to(self, project: Project) -> list[Label]:
        earlier = list(project.groups.values_list("pk", flat=True))
        labels = add_labels(project, self.new_labels)
        for group in project.groups.exclude(pk__in=earlier):
            if limit := self.limits.get(name_key(group.name)):
                project.groups.filter(pk=group.pk).update(limit=limit, required=False)
        return labels

    def staying(self) -> dict[str, Movie]:
        """The known movies that keep their keyframes."""
        afresh = set(self.scene.afresh if self.scene else ())
        return {name: movie for name, movie in self.known_movies.items() if movie.pk not in afresh}


def make_plan(project: Project, found: Found, choices: Choices) -> Plan:
    plan, saved = begin_plan(project), project if project.pk else None
    choices.meanings.subject = project.subject
    labels, movies = LabelNames(saved, choices.meanings), MovieNames(saved, choices.meanings, choices.movie)
    contents = Reader(labels, movies, choices, plan.report).read(found, project)
    if contents.is_scene:
        plan = replace(plan, scene=scene_of_boxes(project, contents.people))
    return finish_plan(plan, contents, labels, movies, choices)


def begin_plan(project: Project) -> Plan:
    """Notes how the project stands before the files are read, so that publishing can tell what changed."""
    if not project.pk:
        return Plan(project, {}, {}, Report(new_project=True))
    label_ids = dict(project.labels.values_list("number", "pk"))
    return Plan(project, label_ids, submission_counts(project.movies.all()), Report())


def finish_plan(
    plan: Plan, contents: Contents, labels: LabelNames, movies: MovieNames, choices: Choices
) -> Plan:
    if len(contents.splits) > MOST_MOVIES:
        raise BadInput(f"The files name more than {MOST_MOVIES:,} movies. Import them in parts.")
    known = {name: movies.movies[name] for name in contents.splits if name in movies.movies}
    plan, report = replace(plan, new_labels=labels.new, known_movies=known), plan.report
    groups, staying = _groups_with(plan), plan.staying()
    report.new_labels = [label.name for label in labels.new]

    moves = _moves(known, contents.splits)
    report.moved_movies = dict(Counter(moves.values()))
    pieces = [_plan_piece(part, staying, groups, choices.replace, plan) for part in _parts(contents)]
    new = (split for piece in pieces for name, split in piece.splits.items() if name not in known)
    report.new_movies = dict(Counter(new))
    _limit_joining(pieces, known)
    report.notes += _beyond_footage(contents.people, known)
    if plan.scene:
        report.boxes = report.boxes_to_label = 0  # a whole scene's are never shown
    else:
        report.samples = _samples(contents.people, known, labels.names)
    plan = replace(plan, moves=moves, pieces=pieces, vocabulary=labels.files)
    filled = [piece.people.select(KEYFRAME) for piece in pieces]
    return with_stretches(plan, contents.people, pl.concat(filled) if filled else contents.people.clear())


def with_stretches(plan: Plan, given: pl.DataFrame, changed: pl.DataFrame) -> Plan:
    """Files that were labelled again, for more labels, speak even for the keyframes that stay as they are."""
    by_hand = plan.project.labels.filter(added_after_box__gt=0) if plan.project.pk else Label.objects.none()
    says_more = (
        plan.vocabulary.is_declared
        or plan.new_labels
        or by_hand.filter(number__in=plan.vocabulary.used).exists()
    )
    is_repeat = changed.is_empty() and not plan.new_labels
    return replace(plan, stretches=stretches_of(given if says_more and not is_repeat else changed))


def _groups_with(plan: Plan) -> list[Group]:
    """The groups as they will be. Trying it out makes a preview refuse what the vocabulary would."""
    keeps_own = plan.project.pk and not (plan.scene and plan.scene.drops_vocabulary)
    if not plan.new_labels:
        return vocabulary_of(plan.project.pk).groups if keeps_own else []
    with transaction.atomic():
        project = plan.project if keeps_own else Project.objects.create()
        plan.add_labels_to(project)
        groups = vocabulary_of(project.pk).groups
        transaction.set_rollback(True)
    return groups


def _samples(people: pl.DataFrame, known: dict[str, Movie], names: dict[int, str]) -> list[Sample]:
    """From first to last, since a wrong frame rate shows only late in a movie."""
    cut = [name for name, movie in known.items() if movie.cut_to_ms]
    places = people["video_id"].is_in(cut).arg_true()
    tried = people.select(KEYFRAME)[[places[at] for at in _spread(len(places), 10 * SAMPLES)]]
    viewable = Keyframe.objects.filter(has_still=True, status=Keyframe.Status.OPEN)
    candidates = [
        (name, time_ms)
        for name, time_ms in dict.fromkeys(tried.rows())
        if viewable.filter(movie=known[name], time_ms=time_ms).exists()
    ]
    samples = []
    for name, time_ms in (candidates[at] for at in _spread(len(candidates), SAMPLES)):
        there = people.filter(video_id=name, time_ms=time_ms)
        labels = [[names[number] for number in numbers] for numbers in there["labels"].to_list()]
        boxes = [[round(side, 4) for side in box] for box in there.select(BOX).rows()]
        samples.append(Sample(movie=name, time_ms=time_ms, boxes=boxes, labels=labels))
    return samples


def _spread(length: int, count: int) -> list[int]:
    return sorted({step * (length - 1) // (count - 1) for step in range(count)}) if length else []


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
            if movie.group or movie.keyframes.filter(checked=True).exclude(is_bare_scene()).exists():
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
    # People are in order of their movies, so each movie's are a slice, which copies nothing.
    spans, start = {}, 0
    for count, name in contents.people["video_id"].rle().struct.unnest().iter_rows():
        spans[name], start = (start, count), start + count
    groups: list[dict[str, str | None]] = []
    size = 0
    for name, split in contents.splits.items():
        if not groups or size >= PIECE_PEOPLE or len(groups[-1]) == PIECE_MOVIES:
            groups.append({})
            size = 0
        groups[-1][name] = split
        size += spans.get(name, (0, 0))[1]
    places = {name: place for place, group in enumerate(groups) for name in group}
    place = pl.col("video_id").replace_strict(places, return_dtype=pl.Int64).alias("place")
    tables = (contents.empty, contents.excluded, contents.unsettled)
    parted = [t.with_columns(place).partition_by("place", as_dict=True, include_key=False) for t in tables]
    for number, group in enumerate(groups):
        empty, excluded, unsettled = (
            parts.pop((number,), table.clear()) for parts, table in zip(parted, tables, strict=True)
        )
        slices = [contents.people.slice(*spans[name]) for name in group if name in spans]
        yield Contents(
            pl.concat([contents.people.clear(), *slices], rechunk=True), empty, excluded, unsettled, group
        )


def _plan_piece(
    contents: Contents, known: dict[str, Movie], groups: list[Group], overwrites: bool, plan: Plan
) -> Piece:
    report = plan.report
    stored, stored_people = stored_work([known[name] for name in contents.splits if name in known])
    if plan.scene:
        stored_people = stored_people.with_columns(SCENE_PERSON)
        contents = replace(contents, people=with_earlier_labels(contents.people, stored_people))
    keyframes = decided(contents, stored, stored_people, overwrites)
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
    report.keyframes_to_check += (
        people.drop_nulls("score").n_unique(KEYFRAME) if people["score"].count() else 0
    )
    report.labels += int(sizes.filter(people["settled"]).sum())
    report.people_to_review += _count_over_limits(people.filter("settled")["labels"], groups)
    report.proposals += int(sizes.filter(~people["settled"]).sum())
    left_alone = dict(keyframes["left_alone"].value_counts().iter_rows())
    report.unchanged += left_alone.get("unchanged", 0)
    report.worked_on += left_alone.get("worked_on", 0)
    report.conflicting += left_alone.get("conflicting", 0)

    names = taken["video_id"].unique().sort()
    splits = {name: contents.splits[name] or Split.TRAIN.value for name in names}
    return Piece(splits, taken.select(*KEYFRAME, "filled", "excluded").sort(KEYFRAME), people)


def _count_over_limits(labels: pl.Series, groups: list[Group]) -> int:
    combinations = labels.filter(labels.list.len() > 1).value_counts().iter_rows()
    return sum(count for numbers, count in combinations if too_many(groups, numbers))
