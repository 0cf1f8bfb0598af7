"""Carries keyframes from each stage to the next. It reads what is stored, so repeating it changes nothing."""

from collections.abc import Iterable, Sequence
from typing import Any

from annotation.keyframe_stages import Stretch, is_held, within_a_run
from annotation.models import Rank, Round
from annotation.rounds import new_round, open_action_rounds, position_of, recount, update_rounds
from consensus.ballots import Stage
from detection.models import Box
from movies.models import Keyframe, LockedMovie, Movie
from pipeline.models import people_queued


def advance(movie: LockedMovie, times: Iterable[int]) -> None:
    """Opens and closes the rounds of these keyframes and of their neighbours."""
    affected = _with_neighbours(times, movie.interval_ms)
    nearby = movie.keyframes.filter(time_ms__in=_with_neighbours(affected, movie.interval_ms))
    keyframes = {keyframe.time_ms: keyframe for keyframe in nearby}
    current = [keyframes[time] for time in sorted(affected) if time in keyframes]
    if not current:
        return
    boxes: dict[int, list[Box]] = {time: [] for time in keyframes}
    for box in Box.objects.present().filter(keyframe__in=keyframes.values()).order_by("pk"):
        box.keyframe = keyframes[box.time_ms]
        boxes[box.time_ms].append(box)
    rounds = list(Round.objects.filter(keyframe__in=current).select_related("box"))
    for round in rounds:
        round.keyframe = keyframes[round.time_ms]
    around = movie.keyframes.filter(time_ms__range=within_a_run(affected, movie.interval_ms))
    unlinked = around.filter(checked=True, linked=False, has_still=True).order_by("time_ms")
    stretch = Stretch(
        movie.interval_ms,
        keyframes,
        boxes,
        links_in_queue={round.time_ms for round in rounds if round.stage == Stage.LINKS},
        unlinked=list(unlinked.values_list("time_ms", flat=True)),
        imported=_imported_truth(boxes, rounds),
        held={time for time, keyframe in keyframes.items() if is_held(movie, keyframe)},
    )

    changed = [keyframe for keyframe in current if keyframe.ready != stretch.ready(keyframe.time_ms)]
    for keyframe in changed:
        keyframe.ready = not keyframe.ready
    for ready in (True, False):
        Keyframe.objects.filter(pk__in=[k.pk for k in changed if k.ready == ready]).update(ready=ready)
    _keyframe_rounds(movie, stretch, current, rounds)
    _box_rounds(movie, [box for k in current if k.ready for box in boxes[k.time_ms]], rounds)


def _with_neighbours(times: Iterable[int], step: int) -> set[int]:
    return {time + offset for time in times for offset in (-step, 0, step)}


def _imported_truth(boxes: dict[int, list[Box]], rounds: Sequence[Round]) -> set[int]:
    """An imported box that is not ground truth has its round from the start."""
    asked = {round.box_id for round in rounds if round.kind == Round.Kind.ACTIONS and round.given is None}
    return {
        time
        for time, people in boxes.items()
        if people and all(box.origin == Box.Origin.IMPORT and box.pk not in asked for box in people)
    }


def _keyframe_rounds(
    movie: LockedMovie, stretch: Stretch, current: Sequence[Keyframe], rounds: Sequence[Round]
) -> None:
    existing = {(round.time_ms, round.kind): round for round in rounds if round.box_id is None}
    started = {round.time_ms for round in rounds if round.box and round.box.confirmed}
    changes, new = [], []
    for keyframe in current:
        for kind, needs in ((Round.Kind.BOXES, stretch.needs_boxes), (Round.Kind.LINKS, stretch.needs_links)):
            round = existing.get((keyframe.time_ms, kind))
            fields: dict[str, Any] = {"stage": Stage.SETTLED, "wanted": 0, "rank": None, "reason": ""}
            reopened = keyframe.time_ms in started or bool(round and round.reason)
            if keyframe.time_ms in stretch.held:  # of all its work, only a box that was sent back is asked
                reopened = reopened and kind == Round.Kind.BOXES
            if needs(keyframe.time_ms) and (reopened or keyframe.time_ms not in stretch.held):
                rank = Rank.REOPENED if reopened else Rank[kind.upper()]
                fields = {"stage": kind, "wanted": 1, "rank": rank}
            if round:
                changes.append((round, fields | {"position": position_of(movie, keyframe, kind)}))
            elif fields["wanted"]:
                new.append(new_round(movie, keyframe, kind, **fields))
    update_rounds(changes)
    Round.objects.bulk_create(new)


def _box_rounds(movie: LockedMovie, ready_boxes: Sequence[Box], rounds: Sequence[Round]) -> None:
    actions = [round for round in rounds if round.kind == Round.Kind.ACTIONS]
    asked = {round.box_id for round in actions}
    actions += open_action_rounds(movie, [box for box in ready_boxes if box.pk not in asked])
    recount(movie, actions)
    if any(round.suggestions is None and round.rank == Rank.PROPOSE for round in actions):
        people_queued.send(Movie, movie=movie)
    update_rounds(
        (round, {"rank": Rank.GOLD if round.keyframe.ready and not round.box.removed else None})
        for round in rounds
        if round.kind == Round.Kind.GOLD and round.box and round.stage != Stage.SETTLED
    )
