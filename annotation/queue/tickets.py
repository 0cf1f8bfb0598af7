"""A signed record of what a task asked, so that an answer can be checked after its lease is gone."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from django.core import signing

from core.errors import BadInput

SALT = "annotation.tickets"


class Question(NamedTuple):
    round: int
    revision: int
    candidates: list[int]
    state: str | None = None  # see states.py


@dataclass(frozen=True)
class Ticket:
    task: str
    user: int
    project: int
    movie: int
    stage: str
    issued: float
    questions: list[Question]
    may_add: bool = False
    # A reviewer asked for this person, rather than taking them from the queue.
    chosen: bool = False
    # A fingerprint of the items, and the flagged or excluded times that the clip keeps away from.
    shown: str | None = None
    withheld: list[int] = field(default_factory=list)
    practice: bool = False

    @property
    def issued_at(self) -> datetime:
        return datetime.fromtimestamp(self.issued, UTC)

    def signed(self) -> str:
        return signing.dumps(vars(self), salt=SALT, compress=True)


def read_ticket(signed: str, user_id: int, project_id: int) -> Ticket:
    try:
        fields = signing.loads(signed, salt=SALT)
    except signing.BadSignature as error:
        raise BadInput("This ticket did not come from this site.") from error
    ticket = Ticket(**{**fields, "questions": [Question(*question) for question in fields["questions"]]})
    if (ticket.user, ticket.project) != (user_id, project_id):
        raise BadInput("This task was given to someone else, or in another project.")
    return ticket
