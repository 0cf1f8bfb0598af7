"""A model's labels as extra candidates for verifiers, on training movies only."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Answer, Rank, Round
from annotation.movie_lock import changing
from annotation.queue.leases import live_leases
from annotation.rounds import recount, update_rounds
from consensus.ballots import Stage
from core.errors import BadInput
from jobs.attempts import Attempt
from jobs.kinds import job_kind
from movies.models import Movie, Split
from pipeline.ingest.preparation import STRETCH, movie_for
from projects.models import Preset, Project
from training.models import Run

if TYPE_CHECKING:
    from training.actions.footage import Footage

# A wrong candidate costs each verifier a key, and a missed label is lost for good, so this is under a half.
LIKELY = 0.3
MOST_SUGGESTIONS = 4
# The rarest classes, which together have at most this share of the labels. Models are shy about them.
RARE_SHARE, RARE_LIKELY = 0.1, 0.15


@transaction.atomic
def suggest_with(run: Run, rare_first: bool = False) -> None:
    if run.kind != Run.Kind.ACTIONS or not run.weights:
        raise BadInput(f"The {run} is not a finished action model, so it cannot suggest labels.")
    Project.objects.filter(pk=run.project_id).update(action_model=run.weights, rare_first=rare_first)
    suggest_labels.restart_all(run.project.movies.filter(split=Split.TRAIN))


def stop_suggesting(project: Project) -> None:
    """Candidates that were already added stay, since verifiers may have voted on them."""
    Project.objects.filter(pk=project.pk).update(action_model="", rare_first=False)


@job_kind("Suggest labels", queue="models", priority=-1)
def suggest_labels(attempt: Attempt, movie_id: int) -> bool:
    movie = movie_for(movie_id)
    run = movie.project.runs.filter(weights=movie.project.action_model).exclude(weights="").first()
    if run and movie.suggestions_from != (chosen := f"{run.weights} {movie.project.rare_first}"):
        with changing(movie_id, attempt):
            _unseen(movie, again=True).update(suggestions=None)
            Movie.objects.filter(pk=movie_id).update(suggestions_from=chosen)
    first = _unseen(movie).order_by("time_ms").first()
    if run is None or first is None:
        return False
    stretch = _unseen(movie).filter(time_ms__lt=first.time_ms + STRETCH * movie.interval_ms)
    looked_at = list(stretch.values_list("pk", flat=True))
    likelihoods = _likelihoods(
        run, _footage(movie, first.time_ms, first.time_ms + STRETCH * movie.interval_ms)
    )
    rare = _rare_classes(run.scores["examples"]) if movie.project.rare_first else set()
    with changing(movie_id, attempt) as movie:
        if movie.project.action_model != run.weights:
            return True
        rounds = list(_unseen(movie).filter(pk__in=looked_at).select_related("box", "keyframe"))
        verified = movie.project.preset_for(movie.split) != Preset.SOLO
        changes = []
        for round in rounds:
            assert round.box
            scores = likelihoods.get((round.time_ms, round.box.person), {})
            best = sorted(scores, key=scores.__getitem__, reverse=True)[: MOST_SUGGESTIONS if verified else 0]
            suggestions = sorted(label for label in best if scores[label] >= LIKELY)
            is_rare = any(scores.get(label, 0) >= RARE_LIKELY for label in rare)
            changes.append((round, {"suggestions": suggestions, "rare": is_rare}))
        update_rounds(changes)
        recount(movie, rounds)
        if any(round.suggestions or round.rare for round in rounds):
            Movie.objects.filter(pk=movie_id).update(has_suggestions=True)
    return True


def _unseen(movie: Movie, again: bool = False) -> QuerySet[Round]:
    """The people whom no verifier has been shown, and no model either, unless `again`."""
    if movie.split != Split.TRAIN or movie.project.assisted:  # the assistant's checks need blind answers
        return Round.objects.none()
    verifying = {"round": OuterRef("pk"), "stage": Stage.VERIFY}
    begun = Exists(Answer.objects.filter(**verifying)) | Exists(live_leases().filter(**verifying))
    open_ranks = Q(rank__in=[Rank.PROPOSE, Rank.PROPOSE_STARTED]) | Q(~begun, rank=Rank.VERIFY)
    return movie.rounds.filter(
        open_ranks, kind=Round.Kind.ACTIONS, suggestions__isnull=not again, given__isnull=True
    )


def _footage(movie: Movie, start_ms: int, end_ms: int) -> "Footage":
    """With the keyframes on either side, through which the model follows people."""
    from training.actions.current import current_footage

    reach = movie.segment_ms // 2
    return current_footage(movie, start_ms - reach, end_ms + reach)


def _likelihoods(run: Run, footage: "Footage") -> dict[tuple[int, int], dict[int, float]]:
    """By time and person, then by label. Labels that were retired or replaced since are left out."""
    from training.actions.detections import found_in
    from training.actions.stored import stored_model

    model = stored_model(run.weights)
    current = run.project.labels.filter(retired=None, added__lte=run.created)
    offered = set(current.values_list("number", flat=True))
    return {
        (example.time_ms, person): {
            entry.id: score
            for entry, score in zip(model.spec.classes, scores, strict=True)
            if entry.id in offered
        }
        for example, found in found_in(model, footage, given=True)
        for person, scores in zip(example.people.tolist(), found.scores.tolist(), strict=True)
    }


def _rare_classes(examples: Mapping[str, int]) -> set[int]:
    rising: Sequence[str] = sorted(examples, key=examples.__getitem__)
    totals, most = accumulate(examples[label] for label in rising), RARE_SHARE * sum(examples.values())
    return {int(label) for label, total in zip(rising, totals, strict=True) if total <= most}
