"""Carries keyframes from each stage to the next. It reads what is stored, so repeating it changes nothing."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from annotation.models import Rank, Round
from annotation.movie_lock import LockedMovie
from annotation.protocols import LONGEST_RUN
from annotation.rounds import new_round, open_action_rounds, recount, update_rounds
from consensus.ballots import Stage
from detection.models import Box
from movies.models import Keyframe, Movie
from pipeline.models import people_queued

OPEN = Keyframe.Status.OPEN


@dataclass(frozen=True)
class Stretch:
    """What is stored about some keyframes, by time, and what follows from it."""

    step: int
    keyframes: dict[int, Keyframe]
    boxes: dict[int, list[Box]]
    links_in_queue: set[int]
    # The times, in order, of checked keyframes that await the linker.
    unlinked: list[int]
    # Those on which everyone's labels were imported as ground truth, and so wait for no links.
    imported: set[int]

    def shown(self, time: int) -> bool:
        keyframe = self.keyframes.get(time)
        return keyframe is not None and keyframe.status == OPEN and keyframe.has_still

    def links_done(self, time: int) -> bool:
        """With the keyframe before: they are verified, or there is nothing to link."""
        pair = (time - self.step, time)
        if not all(map(self.shown, pair)) or self.keyframes[time].links_verified:
            return True
        return any(self.keyframes[end].checked and not self.boxes[end] for end in pair)

    def needs_boxes(self, time: int) -> bool:
        return self.shown(time) and self.keyframes[time].proposed and not self.keyframes[time].checked

    def needs_links(self, time: int) -> bool:
        if self.links_done(time) or not self.keyframes[time].linked:
            return False
        both_checked = self.keyframes[time].checked and self.keyframes[time - self.step].checked
        return both_checked and (time in self.links_in_queue or not self.linker_near(time))

    def linker_near(self, time: int) -> bool:
        """Releasing a stretch piecemeal, around keyframes that await the linker, would break up its runs."""
        first, last = within_a_run([time], self.step)
        return bisect_left(self.unlinked, first) < bisect_right(self.unlinked, last)

    def ready(self, time: int) -> bool:
        keyframe = self.keyframes[time]
        if not (keyframe.status == OPEN and keyframe.checked):
            return False
        if time in self.imported:
            return True
        if not self.links_done(time):
            return False
        # Where tracklets start, wait for their first links, or each would begin with a run of one keyframe.
        return keyframe.ready or keyframe.links_verified or self.links_done(time + self.step)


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
    )

    changed = [keyframe for keyframe in current if keyframe.ready != stretch.ready(keyframe.time_ms)]
    for keyframe in changed:
        keyframe.ready = not keyframe.ready
    for ready in (True, False):
        Keyframe.objects.filter(pk__in=[k.pk for k in changed if k.ready == ready]).update(ready=ready)
    _keyframe_rounds(movie, stretch, current, rounds)
    _box_rounds(movie, [box for k in current if k.ready for box in boxes[k.time_ms]], rounds)


def within_a_run(times: Collection[int], step: int) -> tuple[int, int]:
    return min(times) - LONGEST_RUN * step, max(times) + LONGEST_RUN * step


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
            if needs(keyframe.time_ms):
                reopened = keyframe.time_ms in started or (round and round.reason)
                rank = Rank.REOPENED if reopened else Rank[kind.upper()]
                fields = {"stage": kind, "wanted": 1, "rank": rank}
            if round:
                changes.append((round, fields))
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
