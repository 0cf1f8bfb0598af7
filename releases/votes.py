"""Everything that annotators said about people's actions, with pseudonyms for their names."""

import json
from typing import Any

import polars as pl
from django.db.models import IntegerField, TextField
from django.db.models.functions import Cast, Coalesce
from django.utils.crypto import salted_hmac

from annotation.models import Answer, Round
from consensus.rule import MOST_VOTES
from db.dataframes import long_table_of, table_of
from formats.annotations import BOX, KEYFRAME, KEYFRAME_SCHEMA
from projects.models import Project

# One row for each answer.
SCHEMA: dict[str, Any] = {
    **KEYFRAME_SCHEMA,
    **dict.fromkeys(BOX, pl.Float64),
    "person_id": pl.Int64,
    **dict.fromkeys(["annotator", "stage", "preset", "status"], pl.String),
    **dict.fromkeys(["yes", "no"], pl.String),  # label ids, with spaces between
    "flag": pl.String,
    "other": pl.Boolean,
    "note": pl.String,
}


def pseudonym(project: Project, user_id: int) -> str:
    """Keyed by the site's secret, so that trying user ids tells nothing, and different in each project."""
    digest = salted_hmac("releases.pseudonym", f"{project.pk} {user_id}", algorithm="sha256")
    return f"annotator-{digest.hexdigest()[:10]}"


def votes_in(project: Project, names: dict[int, str]) -> pl.DataFrame:
    """For the movies with these ids and names. The answers about a person are in the order given."""
    rounds = Round.objects.filter(movie__in=names, kind=Round.Kind.ACTIONS)
    people = table_of(
        rounds,
        round=("pk", pl.Int64),
        movie=("movie", pl.Int64),
        time_ms=("box__time_ms", pl.Int64),
        **{side: (f"box__{side}", pl.Float64) for side in BOX},
        person_id=("box__person", pl.Int64),
        removed=("box__removed", pl.String),
    ).with_columns(video_id=pl.col("movie").replace_strict(names, return_dtype=pl.String))
    answers = long_table_of(
        Answer.objects.filter(round__in=rounds),
        answer=("pk", pl.Int64),
        round=("round", pl.Int64),
        user=("user", pl.Int64),
        stage=("stage", pl.String),
        preset=("submission__preset", pl.String),
        counted=(Cast("counted", IntegerField()), pl.Int64),
        supersedes=(Coalesce("supersedes", 0, output_field=IntegerField()), pl.Int64),
        body=(Cast("body", TextField()), pl.String),
    )
    pseudonyms = {user: pseudonym(project, user) for user in answers["user"].unique()}
    status = (
        pl.when(pl.col("answer").is_in(answers["supersedes"].implode()))  # a correction is in the same round
        .then(pl.lit("corrected"))
        .when(pl.col("counted") == 0)
        .then(pl.lit("uncounted"))
        .when(pl.col("user").is_in(list(project.set_aside.values_list("user", flat=True))))
        .then(pl.lit("set_aside"))
        .when(pl.col("removed") != "")
        .then(pl.lit("box_removed"))
        .otherwise(pl.lit("counted"))
    )
    votes = (
        answers.join(people, on="round")
        .join(_meanings(answers["body"].unique()), on="body")
        .with_columns(
            status=status, annotator=pl.col("user").replace_strict(pseudonyms, return_dtype=pl.String)
        )
    )
    return (
        _with_surplus_uncounted(votes).sort(*KEYFRAME, "person_id", *BOX, "answer", "status").select(*SCHEMA)
    )


def _with_surplus_uncounted(votes: pl.DataFrame) -> pl.DataFrame:
    """Only the first votes on a label count. An answer with votes of both kinds gets a row for each."""
    verifying = votes.filter(status="counted", stage="verify")
    crowded = verifying.filter(pl.len().over("round") > MOST_VOTES)
    cast = (
        crowded.unpivot(["yes", "no"], index=["answer", "round"], variable_name="side", value_name="label")
        .filter(pl.col("label") != "")
        .with_columns(pl.col("label").str.split(" "))
        .explode("label")
        .with_columns(surplus=pl.col("answer").rank().over("round", "label") > MOST_VOTES)
        .filter(pl.col("surplus").any().over("answer"))
    )
    sides = {side: pl.col("label").filter(pl.col("side") == side).str.join(" ") for side in ("yes", "no")}
    parts = cast.group_by("answer", "surplus").agg(**sides).join(votes.drop("yes", "no"), on="answer")
    parts = parts.with_columns(status=pl.when("surplus").then(pl.lit("uncounted")).otherwise("status"))
    return pl.concat([votes.join(parts, on="answer", how="anti"), parts.select(votes.columns)])


def _meanings(bodies: pl.Series) -> pl.DataFrame:
    """Most answers repeat another word for word, so each text is read once."""

    def meaning(text: str) -> tuple[Any, ...]:
        body = json.loads(text)
        yes, no = (" ".join(map(str, sorted(body.get(side, ())))) for side in ("yes", "no"))
        return text, yes, no, body.get("flag") or "", bool(body.get("other")), body.get("note", "")

    schema = {"body": pl.String} | {name: SCHEMA[name] for name in ("yes", "no", "flag", "other", "note")}
    return pl.DataFrame(list(map(meaning, bodies)), schema, orient="row")
