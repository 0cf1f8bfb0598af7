"""Sends keyframes back to an earlier stage after an edit, a flag or a vote."""

from collections.abc import Iterable, Mapping, Sequence

from django.db.models import F, Q

from annotation.answers.content_flags import dismiss_flags
from annotation.labels import Vocabulary
from annotation.models import Round
from annotation.rounds import recount
from consensus.ballots import Stage
from detection.edits import remove_boxes, restore_box
from detection.models import Box
from linking.tracklets import drop_dangling_links, pair_at, suggest_links
from movies.models import Keyframe, LockedMovie
from pipeline.ingest.preparation import link_people
from pipeline.stages import advance


def count_votes(movie: LockedMovie, rounds: Sequence[Round], vocabulary: Vocabulary | None = None) -> None:
    """Recounts action rounds, and removes, restores or rechecks their boxes as the votes say."""
    recount(movie, rounds, vocabulary)
    rechecked, edited = set(), dict[int, bool]()
    for round in rounds:
        box = round.box
        assert box
        if round.stage == Stage.BAD_BOX and round.keyframe.checked:
            Keyframe.objects.filter(pk=round.keyframe_id).update(checked=False)
            rechecked.add(round.time_ms)
        if round.stage == Stage.NOT_PERSON and not box.removed:
            remove_boxes([box], Box.Removal.CONSENSUS)
            edited.setdefault(round.time_ms, False)
        elif round.stage != Stage.NOT_PERSON and box.removed == Box.Removal.CONSENSUS:
            restore_box(movie, box)
            edited[round.time_ms] = True
    if rechecked or edited:
        after_edits(movie, edited)
        advance(movie, rechecked.union(edited))


def call_off_rechecks(movie: LockedMovie, rounds: Sequence[Round]) -> None:
    """Of rounds that were flagged for a bad box: where no such flag is left, the boxes stand as checked."""
    if times := [round.time_ms for round in rounds if round.stage != Stage.BAD_BOX]:
        reasons = Q(stage=Stage.BAD_BOX) | Q(kind=Round.Kind.BOXES) & ~Q(reason="")
        waiting = movie.rounds.filter(reasons, time_ms__in=times).values("keyframe")
        movie.keyframes.filter(time_ms__in=times).exclude(pk__in=waiting).update(checked=True)
        advance(movie, times)


def after_edits(movie: LockedMovie, edited: Mapping[int, bool]) -> None:
    """Boxes came or went at these times, which are relinked with their neighbours. True: some came.

    It follows all of the edits, so that the rest of a tracklet is renumbered once and not once for each.
    """
    step = movie.interval_ms
    for time in sorted(edited):
        drop_dangling_links(movie, time + step)
    if added := [time for time, came in edited.items() if came]:
        # Only a box that has come outdates a task. The answer still holds for all but one that has gone.
        movie.keyframes.filter(time_ms__in=added).update(revision=F("revision") + 1)
        # Someone who seemed to enter next may be the person just added.
        following = movie.keyframes.filter(time_ms__in=[time + step for time in added])
        Box.objects.filter(keyframe__in=following, link_score=None).update(link_verified=False)
        movie.keyframes.filter(time_ms__in=_and_following(added, step)).update(links_verified=False)
    _relink(movie, _and_following(edited, step))


def set_status(movie: LockedMovie, times: Sequence[int], status: Keyframe.Status) -> None:
    """Takes keyframes out of the queue and of exports, or puts them back."""
    movie.keyframes.filter(time_ms__in=times).update(status=status)
    touching = _and_following(times, movie.interval_ms)
    if status == Keyframe.Status.OPEN:
        dismiss_flags(movie, times)
        _relink(movie, touching)
    elif not movie.project.whole_scene:
        for time in touching:  # nobody will be asked about these links, so they must not stand
            suggest_links(movie, pair_at(movie, time), {})
    advance(movie, times)


def _relink(movie: LockedMovie, times: Sequence[int]) -> None:
    if movie.keyframes.filter(time_ms__in=times, links_verified=False).update(linked=False):
        link_people.enqueue(movie)


def _and_following(times: Iterable[int], step: int) -> list[int]:
    return sorted({time + offset for time in times for offset in (0, step)})
