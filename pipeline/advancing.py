"""Carries keyframes from each stage to the next. It reads what is stored, so repeating it changes nothing.

Callers hold the movie's lock.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from annotation.models import Rank, Round
from annotation.rounds import new_round, open_action_rounds, recount, update_rounds
from consensus.ballots import Stage
from detection.models import Box
from movies.models import Keyframe, Movie

OPEN = Keyframe.Status.OPEN


def advance(movie: Movie, times: Iterable[int]) -> None:
    """Opens and closes the rounds of these keyframes, and of those just after, whose links reach back."""
    step = movie.interval_ms
    affected = {time + offset for time in times for offset in (0, step)}
    nearby = movie.keyframes.filter(time_ms__in=affected | {time - step for time in affected})
    keyframes = {keyframe.time_ms: keyframe for keyframe in nearby}
    boxes = defaultdict(list)
    for box in Box.objects.present().filter(keyframe__in=keyframes.values()):
        box.keyframe = keyframes[box.time_ms]
        boxes[box.time_ms].append(box)
    current = [keyframes[time] for time in sorted(affected) if time in keyframes]
    rounds = list(Round.objects.filter(keyframe__in=current).select_related("box"))
    for round in rounds:
        round.keyframe = keyframes[round.time_ms]
    open_links = {round.time_ms for round in rounds if round.stage == Stage.LINKS}
    # Releasing a stretch piecemeal, around keyframes that await the linker, would break up its runs.
    linker_busy = movie.keyframes.filter(checked=True, linked=False, has_still=True).exists()

    needs, readiness = {}, defaultdict(list)
    for keyframe in current:
        time, before = keyframe.time_ms, keyframes.get(keyframe.time_ms - step)
        shown = keyframe.status == OPEN and keyframe.has_still
        needs[time, Round.Kind.BOXES] = shown and keyframe.proposed and not keyframe.checked
        checked = keyframe.status == OPEN and keyframe.checked
        if keyframe.links_verified or not boxes[time] or not before or not _linkable(before, keyframe):
            links_done, links_due = True, False
        else:
            links_done = before.checked and not boxes[before.time_ms]
            may_open = keyframe.linked and (time in open_links or not linker_busy)
            links_due = before.checked and not links_done and may_open
        needs[time, Round.Kind.LINKS] = checked and links_due
        ready = checked and links_done and (keyframe.ready or not linker_busy or not boxes[time])
        if ready != keyframe.ready:
            keyframe.ready = ready
            readiness[ready].append(keyframe.pk)
    for ready, keyframe_ids in readiness.items():
        Keyframe.objects.filter(pk__in=keyframe_ids).update(ready=ready)

    _keyframe_rounds(movie, keyframes, rounds, needs)
    actions = [round for round in rounds if round.kind == Round.Kind.ACTIONS]
    asked = {round.box_id for round in actions}
    new = [
        box
        for keyframe in current
        if keyframe.ready
        for box in boxes[keyframe.time_ms]
        if box.pk not in asked
    ]
    recount(movie, actions + open_action_rounds(movie, new))
    update_rounds(
        (round, {"rank": Rank.GOLD if round.keyframe.ready and not round.box.removed else None})
        for round in rounds
        if round.kind == Round.Kind.GOLD and round.box
    )


def _linkable(before: Keyframe, keyframe: Keyframe) -> bool:
    return before.status == OPEN and before.has_still and keyframe.has_still


def _keyframe_rounds(
    movie: Movie, keyframes: dict[int, Keyframe], rounds: Sequence[Round], needs: dict[tuple[int, Any], bool]
) -> None:
    def fields(kind: str, needed: bool) -> dict[str, Any]:
        if needed:
            return {"stage": kind, "wanted": 1, "rank": Rank[kind.upper()]}
        return {"stage": Stage.SETTLED, "wanted": 0, "rank": None}

    existing = {(round.time_ms, round.kind): round for round in rounds if round.box_id is None}
    update_rounds((round, fields(round.kind, needs[key])) for key, round in existing.items())
    Round.objects.bulk_create(
        new_round(movie, keyframes[time], kind, **fields(kind, needed))
        for (time, kind), needed in needs.items()
        if needed and (time, kind) not in existing
    )
