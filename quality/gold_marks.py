"""Marks annotators' answers to gold questions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db.models import F, Max, QuerySet

from annotation.labels import vocabulary_of
from annotation.models import Answer, Round
from annotation.rounds import standing_answers
from consensus.ballots import Flag, Group, Stage
from consensus.models import labels_by_box
from projects.models import Label


@dataclass(frozen=True)
class Solution:
    true: frozenset[int]
    # Not offered when the reviewer decided, and not settled for this person since.
    unknown: frozenset[int]


def solutions(questions: Sequence[Round]) -> dict[int, Solution]:
    """By question, the reviewer's answer and what has gone round since. The questions are of one project."""
    if not questions:
        return {}
    labels = list(Label.objects.filter(project=questions[0].project_id))
    sources = Round.objects.filter(kind=Round.Kind.ACTIONS, box__in=[q.box_id for q in questions])
    reviews = standing_answers().filter(round__in=sources, stage=Stage.REVIEW, body__has_key="yes")
    decided = dict(reviews.values_list("round__box").annotate(Max("submission__issued")))
    been_round = dict(sources.filter(stage=Stage.SETTLED).values_list("box", "extra_candidates"))
    truth = labels_by_box(box__in=been_round)

    def solution(question: Round) -> Solution:
        assert question.box_id
        accepted = set(truth[question.box_id]).intersection(been_round.get(question.box_id, ()))
        true = frozenset(question.given or ()) | accepted
        when = decided.get(question.box_id, question.since)
        unoffered = frozenset(label.number for label in labels if not label.was_offered(when))
        return Solution(true, unoffered.difference(true, been_round.get(question.box_id, ())))

    return {question.pk: solution(question) for question in questions}


def gold_marks(rounds: QuerySet[Round]) -> Iterator[tuple[int, int, dict[str, int]]]:
    """The round, the user and the marks for each user's last answer. Withdrawn questions do not count."""
    asked = rounds.filter(kind=Round.Kind.GOLD).exclude(stage=Stage.SETTLED)
    given = standing_answers().filter(round__in=asked).annotate(issued=F("submission__issued"))
    answers = {(a.round_id, a.user_id): a for a in given.select_related("round").order_by("pk")}.values()
    questions = list({answer.round for answer in answers})
    if not questions:
        return
    solved, groups = solutions(questions), vocabulary_of(questions[0].project_id).groups
    labels = list(Label.objects.filter(project=questions[0].project_id))
    for answer in answers:
        if answer.body.get("flag") not in (Flag.CONTENT, Flag.BAD_BOX):
            solution = solved[answer.round_id]
            unoffered = {label.number for label in labels if not label.was_offered(answer.issued)}
            yield answer.round_id, answer.user_id, marks_of(answer, solution, unoffered, groups)


def marks_of(
    answer: Answer, solution: Solution, unoffered: set[int], groups: Sequence[Group]
) -> dict[str, int]:
    """A label counts only if both the reviewer and the annotator could have given it."""
    yes, true, decoys = set(answer.body.get("yes", ())), set(solution.true), set[int]()
    if answer.stage == Stage.VERIFY:
        # The reviewer may have changed the question since: only what was shown is marked.
        shown = yes.union(answer.body.get("no", ()))
        true, unoffered = true & shown, set()
        decoys = shown.intersection(answer.round.extra_candidates) - true - solution.unknown
    extra, missing = yes - true - solution.unknown - unoffered, true - yes - unoffered
    for group in groups:
        # In a full group, a label that only one of them had takes the place of another.
        if group.labels & yes & solution.unknown and len(group.labels & yes) >= group.limit:
            missing -= group.labels
        if group.labels & unoffered & (true - yes) and len(group.labels & true) >= group.limit:
            extra -= group.labels
    return {
        "gold": 1,
        "gold_right": not (extra or missing or "flag" in answer.body),
        "decoys": len(decoys),
        "decoys_accepted": len(decoys & yes),
    }
