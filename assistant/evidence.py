"""What the checks say about the model's labels, as plain data that a release freezes.

It holds no database ids, so that equal projects give equal releases. A movie goes by its name, an individual
by their person id, and times are seconds.
"""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import polars as pl
from django.db.models import Exists, OuterRef, Q

from annotation.keyframe_stages import DECIDED_ROUND, OPEN
from annotation.models import Answer, Round
from assistant import agreement
from assistant.checks import Check, checks_of
from assistant.model_labels import stored_labels
from assistant.models import Acceptance, Batch, Fit, ModelLabels
from consensus.models import Truth
from db.dataframes import long_table_of
from detection.models import Box
from movies.models import Split
from projects.models import Project

Evidence = dict[str, Any]


def evidence_of(project: Project, movies: Mapping[str, Evidence]) -> Evidence:
    """`movies` has `as_labelled` for each movie with the model's labels, by name."""
    acceptance = Acceptance.objects.get(project=project)
    batches = acceptance.batches.select_related("fit").defer("fit__movies").order_by("pk")
    return {
        "labels": acceptance.labels,
        "figures": acceptance.figures,
        "batches": [_batch(batch, movies) for batch in batches],
    }


def _batch(batch: Batch, movies: Mapping[str, Evidence]) -> Evidence:
    own = batch.movies.filter(movie__split=Split.TRAIN).values_list("movie", "movie__name")
    names = {movie: name for movie, name in own if name in movies}
    checks = [check for check in checks_of(batch) if check.movie in names]
    boxes = Box.objects.filter(pk__in=[box for check in checks for box, _, _ in check.score.boxes])
    people = dict(boxes.values_list("pk", "person"))
    figure = agreement.overall([check.score for check in checks]) if batch.afresh else None
    return {
        "afresh": batch.afresh,
        "agreement": figure and asdict(figure),
        "fit": _fit(batch.fit),
        "movies": {name: movies[name] for name in sorted(names.values())},
        "checks": [_check(check, names[check.movie], people) for check in checks],
    }


def _check(check: Check, movie: str, people: Mapping[int, int]) -> Evidence:
    """Its boxes go by whose they are now, as individuals may have been joined or split since."""
    boxes = [[people[box], *labels] for box, *labels in check.score.boxes if box in people]
    score = asdict(replace(check.score, boxes=sorted(boxes), labels={}))
    labels = {str(label): list(times) for label, times in check.score.labels.items()}
    return {"movie": movie, "fit": _fit(check.fit), "score": score | {"labels": labels}}


def _fit(fit: Fit) -> Evidence:
    return {"footage": fit.answered + fit.left, "left": fit.left, "seconds": fit.seconds}


def as_labelled(row: ModelLabels, standing: pl.DataFrame) -> Evidence:
    """How a movie differs from when the model labelled it. `standing` is its `model_labels`.

    The checks' error stands for all of the model's mistakes, and so already for those that people have
    corrected since. A budget is therefore corrected from the total as it was, less any withheld time.
    """
    movie, box = row.movie, ("pk", pl.Int64)
    step, shown = movie.interval_ms / 1000, movie.boxes.filter(keyframe__status=OPEN)
    everything = stored_labels(row)
    stored = everything.join(long_table_of(shown, box=box, person=("person", pl.Int64)), "box")
    decided = shown.filter(Exists(Round.objects.filter(DECIDED_ROUND, box=OuterRef("pk"))), removed="")
    answers = Answer.objects.filter(round__box=OuterRef("pk"))
    since = Answer.objects.filter(submission__movie=movie, submission__issued__gte=row.batch.created)
    added = decided.filter(
        Q(keyframe__turn=None) | Q(keyframe__turn__gt=row.batch.turns),  # it was left to the model then
        ~Exists(answers.filter(submission__issued__lt=row.batch.created)),
        pk__in=since.values("round__box"),
    )
    truth = long_table_of(
        Truth.objects.filter(box__in=decided),
        box=("box", pl.Int64),
        person=("box__person", pl.Int64),
        labels=("label__number", pl.Int64),
    ).join(pl.concat([stored.select("box"), long_table_of(added, box=box)]), "box", "semi")
    signed = [(stored.explode("labels"), step), (standing.explode("labels"), -step), (truth, -step)]
    changes = pl.concat(rows.select("person", "labels", seconds=sign) for rows, sign in signed).drop_nulls()
    undone = (
        changes.group_by("person", "labels").agg(pl.sum("seconds").round(3)).filter(pl.col("seconds") != 0)
    )
    waiting = stored.join(standing, "box", "anti").join(long_table_of(decided, box=box), "box", "anti")
    waiting = waiting.join(long_table_of(shown.exclude(removed=""), box=box), "box", "anti")

    def by_person(rows: pl.DataFrame) -> list[list[float]]:
        return [[person, count * step] for person, count in sorted(rows.group_by("person").len().iter_rows())]

    return {
        "step": step,
        "left": row.left * (stored.height / everything.height if everything.height else 1),
        # Each individual's time that the model labelled, and the part of it that now waits for people.
        "room": by_person(stored),
        "waiting": by_person(waiting),
        # By person and label, what to add to today's total to get the total as it was.
        "undone": sorted(map(list, undone.iter_rows())),
    }
