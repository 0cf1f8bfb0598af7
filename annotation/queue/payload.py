"""Turns a leased run into the task that the workspace shows; see docs/queue-api.md."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from annotation.labels import Vocabulary, vocabulary_of
from annotation.models import Round
from annotation.protocols import protocol_of
from annotation.queue.leases import Run, may_add
from annotation.queue.surroundings import surroundings_of
from annotation.queue.tickets import Question, Ticket
from annotation.rounds import labels_if_a_person, standing_answers
from annotation.states import disputed_boxes, fingerprint, gold_boxes, revisions, states_of, truth_of
from consensus.ballots import Stage
from detection.models import Box
from linking.tracklets import pairs_at
from movies.addresses import still_url

Item = dict[str, Any]


def describe(run: Run, user_id: int, chosen: bool = False, earlier: Ticket | None = None) -> dict[str, Any]:
    """With an `earlier` ticket, it is that task again, as things now are."""
    movie, first = run.movie, run.rounds[0]
    # Before what is shown: a change in between then leaves the ticket stale, and never the other way round.
    issued = earlier.issued if earlier else time.time()
    judged, states = revisions(movie, run.rounds), states_of(movie, run.stage, run.rounds)
    vocabulary = vocabulary_of(movie.project_id)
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
        _add_candidates(run, items, user_id, vocabulary, earlier)
    elif run.stage == Stage.REVIEW:
        _add_votes(run, items)

    adds = run.stage == Stage.VERIFY and (earlier.may_add if earlier else _may_add(run))
    around = surroundings_of(run, user_id)
    ticket = Ticket(
        task=str(run.task),
        user=user_id,
        project=movie.project_id,
        movie=movie.pk,
        stage=run.stage,
        issued=issued,
        questions=[
            Question(round.pk, revision, item.get("candidates", []), states.get(round.pk))
            for round, revision, item in zip(run.rounds, judged, items, strict=True)
        ],
        may_add=adds,
        chosen=chosen,
        shown=fingerprint(items),
        withheld=around.withheld,
    )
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
        "vocabulary_size": len(vocabulary.ids),
        "track": around.track,
        "items": items,
    }


def _may_add(run: Run) -> bool:
    """A gold question has to look like the tasks around it."""
    first = run.rounds[0]
    if first.kind == Round.Kind.GOLD:
        return protocol_of(run.movie).rule.proposals_vote
    return may_add(run.movie, first)


def _outlines(boxes: Sequence[Box]) -> list[Item]:
    return [{"id": box.pk, "box": box.corners} for box in boxes]


def _add_boxes(run: Run, items: list[Item]) -> None:
    disputed = {box_id for boxes in disputed_boxes(run.rounds).values() for box_id in boxes}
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


def _add_candidates(
    run: Run, items: list[Item], user_id: int, vocabulary: Vocabulary, earlier: Ticket | None
) -> None:
    # A candidate that has come up since is asked in a task of its own.
    asked = {question.round: question.candidates for question in earlier.questions} if earlier else {}
    for item, round in zip(items, run.rounds, strict=True):
        unvoted = [int(label) for label, voters in round.questions.items() if user_id not in voters]
        item["candidates"] = sorted(set(asked.get(round.pk, unvoted)).difference(vocabulary.retired))


def _add_votes(run: Run, items: list[Item]) -> None:
    truth, gold = truth_of(run.rounds), gold_boxes(run.rounds)
    removed = labels_if_a_person(
        run.movie, [round for round in run.rounds if round.stage == Stage.NOT_PERSON]
    )
    votes = defaultdict(list)
    answers = standing_answers().filter(round__in=run.rounds).exclude(body__has_key="unflag")
    for answer in answers.select_related("user").order_by("pk"):
        name = answer.user.get_username() + (" (set aside)" if answer.set_aside else "")
        votes[answer.round_id].append(
            {"name": name, "stage": answer.stage, "yes": [], "no": [], "flag": "", "note": ""} | answer.body
        )
    for item, round in zip(items, run.rounds, strict=True):
        mentioned = {label for vote in votes[round.pk] for label in vote["yes"] + vote["no"]}
        waiting = round.stage in (Stage.PROPOSE, Stage.VERIFY)
        item["reason"] = round.reason or ("It needs more people than have answered." if waiting else "")
        item["truth"] = removed.get(round.pk, truth[round.box_id])
        item["removed"], item["gold"] = round.pk in removed, round.box_id in gold
        item["candidates"] = sorted(mentioned.union(item["truth"], round.suggested))
        item["votes"] = votes[round.pk]
