"""Asking a reviewer about a moment, and replying.

A question may give away its asker's answer, and a reply the reviewer's. So others' words are hidden until
someone chooses to read them, and from then on they give no vote on that task. The rule is the same whether
the task is open, settled or a gold question, so it does not tell which it is.
"""

from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from annotation.models import Answer, Lease, Message, Round, Thread
from annotation.movie_lock import changing, locked
from annotation.queue.tickets import Ticket
from annotation.rounds import keep_away
from annotation.states import VOTING
from consensus.ballots import Stage
from core.errors import BadInput
from projects.models import LONGEST_GUIDE, Project, lock_project

LONGEST_MESSAGE = 2000
MOST_MESSAGES = 100


def threads_for(project: Project, user_id: int, reviews: bool) -> QuerySet[Thread]:
    """An annotator sees only their own."""
    return project.threads.all() if reviews else project.threads.filter(asker=user_id)


def thread_for(project: Project, thread_id: int, user_id: int, reviews: bool) -> Thread:
    thread = get_object_or_404(project.threads, pk=thread_id)
    if not reviews and thread.asker_id != user_id:
        raise PermissionDenied("Only reviewers may see someone else's question.")
    return thread


def awaiting(user_id: int, reviews: bool) -> Q:
    """The threads in which it is their turn."""
    return Q(asker=user_id, unread=True) | (Q(open=True) & ~Q(asker=user_id) if reviews else Q())


def shown_messages(thread: Thread, user_id: int) -> tuple[list[Message], int]:
    """Those that they may see, and how many more there are."""
    messages = list(thread.messages.all())
    blind = thread.stage in VOTING or (thread.stage == Stage.REVIEW and user_id != thread.asker_id)
    shown = [each for each in messages if each.author_id == user_id or user_id in thread.readers or not blind]
    return shown, len(messages) - len(shown)


def has_answered(thread: Thread) -> bool:
    return Answer.objects.filter(round=thread.round_id, user=thread.asker_id, stage=thread.stage).exists()


def ask(ticket: Ticket, round_id: int, key: UUID, text: str) -> Thread:
    """The ticket shows that they were given that moment. The task need not be in hand any more."""
    rounds = [question.round for question in ticket.questions]
    if round_id not in rounds:
        raise BadInput(f"Round {round_id} is not part of this task.")
    with locked(ticket.movie) as movie:
        if earlier := _sent_before(ticket.user, key, Q(thread__round_id=round_id)):
            return earlier.thread
        if not (round := movie.rounds.filter(pk=round_id).first()):
            raise BadInput("That moment has since been replaced by an import.")
        thread = movie.threads.create(
            project_id=ticket.project,
            asker_id=ticket.user,
            time_ms=round.time_ms,
            task=ticket.task,
            stage=ticket.stage,
            round_id=round_id,
            task_rounds=rounds,
        )
        thread.messages.create(author_id=ticket.user, key=key, text=_checked(text))
        return thread


def read(thread: Thread, user_id: int) -> None:
    """Shows them what others have written, now and from now on."""
    with changing(thread.movie_id) as movie:
        thread.refresh_from_db()
        if shown_messages(thread, user_id)[1]:
            practice = thread.project.practice_questions.filter(task=thread.task, user=user_id, right=None)
            if practice.exists():
                raise BadInput("Answer this practice question first. Then you can read the reply.")
            boxes = Round.objects.filter(pk__in=thread.task_rounds).values("box")
            keep_away(movie, Round.objects.filter(box__in=boxes), user_id)
            thread.readers = [*thread.readers, user_id]
            thread.save(update_fields=["readers"])
        mark_seen(thread, user_id)


def mark_seen(thread: Thread, user_id: int) -> None:
    """For when they have been shown all its messages. A reply that has come since stays unread."""
    if user_id == thread.asker_id and thread.unread:
        thread.unread = False
        Thread.objects.filter(pk=thread.pk, changed=thread.changed).update(unread=False)


def write(thread: Thread, user_id: int, key: UUID, text: str) -> None:
    """A reviewer's reply closes the thread, and the asker's follow-up opens it again."""
    with locked(thread.movie_id):
        thread.refresh_from_db()
        if _sent_before(user_id, key, Q(thread=thread, text=_checked(text))):
            return
        replies = user_id != thread.asker_id
        if replies and shown_messages(thread, user_id)[1]:
            raise BadInput("Read the question before you reply.")
        if thread.messages.count() >= MOST_MESSAGES:
            raise BadInput(f"A question takes at most {MOST_MESSAGES} messages. Ask a new one.")
        thread.messages.create(author_id=user_id, key=key, text=_checked(text))
        thread.open, thread.unread, thread.changed = not replies, thread.unread or replies, timezone.now()
        thread.save(update_fields=["open", "unread", "changed"])
        if replies:  # what they left for later comes back to them
            Lease.objects.filter(user=thread.asker_id, task=thread.task, skipped=True).delete()


def set_open(thread: Thread, is_open: bool) -> None:
    thread.open = is_open
    Thread.objects.filter(pk=thread.pk).update(open=is_open)


@transaction.atomic
def add_to_guide(thread: Thread, text: str) -> None:
    """As a last paragraph, unless the guide has it already. It names neither the moment nor the asker."""
    text = _checked(text)
    lock_project(thread.project_id)
    project = Project.objects.get(pk=thread.project_id)
    if f"\n{text}\n" not in "\n".join(["", *project.guide.splitlines(), ""]):
        project.guide = f"{project.guide}\n\n{text}".strip()
        if len(project.guide) > LONGEST_GUIDE:
            raise BadInput(f"The guide would pass its limit of {LONGEST_GUIDE:,} characters.")
        project.save(update_fields=["guide"])
    thread.in_guide = True
    Thread.objects.filter(pk=thread.pk).update(in_guide=True)


def _sent_before(user_id: int, key: UUID, same: Q) -> Message | None:
    sent = Message.objects.filter(author=user_id, key=key)
    if (earlier := sent.filter(same).first()) is None and sent.exists():
        raise BadInput("That key was used for another message. Send this one with a new key.")
    return earlier


def _checked(text: str) -> str:
    text = "\n".join(text.replace("\0", "").strip().splitlines())
    if not 0 < len(text) <= LONGEST_MESSAGE:
        raise BadInput(f"Write between 1 and {LONGEST_MESSAGE:,} characters.")
    return text
