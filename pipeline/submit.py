"""Takes a submission: stores its answers and acts on those that count, in one transaction."""

from collections.abc import Sequence
from typing import Any

from django.db.models import F

from annotation.answers.content_flags import is_content_flag
from annotation.answers.gold import mark_answered, set_gold
from annotation.answers.record import note_states, record
from annotation.labels import vocabulary_of
from annotation.models import Answer, Round
from annotation.movie_lock import changing
from annotation.queue.tickets import Ticket
from consensus.ballots import Flag, Stage
from detection.edits import apply_boxes
from detection.models import Box
from linking.tracklets import verify_links
from movies.models import Keyframe, LockedMovie
from pipeline.ingest.replacement import call_teacher
from pipeline.reopen import (
    after_edits,
    call_off_rechecks,
    count_votes,
    set_status,
)
from pipeline.stages import advance


def submit(ticket: Ticket, sent: dict[str, Any]) -> dict[str, Any]:
    """Returns the receipt."""
    with changing(ticket.movie) as movie:
        return _take(movie, ticket, sent)


def _take(movie: LockedMovie, ticket: Ticket, sent: dict[str, Any]) -> dict[str, Any]:
    vocabulary = vocabulary_of(movie.project_id)
    recorded = record(movie, ticket, sent, vocabulary)
    flagged = [answer for answer in recorded.counted if is_content_flag(answer.body)]
    answers = [answer for answer in recorded.counted if answer.body.get("flag") != Flag.CONTENT]

    if ticket.stage == Stage.BOXES:
        _take_boxes(movie, answers)
    elif ticket.stage == Stage.LINKS:
        _take_links(movie, answers)
    else:
        mark_answered([answer for answer in answers if answer.round.kind == Round.Kind.GOLD])
        # A content flag is no vote, but as a correction it takes one back.
        voted = [answer.round for answer in recorded.counted if answer.round.kind == Round.Kind.ACTIONS]
        disputed = [round for round in voted if round.stage == Stage.BAD_BOX]
        count_votes(movie, voted, vocabulary)
        call_off_rechecks(movie, disputed)
    if ticket.stage == Stage.REVIEW:
        advance(movie, set_gold(movie, recorded.counted, vocabulary))
    if recorded.unflagged:
        set_status(movie, recorded.unflagged, Keyframe.Status.OPEN)
    if times := [a.round.time_ms for a in flagged if a.round.keyframe.status == Keyframe.Status.OPEN]:
        set_status(movie, times, Keyframe.Status.FLAGGED)
    if recorded.informed:
        note_states(movie, ticket, sent["key"], recorded.informed)
    return recorded.receipt


def _take_boxes(movie: LockedMovie, answers: Sequence[Answer]) -> None:
    keyframes = Keyframe.objects.filter(pk__in=[answer.round.keyframe_id for answer in answers])
    edits = {
        answer.round.time_ms: apply_boxes(
            movie, answer.round.keyframe, [(box["id"], tuple(box["box"])) for box in answer.body["boxes"]]
        )
        for answer in answers
    }
    after_edits(movie, {time: bool(edit.added) for time, edit in edits.items() if edit.added or edit.removed})
    # A new revision tells the voting rule that the flag has been looked at, even if the box stays put.
    disputed = Round.objects.filter(keyframe__in=keyframes, stage=Stage.BAD_BOX)
    Box.objects.filter(pk__in=disputed.values("box")).update(revision=F("revision") + 1)
    keyframes.update(checked=True)
    # The votes that waited behind the flag may remove the box.
    voted = Round.objects.filter(keyframe__in=keyframes, kind=Round.Kind.ACTIONS)
    count_votes(movie, list(voted.select_related("box", "keyframe")))
    advance(movie, [answer.round.time_ms for answer in answers])
    call_teacher(movie.project)


def _take_links(movie: LockedMovie, answers: Sequence[Answer]) -> None:
    named = {box_id for answer in answers for link in answer.body["links"] for box_id in link.values()}
    removed = set(movie.boxes.filter(pk__in=named).exclude(removed="").values_list("pk", flat=True))
    for answer in answers:
        links = [(link["from"], link["to"]) for link in answer.body["links"]]
        verify_links(movie, answer.round.time_ms, [link for link in links if removed.isdisjoint(link)])
    Keyframe.objects.filter(pk__in=[answer.round.keyframe_id for answer in answers]).update(
        links_verified=True
    )
    advance(movie, [answer.round.time_ms for answer in answers])
