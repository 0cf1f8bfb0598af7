"""Tells whether a task that was put aside is still worth answering."""

from annotation.answers import NewAnswer, Verdict, _judge, _lease_holders
from annotation.describing import revisions
from annotation.reading import rounds_to_count
from annotation.tickets import Ticket
from movies.models import Movie


def would_count(movie: Movie, ticket: Ticket) -> list[int]:
    """The task's rounds on which an answer sent now would count."""
    rounds = rounds_to_count([question.round for question in ticket.questions])
    blanks = [
        NewAnswer(rounds[question.round], ticket.user, ticket.stage, {}, question.revision)
        for question in ticket.questions
        if question.round in rounds
    ]
    asked = [blank.round for blank in blanks]
    holders = _lease_holders(ticket, asked, set())
    return [
        blank.round.pk
        for blank, revision in zip(blanks, revisions(movie, asked), strict=True)
        if _judge(movie, blank, revision, None, holders[blank.round.pk], ticket) == Verdict.COUNTS
    ]
