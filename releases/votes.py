"""Everything that annotators said about people's actions, with pseudonyms for their names."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import polars as pl
from django.utils.crypto import salted_hmac

from annotation.models import Answer, Round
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
    """For the movies with these ids and names. A person's answers are in the order given."""
    votes = pl.DataFrame(list(_rows(project, names)), SCHEMA, orient="row")
    return votes.sort(*KEYFRAME, "person_id", *BOX, maintain_order=True)


def _rows(project: Project, names: dict[int, str]) -> Iterator[tuple[Any, ...]]:
    pseudonym_of = cache(lambda user_id: pseudonym(project, user_id))
    set_aside = set(project.set_aside.values_list("user", flat=True))
    answers = Answer.objects.filter(round__movie__in=names, round__kind=Round.Kind.ACTIONS).order_by("pk")
    for movie, *place, removed, user, stage, preset, counted, correction, body in answers.values_list(
        "round__movie",
        *(f"round__box__{field}" for field in ("time_ms", *BOX, "person", "removed")),
        *("user", "stage", "submission__preset", "counted", "correction", "body"),
    ):
        if correction:
            status = "corrected"
        elif not counted:
            status = "uncounted"
        elif user in set_aside:
            status = "set_aside"
        else:
            status = "box_removed" if removed else "counted"
        yield (
            *(names[movie], *place, pseudonym_of(user), stage, preset, status),
            *(" ".join(map(str, sorted(body.get(side, ())))) for side in ("yes", "no")),
            *(body.get("flag") or "", bool(body.get("other")), body.get("note", "")),
        )
