"""Tells in one statement which tasks in hand are surely as they were given out.

Every open workspace asks every few seconds, and nearly always nothing has happened. Whatever this cannot
vouch for goes to `refresh`, which has the last word.
"""

from collections.abc import Sequence

from django.db import connection

from annotation.labels import retired_labels
from annotation.queue.leases import LIVE, live_span
from annotation.queue.tickets import Ticket
from annotation.states import VOTING
from db.lookups import has_sql

# The rounds that a user holds and may still vote on, with no withheld keyframe in reach of their clip.
# It is plain SQL because the ORM takes five times as long to build it as the database takes to answer.
UNDISTURBED = f"""
    SELECT round.id, round.stage, box.revision, box.person
    FROM annotation_lease lease
    JOIN annotation_round round ON round.id = lease.round_id AND round.stage = lease.stage
    JOIN detection_box box ON box.id = round.box_id
    WHERE lease.user_id = %s AND {LIVE}
      AND (round.wanted > 0 OR round.kind = 'gold') AND box.removed = '' AND NOT ({{finished}})
      AND NOT EXISTS (
        SELECT 1 FROM annotation_setaside WHERE project_id = round.project_id AND user_id = lease.user_id
        UNION ALL
        SELECT 1 FROM movies_movie movie JOIN movies_keyframe near ON near.movie_id = movie.id
        WHERE movie.id = round.movie_id AND near.status <> 'open' AND near.time_ms BETWEEN
          round.time_ms - movie.segment_ms / 2 - movie.interval_ms
          AND round.time_ms + movie.segment_ms / 2 + movie.interval_ms
      )
"""


def unchanged(tickets: Sequence[Ticket], user_id: int, project_id: int) -> list[bool]:
    """For each of the user's tickets. Only proposals and votes that are still leased can be True."""
    finished = has_sql("round.finished", "lease.user_id", connection)
    with connection.cursor() as cursor:
        cursor.execute(UNDISTURBED.format(finished=finished), [user_id, *live_span()])
        held = {pk: (stage, revision, person) for pk, stage, revision, person in cursor.fetchall()}
    retired: set[int] = set()
    if any(question.candidates for ticket in tickets for question in ticket.questions):
        retired = retired_labels(project_id)

    def stands(ticket: Ticket) -> bool:
        if ticket.stage not in VOTING or ticket.shown is None or ticket.questions[0].round not in held:
            return False
        *_, person = held[ticket.questions[0].round]
        return all(
            held.get(question.round) == (ticket.stage, question.revision, person)
            and retired.isdisjoint(question.candidates)
            for question in ticket.questions
        )

    return [stands(ticket) for ticket in tickets]
