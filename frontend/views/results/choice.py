"""Which results a page or a download is about, and how they are grouped."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl
from django.http import QueryDict
from django.urls import reverse

from evaluation.results import BY_COLUMN, BY_INDIVIDUAL, Behaviour, Results
from projects.models import Project


def without_columns(results: Results) -> Results:
    """For those who label, whom a movie's treatment would bias."""
    movies = [replace(movie, columns=None) for movie in results.manifest.movies]
    return replace(results, manifest=replace(results.manifest, movies=movies))


@dataclass(frozen=True)
class Choice:
    """A link can outlast the column or movie that it names. It then shows the default, or nothing."""

    project: Project
    results: Results
    asked: QueryDict

    @property
    def by(self) -> str:
        by = self.asked.get("by", "")
        return by if by in self.results.groupings else BY_INDIVIDUAL

    @property
    def by_title(self) -> str:
        return self.results.groupings[self.by]

    @property
    def by_words(self) -> str:
        return self.by.removeprefix(BY_COLUMN)

    @cached_property
    def individuals(self) -> pl.DataFrame:
        individuals = self.results.individuals(self.by)
        if movie := self.asked.get("movie"):
            places = [place for place, one in enumerate(self.results.manifest.movies) if str(one.id) == movie]
            individuals = individuals.filter(pl.col("movie").is_in(places))
        only = self.asked.get("only")
        return individuals.filter(title=only) if only else individuals

    @cached_property
    def groups(self) -> pl.DataFrame:
        """group, title and ms in view, in order."""
        return self.individuals.group_by("group", "title", maintain_order=True).agg(pl.sum("ms"))

    @cached_property
    def activity(self) -> Behaviour:
        return self.results.activity_among(self.individuals)

    def activity_in(self, groups: pl.DataFrame) -> Behaviour:
        return self.activity.each(
            lambda table: table.filter(pl.col("group").is_in(groups["group"].implode()))
        )

    @cached_property
    def _movie_pages(self) -> dict[int, str]:
        start = reverse("project", args=[self.project.slug])
        return {pk: f"{start}movies/{pk}/" for pk in self.project.movies.values_list("pk", flat=True)}

    def player(self, place: int, person: int, time_ms: float) -> str:
        """The address of a moment. Empty for a release's movie that has since been deleted."""
        page = self._movie_pages.get(self.results.manifest.movies[place].id, "")
        return page and f"{page}?t={time_ms / 1000}&individual={person}"
