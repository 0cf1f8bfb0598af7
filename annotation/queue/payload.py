"""Turns a leased task into what the workspace shows; see docs/queue-api.md."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from annotation.labels import Vocabulary, vocabulary_of
from annotation.models import Answer, Round
from annotation.protocols import protocol_of
from annotation.queue.leases import Task
from annotation.queue.selection import may_add
from annotation.queue.tickets import Question, Ticket
from annotation.rounds import labels_if_a_person, standing_answers
from annotation.states import disputed_boxes, fingerprint, gold_boxes, revisions, states_of, truth_of
from consensus.ballots import Stage
from detection.models import Box
from linking.tracklets import pairs_at
from movies.addresses import Clip, clip_over, still_url, withheld_times

Item = dict[str, Any]


def describe(task: Task, user_id: int, chosen: bool = False, earlier: Ticket | None = None) -> dict[str, Any]:
    """With an `earlier` ticket, it is that task again, as things now are."""
    movie, first = task.movie, task.rounds[0]
    # Before what is shown: a change in between then leaves the ticket stale, and never the other way round.
    issued = earlier.issued if earlier else time.time()
    judged, states = revisions(movie, task.rounds), states_of(movie, task.stage, task.rounds)
    vocabulary = vocabulary_of(movie.project_id)
    items: list[Item] = [
        {"round": round.pk, "time": round.time_ms, "still": still_url(movie.pk, round.time_ms)}
        | ({"box": round.box.corners} if round.box else {})
        for round in task.rounds
    ]
    if task.stage == Stage.BOXES:
        _add_boxes(task, items)
    elif task.stage == Stage.LINKS:
        _add_links(task, items)
    elif task.stage == Stage.VERIFY:
        _add_candidates(task, items, user_id, vocabulary, earlier)
    elif task.stage == Stage.REVIEW:
        _add_votes(task, items)

    adds = task.stage == Stage.VERIFY and (earlier.may_add if earlier else _may_add(task))
    clip, withheld = _clip(task)
    ticket = Ticket(
        task=str(task.id),
        user=user_id,
        project=movie.project_id,
        movie=movie.pk,
        stage=task.stage,
        issued=issued,
        questions=[
            Question(round.pk, revision, item.get("candidates", []), states.get(round.pk))
            for round, revision, item in zip(task.rounds, judged, items, strict=True)
        ],
        may_add=adds,
        chosen=chosen,
        shown=fingerprint(items),
        withheld=withheld,
    )
    carry_over = first.box is None or task.stage == Stage.REVIEW or protocol_of(movie).along_tracklets
    return {
        "id": ticket.task,
        "ticket": ticket.signed(),
        "stage": task.stage,
        "movie": {
            "id": movie.pk,
            "name": movie.name,
            "width": movie.width,
            "height": movie.height,
            "fps": movie.fps,
        },
        "interval": movie.interval_ms,
        "segment": movie.segment_ms,
        "clip": clip,
        "person": first.box.person if first.box else None,
        "carry_over": carry_over,
        "carried": _carried(task, user_id) if carry_over else None,
        "may_add": adds,
        "vocabulary_size": len(vocabulary.ids),
        "track": _track(task, clip, withheld),
        "items": items,
    }


def _clip(task: Task) -> tuple[Clip, list[int]]:
    """With the flagged or excluded times that it keeps away from."""
    movie, step = task.movie, task.movie.interval_ms
    first, last = task.rounds[0].time_ms - (task.stage == Stage.LINKS) * step, task.rounds[-1].time_ms
    reach = movie.segment_ms // 2 + step
    # One within the run is the user's own flag, which they may be about to take back.
    withheld = [t for t in withheld_times(movie, first - reach, last + reach + 1) if not first <= t <= last]
    return clip_over(movie, first, last, withheld), withheld


def _track(task: Task, clip: Clip, withheld: list[int]) -> list[Item]:
    """The person's boxes over the clip."""
    own = {round.time_ms: round.box.corners for round in task.rounds if round.box}  # even if removed
    if not (box := task.rounds[0].box):
        return []
    span = (clip["start"] - task.movie.interval_ms, clip["end"] + task.movie.interval_ms)
    near = task.movie.boxes.present().filter(person=box.person, time_ms__range=span)
    boxes = {row[0]: row[1:] for row in near.values_list("time_ms", "x1", "y1", "x2", "y2")} | own
    return [{"time": time, "box": boxes[time]} for time in sorted(boxes) if time not in withheld]


