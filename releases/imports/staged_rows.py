"""Writes a plan's rows, as they will stand, onto movies of the hidden project."""

from collections.abc import Callable

import polars as pl
from django.db import connection
from django.db.models import Model, QuerySet

from annotation.keyframe_stages import is_ready
from annotation.models import Round
from consensus.ballots import Stage
from consensus.models import Truth
from db.bulk import insert_rows
from detection.models import Box
from formats.annotations import BOX, KEYFRAME
from movies.models import Keyframe, Movie
from projects.models import Project
from releases.imports.plan import Piece, Plan
from releases.imports.staging_project import ROWS_PER_TURN, turn


def stage(plan: Plan, hidden: Project, progress: Callable[[float], object]) -> None:
    label_ids = plan.label_ids | {label.number: label.pk for label in plan.add_labels_to(hidden)}
    total, done = sum(piece.keyframes.height for piece in plan.pieces), 0
    for piece in plan.pieces:
        if piece.splits:
            _stage_piece(plan, hidden, piece, label_ids)
            done += piece.keyframes.height
            progress(done / total)


def _stage_piece(plan: Plan, hidden: Project, piece: Piece, label_ids: dict[int, int]) -> None:
    movies, staying = [], plan.staying()
    for name, split in piece.splits.items():
        like = plan.known_movies.get(name) or plan.project
        timing = {"interval_ms": like.interval_ms, "segment_ms": like.segment_ms}
        if plan.scene and name not in staying:
            timing["interval_ms"] = plan.scene.interval_ms
        movies.append(Movie(project=hidden, name=name, split=split, columns=plan.columns.get(name), **timing))
    with turn():
        Movie.objects.bulk_create(movies)
    ids = [movie.pk for movie in movies]
    about = pl.DataFrame(
        {"video_id": list(piece.splits), "movie_id": ids, "step": [movie.interval_ms for movie in movies]}
    )

    keyframes = piece.keyframes.join(about, on="video_id", maintain_order="left")
    _insert(Keyframe, _keyframe_rows(keyframes, piece.people))
    keyframes = keyframes.with_columns(keyframe_id=_ids(Keyframe.objects.filter(movie__in=ids)))
    people = piece.people.join(keyframes, on=KEYFRAME, maintain_order="left")
    _insert(Box, _box_rows(people))
    people = people.with_columns(box_id=_ids(Box.objects.filter(movie__in=ids)))
    _insert(Truth, _truth_rows(people, label_ids))
    # They have no rank, so the queue does not see them. A hidden project for a new one becomes it.
    _insert(Round, _round_rows(people).with_columns(project_id=plan.project.pk or hidden.pk))


def _keyframe_rows(keyframes: pl.DataFrame, people: pl.DataFrame) -> pl.DataFrame:
    everyone = people.group_by(KEYFRAME).agg(
        identified=pl.col("person_id").is_not_null().all(),
        settled=pl.col("settled").all(),
        scored=pl.col("score").count() > 0,
    )
    filled, excluded = pl.col("filled"), pl.col("excluded")
    checked = filled & ~pl.col("scored").fill_null(False)
    linked = filled & pl.col("identified").fill_null(True)
    return keyframes.join(everyone, on=KEYFRAME, how="left", maintain_order="left").select(
        "movie_id",
        "time_ms",
        status=pl.when(excluded).then(_text(Keyframe.Status.EXCLUDED)).otherwise(_text(Keyframe.Status.OPEN)),
        proposed=filled,
        checked=checked,
        linked=linked,
        links_verified=linked & checked,
        ready=is_ready(~excluded, checked, linked, pl.col("settled").fill_null(False)),
    )


def _box_rows(people: pl.DataFrame) -> pl.DataFrame:
    identified, time = pl.col("person_id").is_not_null(), pl.col("time_ms")
    confirmed = pl.col("score").is_null()
    # A link spans the movie's interval, even where the file has keyframes in between.
    step = pl.col("step")
    follows = time - time.shift().over("movie_id", "person", time % step) == step
    return people.select(
        *("keyframe_id", "movie_id", "time_ms", *BOX, "person", "score"),
        origin=_text(Box.Origin.IMPORT),
        confirmed=confirmed,
        link_score=pl.when(follows).then(1.0),
        link_verified=identified & confirmed,
    )


def _truth_rows(people: pl.DataFrame, label_ids: dict[int, int]) -> pl.DataFrame:
    labels = people.filter("settled").select("box_id", label_id="labels").explode("label_id").drop_nulls()
    return labels.with_columns(
        pl.col("label_id").replace_strict(label_ids, return_dtype=pl.Int64), source=_text("import")
    )


def _round_rows(people: pl.DataFrame) -> pl.DataFrame:
    """Ground truth needs no round, except to say that a person has no label."""
    settled, has_labels = pl.col("settled"), pl.col("labels").list.len() > 0
    stage = pl.when(settled).then(_text(Stage.SETTLED)).when(has_labels).then(_text(Stage.VERIFY))
    return people.filter(~settled | ~has_labels).select(
        *("movie_id", "keyframe_id", "box_id", "time_ms"),
        kind=_text(Round.Kind.ACTIONS),
        given=pl.when(settled).then(_text("[]")),
        extra_candidates=pl.format(
            "[{}]", pl.col("labels").list.sort().cast(pl.List(pl.String)).list.join(", ")
        ),
        needs_proposals=~has_labels,
        stage=stage.otherwise(_text(Stage.PROPOSE)),
    )


def _text(value: str) -> pl.Expr:
    return pl.lit(str(value))


def _ids(rows: QuerySet) -> pl.Series:
    """In the order in which they were inserted."""
    return pl.Series(list(rows.values_list("pk", flat=True)), dtype=pl.Int64).sort()


def _insert(model: type[Model], rows: pl.DataFrame) -> None:
    """Like `bulk_create`, without making a model instance for each row. Other fields take their defaults."""
    defaults = {
        field.column: field.get_db_prep_save(field.get_default(), connection)
        for field in model._meta.concrete_fields
        if not (field.column in rows.columns or field.primary_key or field.null)
    }
    columns, rest = [*rows.columns, *map(str, defaults)], tuple(defaults.values())
    for chunk in rows.iter_slices(ROWS_PER_TURN):
        values = [row + rest for row in chunk.rows()]
        with turn():
            insert_rows(model._meta.db_table, columns, values)
