"""Adds, moves and removes one individual's boxes. Unlike in the boxes step, a moved box keeps its labels."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import F

from annotation.models import Round
from consensus.ballots import Stage
from core.boxes import MOST_BOXES
from core.errors import BadInput
from db.bulk import update_rows
from detection.models import Box
from linking.individuals import boxes_of
from movies.models import Keyframe
from movies.windows import clock
from pipeline.ingest.preparation import link_people
from pipeline.reopen import call_off_rechecks, count_votes
from pipeline.stages import advance
from timeline.edits.editor import Change, Editor, Outdated, Step
from timeline.edits.individuals import relink

# The page may have been given corners that were rounded.
SAME_CORNER = 0.001


def plan(editor: Editor, change: Change) -> Step:
    """Each row has a box's corners before and `after`, or None where it is not there."""
    movie, was, box = editor.movie, change["was"], change["box"]
    person, span = editor.person(change["person"], may_be_new=not was), (change["first"], change["last"])
    stored = set(movie.keyframes.filter(time_ms__range=span).values_list("time_ms", flat=True))
    times = editor.times(change, stored)
    if was:
        boxes = {old.time_ms: old for old in boxes_of(movie, person).filter(time_ms__in=times)}
        if len(boxes) < len(times) or not _same(boxes[times[0]].corners, was):
            raise Outdated(f"The box at {clock(times[0])} has been moved or removed.")
        rows = [{"box": old.pk, "before": old.corners, "after": box} for old in boxes.values()]
    else:
        if change["person"] >= 0 and not boxes_of(movie, person).exists():
            raise Outdated("That individual is no longer in the movie.")
        # They begin as removed boxes, so that adding one and undoing its removal are the same step.
        fields = {"movie": movie, "person": person, "origin": Box.Origin.ANNOTATOR, "confirmed": True}
        fields |= {"removed": Box.Removal.EDIT, **dict(zip(("x1", "y1", "x2", "y2"), box, strict=True))}
        keyframes = editor.keyframes(times).values()
        new = Box.objects.bulk_create(Box(keyframe=k, time_ms=k.time_ms, **fields) for k in keyframes)
        rows = [{"box": added.pk, "before": None, "after": box} for added in new]
    return {"do": "box", "person": person, "rows": rows}


def inverse(step: Step) -> Step:
    return step | {"rows": [row | {"before": row["after"], "after": row["before"]} for row in step["rows"]]}


def perform(editor: Editor, step: Step) -> Step:
    movie, person, rows = editor.movie, step["person"], {row["box"]: row for row in step["rows"]}
    boxes = list(movie.boxes.filter(pk__in=list(rows)).order_by("time_ms"))
    keyframes = editor.keyframes([box.time_ms for box in boxes])
    everyone = _boxes_by_time(keyframes.values())
    for box in boxes:
        before, after, present = rows[box.pk]["before"], rows[box.pk]["after"], everyone[box.time_ms]
        own = [other for other in present if other.person == person]
        if own != ([box] if before else []) or (before and not _same(box.corners, before)):
            raise Outdated(f"That individual's box at {clock(box.time_ms)} has changed.")
        if not before and len(present) >= MOST_BOXES:
            raise BadInput(f"A keyframe may have at most {MOST_BOXES} boxes.")
        box.person, box.removed, box.revision = person, "" if after else Box.Removal.EDIT, box.revision + 1
        if after:
            box.x1, box.y1, box.x2, box.y2 = after
            box.confirmed, box.first_confirmed = True, None
    changed = ["person", "removed", "revision", "confirmed", "first_confirmed", "x1", "y1", "x2", "y2"]
    update_rows(boxes, changed)

    came = [box.time_ms for box in boxes if not rows[box.pk]["before"]]
    went = [box.time_ms for box in boxes if not rows[box.pk]["after"]]
    if came:
        _make_room(editor, came, [time for time in came if not everyone[time]])
    if came or went:
        relink(editor, [person], [time + step for time in came + went for step in (0, movie.interval_ms)])
    now = _boxes_by_time(keyframes.values())
    answers = {
        keyframe: {"boxes": [{"id": box.pk, "box": box.corners} for box in now[time]]}
        for time, keyframe in keyframes.items()
    }
    editor.answer_keyframes(Round.Kind.BOXES, answers)
    asked = Round.objects.filter(box__in=boxes, kind=Round.Kind.ACTIONS)
    rounds = list(asked.select_related("box", "keyframe"))
    disputed = [round for round in rounds if round.stage == Stage.BAD_BOX]
    count_votes(movie, rounds, editor.vocabulary)
    call_off_rechecks(movie, disputed)
    advance(movie, keyframes)
    return step | {"first": boxes[0].time_ms, "last": boxes[-1].time_ms}


def _make_room(editor: Editor, times: Sequence[int], empty: Sequence[int]) -> None:
    """For new boxes. Their author has said who they are, so no finished keyframe goes back to be linked."""
    movie = editor.movie
    # Next to a keyframe with nobody on it, nobody was ever asked about links.
    beside = [*times, *(time + movie.interval_ms for time in empty)]
    finished = movie.keyframes.filter(time_ms__in=beside, ready=True)
    editor.verify_links(list(finished.values_list("time_ms", flat=True)))
    keyframes = movie.keyframes.filter(time_ms__in=times)
    # The proposer would find the same person again, so such a keyframe is left to people.
    if keyframes.filter(proposed=False).exists():
        link_people.enqueue(movie)
    keyframes.update(proposed=True, revision=F("revision") + 1)


def _boxes_by_time(keyframes: Collection[Keyframe]) -> dict[int, list[Box]]:
    boxes = defaultdict(list)
    for box in Box.objects.present().filter(keyframe__in=keyframes).order_by("pk"):
        boxes[box.time_ms].append(box)
    return boxes


def _same(corners: Sequence[float], others: Sequence[float]) -> bool:
    return all(abs(one - other) <= SAME_CORNER for one, other in zip(corners, others, strict=True))
