"""The jobs that get a movie ready for annotators: cutting, proposing boxes and linking them."""

from collections.abc import Iterable

from django.dispatch import Signal

from annotation.keyframe_stages import within_a_run
from annotation.movie_lock import changing
from consensus.ballots import Stage
from detection.proposals import awaiting_boxes, find_candidates, store_stretch, unseen_by
from detection.scene_boxes import add_scene_boxes, lacking_someone
from detection.unproposed import leave_to_people, proposer_if_any
from jobs.attempts import Attempt, Superseded
from jobs.kinds import job_kind
from jobs.models import Job
from linking.stored_links import awaiting_links, find_links
from linking.tracklets import Pair, pair_at, suggest_links
from movies.files import folder_name
from movies.mends import mend_movie
from movies.models import Keyframe, LockedMovie, Movie
from movies.parts import (
    flag_damaged,
    late_stills,
    record_part,
    remaining_parts,
    share_cut,
    write_part,
    write_still,
)
from movies.sources import SourceLost
from movies.storage.removals import remove
from pipeline.stages import advance

# Keyframes per turn on the models queue. Short turns let a relink that someone is waiting for go next.
STRETCH = 10
# Of a whole scene, under one hold of the movie's lock.
SCENE_STRETCH = 200

# Sent with a `movie` in which more keyframes may now have their footage, boxes and links.
keyframes_prepared = Signal()


def movie_for(movie_id: int) -> Movie:
    movie = Movie.objects.select_related("project").filter(pk=movie_id).first()
    if movie is None:
        raise Superseded
    return movie


@job_kind("Cut keyframes and segments", queue="media")
def cut_movie(attempt: Attempt, movie_id: int) -> bool:
    try:
        return _cut(attempt, movie_for(movie_id))
    except (Superseded, OSError, SourceLost):
        if not Movie.objects.filter(pk=movie_id).exists():
            remove(f"{folder_name(movie_id)}/")  # what was written since the movie was deleted
        raise


def _cut(attempt: Attempt, movie: Movie) -> bool:
    """True if it gave way to a mend, which someone may be waiting for."""
    movie_id = movie.pk
    for part in remaining_parts(movie):
        write_part(movie, part)
        with changing(movie_id, attempt) as movie:
            record_part(movie, part)
            imported = movie.keyframes.filter(
                proposed=True, time_ms__in=[still.time_ms for still in part.stills]
            )
            advance(movie, imported.values_list("time_ms", flat=True))
            give_boxes(movie)
        attempt.report(share_cut(movie))
        if mend_movie.jobs().filter(state=Job.State.QUEUED).exists():
            return True
    with changing(movie_id, attempt) as movie:
        movie.fully_cut = True
        if not movie.window:
            movie.duration_ms = movie.cut_to_ms  # headers can be wrong, or silent
        movie.save(update_fields=["fully_cut", "duration_ms"])
        give_boxes(movie)
    for still in late_stills(movie):
        write_still(movie, still)
        with changing(movie_id, attempt) as movie:
            movie.keyframes.filter(time_ms=still.time_ms).update(has_still=True)
            flag_damaged(movie, [still])
            advance(movie, [still.time_ms])
            if not movie.project.whole_scene:
                link_people.enqueue(movie)
            keyframes_prepared.send(Movie, movie=movie)
    return False


def give_boxes(movie: LockedMovie) -> None:
    """To the keyframes that await them: a whole scene's at once, and otherwise by the proposer's job."""
    if movie.project.whole_scene:
        waiting = awaiting_boxes(movie).values_list("pk", flat=True)
        advance(movie, add_scene_boxes(movie, movie.keyframes.filter(pk__in=list(waiting[:SCENE_STRETCH]))))
        if movie.fully_cut and (waiting.exists() or lacking_someone(movie).exists()):
            complete_scene.enqueue(movie)
    else:
        propose_boxes.enqueue(movie)
    keyframes_prepared.send(Movie, movie=movie)


@job_kind("Prepare keyframes for labelling", queue="labels")
def complete_scene(attempt: Attempt, movie_id: int) -> None:
    """For a movie that was cut before its project gained an individual, or became a whole-scene one."""
    movie = movie_for(movie_id)
    ids = [*awaiting_boxes(movie).values_list("pk", flat=True)]
    ids += lacking_someone(movie).order_by("time_ms").values_list("pk", flat=True)
    for start in range(0, len(ids), SCENE_STRETCH):
        with changing(movie_id, attempt) as locked:
            keyframes = locked.keyframes.filter(pk__in=ids[start : start + SCENE_STRETCH])
            advance(locked, add_scene_boxes(locked, keyframes))
            keyframes_prepared.send(Movie, movie=locked)
        attempt.report(start / len(ids))


@job_kind("Propose boxes", queue="models")
def propose_boxes(attempt: Attempt, movie_id: int) -> bool:
    movie = movie_for(movie_id)
    if not movie.keyframes.exists():
        proposer_if_any(movie.project)  # loads while the first part is being cut
    more = False
    if awaiting_boxes(movie).exists():
        subject, proposer = movie.project.subject, proposer_if_any(movie.project)
        keyframes = list(unseen_by(proposer, movie)[:STRETCH])
        found = find_candidates(proposer, keyframes) if proposer else []
        with changing(movie_id, attempt) as movie:
            if movie.project.subject != subject:  # an admin changed it meanwhile
                return True
            more = unseen_by(proposer, movie).exclude(pk__in=[each.pk for each in keyframes]).exists()
            if proposer:
                advance(movie, store_stretch(movie, keyframes, found, proposer, more or not movie.fully_cut))
            else:
                leave_to_people(movie, keyframes)
                advance(movie, [keyframe.time_ms for keyframe in keyframes])
    if awaiting_links(movie).exists():
        link_people.enqueue(movie)
    return more


@job_kind("Link people", queue="models", priority=1)
def link_people(attempt: Attempt, movie_id: int) -> bool:
    movie = movie_for(movie_id)
    found = list(find_links(movie, list(awaiting_links(movie)[:STRETCH])))
    with changing(movie_id, attempt) as movie:
        linked = []
        ends = [seen.time_ms - step for seen, _ in found for step in (0, movie.interval_ms)]
        flagged = movie.keyframes.filter(time_ms__in=ends).exclude(status=Keyframe.Status.OPEN)
        # Nobody will be asked about these links, so they must not stand.
        unasked = {keyframe.time_ms + step for keyframe in flagged for step in (0, movie.interval_ms)}
        for seen, links in found:
            pair = pair_at(movie, seen.time_ms)
            if _box_ids(pair) == _box_ids(seen):  # otherwise it was edited meanwhile, and comes round again
                suggest_links(movie, pair, {} if pair.time_ms in unasked else links)
                linked.append(pair.time_ms)
        movie.keyframes.filter(time_ms__in=linked).update(linked=True)
        if linked:
            advance(movie, _held_up_by(movie, linked))
            keyframes_prepared.send(Movie, movie=movie)
    return awaiting_links(movie).exists()


def _held_up_by(movie: Movie, linked: list[int]) -> Iterable[int]:
    """The keyframes whose links may have been kept out of the queue until these were linked."""
    near = movie.keyframes.filter(time_ms__range=within_a_run(linked, movie.interval_ms))
    waiting = near.filter(checked=True, linked=True, links_verified=False, status=Keyframe.Status.OPEN)
    return waiting.exclude(rounds__stage=Stage.LINKS).values_list("time_ms", flat=True)


def _box_ids(pair: Pair) -> list[int]:
    return [box.pk for box in pair.earlier + pair.later]
