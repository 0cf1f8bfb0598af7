"""Sends keyframes back to an earlier stage after an edit, a flag or a vote. Callers hold the movie's lock."""

from collections.abc import Sequence

from django.db.models import F

from annotation.models import Round
from annotation.rounds import recount
from consensus.ballots import Stage
from detection.editing import remove_boxes, restore_box
from detection.models import Box
from linking.tracklets import drop_dangling_links, pair_at, suggest_links
from movies.models import Keyframe, Movie
from pipeline.advancing import advance
from pipeline.preparing import link_people


def count_votes(movie: Movie, rounds: Sequence[Round]) -> None:
    recount(movie, rounds)
    act_on_outcomes(movie, rounds)


def concerns_the_box(round: Round) -> bool:
    assert round.box
    return round.stage in (Stage.BAD_BOX, Stage.NOT_PERSON) or round.box.removed == Box.Removal.CONSENSUS


def act_on_outcomes(movie: Movie, rounds: Sequence[Round]) -> None:
    """Of action rounds that have just been recounted."""
    moved = set()
    for round in filter(concerns_the_box, rounds):
        box = round.box
        assert box
        if round.stage == Stage.BAD_BOX and round.keyframe.checked:
            Keyframe.objects.filter(pk=round.keyframe_id).update(checked=False)
            moved.add(round.time_ms)
        if round.stage == Stage.NOT_PERSON and not box.removed:
            remove_boxes([box], Box.Removal.CONSENSUS)
            after_edit(movie, round.time_ms, added=False)
            moved.add(round.time_ms)
        elif round.stage != Stage.NOT_PERSON and box.removed == Box.Removal.CONSENSUS:
            restore_box(movie, box)
            after_edit(movie, round.time_ms, added=True)
            moved.add(round.time_ms)
    if moved:
        advance(movie, moved)


def after_edit(movie: Movie, time_ms: int, added: bool) -> None:
    """Boxes came or went, so this keyframe is relinked with its two neighbours, and nothing else is."""
    following = time_ms + movie.interval_ms
    movie.keyframes.filter(time_ms=time_ms).update(revision=F("revision") + 1)
    drop_dangling_links(movie, following)
    neighbours = movie.keyframes.filter(time_ms__in=[time_ms, following])
    if added:
        # Someone who seemed to enter next may be the person just added.
        entering = Box.objects.filter(keyframe__in=neighbours, time_ms=following, link_score=None)
        entering.update(link_verified=False)
        neighbours.update(links_verified=False)
    if neighbours.filter(links_verified=False).update(linked=False):
        link_people.enqueue(movie)


def set_status(movie: Movie, times: Sequence[int], status: Keyframe.Status) -> None:
    """Takes keyframes out of the queue and of exports, or puts them back."""
    movie.keyframes.filter(time_ms__in=times).update(status=status)
    touching = sorted({time + offset for time in times for offset in (0, movie.interval_ms)})
    if status != Keyframe.Status.OPEN:
        for time in touching:  # nobody will be asked about these links, so they must not stand
            suggest_links(movie, pair_at(movie, time), {})
    elif movie.keyframes.filter(time_ms__in=touching, links_verified=False).update(linked=False):
        link_people.enqueue(movie)
    advance(movie, times)
