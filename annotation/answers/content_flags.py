"""Flags that keep a keyframe from everyone but admins, until they are taken back or overruled."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import F, Max, QuerySet

from annotation.models import Answer
from annotation.rounds import standing_answers
from consensus.ballots import Flag
from movies.models import Keyframe, LockedMovie, Movie

# Takes a flag back with no answer in its place. Like the flag itself, it is no vote.
UNFLAG = {"flag": Flag.CONTENT.value, "unflag": True}


def is_content_flag(body: Mapping[str, Any]) -> bool:
    return body.get("flag") == Flag.CONTENT and "unflag" not in body


def standing_flags() -> QuerySet[Answer]:
    flags = standing_answers().filter(body__flag=Flag.CONTENT)
    return flags.filter(pk__gt=F("round__flags_dismissed")).exclude(body__has_key="unflag")


def flagged_only_by(movie: Movie, answers: Sequence[Answer]) -> set[int]:
    """The times of the keyframes that would be open if these answers were taken back."""
    flags = [answer for answer in answers if is_content_flag(answer.body)]
    if not flags:
        return set()
    standing = standing_flags().filter(round__movie=movie, round__keyframe__status=Keyframe.Status.FLAGGED)
    own = set(standing.filter(pk__in=[flag.pk for flag in flags]).values_list("round__time_ms", flat=True))
    others = standing.filter(round__time_ms__in=own).exclude(pk__in=[flag.pk for flag in flags])
    return own.difference(others.values_list("round__time_ms", flat=True))


def dismiss_flags(movie: LockedMovie, times: Sequence[int]) -> None:
    last = standing_flags().filter(round__movie=movie, round__time_ms__in=times).aggregate(pk=Max("pk"))["pk"]
    if last:
        movie.rounds.filter(time_ms__in=times).update(flags_dismissed=last)
