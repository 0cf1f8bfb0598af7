"""How long each person worked on each day, as their pages measured it."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.contrib.auth.models import User
from django.db.models import Case, Sum, When

from annotation.models import TimeSpent
from core.errors import BadInput
from movies.models import Movie
from projects.models import Project


@dataclass(frozen=True)
class Day:
    """One person's, in hours."""

    username: str
    name: str
    date: date
    hours: float
    tasks: float
    practice: float
    timeline: float


def month_named(project: Project, text: str) -> date:
    """Its first day. With no text, the month that it now is in the project's time zone."""
    if not text:
        return datetime.now(ZoneInfo(project.time_zone)).date().replace(day=1)
    if not (found := re.fullmatch(r"(2[0-9]{3})-(0?[1-9]|1[0-2])", text.strip())):
        raise BadInput("Give the month as its year and number, such as 2026-03.")
    return date(int(found[1]), int(found[2]), 1)


def month_after(month: date) -> date:
    return (month + timedelta(days=31)).replace(day=1)


def month_before(month: date) -> date:
    return (month - timedelta(days=1)).replace(day=1)


def days_worked(project: Project, month: date, user_id: int | None = None) -> list[Day]:
    """By person and date, with those who have left or are set aside, and answers that did not count."""
    dates = [month + timedelta(days) for days in range((month_after(month) - month).days + 1)]
    midnights = [datetime.combine(day, time(), ZoneInfo(project.time_zone)) for day in dates]
    # SQLite would call Python for each row to find its date in a time zone.
    day = Case(*(When(received__lt=end, then=index) for index, end in enumerate(midnights[1:])))
    wanted = {"received__gte": midnights[0], "received__lt": midnights[-1], "seconds__gt": 0}
    if user_id is not None:
        wanted["user"] = user_id
    spent: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)
    submitted = project.submissions.filter(**wanted).annotate(day=day)
    for user, index, seconds in submitted.values_list("user", "day").annotate(Sum("seconds")):
        spent[user, index][TimeSpent.Kind.TASKS] += seconds
    others = project.time_spent.filter(**wanted).annotate(day=day)
    for user, index, kind, seconds in others.values_list("user", "day", "kind").annotate(Sum("seconds")):
        spent[user, index][kind] += seconds

    usernames = dict(User.objects.filter(pk__in={user for user, _ in spent}).values_list("pk", "username"))
    names = dict(project.members.values_list("user", "name"))
    days = [
        Day(
            usernames[user],
            names.get(user, ""),
            dates[index],
            round(kinds.total() / 3600, 4),
            **{kind: round(kinds[kind] / 3600, 4) for kind in TimeSpent.Kind.values},
        )
        for (user, index), kinds in spent.items()
    ]
    return sorted(days, key=lambda each: (each.username.casefold(), each.username, each.date))


def keep_hours(movie: Movie) -> None:
    """Call it before a movie's submissions are deleted: the work has still to be paid for."""
    rows = movie.submissions.filter(seconds__gt=0).values("project_id", "user_id", "seconds", "received")
    TimeSpent.objects.bulk_create((TimeSpent(kind=TimeSpent.Kind.TASKS, **row) for row in rows), 2000)
