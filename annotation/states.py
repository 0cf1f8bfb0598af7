"""What an answer would replace, as a fingerprint, so that nobody overwrites what they have not seen.

A ticket holds each round's state as it was shown, and a submission the state that it left behind.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from annotation.models import Answer, Round
from consensus.ballots import Flag, Stage
from consensus.models import labels_by_box
from movies.models import Movie
from projects.fingerprints import fingerprint

VOTING = (Stage.PROPOSE, Stage.VERIFY)


def states_of(movie: Movie, stage: str, rounds: Sequence[Round]) -> dict[int, str]:
    """By round. Proposals and votes replace nothing, and so have none."""
    if stage in VOTING:
        return {}
    answers = Answer.objects.filter(round__in=rounds, counted=True).order_by("pk")
    last_answers = {
        round_id: pk
        for round_id, pk, flag in answers.values_list("round", "pk", "body__flag")
        if flag != Flag.CONTENT
    }
    if stage == Stage.REVIEW:
        truth, gold = truth_of(rounds), gold_boxes(rounds)
        facts: list[Any] = [[truth[round.box_id], round.box_id in gold] for round in rounds]
    else:
        disputed = disputed_boxes(rounds) if stage == Stage.BOXES else {}
        facts = [
            [revision, disputed.get(round.keyframe_id)]
            for round, revision in zip(rounds, revisions(movie, rounds), strict=True)
        ]
    return {
        round.pk: fingerprint([last_answers.get(round.pk), round.reason, fact])
        for round, fact in zip(rounds, facts, strict=True)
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


def truth_of(rounds: Sequence[Round]) -> dict[int | None, list[int]]:
    """The label numbers of each of their boxes, in order."""
    return labels_by_box(box__in=[round.box_id for round in rounds])


def gold_boxes(rounds: Sequence[Round]) -> set[int | None]:
    """Those of their boxes that are gold questions."""
    gold = Round.objects.filter(box__in=[round.box_id for round in rounds], kind=Round.Kind.GOLD)
    return set(gold.exclude(stage=Stage.SETTLED).values_list("box", flat=True))


def disputed_boxes(rounds: Sequence[Round]) -> dict[int, list[int | None]]:
    """By keyframe id, the boxes on their keyframes that are flagged as bad."""
    disputed: dict[int, list[int | None]] = defaultdict(list)
    flagged = Round.objects.filter(keyframe__in=[round.keyframe_id for round in rounds], stage=Stage.BAD_BOX)
    for keyframe_id, box_id in flagged.order_by("box").values_list("keyframe", "box"):
        disputed[keyframe_id].append(box_id)
    return disputed
