"""Budgets corrected by the assistant's checks, with 95% intervals. They are made only from what was frozen.

A group is corrected by its own checks alone, since the model may err quite differently elsewhere.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import astuple

import polars as pl

from assistant.agreement import FEWEST, Estimate
from assistant.correction import Part, corrected, drift
from assistant.evidence import Evidence
from assistant.scoring import Score, Times
from bouts.activity import INDIVIDUAL, Activity, activity_of
from bouts.budgets import budget
from releases.dataset import Dataset
from releases.manifest import Manifest
from releases.observed import labels_of, pieces_of

SECONDS = ["corrected_seconds", "seconds_low", "seconds_high"]
SHARES = ["corrected_share", "share_low", "share_high"]
CORRECTED = [*SECONDS, *SHARES, "checks"]
Who = tuple[int, int]  # a movie's place, and a person id


def corrected_budget(
    manifest: Manifest, everyone: Activity, activity: Activity, labels: Sequence[int], by: Sequence[str]
) -> pl.DataFrame:
    """The `budget` of `activity`, which is all or part of `everyone`, with the columns CORRECTED.

    They are empty where too few checks fell, or picked time has a part. What people labelled alone needs
    no correction.
    """
    rows = budget(activity, labels, by)
    exact, is_fair = pl.col("model_seconds_in_view") == 0, pl.col("share_note").is_null()
    rows = rows.with_columns(
        **dict.fromkeys(SECONDS, pl.when(exact, is_fair).then("seconds")),
        **dict.fromkeys(SHARES, pl.when(exact).then("share")),
        checks=pl.lit(None, pl.Int64),
    )
    if not manifest.model:
        return rows
    checks = _Checks(manifest, everyone)
    keys = list(dict.fromkeys([*by, *INDIVIDUAL]))
    modelled = activity.modelled.select(by).unique()
    members = activity.visits.select(keys).unique().join(modelled, by, "semi").partition_by(by, as_dict=True)
    groups = {key: _Group(checks, set(who.select(INDIVIDUAL).iter_rows())) for key, who in members.items()}
    groups = {key: group for key, group in groups.items() if group.has_enough_checks}
    if not groups:
        return rows
    given = [label for label in labels if label in manifest.model["labels"]]
    schema = rows.select(by).schema
    chosen = pl.DataFrame(list(groups), schema, orient="row")
    by_movie = budget(activity.each(lambda t: t.join(chosen, by, "semi")), given, list({*by, "movie"}))
    found = []
    for (*key, label), own in by_movie.partition_by(*by, "label", as_dict=True).items():
        group = groups[tuple(key)]
        if figure := group.seconds(label, own):
            *seconds, count = astuple(figure)
            in_view = float(own["seconds_in_view"].sum()) + group.waiting
            # Missed people add to the time in view, so only an individual's time is bounded by it.
            seconds = seconds if group.is_whole else [min(value, in_view) for value in seconds]
            shares = [min(value / in_view, 1) for value in seconds]
            found.append((*key, label, *(round(value, 2) for value in seconds), *shares, count))
    figures = pl.DataFrame(found, rows.select(*by, "label", *CORRECTED).schema, orient="row")
    return rows.update(figures.join(rows.filter(is_fair), [*by, "label"], "semi"), on=[*by, "label"])


def corrected_totals(dataset: Dataset) -> dict[int, Estimate | None]:
    """By label number, the seconds of everyone in all movies."""
    everyone = Activity.joined([activity_of(piece.observed) for piece in pieces_of(dataset, None)])
    as_one = everyone.each(lambda table: table.with_columns(group=pl.lit(0)))
    rows = corrected_budget(dataset.manifest, everyone, as_one, labels_of(dataset), ["group"])
    figures = rows.select("label", *SECONDS, "checks").iter_rows()
    return {label: Estimate(*figure) if figure[-1] else None for label, *figure in figures}


class _Checks:
    """The frozen evidence, by the place of each movie."""

    def __init__(self, manifest: Manifest, everyone: Activity) -> None:
        assert manifest.model
        places = {movie.name: place for place, movie in enumerate(manifest.movies)}
        self.batches: list[Evidence] = manifest.model["batches"]
        self.movies: dict[int, Evidence] = {}
        self.checks: dict[int, list[Evidence]] = defaultdict(list)
        for number, batch in enumerate(self.batches):
            for name, movie in batch["movies"].items():
                rooms = {column: dict(movie[column]) for column in ("room", "waiting")}
                self.movies[places[name]] = movie | rooms | {"batch": number}
            for check in batch["checks"]:
                self.checks[places[check["movie"]]].append(check)
        self.individuals = Counter(everyone.visits.select(INDIVIDUAL).unique()["movie"])


class _Group:
    """Some individuals. Where they are everyone in their movies, those whom the model missed count too."""

    def __init__(self, checks: _Checks, members: set[Who]) -> None:
        self._all = checks
        people: dict[int, set[int]] = defaultdict(set)
        for movie, person in members:
            people[movie].add(person)
        self.is_whole = all(len(own) == checks.individuals[movie] for movie, own in people.items())
        self._people = {movie: own for movie, own in people.items() if movie in checks.movies}
        self._checks: dict[int, list[tuple[Score, Evidence]]] = defaultdict(list)  # by batch, with each fit
        for movie in sorted(self._people):
            for check in checks.checks[movie]:
                if (score := self._score(movie, check["score"])).footage:
                    self._checks[checks.movies[movie]["batch"]].append((score, check["fit"]))
        self.has_enough_checks = any(len(own) >= FEWEST for own in self._checks.values())
        self.waiting = sum(self._total(movie, "waiting") for movie in self._people)

    def seconds(self, label: int, by_movie: pl.DataFrame) -> Estimate | None:
        """`by_movie` is the group's budget of that label."""
        rows = by_movie.select("movie", pl.col("seconds", "model_seconds").fill_null(0)).iter_rows()
        batches, only_people = defaultdict(list), 0.0
        for movie, seconds, by_model in sorted(rows):
            if movie in self._people:
                batches[self._all.movies[movie]["batch"]].append((movie, seconds, by_model))
            else:
                only_people += seconds
        parts = [self._part(batch, own, label) for batch, own in batches.items()]
        return corrected([Part(only_people, only_people, 0, 0, []), *parts], label)

    def _part(self, batch: int, movies: list[tuple[int, float, float]], label: int) -> Part:
        total = by_people = left = room = 0.0
        for movie, seconds, by_model in movies:
            stored, own_room = self._all.movies[movie], self._total(movie, "room")
            undone = (s for person, one, s in stored["undone"] if one == label and self._has(movie, person))
            total += seconds + sum(undone)
            by_people += seconds - by_model
            left += stored["left"] if self.is_whole else own_room
            room += own_room
        scores, now = (
            [score for score, _ in self._checks[batch]],
            _shares(self._all.batches[batch]["fit"], label),
        )
        shift = drift(scores, label, [_shares(fit, label) for _, fit in self._checks[batch]], now)
        return Part(total, by_people, left, room, scores, shift * left / now[1] if now[1] else 0)

    def _has(self, movie: int, person: int) -> bool:
        return self.is_whole or person in self._people[movie]

    def _total(self, movie: int, column: str) -> float:
        seconds = self._all.movies[movie][column]
        return sum(
            seconds.values() if self.is_whole else (seconds.get(one, 0) for one in self._people[movie])
        )

    def _score(self, movie: int, stored: Evidence) -> Score:
        """For only some individuals, a check is as long as their time in it."""
        if self.is_whole:
            labels = {int(label): Times(*times) for label, times in stored["labels"].items()}
            return Score(stored["footage"], stored["compared"], 0, labels, missing=stored["missing"])
        step = self._all.movies[movie]["step"]
        boxes = [sides for person, *sides in stored["boxes"] if self._has(movie, person)]
        model, people = (Counter(label for sides in boxes for label in sides[side]) for side in (0, 1))
        labels = {label: Times(0, model[label] * step, people[label] * step) for label in model | people}
        return Score(len(boxes) * step, len(boxes) * step, 0, labels, missing=stored["missing"])


def _shares(fit: Evidence, label: int) -> tuple[float, float]:
    footage = fit["footage"] or 1
    return fit["seconds"].get(str(label), 0) / footage, fit["left"] / footage