def _carried(task: Task, user_id: int) -> dict[str, list[int]] | None:
    """The user's own last answer about the person, on the keyframe before the run."""
    box = task.rounds[0].box
    if box is None or task.stage == Stage.REVIEW:
        return None
    before = task.movie.boxes.present().filter(
        person=box.person, time_ms=box.time_ms - task.movie.interval_ms
    )
    # Filtering by user here would have SQLite read all of their answers.
    answers = Answer.objects.filter(round__box__in=before, stage=task.stage, counted=True).order_by("-pk")
    body = next((body for user, body in answers.values_list("user", "body") if user == user_id), None)
    return None if body is None or "flag" in body else {"yes": body["yes"], "no": body.get("no", [])}


def _may_add(task: Task) -> bool:
    """A gold question has to look like the tasks around it."""
    first = task.rounds[0]
    if first.kind == Round.Kind.GOLD:
        return protocol_of(task.movie).rule.proposals_vote
    return may_add(task.movie, first)


def _outlines(boxes: Sequence[Box]) -> list[Item]:
    return [{"id": box.pk, "box": box.corners} for box in boxes]


def _add_boxes(task: Task, items: list[Item]) -> None:
    disputed = {box_id for boxes in disputed_boxes(task.rounds).values() for box_id in boxes}
    for item, pair in zip(items, pairs_at(task.movie, (item["time"] for item in items)), strict=True):
        item["boxes"] = [
            outline | {"disputed": outline["id"] in disputed} for outline in _outlines(pair.later)
        ]
    for item, round in zip(items, task.rounds, strict=True):
        if round.reason:
            item["reason"] = round.reason


def _add_links(task: Task, items: list[Item]) -> None:
    for item, pair in zip(items, pairs_at(task.movie, (item["time"] for item in items)), strict=True):
        before = pair.time_ms - task.movie.interval_ms
        item["before"] = {
            "time": before,
            "still": still_url(task.movie.pk, before),
            "boxes": _outlines(pair.earlier),
        }
        item["boxes"] = _outlines(pair.later)
        item["links"] = [
            {"from": earlier, "to": later, "score": score} for later, (earlier, score) in pair.links().items()
        ]


def _add_candidates(
    task: Task, items: list[Item], user_id: int, vocabulary: Vocabulary, earlier: Ticket | None
) -> None:
    # A candidate that has come up since is asked in a task of its own.
    asked = {question.round: question.candidates for question in earlier.questions} if earlier else {}
    for item, round in zip(items, task.rounds, strict=True):
        unvoted = [int(label) for label, voters in round.questions.items() if user_id not in voters]
        item["candidates"] = sorted(set(asked.get(round.pk, unvoted)).difference(vocabulary.retired))


def _add_votes(task: Task, items: list[Item]) -> None:
    truth, gold = truth_of(task.rounds), gold_boxes(task.rounds)
    removed = labels_if_a_person(
        task.movie, [round for round in task.rounds if round.stage == Stage.NOT_PERSON]
    )
    votes = defaultdict(list)
    answers = standing_answers().filter(round__in=task.rounds).exclude(body__has_key="unflag")
    for answer in answers.select_related("user").order_by("pk"):
        name = answer.user.get_username() + (" (set aside)" if answer.set_aside else "")
        votes[answer.round_id].append(
            {"name": name, "stage": answer.stage, "yes": [], "no": [], "flag": "", "note": ""} | answer.body
        )
    for item, round in zip(items, task.rounds, strict=True):
        mentioned = {label for vote in votes[round.pk] for label in vote["yes"] + vote["no"]}
        waiting = round.stage in (Stage.PROPOSE, Stage.VERIFY)
        item["reason"] = round.reason or ("It needs more people than have answered." if waiting else "")
        item["truth"] = removed.get(round.pk, truth[round.box_id])
        item["removed"], item["gold"] = round.pk in removed, round.box_id in gold
        item["candidates"] = sorted(mentioned.union(item["truth"], round.extra_candidates))
        item["votes"] = votes[round.pk]
