"""Changing whom a whole-scene project labels, and whether a project is a whole-scene one."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Answer, Submission
from annotation.movie_lock import lock_for_change
from consensus.models import Truth
from core.errors import BadInput
from db.bulk import delete_with_dependants
from detection.models import Box, Candidates, Individual, Threshold
from movies.models import Keyframe, LockedMovie, Movie
from pipeline.ingest.preparation import complete_scene, link_people, propose_boxes
from pipeline.models import has_pushed_detections
from projects.individuals import checked_names
from projects.models import Project, lock_project


def started_movies(project: Project) -> QuerySet[Movie]:
    """Those with any answer or label."""
    answered = Submission.objects.filter(movie=OuterRef("pk"))
    imported = Box.objects.filter(movie=OuterRef("pk"), origin=Box.Origin.IMPORT)
    labelled = Truth.objects.filter(box__movie=OuterRef("pk"))
    return project.movies.filter(Exists(answered) | Exists(labelled) | Exists(imported))


@transaction.atomic
def rename_individuals(project: Project, names: Sequence[str]) -> None:
    """In every movie. `names` has one for each, or the first name of the one who had none."""
    _lock(project)
    if len(names) != (len(project.individuals or ()) or 1):
        raise BadInput("Give one name for each individual.")
    names = _set_names(project, names)
    rows = Individual.objects.filter(movie__project=project)
    casts = list(rows.values_list("movie", "person"))
    unnamed = project.movies.filter(Exists(Box.objects.filter(movie=OuterRef("pk"))), individuals=None)
    casts += [(pk, 0) for pk in unnamed.values_list("pk", flat=True) if len(names) == 1]
    rows.delete()  # or two could not swap their names
    Individual.objects.bulk_create(
        Individual(movie_id=movie, person=person, name=names[person]) for movie, person in casts
    )


@transaction.atomic
def add_individual(project: Project, name: str, everywhere: bool = False) -> int:
    """Returns the person id. Movies that have labels get them only with `everywhere`, which reopens those."""
    movies = _lock(project)
    if not project.individuals and Box.objects.filter(movie__project=project).exists():
        raise BadInput("Name the individual who is already there before you add another.")
    names = _set_names(project, [*(project.individuals or ()), name])
    person = len(names) - 1
    # A movie with no names yet takes them all with its first boxes.
    joined = set(Individual.objects.filter(movie__project=project).values_list("movie", flat=True))
    if not everywhere:
        joined -= set(started_movies(project).values_list("pk", flat=True))
    Individual.objects.bulk_create(
        Individual(movie_id=movie, person=person, name=names[person]) for movie in joined
    )
    for movie in movies:
        if movie.pk in joined:
            complete_scene.enqueue(movie)
    return person


def last_is_removable(project: Project) -> bool:
    """Only the last can go, since person ids are places in the list."""
    person = len(project.individuals or ()) - 1
    boxes = Box.objects.filter(movie__project=project, person=person)
    return person > 0 and not (
        Answer.objects.filter(round__box__in=boxes).exists()
        or boxes.filter(Q(truth__isnull=False) | Q(origin=Box.Origin.IMPORT)).exists()
    )


@transaction.atomic
def remove_last_individual(project: Project) -> None:
    _lock(project)
    if not last_is_removable(project):
        raise BadInput(
            "Only the last of several individuals can be removed, and only until they are labelled."
        )
    names = _set_names(project, (project.individuals or [])[:-1])
    theirs = {"movie__project": project, "person": len(names)}
    delete_with_dependants(Box.objects.filter(**theirs))
    Individual.objects.filter(**theirs).delete()


def why_kind_is_fixed(project: Project) -> str:
    """Empty while changing between boxes and whole scenes would lose nobody's work."""
    boxes = Box.objects.filter(movie__project=project).exclude(origin=Box.Origin.SCENE)
    by_hand = Q(confirmed=True) | ~Q(removed="") | ~Q(origin=Box.Origin.PROPOSER)
    if started_movies(project).exists() or boxes.filter(by_hand).exists():
        return "it already has answers or imported work"
    if has_pushed_detections(project):
        return "it has a pushed model"
    return "it has a release" if project.releases.exists() else ""


@transaction.atomic
def set_kind(project: Project, whole_scene: bool, individuals: Sequence[str] = ()) -> None:
    """Drops the boxes that nobody has looked at, and has the movies prepared again."""
    movies = _lock(project, whole_scene=not whole_scene)
    if reason := why_kind_is_fixed(project):
        raise BadInput(f"What {project} labels can no longer be changed: {reason}. Make a new project.")
    project.whole_scene, project.individuals = whole_scene, checked_names(individuals if whole_scene else ())
    project.save(update_fields=["whole_scene", "individuals"])
    for kind in (propose_boxes, link_people, complete_scene):
        kind.jobs().filter(subject__in=project.movies.values("pk")).delete()
    delete_with_dependants(project.rounds.all())
    delete_with_dependants(Candidates.objects.filter(keyframe__movie__project=project))
    for model in (Box, Threshold, Individual):
        delete_with_dependants(model.objects.filter(movie__project=project))
    undone = dict.fromkeys(["proposed", "checked", "linked", "links_verified", "ready"], False)
    Keyframe.objects.filter(movie__project=project).update(**undone)
    for movie in movies:
        if movie.sha256:
            (complete_scene if whole_scene else propose_boxes).enqueue(movie)


def _lock(project: Project, whole_scene: bool = True) -> list[LockedMovie]:
    """Also reads its kind and its names afresh."""
    if not lock_project(project.pk):
        raise BadInput(f"{project} has been deleted.")
    project.refresh_from_db(fields=["whole_scene", "individuals"])
    if project.whole_scene != whole_scene:
        raise BadInput(f"{project} labels {'whole scenes' if project.whole_scene else 'people in boxes'}.")
    return lock_for_change(project.movies.all())


def _set_names(project: Project, names: Sequence[str]) -> list[str]:
    project.individuals = checked_names(names)
    project.save(update_fields=["individuals"])
    return project.individuals or []
