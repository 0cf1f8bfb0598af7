"""Hands what was staged to the real project. The caller makes it one transaction."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef

from annotation.movie_lock import lock_for_change
from annotation.queue.leases import live_leases
from core.errors import BadInput
from movies.models import Keyframe, Movie
from pipeline.recount import assign_splits, requeue_movie
from projects.models import Label, Project, lock_project
from releases.imports import vocabularies
from releases.imports.merge import join_movies
from releases.imports.plan import Plan
from releases.imports.scene_setup import name_individuals, set_up
from releases.imports.span_boxes import label_boxes
from releases.imports.stored import is_worked_on, submission_counts
from releases.summary import counted

CHANGED = "The project changed during the import, so nothing was imported. Try again."


def publish(plan: Plan, hidden: Project) -> None:
    project, new = plan.project, [label.number for label in plan.new_labels if label.number is not None]
    ours = Project.with_hidden.filter(pk=hidden.pk, slug=hidden.slug)
    if not ours.select_for_update(no_key=True).exists():
        raise BadInput("Another import cleared this one away, so nothing was imported. Try again.")
    if not project.pk:
        ours.update(slug=project.slug, **(plan.scene.settings if plan.scene else {}))
        if plan.scene:
            name_individuals(hidden, plan.scene)
        vocabularies.record(hidden, plan.vocabulary, new, plan.stretches)
        return

    if not lock_project(project.pk):
        raise BadInput(CHANGED)
    movies = {movie.name: movie for movie in project.movies.filter(name__in=hidden.movies.values("name"))}
    staged = {name for piece in plan.pieces for name in piece.splits}
    same_movies = all(movies.get(name) == plan.known_movies.get(name) for name in staged)
    if not same_movies or not plan.label_ids.items() <= set(project.labels.values_list("number", "pk")):
        raise BadInput(CHANGED)

    if plan.scene and not set_up(project, plan.scene):
        raise BadInput(CHANGED)
    _move_labels(plan, hidden)
    vocabularies.tell_earlier_imports(project, plan.vocabulary, new)
    _label_boxes(plan)
    # A movie stays locked until the end, so those that people are working on go last.
    joined = {movies[name] for name in staged if name in movies}
    in_use = joined.intersection(project.movies.filter(pk__in=live_leases().values("round__movie")))
    for batch in filter(None, (joined - in_use, in_use)):
        _join(plan, hidden, batch)
    assign_splits(project, plan.moves)
    hidden.movies.exclude(name__in=[movie.name for movie in joined]).update(project=project)
    # Where no keyframe changes, what was asked still may, and their summaries count that.
    lock_for_change(project.movies.filter(name__in=plan.stretches.keys() - staged))
    vocabularies.record(project, plan.vocabulary, new, plan.stretches)
    if project.assisted:  # the work was staged for the ordinary queue
        requeue_movie.restart_all(project.movies.filter(name__in=[*staged, *plan.box_labels]))
    for name in plan.columns.keys() & plan.known_movies.keys():
        project.movies.filter(name=name).update(columns=plan.columns[name])
    if plan.scene:
        name_individuals(project, plan.scene)


def _label_boxes(plan: Plan) -> None:
    changes = {plan.known_movies[name].pk: own for name, own in plan.box_labels.items() if own}
    movies = plan.project.movies.filter(pk__in=changes)
    locked, counts = lock_for_change(movies), submission_counts(movies)
    if len(locked) < len(changes) or any(plan.submissions.get(pk) != count for pk, count in counts.items()):
        raise BadInput(CHANGED)
    for movie in locked:
        label_boxes(movie, changes[movie.pk], plan.as_proposals)


def _join(plan: Plan, hidden: Project, movies: set[Movie]) -> None:
    names = {movie.pk: movie.name for movie in movies}
    locked = lock_for_change(Movie.objects.filter(pk__in=names))
    if {movie.pk: movie.name for movie in locked} != names:
        raise BadInput(CHANGED)
    _yield_to_new_work(plan, hidden, names.keys())
    join_movies(hidden, locked)


def _move_labels(plan: Plan, hidden: Project) -> None:
    """Staged ground truth points at the hidden labels, so they replace ones added the usual way."""
    for label in plan.add_labels_to(plan.project):
        label.delete()
        Label.objects.filter(project=hidden, number=label.number).update(
            project=plan.project, group=label.group, shortcut=label.shortcut
        )


def _yield_to_new_work(plan: Plan, hidden: Project, movies: Collection[int]) -> None:
    """Annotators have gone on working since the plan was made."""
    counts = submission_counts(plan.project.movies.filter(pk__in=movies))
    busy = [movie for movie, count in counts.items() if plan.submissions.get(movie) != count]
    late = 0
    for movie in Movie.objects.filter(pk__in=busy):
        worked_on = movie.keyframes.filter(is_worked_on(), time_ms=OuterRef("time_ms"))
        staged = Keyframe.objects.filter(Exists(worked_on), movie__project=hidden, movie__name=movie.name)
        late += staged.delete()[1].get(Keyframe._meta.label, 0)
    if late:
        plan.report.notes.append(
            f"Of those imported, left alone {counted(late, 'keyframe')} that people answered meanwhile."
        )
