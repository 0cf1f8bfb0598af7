"""Turns a leased run into the task that the workspace shows; see docs/queue-api.md."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from annotation.models import Round
from annotation.protocols import protocol_of
from annotation.queue import Run, may_add
from annotation.rounds import standing_answers
from annotation.surroundings import surroundings_of
from annotation.tickets import Question, Ticket
from consensus.ballots import Stage
from consensus.models import Truth
from detection.models import Box
from linking.tracklets import pairs_at
from movies.addresses import still_url
from movies.models import Movie

Item = dict[str, Any]


def describe(run: Run, user_id: int, chosen: bool = False) -> dict[str, Any]:
    movie, first = run.movie, run.rounds[0]
    # Before the boxes: an edit in between then leaves the ticket stale, and never the other way round.
    judged = revisions(movie, run.rounds)
    items: list[Item] = [
        {"round": round.pk, "time": round.time_ms, "still": still_url(movie.pk, round.time_ms)}
        | ({"box": round.box.corners} if round.box else {})
        for round in run.rounds
    ]
    if run.stage == Stage.BOXES:
        _add_boxes(run, items)
    elif run.stage == Stage.LINKS:
        _add_links(run, items)
    elif run.stage == Stage.VERIFY:
        _add_candidates(run, items, user_id)
    elif run.stage == Stage.REVIEW:
        _add_votes(run, items)

    adds = run.stage == Stage.VERIFY and (may_add(movie, first) or _gold_may_add(run))
    questions = [
        Question(round.pk, revision, item.get("candidates", []))
        for round, revision, item in zip(run.rounds, judged, items, strict=True)
    ]
    ticket = Ticket(
        str(run.task), user_id, movie.project_id, movie.pk, run.stage, time.time(), questions, adds, chosen
    )
    around = surroundings_of(run, user_id)
    carry_over = first.box is None or run.stage == Stage.REVIEW or protocol_of(movie).along_tracklets
    return {
        "id": ticket.task,
        "ticket": ticket.signed(),
        "stage": run.stage,
        "movie": {
            "id": movie.pk,
            "name": movie.name,
            "width": movie.width,
            "height": movie.height,
            "fps": movie.fps,
        },
        "interval": movie.interval_ms,
        "segment": movie.segment_ms,
        "clip": around.clip,
        "person": first.box.person if first.box else None,
        "carry_over": carry_over,
        "carried": around.carried if carry_over else None,
        "may_add": adds,
        "track": around.track,
        "items": items,
    }


def revisions(movie: Movie, rounds: Sequence[Round]) -> list[int]:
    """Of what each answer judges: a box, a keyframe's boxes, or for links those of both keyframes."""
    before = [round.time_ms - movie.interval_ms for round in rounds if round.kind == Round.Kind.LINKS]
    earlier = {}
    if before:
        earlier = dict(movie.keyframes.filter(time_ms__in=before).values_list("time_ms", "revision"))
    return [
        round.box.revision
        if round.box
        else round.keyframe.revision + earlier.get(round.time_ms - movie.interval_ms, 0)
        for round in rounds
    ]


def _gold_may_add(run: Run) -> bool:
    """A gold question has to look like the tasks around it."""
    return run.rounds[0].kind == Round.Kind.GOLD and protocol_of(run.movie).rule.proposals_vote


def _outlines(boxes: Sequence[Box]) -> list[Item]:
    return [{"id": box.pk, "box": box.corners} for box in boxes]


def _add_boxes(run: Run, items: list[Item]) -> None:
    keyframes = [round.keyframe_id for round in run.rounds]
    disputed = set(
        Round.objects.filter(keyframe__in=keyframes, stage=Stage.BAD_BOX).values_list("box", flat=True)
    )
    for item, pair in zip(items, pairs_at(run.movie, (item["time"] for item in items)), strict=True):
        item["boxes"] = [
            outline | {"disputed": outline["id"] in disputed} for outline in _outlines(pair.later)
        ]
    for item, round in zip(items, run.rounds, strict=True):
        if round.reason:
            item["reason"] = round.reason


def _add_links(run: Run, items: list[Item]) -> None:
    for item, pair in zip(items, pairs_at(run.movie, (item["time"] for item in items)), strict=True):
        before = pair.time_ms - run.movie.interval_ms
        item["before"] = {
            "time": before,
            "still": still_url(run.movie.pk, before),
            "boxes": _outlines(pair.earlier),
        }
        item["boxes"] = _outlines(pair.later)
        item["links"] = [
            {"from": earlier, "to": later, "score": score} for later, (earlier, score) in pair.links().items()
        ]


def _add_candidates(run: Run, items: list[Item], user_id: int) -> None:
    for item, round in zip(items, run.rounds, strict=True):
        item["candidates"] = sorted(
            int(label) for label, voters in round.questions.items() if user_id not in voters
        )


def _add_votes(run: Run, items: list[Item]) -> None:
    truth: dict[int | None, list[int]] = defaultdict(list)
    votes = defaultdict(list)
    boxes = [round.box_id for round in run.rounds]
    for box_id, label in Truth.objects.filter(box__in=boxes).values_list("box", "label__number"):
        truth[box_id].append(label)
    for answer in standing_answers().filter(round__in=run.rounds).select_related("user").order_by("pk"):
        name = answer.user.get_username() + (" (set aside)" if answer.set_aside else "")
        votes[answer.round_id].append(
            {"name": name, "stage": answer.stage, "yes": [], "no": [], "flag": "", "note": ""} | answer.body
        )
    for item, round in zip(items, run.rounds, strict=True):
        mentioned = {label for vote in votes[round.pk] for label in vote["yes"] + vote["no"]}
        waiting = round.stage in (Stage.PROPOSE, Stage.VERIFY)
        item["reason"] = round.reason or ("It needs more people than have answered." if waiting else "")
        item["truth"] = sorted(truth[round.box_id])
        item["candidates"] = sorted(mentioned.union(item["truth"], round.suggested))
        item["votes"] = votes[round.pk]
