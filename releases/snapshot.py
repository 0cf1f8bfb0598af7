"""Copies a project's ground truth, as of one instant, into a zip file that every export is then made from.

It holds manifest.json, and tables named SPLIT/KIND/NUMBER.parquet that each cover a few whole movies.
"""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import IO
from zipfile import ZipFile

import polars as pl
from django.db import connection
from django.db.models import Count, Exists, F, OuterRef, Q

from annotation.keyframe_stages import UNDECIDED_ROUND
from annotation.late_labels import Unasked, never_asked, people_never_asked
from annotation.models import Round
from consensus.models import Truth
from core.errors import BadInput
from db.dataframes import long_table_of, table_of
from detection.models import Box, Individual
from formats.annotations import BOX, KEYFRAME, KEYFRAME_CLASS_SCHEMA, SCHEMA
from movies.models import Keyframe, Split
from pipeline.recount import finish_recounts, unfinished_recounts
from projects.models import Project
from releases.held_back import declared_absent
from releases.left_out import REASON
from releases.manifest import Counts, GroupEntry, LabelEntry, Manifest, MovieEntry
from releases.model_rows import ModelRows
from releases.picked import picked_people
from releases.votes import votes_in

MANIFEST = "manifest.json"
ROWS, EXCLUDED, VOTES, NOT_ASKED = "rows", "excluded", "votes", "not_asked"
UNLINKED = "unlinked"
# Only tables of results read these, which go by the person and not by the keyframe. 0.1.0 wrote none.
PARTLY_SETTLED, UNSETTLED = "partly_settled", "unsettled"  # who is settled on other keyframes, and who is not
PEOPLE_NOT_ASKED, NAMES = "people_not_asked", "names"
PICKED = "picked"  # settled people whom a share leaves out, unless the model has labelled the rest
# The model's labels, shaped like ROWS. Only tables of results read them, and exports that ask for them.
MODEL_ROWS = "model_rows"
ROW_COLUMNS = [*SCHEMA, "box_id", "source"]  # 0.1.0 only counted the sources
PERSON_SCHEMA = pl.Schema({name: SCHEMA[name] for name in (*KEYFRAME, "person_id")})
NOT_ASKED_SCHEMA = pl.Schema({name: SCHEMA[name] for name in (*PERSON_SCHEMA, "action_id")})
NAME_SCHEMA = {"video_id": pl.String, "person_id": pl.Int64, "individual": pl.String}
PIECE_KEYFRAMES = 12_000
PIECE_MOVIES = 500


def write_snapshot(project: Project, file: IO[bytes], with_votes: bool) -> None:
    """It first finishes any recount, since until then the stored ground truth is not what the answers say."""
    finish_recounts(project)
    with one_instant(), ZipFile(file, "w") as archive:
        if unfinished_recounts(project).exists():
            raise BadInput("A recount of the answers has just begun. Try again.")
        project = Project.objects.get(pk=project.pk)
        movies = _movies(project)
        numbers = dict(project.labels.values_list("pk", "number"))
        sizes = dict(
            Keyframe.objects.filter(movie__project=project).values_list("movie").annotate(Count("pk"))
        )
        counts: dict[str, Counts] = {}
        absent, presumed = declared_absent(project), set[int]()
        unknown = Counter[tuple[str, int, int]]()
        by_model = ModelRows(project)
        for index, piece in enumerate(_pieces(movies, sizes)):
            split, names = piece[0].split, {movie.id: movie.name for movie in piece}
            rows, unfinished, excluded = _ground_truth(names, numbers)
            _count(counts.setdefault(split, Counts()), len(piece), rows, excluded)
            tables = {ROWS: rows.select(ROW_COLUMNS), EXCLUDED: excluded.select(KEYFRAME)}
            # Even if empty, to tell it from an older snapshot.
            linkable = rows.clear() if project.whole_scene else pl.concat([rows, unfinished])
            tables[UNLINKED] = _unlinked(linkable, names)
            tables |= _people(project, names, unfinished, absent)
            tables |= _picked(names, excluded, tables)
            if found := by_model.among(names, tables.get(PARTLY_SETTLED), tables.get(UNSETTLED)):
                tables[MODEL_ROWS], tables[UNSETTLED] = found[0].select(ROW_COLUMNS), found[1]
            unasked = never_asked(project, names)
            presumed.update(one.label for one in unasked if one.label in absent and not one.going_round)
            if unasked := [one for one in unasked if one.going_round or one.label not in absent]:
                tables[NOT_ASKED] = _not_asked(unasked, names)
                unknown.update((split, one.movie, one.label) for one in unasked)
            if with_votes:
                tables[VOTES] = votes_in(project, names)
            for kind, table in tables.items():
                table.write_parquet(packed := io.BytesIO(), compression="lz4", statistics=False)
                archive.writestr(f"{split}/{kind}/{index}.parquet", packed.getvalue())
        manifest = _manifest(project, movies, counts, unknown, presumed)
        archive.writestr(MANIFEST, replace(manifest, model=by_model.evidence()).to_json())


