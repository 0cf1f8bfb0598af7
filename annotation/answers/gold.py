"""Gold questions: a reviewer's answer, asked again to measure annotators. Answers to them are never votes."""

import random
from collections.abc import Sequence

from django.db.models import Count, QuerySet

from annotation.labels import Vocabulary
from annotation.models import Answer, Round
from annotation.protocols import protocol_of
from annotation.rounds import new_round, update_rounds
from consensus.ballots import Stage
from consensus.models import Truth
from movies.models import LockedMovie

DECOYS = 2


def set_gold(movie: LockedMovie, decisions: Sequence[Answer], vocabulary: Vocabulary) -> list[int]:
    """Makes or withdraws gold questions as a reviewer asked, and keeps the others equal to the decision.

    Returns their times. They enter the queue when those keyframes are advanced.
    """
    withdraw(Round.objects.filter(box__in=[d.round.box_id for d in decisions if _unmarks(d)]))
    labelled = [decision for decision in decisions if "flag" not in decision.body]
    golden = Round.objects.filter(kind=Round.Kind.GOLD, box__in=[d.round.box_id for d in labelled])
    existing = {round.box_id: round for round in golden}
    chosen = [d for d in labelled if d.body.get("gold") or d.round.box_id in existing]
    if not chosen:
        return []
    # One stage and one set of decoys for the whole run, which is how real tasks look.
    dice = random.Random(chosen[0].round.pk)
    verifies = protocol_of(movie).rule.voters > 1 and dice.random() < 2 / 3
    stage = Stage.VERIFY if verifies else Stage.PROPOSE
    decoys = _decoys(movie, chosen, vocabulary, dice)
    for decision in chosen:
        source, truth = decision.round, decision.body["yes"]
        round = existing.get(source.box_id) or new_round(
            movie,
            source.keyframe,
            Round.Kind.GOLD,
            source.box,
            stage=stage,
            finished=[decision.user_id],
        )
        if round.stage == Stage.SETTLED and decision.body.get("gold"):  # it had been withdrawn
            round.stage = stage
        set_solution(round, truth, decoys)
    return [decision.round.time_ms for decision in chosen]


def set_solution(question: Round, truth: list[int], decoys: Sequence[int] = ()) -> None:
    question.given = truth
    question.extra_candidates = sorted({*decoys, *question.extra_candidates}.difference(truth))
    question.questions = {str(label): [] for label in [*truth, *question.extra_candidates]}
    question.save()


def _unmarks(decision: Answer) -> bool:
    took_back = decision.supersedes is not None and decision.supersedes.body.get("gold", False)
    return not decision.body.get("gold", not took_back)


def _decoys(
    movie: LockedMovie, decisions: Sequence[Answer], vocabulary: Vocabulary, dice: random.Random
) -> list[int]:
    """Plausible wrong candidates: what was wrongly proposed here, then the commonest labels."""
    true = {label for decision in decisions for label in decision.body["yes"]}
    rejected = sorted({label for decision in decisions for label in decision.body["no"]})
    recent = Truth.objects.filter(label__project=movie.project_id).order_by("-pk").values("pk")[:5000]
    counts = Truth.objects.filter(pk__in=recent).values_list("label__number").annotate(uses=Count("pk"))
    common = [label for label, _ in counts.order_by("-uses", "label__number")]
    kin = [label for group in vocabulary.groups if group.labels & true for label in sorted(group.labels)]
    ranked = dict.fromkeys([*rejected, *common, *kin, *vocabulary.ids])
    wrong = [label for label in ranked if label not in true and label not in vocabulary.retired]
    likeliest = wrong[: max(len(rejected), 2 * DECOYS)]
    return dice.sample(likeliest, min(dice.randint(1, DECOYS), len(likeliest)))


def mark_answered(answers: Sequence[Answer]) -> None:
    update_rounds(
        (answer.round, {"finished": sorted([*answer.round.finished, answer.user_id])})
        for answer in answers
        if answer.user_id not in answer.round.finished
    )


def withdraw(questions: QuerySet[Round]) -> int:
    """They are no longer asked or marked. The rows stay, for answers given and answers on their way."""
    return questions.filter(kind=Round.Kind.GOLD).update(stage=Stage.SETTLED, rank=None)
