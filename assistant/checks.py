"""Draws checks at random, and reads what became of them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np
import polars as pl
from django.db.models import Exists, OuterRef, QuerySet

from annotation.keyframe_stages import OPEN, UNDECIDED_ROUND
from annotation.models import Lease, Round
from annotation.rounds import standing_answers
from assistant.agreement import FEWEST, recent
from assistant.models import Acceptance, Batch, Fit, Question
from assistant.questions import keyframes_of
from assistant.scoring import Score, Seen, Times, passed_over, score
from consensus.ballots import Stage
from consensus.models import labels_by_box
from detection.models import Box
from movies.models import Split
from projects.models import Project

# Checks begin once people have labelled as much as this many stretches, since the model knows nothing before.
LEARN_FIRST = 8
# The share of questions that are checks. It is higher until there are enough for a first figure.
SHARE, EARLY_SHARE, EARLY = 1 / 5, 1 / 3, 8
# For movies that no check could have fallen on: a `SHARE` of their stretches, within these limits,
# but never more than half of them.
FEWEST_AFRESH, MOST_AFRESH = 10, 30
# A page scores the newest again for itself, as their answers may just have been corrected. Fits do them all.
RESCORED = 10
AT_ONCE = 100


@dataclass(frozen=True)
class Check:
    id: int
    movie: int
    fit: Fit
    score: Score


def draw(free: pl.DataFrame, count: int, rng: np.random.Generator) -> list[Question]:
    """Cuts the free keyframes along a fixed grid, and draws its cells with equal chances, in random order.

    `free` has the columns `movie`, `time_ms` and `stretch_ms`.
    """
    cell = (pl.col("time_ms") // pl.col("stretch_ms")).alias("cell")
    cells = free.group_by("movie", cell).agg(pl.col("time_ms").sort()).sort("movie", "cell")
    drawn = cells[rng.choice(len(cells), min(count, len(cells)), replace=False)] if len(cells) else cells
    return [
        Question(movie_id=movie, times=times, purpose=Question.Purpose.CHECK, chance=1 / len(cells))
        for movie, _, times in drawn.iter_rows()
    ]


def asked_checks(project: Project) -> QuerySet[Question]:
    """A movie that has moved to validation or test takes its checks along."""
    return project.questions.filter(
        purpose=Question.Purpose.CHECK, turn__isnull=False, movie__split=Split.TRAIN
    )


def learning_checks(project: Project) -> list[Check]:
    """Those that were mixed in while the model learned."""
    return results(asked_checks(project).filter(batch=None))


def results(checks: QuerySet[Question]) -> list[Check]:
    """In the order asked: those that are scored, and those that were passed over.

    The last few, which people have simply not reached, are left out. Their order was random, so that is fair.
    """
    questions = list(checks.defer("predicted").order_by("turn"))
    stale = [q.pk for q in questions[:-RESCORED] if q.score is None] + [q.pk for q in questions[-RESCORED:]]
    scores = {q.pk: _read(q.score) for q in questions if q.score} | _score_all(stale)
    questions = [question for question in questions if question.pk in scores]  # unless deleted meanwhile
    reached = max((q.turn or 0 for q in questions if not scores[q.pk].missing), default=0)
    avoided = _avoided([q for q in questions if (q.turn or 0) > reached])
    fits = Fit.objects.in_bulk({question.fit_id for question in questions})
    return [
        Check(question.pk, question.movie_id, fits[question.fit_id], scores[question.pk])
        for question in questions
        if (question.turn or 0) <= reached or question.turn in avoided
    ]


def latest(checks: Sequence[Check]) -> Sequence[Check]:
    """Those that a figure rests on: the `recent` ones, less a few from before the last movies were ready."""
    used = recent(checks)
    movies = set(used[-1].fit.movies if used else ())
    whole = {fit for fit in {check.fit for check in used} if movies.issubset(fit.movies)}
    since = list(takewhile(lambda check: check.fit in whole, reversed(used)))[::-1]
    return since if sum(not check.score.missing for check in since) >= max(FEWEST, len(used) / 2) else used


def checks_of(batch: Batch) -> list[Check]:
    """Those that speak for its movies."""
    asked = asked_checks(batch.acceptance.project)
    return results(
        asked.filter(batch=batch) if batch.afresh else asked.filter(pk__in=batch.acceptance.checks)
    )


def movies_in_reach(checks: Collection[int]) -> set[int]:
    """The ids of the movies on which every one of these checks could have fallen."""
    fits = Fit.objects.filter(pk__in=Question.objects.filter(pk__in=checks).values("fit"))
    movies = [set(ids) for ids in fits.values_list("movies", flat=True)]
    return set.intersection(*movies) if movies else set()


def covered_by(acceptance: Acceptance) -> set[int]:
    """The movies that need no checks afresh. A budget can use only the checks that did fall on them."""
    movies = movies_in_reach(acceptance.checks)
    answered = Question.objects.filter(pk__in=acceptance.checks, movie__in=movies, score__isnull=False)
    return movies if acceptance.figures["overall"] and answered.count() >= FEWEST else set()


def store_scores(project: Project, **only: Any) -> None:
    checks = asked_checks(project).filter(**only)
    stored = {pk: row and _read(row) for pk, row in checks.values_list("pk", "score")}
    for pk, fresh in _score_all(list(stored)).items():
        if (None if fresh.missing else fresh) != stored[pk]:
            Question.objects.filter(pk=pk).update(score=None if fresh.missing else asdict(fresh))


def _read(stored: dict[str, Any]) -> Score:
    return replace(
        Score(**stored), labels={int(label): Times(*row) for label, row in stored["labels"].items()}
    )


def _avoided(questions: Sequence[Question]) -> set[int | None]:
    """The turns of those that someone has skipped or flagged."""
    skipped = Exists(Lease.objects.filter(round__keyframe=OuterRef("pk"), skipped=True))
    rows = keyframes_of(questions).values_list("turn", "status", skipped)
    return {turn for turn, status, was_skipped in rows if was_skipped or status != OPEN}


def _score_all(ids: Sequence[int]) -> dict[int, Score]:
    scores: dict[int, Score] = {}
    for start in range(0, len(ids), AT_ONCE):
        questions = Question.objects.filter(pk__in=ids[start : start + AT_ONCE])
        scores |= _score(list(questions.select_related("movie", "fit").defer("fit__movies")))
    return scores


def _score(questions: Sequence[Question]) -> dict[int, Score]:
    keyframes = keyframes_of(questions)
    unsettled = Round.objects.filter(UNDECIDED_ROUND, keyframe=OuterRef("pk"))
    answered = defaultdict(list)
    done = keyframes.filter(~Exists(unsettled), status=OPEN, checked=True)
    for turn, is_ready in done.values_list("turn", "ready"):
        answered[turn].append(is_ready)
    boxes = Box.objects.present().filter(keyframe__in=keyframes)
    truth, opinions = labels_by_box(box__in=boxes), _opinions(boxes)
    by_turn = defaultdict(list)
    for box in boxes.select_related("keyframe"):
        by_turn[box.keyframe.turn].append(box)

    sighted = standing_answers().filter(round__keyframe__in=keyframes, body__has_key="model_in_view")
    not_blind = set(sighted.values_list("round__keyframe__turn", flat=True))

    scores = {}
    for question in questions:
        assert question.fit
        times, step, known = question.times, question.movie.interval_ms, set(map(int, question.fit.seconds))
        model = [seen for row in question.predicted or () if (seen := Seen(*row)).time_ms in times]
        if question.turn in not_blind:  # only what was answered before that can count
            scores[question.pk] = _read(question.score) if question.score else passed_over(times, step, model)
        # Its edge is linked anew when the stretch beside it is asked, which leaves its answers standing.
        elif len(ready := answered[question.turn]) == len(times) and (all(ready) or question.score):
            found = by_turn[question.turn]
            people = [
                Seen(box.time_ms, box.pk, box.person, box.corners, sorted(known.intersection(truth[box.pk])))
                for box in found
            ]
            scores[question.pk] = score(times, step, model, people, [opinions[box.pk] for box in found])
        else:
            scores[question.pk] = passed_over(times, step, model)
    return scores


def _opinions(boxes: QuerySet[Box]) -> dict[int, list[list[int]]]:
    """By box, the proposals. Where only one person proposes, the first verifier's labels are the second."""
    answers = standing_answers().filter(
        round__box__in=boxes, round__kind=Round.Kind.ACTIONS, stage__in=[Stage.PROPOSE, Stage.VERIFY]
    )
    opinions: dict[int, list[list[int]]] = defaultdict(list)
    counted = answers.filter(set_aside=False).exclude(body__has_key="flag").order_by("pk")
    for box, stage, body in counted.values_list("round__box", "stage", "body"):
        if stage == Stage.PROPOSE or len(opinions[box]) == 1:
            opinions[box].append(body.get("yes", []))
    return opinions