@contextmanager
def one_instant() -> Iterator[None]:
    """A transaction that only reads. On SQLite, `atomic` would hold the write lock and so stop every save."""
    if connection.in_atomic_block:
        yield
        return
    mode = "DEFERRED" if connection.vendor == "sqlite" else "ISOLATION LEVEL REPEATABLE READ READ ONLY"
    with connection.cursor() as cursor:
        cursor.execute(f"BEGIN {mode}")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _movies(project: Project) -> list[MovieEntry]:
    rows = project.movies.values_list(
        *("pk", "name", "split", "sha256", "width", "height", "fps"),
        *("interval_ms", "segment_ms", "cut_from_ms", "cut_to_ms", "columns"),
    )
    # Sorted here, since databases differ in how they order text.
    return sorted((MovieEntry(*row) for row in rows), key=lambda m: (Split.values.index(m.split), m.name))


def _pieces(movies: Sequence[MovieEntry], sizes: dict[int, int]) -> Iterator[list[MovieEntry]]:
    piece: list[MovieEntry] = []
    keyframes = 0
    for movie in movies:
        if piece and (
            movie.split != piece[0].split or keyframes >= PIECE_KEYFRAMES or len(piece) == PIECE_MOVIES
        ):
            yield piece
            piece, keyframes = [], 0
        piece.append(movie)
        keyframes += sizes.get(movie.id, 0)
    if piece:
        yield piece


def _ground_truth(names: dict[int, str], numbers: dict[int, int]) -> tuple[pl.DataFrame, ...]:
    """The rows of these movies' settled keyframes, those of keyframes being labelled, and all not settled."""
    keyframes = table_of(
        Keyframe.objects.filter(movie__in=names),
        keyframe_id=("pk", pl.Int64),
        video_id=("movie", pl.Int64),
        time_ms=("time_ms", pl.Int64),
        ready=("ready", pl.Boolean),
        left_out=(REASON, pl.String),
    ).with_columns(pl.col("video_id").replace_strict(names, return_dtype=pl.String))
    boxes = table_of(
        Box.objects.present().filter(movie__in=names),
        box_id=("pk", pl.Int64),
        keyframe_id=("keyframe", pl.Int64),
        person_id=("person", pl.Int64),
        **{name: (name, pl.Float64) for name in BOX},
    )
    labels = long_table_of(
        Truth.objects.filter(box__movie__in=names),
        box_id=("box", pl.Int64),
        action_id=("label", pl.Int64),
        source=("source", pl.String),
    ).with_columns(pl.col("action_id").replace_strict(numbers, return_dtype=pl.Int64))
    settled = pl.col("left_out").is_null()
    rows = (
        keyframes.filter("ready")
        .join(boxes, on="keyframe_id", how="left")
        .sort(*KEYFRAME, "person_id", *BOX, "box_id")
        .join(labels.sort("action_id"), on="box_id", how="left", maintain_order="left_right")
        .with_columns(score=pl.lit(None, pl.Float64))
    )
    return rows.filter(settled), rows.filter(~settled), keyframes.filter(~settled).sort(KEYFRAME)


def _people(
    project: Project, names: dict[int, str], unfinished: pl.DataFrame, absent: set[int]
) -> dict[str, pl.DataFrame]:
    rounds = Round.objects.filter(UNDECIDED_ROUND, movie__in=names)
    waiting = table_of(rounds if unfinished.height else rounds.none(), box_id=("box", pl.Int64))
    waits = pl.col("box_id").is_in(waiting["box_id"].implode())
    unasked = sorted(
        (names[one.movie], one.time_ms, person, one.label)
        for person, one in people_never_asked(project, names)
        if one.going_round or one.label not in absent
    )
    individuals = Individual.objects.filter(movie__in=names).values_list("movie", "person", "name")
    named = sorted((names[movie], person, name) for movie, person, name in individuals)
    tables = {
        PARTLY_SETTLED: unfinished.filter(~waits).select(ROW_COLUMNS),
        UNSETTLED: unfinished.filter(waits).select(*PERSON_SCHEMA).unique(maintain_order=True),
        PEOPLE_NOT_ASKED: pl.DataFrame(unasked, NOT_ASKED_SCHEMA, orient="row"),
        NAMES: pl.DataFrame(named, NAME_SCHEMA, orient="row"),
    }
    return {kind: table for kind, table in tables.items() if table.height}


