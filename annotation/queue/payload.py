"""Turns a leased task into what the workspace shows; pipeline/api/replies.py has its shape."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from annotation.labels import retired_labels
from annotation.models import Round
from annotation.protocols import protocol_of
from annotation.queue.doubts import add_doubts
from annotation.queue.leases import Task
from annotation.queue.selection import may_add
from annotation.queue.tickets import Question, Ticket
from annotation.rounds import labels_if_a_person, standing_answers
from annotation.states import disputed_boxes, gold_boxes, revisions, states_of, truth_of
from consensus.ballots import Stage
from detection.models import Box
from detection.unproposed import UNPROPOSED
from linking.tracklets import pairs_at
from movies.addresses import Clip, clip_over, still_url, withheld_times
from projects.fingerprints import fingerprint
from projects.individuals import name_of
from projects.models import Label

Item = dict[str, Any]


def describe(task: Task, user_id: int, chosen: bool = False, earlier: Ticket | None = None) -> dict[str, Any]:
    """With an `earlier` ticket, it is that task again, as things now are."""
    movie, first = task.movie, task.rounds[0]
    # Before what is shown: a change in between then leaves the ticket stale, and never the other way round.
    issued = earlier.issued if earlier else time.time()
    judged, states = revisions(movie, task.rounds), states_of(movie, task.stage, task.rounds)
    items = _items(task, user_id, earlier)
    adds = task.stage == Stage.VERIFY and (earlier.may_add if earlier else _may_add(task))
    withheld = _withheld_near(task)
    clip = clip_over(movie, *_span(task), withheld)
    track = _track(task, clip)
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
    # After the ticket, since doubts shift with the keyframes around a task, and that outdates nothing.
    if task.stage == Stage.BOXES:
        add_doubts(movie, items)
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
        "individual": name_of(movie.project, first.box.person) if first.box else None,
        "carry_over": carry_over,
        "carried": _carried(task, user_id, track.get(first.time_ms - movie.interval_ms))
        if carry_over
        else None,
        "may_add": adds,
        "sheets": task.stage == Stage.BOXES and protocol_of(movie).along_tracklets,
        "vocabulary_size": Label.objects.filter(project=movie.project_id).count(),
        "track": [{"time": t, "box": track[t].corners} for t in sorted(track) if t not in withheld],
        "items": items,
    }


def shows_the_same(task: Task, ticket: Ticket, corrects: bool) -> bool:
    """Whether describing the ticket's task again would tell its holder nothing."""
    # What a correction shows has changed by the very answer that it corrects.
    alike = corrects or fingerprint(_items(task, ticket.user, ticket)) == ticket.shown
    return alike and set(_withheld_near(task)) <= set(ticket.withheld)


def _items(task: Task, user_id: int, earlier: Ticket | None) -> list[Item]:
    items: list[Item] = [
        {"round": round.pk, "time": round.time_ms, "still": still_url(task.movie.pk, round.time_ms)}
        | ({"box": round.box.corners} if round.box else {})
        for round in task.rounds
    ]
    if task.stage == Stage.BOXES:
        _add_boxes(task, items)
    elif task.stage == Stage.LINKS:
        _add_links(task, items)
    elif task.stage == Stage.VERIFY:
        _add_candidates(task, items, user_id, earlier)
    elif task.stage == Stage.REVIEW:
        _add_votes(task, items)
    return items


def _span(task: Task) -> tuple[int, int]:
    """The times of the first and last keyframes that it shows."""
    before = task.movie.interval_ms if task.stage == Stage.LINKS else 0
    return task.rounds[0].time_ms - before, task.rounds[-1].time_ms


def _withheld_near(task: Task) -> list[int]:
    """The flagged or excluded times that its clip keeps away from."""
    first, last = _span(task)
    reach = task.movie.segment_ms // 2 + task.movie.interval_ms
    # One within the run is the user's own flag, which they may be about to take back.
    return [t for t in withheld_times(task.movie, first - reach, last + reach + 1) if not first <= t <= last]


def _track(task: Task, clip: Clip) -> dict[int, Box]:
    """The person's boxes over the clip, by time."""
    own = {round.time_ms: round.box for round in task.rounds if round.box}  # even if removed
    if not (box := task.rounds[0].box):
        return {}
    span = (clip["start"] - task.movie.interval_ms, clip["end"] + task.movie.interval_ms)
    near = Box.objects.present().filter(movie=task.movie, person=box.person, time_ms__range=span)
    return {each.time_ms: each for each in near} | own


def _carried(task: Task, user_id: int, before: Box | None) -> dict[str, list[int]] | None:
    """The user's own last answer about the person's box on the keyframe before the run."""
    if before is None or task.stage == Stage.REVIEW:
        return None
    # Filtering by user here would have SQLite read all of their answers.
    answers = standing_answers().filter(round__box=before, stage=task.stage).order_by("-pk")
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
    unproposed = task.movie.keyframes.filter(UNPROPOSED, time_ms__in=[item["time"] for item in items])
    times = set(unproposed.values_list("time_ms", flat=True))
    for item, round in zip(items, task.rounds, strict=True):
        if round.time_ms in times:
            item["unproposed"] = True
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


def _add_candidates(task: Task, items: list[Item], user_id: int, earlier: Ticket | None) -> None:
    retired = retired_labels(task.movie.project_id)
    # A candidate that has come up since is asked in a task of its own.
    asked = {question.round: question.candidates for question in earlier.questions} if earlier else {}
    for item, round in zip(items, task.rounds, strict=True):
        unvoted = [int(label) for label, voters in round.questions.items() if user_id not in voters]
        item["candidates"] = sorted(set(asked.get(round.pk, unvoted)) - retired)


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
