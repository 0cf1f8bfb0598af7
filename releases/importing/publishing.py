"""Hands what was staged to the real project. The caller makes it one transaction."""

from django.db.models import Exists, OuterRef, Q

from annotation.summaries import outdate
from formats.errors import BadInput
from movies.models import Keyframe, Movie
from projects.models import Label, Project
from projects.vocabulary import add_labels
from releases.importing.joining import join_movies
from releases.importing.planning import Plan
from releases.importing.stored import is_worked_on, last_submissions
from releases.summary import counted

CHANGED = "The project changed during the import, so nothing was imported. Try again."


def publish(plan: Plan, hidden: Project) -> None:
    project = plan.project
    ours = Project.with_hidden.filter(pk=hidden.pk, slug=hidden.slug)
    if not ours.select_for_update(no_key=True).exists():
        raise BadInput("Another import cleared this one away, so nothing was imported. Try again.")
    if not project.pk:
        ours.update(slug=project.slug)
        return

    if not Project.objects.select_for_update(no_key=True).filter(pk=project.pk).exists():
        raise BadInput(CHANGED)
    named = project.movies.filter(Q(name__in=hidden.movies.values("name")) | Q(pk__in=plan.moves))
    movies = {movie.name: movie for movie in named.select_for_update().order_by("pk")}
    staged = {name for piece in plan.pieces for name in piece.splits}
    same_movies = all(movies.get(name) == plan.known_movies.get(name) for name in staged)
    if not same_movies or not plan.label_ids.items() <= set(project.labels.values_list("number", "pk")):
        raise BadInput(CHANGED)

    _move_labels(plan, hidden)
    for movie_id, split in plan.moves.items():
        Movie.objects.filter(pk=movie_id).update(split=split)
    if joined := [movies[name] for name in staged if name in movies]:
        _yield_to_new_work(plan, hidden)
        join_movies(hidden, project)
    for movie in joined:
        outdate(movie)
    hidden.movies.exclude(name__in=project.movies.values("name")).update(project=project)


def _move_labels(plan: Plan, hidden: Project) -> None:
    """Staged ground truth points at the hidden labels, so they replace ones added the usual way."""
    for label in add_labels(plan.project, plan.new_labels):
        label.delete()
        Label.objects.filter(project=hidden, number=label.number).update(
            project=plan.project, group=label.group, shortcut=label.shortcut
        )


def _yield_to_new_work(plan: Plan, hidden: Project) -> None:
    """Annotators have gone on working since the plan was made."""
    busy = [
        movie for movie, last in last_submissions(plan.project).items() if plan.submissions.get(movie) != last
    ]
    late = 0
    for movie in Movie.objects.filter(pk__in=busy):
        worked_on = movie.keyframes.filter(is_worked_on(), time_ms=OuterRef("time_ms"))
        staged = Keyframe.objects.filter(Exists(worked_on), movie__project=hidden, movie__name=movie.name)
        late += staged.delete()[1].get(Keyframe._meta.label, 0)
    if late:
        plan.report.notes.append(
            f"Of those imported, left alone {counted(late, 'keyframe')} that people answered meanwhile."
        )
