"""What an import of spans changes about a project, and about the movies that nobody has worked on."""

from dataclasses import dataclass, field
from math import gcd
from typing import Any

import polars as pl
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.movie_lock import lock_for_change
from annotation.queue.leases import live_leases
from core.errors import BadInput
from db.bulk import delete_with_dependants
from detection.models import Individual
from formats.keyframe_spans import SHORTEST_MS
from movies.models import Keyframe, Movie
from pipeline.individuals import started_movies
from pipeline.ingest.preparation import complete_scene, cut_movie
from pipeline.ingest.progress import jobs_of
from projects.individuals import MOST_INDIVIDUALS
from projects.models import Project


@dataclass(frozen=True)
class Scene:
    interval_ms: int  # of the new movies, and of those that start afresh
    individuals: list[str] | None  # the project's, as they will be
    casts: dict[str, list[int]]  # the person ids in each movie
    # The fields that change, in a project where nobody has begun.
    settings: dict[str, Any] = field(default_factory=dict)
    afresh: list[int] = field(default_factory=list)  # movies that are cut again, by id
    drops_vocabulary: bool = False


def in_use(project: Project) -> QuerySet[Movie]:
    """The movies that hold anything which cutting them again would lose."""
    movie = OuterRef("pk")
    marked = ~Q(status=Keyframe.Status.OPEN) | (Q() if project.whole_scene else Q(checked=True))
    return project.movies.filter(
        Q(pk__in=started_movies(project))
        | Exists(Keyframe.objects.filter(marked, movie=movie))
        | Exists(live_leases().filter(round__movie=movie))
    )


def set_up(project: Project, scene: Scene) -> bool:
    """The caller has locked the project. False if someone has begun to work since the plan was made."""
    fields = ("whole_scene", "individuals")
    if Project.objects.values_list(*fields).get(pk=project.pk) != (project.whole_scene, project.individuals):
        return False
    is_whole = scene.settings or scene.drops_vocabulary
    movies = lock_for_change(project.movies.all() if is_whole else project.movies.filter(pk__in=scene.afresh))
    if {movie.pk for movie in movies} != set(scene.afresh) or set(movies) & set(in_use(project)):
        return False
    settings = scene.settings | {"individuals": scene.individuals}
    vars(project).update(settings)
    project.save(update_fields=list(settings))
    jobs_of(movies).delete()
    uncut = {"interval_ms": scene.interval_ms, "cut_from_ms": 0, "cut_to_ms": 0, "fully_cut": False}
    for movie in movies:
        delete_with_dependants(movie.keyframes.all())
        movie.parts.all().delete()
        movie.individuals.all().delete()
        project.movies.filter(pk=movie.pk).update(**uncut)
        if movie.sha256:
            cut_movie.enqueue(movie)
    if scene.drops_vocabulary:
        project.labels.all().delete()
        project.groups.all().delete()
    return True


def name_individuals(project: Project, scene: Scene) -> None:
    """A movie's names are its cast, which cutting then fills in."""
    if names := scene.individuals:
        stored = set(Individual.objects.filter(movie__project=project).values_list("movie", "person"))
        rows = Individual.objects.bulk_create(
            Individual(movie=movie, person=person, name=names[person])
            for movie in project.movies.all()
            for person in scene.casts.get(movie.name, ())
            if (movie.pk, person) not in stored
        )
        for movie in {row.movie for row in rows if row.movie.cut_to_ms}:
            complete_scene.enqueue(movie)


def scene_of_boxes(project: Project, people: pl.DataFrame) -> Scene:
    """For a whole-scene project's own AVA export, in which the person ids stand for the individuals."""
    casts = dict(people.group_by("video_id").agg(pl.col("person_id").unique()).iter_rows())
    count, names = 1 + max(map(max, casts.values())), project.individuals
    if count <= len(names or [""]) and project.pk:
        return Scene(project.interval_ms, names, casts)
    if count > MOST_INDIVIDUALS or names or (project.pk and project.movies.exists()):
        raise BadInput(f"The files have the person id {count - 1}, and the project has no such individual.")
    names = [str(person) for person in range(count)] if count > 1 else None
    apart = gcd(*people["time_ms"].unique())
    interval = apart if not project.pk and SHORTEST_MS <= apart < project.interval_ms else project.interval_ms
    return Scene(interval, names, casts, {"whole_scene": True, "individuals": names, "interval_ms": interval})