def _picked(
    names: dict[int, str], excluded: pl.DataFrame, tables: dict[str, pl.DataFrame]
) -> dict[str, pl.DataFrame]:
    unfinished = set(excluded["video_id"].unique())
    found = picked_people(
        {pk: name for pk, name in names.items() if name in unfinished},
        pl.concat(tables[kind] for kind in (ROWS, PARTLY_SETTLED) if kind in tables),
        tables.get(UNSETTLED, pl.DataFrame(schema=PERSON_SCHEMA)),
    )
    return {PICKED: found} if found.height else {}


def _not_asked(unasked: Sequence[Unasked], names: dict[int, str]) -> pl.DataFrame:
    rows = [(names[one.movie], one.time_ms, one.label) for one in unasked]
    return pl.DataFrame(rows, KEYFRAME_CLASS_SCHEMA, orient="row").sort(*KEYFRAME, "action_id")


def _count(counts: Counts, movies: int, rows: pl.DataFrame, excluded: pl.DataFrame) -> None:
    def added(totals: dict[str, int], values: pl.Series) -> dict[str, int]:
        more = {str(value): count for value, count in values.drop_nulls().value_counts().iter_rows()}
        return dict(sorted((Counter(totals) + Counter(more)).items()))

    empty = rows["box_id"].null_count()
    counts.movies += movies
    counts.keyframes += rows["keyframe_id"].n_unique()
    counts.empty_keyframes += empty
    counts.boxes += rows["box_id"].drop_nulls().n_unique()
    counts.unlabelled_boxes += rows["action_id"].null_count() - empty
    counts.labels += rows["action_id"].count()
    counts.left_out = added(counts.left_out, excluded["left_out"])
    counts.sources = added(counts.sources, rows["source"])
    counts.examples = added(counts.examples, rows["action_id"])


def _manifest(
    project: Project,
    movies: list[MovieEntry],
    counts: dict[str, Counts],
    unknown: Counter[tuple[str, int, int]],
    absent: set[int],
) -> Manifest:
    """`unknown` counts the keyframes not asked, by split, movie and label."""
    movies_not_asked = Counter(label for _, _, label in unknown)
    not_asked: dict[str, dict[str, int]] = {}
    for (split, _, number), keyframes in unknown.items():
        by_label = not_asked.setdefault(split, {})
        by_label[str(number)] = by_label.get(str(number), 0) + keyframes
    labels = []
    for label in project.labels.select_related("group"):
        about = label.name, label.group.name, label.definition, bool(label.retired)
        labels.append(LabelEntry(label.number, *about, movies_not_asked[label.number]))
    return Manifest(
        project=project.name,
        subject=project.subject,
        presets={split: project.preset_for(split) for split in counts},
        groups=[GroupEntry(group.name, group.required, group.limit) for group in project.groups.all()],
        labels=labels,
        movies=movies,
        counts=counts,
        not_asked=not_asked,
        declared_absent=sorted(absent),
        whole_scene=project.whole_scene,
        individuals=project.individuals or [],
        noun="individual" if project.whole_scene else project.subject,
    )


def _unlinked(rows: pl.DataFrame, names: dict[int, str]) -> pl.DataFrame:
    """The keyframes of `rows` whose person ids mean nothing: imported without any, and not linked since."""
    boxes = Box.objects.present()
    identified = boxes.filter(Q(link_verified=True) | ~Q(origin=Box.Origin.IMPORT), keyframe=OuterRef("pk"))
    # A link is stored on its later box, so the first keyframe of a linked stretch has none of its own.
    continued = boxes.filter(
        keyframe__movie=OuterRef("movie"), keyframe__time_ms=OuterRef("next_ms"), link_verified=True
    )
    keyframes = Keyframe.objects.filter(movie__in=names, links_verified=False)
    keyframes = keyframes.alias(next_ms=F("time_ms") + F("movie__interval_ms"))
    found = table_of(keyframes.filter(~Exists(identified), ~Exists(continued)), keyframe_id=("pk", pl.Int64))
    unlinked = rows.drop_nulls("box_id").join(found, on="keyframe_id", how="semi")
    return unlinked.select(KEYFRAME).unique().sort(KEYFRAME)
