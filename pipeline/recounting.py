"""Decisions that reach back over work already done. Each ends in a recount of the answers given."""

from collections.abc import Iterable, Mapping

from django.db import transaction

from annotation.models import Round, SetAside
from annotation.reading import rounds_to_count
from annotation.rounds import open_action_rounds, update_rounds
from consensus.ballots import Stage
from formats.errors import BadInput
from formats.names import name_key
from jobs.attempts import Attempt
from jobs.kinds import job_kind, retry
from movies.models import Movie, Split
from movies.splits import check_move
from pipeline.models import Revisit
from pipeline.preparing import changing, movie_for
from pipeline.reopening import count_votes
from projects.models import Label, Project, lock_project

# Keyframes per transaction, few enough that annotators' saves never wait long.
BATCH = 100


@job_kind("Recount answers", queue="labels")
def recount_movie(attempt: Attempt, movie_id: int) -> None:
    """Rebuilds the movie's ground truth from its answers, decisions and imports."""
    movie = movie_for(movie_id)
    revisits = dict(movie.revisits.values_list("pk", "label__number"))
    keyframes = list(movie.keyframes.order_by("time_ms").values_list("pk", flat=True))
    for start in range(0, len(keyframes), BATCH):
        batch = keyframes[start : start + BATCH]
        with changing(attempt, movie_id) as movie:
            if revisits:
                imported = movie.boxes.present().filter(keyframe__in=batch, keyframe__ready=True, rounds=None)
                open_action_rounds(movie, list(imported.select_related("keyframe")))
            found = Round.objects.filter(keyframe__in=batch, kind=Round.Kind.ACTIONS)
            rounds = list(rounds_to_count(list(found.values_list("pk", flat=True))).values())
            update_rounds(
                (round, {"suggested": sorted({*round.suggested, *revisits.values()})})
                for round in rounds
                if round.stage != Stage.PROPOSE or round.proposers or round.given is not None
            )
            count_votes(movie, rounds)
        attempt.report(start / len(keyframes))
    Revisit.objects.filter(pk__in=revisits).delete()


@transaction.atomic
def recount_later(movies: Iterable[Movie]) -> None:
    """Call it after changing a preset, a group's limits or a movie's split."""
    for movie in sorted(movies, key=lambda movie: movie.pk):  # everyone locks jobs in one order
        retry(recount_movie.enqueue(movie))  # cancelling the last recount does not cancel this one


@transaction.atomic
def ask_again(label: Label, movies: Iterable[Movie]) -> None:
    """Sends movies round again for one label, which becomes a candidate for everyone already labelled."""
    movies = list(movies)
    Revisit.objects.bulk_create(Revisit(movie=movie, label=label) for movie in movies)
    recount_later(movies)


@transaction.atomic
def set_aside(project: Project, user_id: int, aside: bool = True) -> None:
    """Stops, or resumes, counting someone's labels and votes. Their boxes and links stand."""
    if aside:
        SetAside.objects.get_or_create(project=project, user_id=user_id)
    else:
        SetAside.objects.filter(project=project, user=user_id).delete()
    recount_later(project.movies.filter(pk__in=project.submissions.filter(user=user_id).values("movie")))


@transaction.atomic
def assign_splits(project: Project, splits: Mapping[int, Split]) -> None:
    """Moves movies, by id, and the rest of their groups with them."""
    lock_project(project.pk)
    movies = list(project.movies.select_for_update(no_key=True).order_by("pk"))
    by_group: dict[str, Split] = {}
    for movie in movies:
        group = name_key(movie.group)
        if group and movie.pk in splits and by_group.setdefault(group, splits[movie.pk]) != splits[movie.pk]:
            raise BadInput(f"The group “{movie.group}” cannot be in two splits.")
    for movie in movies:
        split = splits.get(movie.pk) or by_group.get(name_key(movie.group), Split(movie.split))
        if split != movie.split:
            check_move(movie, split)
            Movie.objects.filter(pk=movie.pk).update(split=split)
            if project.preset_for(split) != project.preset_for(movie.split):
                recount_later([movie])
