"""Which training movies a model learns from, and which it is tuned or scored on."""

import hashlib
from collections.abc import Collection, Iterable

from django.db.models import Exists, F, OuterRef, QuerySet

from annotation.models import ImportedStretch
from core.errors import BadInput
from core.names import one_spelling
from detection.models import Box
from movies.models import Keyframe, Movie, Split
from projects.models import Project
from training.models import Run

HELD_OUT_SHARE = 0.2


def checked_keyframes() -> QuerySet[Keyframe]:
    return Keyframe.objects.filter(checked=True, has_still=True, status=Keyframe.Status.OPEN)


def wholly_boxed_keyframes() -> QuerySet[Keyframe]:
    """From the others, a proposer would learn that bystanders are nobody."""
    time = OuterRef("time_ms")
    actors_only = ImportedStretch.objects.filter(
        movie=OuterRef("movie"), first_ms__lte=time, last_ms__gte=time, vocabulary__actors_only=True
    )
    imported = Box.objects.present().filter(keyframe=OuterRef("pk"), origin=Box.Origin.IMPORT)
    return checked_keyframes().filter(~Exists(actors_only) | ~Exists(imported))


def verified_keyframes() -> QuerySet[Keyframe]:
    """Those with people whose links to the keyframe before have been verified."""
    before = checked_keyframes().filter(
        movie=OuterRef("movie"), time_ms=OuterRef("time_ms") - F("movie__interval_ms"), boxes__removed=""
    )
    peopled = Keyframe.objects.filter(pk=OuterRef("pk"), boxes__removed="")
    return checked_keyframes().filter(Exists(before), Exists(peopled), links_verified=True, shot_cut=False)


def proposer_movies(run: Run) -> tuple[list[Movie], list[Movie]]:
    peopled = wholly_boxed_keyframes().filter(movie=OuterRef("pk"), boxes__removed="")
    movies = run.project.movies.filter(Exists(peopled)).order_by("pk")
    return hold_out(
        movies, learned_by(run.project, run.project.proposer), "checked keyframes with everyone boxed"
    )


def linker_movies(run: Run) -> tuple[list[Movie], list[Movie]]:
    movies = run.project.movies.filter(Exists(verified_keyframes().filter(movie=OuterRef("pk"))))
    return hold_out(
        movies.order_by("pk"), learned_by(run.project, run.project.linker_weights), "verified links"
    )


def learned_by(project: Project, weights: str) -> list[str]:
    """The movies that these weights were trained on here, by name."""
    run = project.runs.filter(weights=weights).exclude(weights="").first()
    return run.scores["learned_from"] if run else []


def hold_out(
    movies: Iterable[Movie], learned: Collection[str] = (), needed: str = "checked keyframes"
) -> tuple[list[Movie], list[Movie]]:
    """For a proposer or a linker. Validation and test movies are left alone."""
    training = [movie for movie in movies if movie.split == Split.TRAIN]
    learning, held_out = divide_by_group(training, HELD_OUT_SHARE, learned)
    if not held_out:
        raise BadInput(
            f"Training needs {needed} in two movies of the training split, from different groups: "
            f"one to learn from and one to be scored on. The project has {min(len(training), 1)}."
        )
    return learning, held_out


def divide_by_group(
    movies: Iterable[Movie], share: float, learned: Collection[str] = ()
) -> tuple[list[Movie], list[Movie]]:
    """Those to learn from, and `share` of the groups to score on: at least one, unless there is only one.

    The order is by hash, so it survives new movies. The movies named in `learned`, which the model in use
    was trained on, are the last to be held out.
    """
    groups: dict[str, list[Movie]] = {}
    movies = list(movies)
    spelling = one_spelling(movie.group for movie in movies)
    for movie in movies:
        groups.setdefault(spelling[movie.group] or movie.name, []).append(movie)

    def turn(key: str) -> tuple[bool, bytes]:
        return any(movie.name in learned for movie in groups[key]), hashlib.sha256(key.encode()).digest()

    ordered = [groups[key] for key in sorted(groups, key=turn)]
    count = max(1, round(share * len(groups))) if len(groups) > 1 else 0
    return [m for group in ordered[count:] for m in group], [m for group in ordered[:count] for m in group]
