"""Finds the round that is next in the queue for an annotator, and those that can follow it in a run.

On PostgreSQL a movie's leases have a lock of their own, so that leasing does not wait for submissions.
That is safe since an answer under a lease gives up its slot as it fills it. A late answer takes both locks.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import Any
from uuid import UUID

from django.utils import timezone

from annotation.models import LEASE, Rank, Round, people
from annotation.round_rows import BOX, KEYFRAME, PLACE, TO_ASK, WITH_BOX_AND_KEYFRAME, round_from
from db import sql
from movies.models import MOVIE, Movie
from projects.models import Project, Role

# How long verification is kept for someone who did not propose, on a team that has such a person.
HEAD_START = timedelta(minutes=10)
CLOCKS_DIFFER = timedelta(minutes=5)  # between the machines of one site

# Conditions on a round `r`.
NEW_TO_USER = """r.finished NOT LIKE %(named)s
    AND r.id NOT IN (SELECT round_id FROM annotation_lease WHERE user_id = %(user)s)"""
HAS_ROOM = f"""{NEW_TO_USER} AND r.wanted > (
    SELECT COUNT(*) FROM annotation_lease l
    WHERE l.round_id = r.id AND l.stage = r.stage AND NOT l.skipped
    AND l.ends > %(now)s AND l.ends < %(latest)s)"""
BETTER_LEFT_TO_OTHERS = f"""r.rank = {Rank.VERIFY} AND r.proposers LIKE %(named)s AND r.since > %(recently)s
    AND EXISTS (
        SELECT 1 FROM projects_membership t
        WHERE t.project_id = r.project_id AND t.role IN ('{Role.ANNOTATOR}', '{Role.REVIEWER}')
        AND (r.proposers || r.finished) NOT LIKE ('%%<' || t.user_id || '>%%')
        AND (SELECT is_active FROM auth_user WHERE id = t.user_id)
        AND t.user_id NOT IN (SELECT user_id FROM annotation_setaside WHERE project_id = %(project)s))"""
# Finding nothing while the user has leases to give back spares the usual request a statement to delete them.
MAY_TAKE_WORK = """
    NOT EXISTS (SELECT 1 FROM annotation_setaside WHERE project_id = %(project)s AND user_id = %(user)s)
    AND NOT EXISTS (
        SELECT 1 FROM annotation_lease l WHERE l.user_id = %(user)s
        AND CASE WHEN l.skipped THEN l.ends <= %(now)s
            ELSE %(holding)s NOT LIKE ('%%' || REPLACE(CAST(l.task AS text), '-', '') || '%%') END
        AND (SELECT project_id FROM annotation_round WHERE id = l.round_id) = %(project)s)"""
SAME_PERSON = """r.box_id IN (
    SELECT id FROM detection_box WHERE movie_id = %(movie)s AND time_ms BETWEEN %(first)s AND %(last)s
    AND removed = '' AND person = (SELECT person FROM detection_box WHERE id = %(box)s))"""
SAME_MOVIE = "r.movie_id = %(movie)s AND r.time_ms BETWEEN %(first)s AND %(last)s"
FIRST = sql.Columns(Round, "r", *PLACE)


def _first_of(*choices: str) -> str:
    """The first round in the queue that meets the first of the conditions that any meets."""
    in_turn = ", ".join(
        f"""(SELECT r.id FROM annotation_round r WHERE r.project_id = %(project)s AND {choice}
        ORDER BY r.rank, r.position, r.id LIMIT 1)"""
        for choice in choices
    )
    return f"""SELECT {FIRST}, {MOVIE} FROM annotation_round r JOIN movies_movie m ON m.id = r.movie_id
        WHERE r.id = (SELECT COALESCE({in_turn}) WHERE {MAY_TAKE_WORK})"""


@cache
def _alike(place: str, condition: str) -> str:
    # Adding 0 keeps it off the queue's index.
    return f"""SELECT {TO_ASK}, {BOX}, {KEYFRAME} FROM {WITH_BOX_AND_KEYFRAME}
        WHERE {place} AND r.kind = %(kind)s AND r.stage = %(stage)s
        AND {condition.replace("r.rank", "r.rank + 0")}"""


GOLD, WORK = f"r.rank = {Rank.GOLD} AND {NEW_TO_USER}", f"r.rank <= {Rank.BOXES} AND {HAS_ROOM}"
PREFERRED = f"{WORK} AND NOT ({BETTER_LEFT_TO_OTHERS})"
FIRST_WORK, FIRST_GOLD_OR_WORK = _first_of(PREFERRED, WORK), _first_of(GOLD, PREFERRED, WORK)
# Sharing the movie's key keeps out only those who would delete its rounds.
LOCKING = "SELECT found.*, pg_advisory_xact_lock(-found.movie_id) FROM ({} FOR KEY SHARE OF m) AS found"


def latest_end() -> datetime:
    """A lease that ends later was given before the clock was set back, and holds no slot."""
    return timezone.now() + LEASE + CLOCKS_DIFFER


def lock_leases(movie_id: int) -> None:
    sql.run("SELECT 1, pg_advisory_xact_lock(-%(movie)s)", movie=movie_id)


class Picker:
    def __init__(self, project: Project, user_id: int, holding: Sequence[UUID], gold: bool) -> None:
        self.project, self.user_id = project, user_id
        self.statement = FIRST_GOLD_OR_WORK if gold else FIRST_WORK
        self.values = {
            "project": project.pk,
            "user": user_id,
            "named": f"%{people([user_id])}%",
            "holding": " ".join(task.hex for task in holding),
            "recently": timezone.now() - HEAD_START,
        }

    def lock_first(self) -> tuple[Movie, Round] | None:
        """Locks its movie's leases. It is the round that was first before the wait for that lock."""
        for row in map(iter, self._run(LOCKING.format(self.statement))):
            first, movie = FIRST.take(row), MOVIE.take(row)
            movie.project = self.project
            return movie, first
        return None

    def first(self) -> Round | None:
        return next((FIRST.take(iter(row)) for row in self._run(self.statement)), None)

    def like(self, first: Round, last_ms: int) -> list[Round]:
        """What the user may be asked at the same stage up to that time, about the same person if any."""
        rows = self._run(
            _alike(SAME_PERSON if first.box_id else SAME_MOVIE, GOLD if first.rank == Rank.GOLD else WORK),
            movie=first.movie_id,
            first=first.time_ms,
            last=last_ms,
            kind=first.kind,
            stage=first.stage,
            box=first.box_id,
        )
        return [round_from(row, TO_ASK) for row in rows]

    def _run(self, statement: str, **values: Any) -> list[tuple[Any, ...]]:
        return sql.run(statement, now=timezone.now(), latest=latest_end(), **self.values, **values)
