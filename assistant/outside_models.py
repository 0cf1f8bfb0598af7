"""Scores other models on the checks behind the assistant's figures, against the very same answers."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Min

from annotation.models import Answer
from assistant import agreement
from assistant.agreement import Bounds, Estimate
from assistant.checks import AT_ONCE, Check
from assistant.models import Question, outside_models_wanted
from assistant.questions import keyframes_of
from assistant.report import Report
from assistant.scoring import Score, Seen, passed_over, score
from detection.models import Box
from movies.models import Split
from projects.models import Project


@dataclass(frozen=True)
class OutsideModel:
    name: str
    pushed: Mapping[int, datetime]  # by the id of each movie that it covers
    seen: Callable[[int, Collection[int]], list[Seen]]  # in a movie, at some times


@dataclass(frozen=True)
class LabelComparison:
    number: int
    name: str
    agreement: Estimate | None
    assistant: Estimate | None


@dataclass(frozen=True)
class Comparison:
    """An outside model and the assistant's, on one set of checks."""

    checks: int
    passed_over: int
    agreement: Estimate | None
    assistant: Estimate | None
    labels: list[LabelComparison]


@dataclass(frozen=True)
class OutsideFigures:
    name: str
    # Training movies, and the checks in those that it lacks, which count for neither model.
    movies: int
    uncovered_movies: int
    uncovered_checks: int
    # Checks that were answered before the push, which the model may have been trained on.
    checks_before_push: int
    all_checks: Comparison
    since_push: Comparison


@dataclass(frozen=True)
class _Answered:
    check: Check
    times: list[int]
    step_ms: int
    people: list[Seen]
    first_answer: datetime | None


def outside_figures(project: Project, made: Report) -> list[OutsideFigures]:
    replies: list[Any] = outside_models_wanted.send(None, project=project) if made.on else []
    if not (models := [model for _, reply in replies for model in reply]):
        return []
    used = made.used
    answered = [one for at in range(0, len(used), AT_ONCE) for one in _answered(used[at : at + AT_ONCE])]
    training = set(project.movies.filter(split=Split.TRAIN).values_list("pk", flat=True))
    return [_figures(model, answered, training, made, project.whole_scene) for model in models]


def _answered(checks: Sequence[Check]) -> list[_Answered]:
    """People's labels come from the check's own score, which leaves out edits that were not blind."""
    questions = Question.objects.select_related("movie").defer("predicted", "score")
    by_id = questions.in_bulk([check.id for check in checks])
    answers = Answer.objects.filter(round__keyframe__in=keyframes_of(list(by_id.values())))
    first = dict(answers.values_list("round__keyframe__turn").annotate(Min("submission__received")))
    boxes = Box.objects.in_bulk([box for check in checks for box, _, _ in check.score.boxes])
    found = []
    for check in checks:
        labels = defaultdict(set)
        for pk, _, given in check.score.boxes:
            labels[pk].update(given)
        people = [
            Seen(box.time_ms, pk, box.person, box.corners, sorted(given))
            for pk, given in labels.items()
            if (box := boxes.get(pk)) and (given or not box.removed)
        ]
        if question := by_id.get(check.id):
            step = question.movie.interval_ms
            found.append(_Answered(check, question.times, step, people, first.get(question.turn)))
    return found


def _figures(
    model: OutsideModel, answered: Sequence[_Answered], training: set[int], made: Report, whole_scene: bool
) -> OutsideFigures:
    by_movie = defaultdict(list)
    for one in answered:
        if one.check.movie in model.pushed:
            by_movie[one.check.movie].append(one)
    every, since = [], []
    for movie, own in by_movie.items():
        seen = model.seen(movie, {time for one in own for time in one.times})
        for one in own:
            every.append((_score(one, seen, whole_scene), one.check.score))
            if not one.first_answer or one.first_answer > model.pushed[movie]:
                since.append(every[-1])
    all_checks, since_push = _comparison(every, made), _comparison(since, made)
    return OutsideFigures(
        name=model.name,
        movies=len(training & model.pushed.keys()),
        uncovered_movies=len(training - model.pushed.keys()),
        uncovered_checks=len(answered) - len(every),
        checks_before_push=all_checks.checks - since_push.checks,
        all_checks=all_checks,
        since_push=since_push,
    )


def _score(one: _Answered, seen: Sequence[Seen], whole_scene: bool) -> Score:
    known = set(map(int, one.check.fit.seconds))  # people were not asked about labels added since
    # In a whole scene all boxes are alike, and it is the individual who tells them apart.
    same = {(box.time_ms, box.person): box.box for box in one.people} if whole_scene else {}
    model = [
        box._replace(
            box=same.get((box.time_ms, box.person), box.box), labels=sorted(known.intersection(box.labels))
        )
        for box in seen
        if box.time_ms in one.times
    ]
    if one.check.score.missing:
        return passed_over(one.times, one.step_ms, model)
    return score(one.times, one.step_ms, model, one.people)


def _comparison(pairs: Sequence[tuple[Score, Score]], made: Report) -> Comparison:
    sides = [outside for outside, _ in pairs], [own for _, own in pairs]

    def bounds(accepted: object) -> Bounds:
        return agreement.whenever_stopped if accepted else agreement.wilson

    labels = [
        LabelComparison(
            label.number,
            label.name,
            *(agreement.for_label(side, label.number, bounds(label.accepted)) for side in sides),
        )
        for label in made.labels
    ]
    missing = sum(score.missing for score in sides[0])
    outside, own = (agreement.overall(side, bounds(made.acceptance)) for side in sides)
    return Comparison(
        sum(bool(score.compared) for score in sides[0]) - missing, missing, outside, own, labels
    )
