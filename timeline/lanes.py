"""What a movie's page reads: the movie's outline, and its keyframes a stretch at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from django.db.models import (
    BigIntegerField,
    BooleanField,
    Exists,
    ExpressionWrapper,
    F,
    Max,
    OuterRef,
    QuerySet,
)
from django.db.models.functions import Cast

from annotation.keyframe_stages import DECIDED_ROUND, EXPORTED, OPEN
from annotation.models import Round, Summary
from assistant.model_labels import model_labels_on
from consensus.models import labels_by_box
from detection.models import Box
from movies.models import Keyframe, Movie

Described = dict[str, Any]

# In boxes and keyframes, for one request. The page shows the time in view with seven to fifteen of them.
MOST_READ = 40_000
SAMPLE = 6000  # what is read of a stretch that has more


def outline(movie: Movie) -> Described:
    """All that is not read by stretches. `changes` is None until the movie's changes are being counted."""
    seen = movie.submissions.aggregate(last=Max("pk", default=0))["last"]
    changes = Summary.objects.filter(movie=movie).values_list("changes", flat=True).first()
    last = movie.keyframes.order_by("time_ms").values_list("time_ms", flat=True).last()
    start, end = movie.window or (0, movie.duration_ms or 0)
    if movie.fully_cut:
        end = movie.cut_to_ms
    if last is not None and last >= end:  # imported labels can outlast the video, or have none
        end = last + movie.interval_ms // 2
    in_view = Box.objects.present().filter(movie=movie, person=OuterRef("person"))
    return {
        "seen": seen,
        "changes": changes,
        "start": start,
        "end": max(end, movie.cut_to_ms, start + 1),
        "playable": [movie.cut_from_ms, movie.cut_to_ms],
        "withheld": _withheld(movie),
        "names": dict(movie.individuals.filter(Exists(in_view)).values_list("person", "name")),
    }


def _withheld(movie: Movie) -> list[Described]:
    """The flagged and the excluded stretches, in order."""
    margin = movie.interval_ms // 2
    stretches: list[Described] = []
    for time, status in sorted(movie.keyframes.exclude(status=OPEN).values_list("time_ms", "status")):
        if stretches and stretches[-1]["status"] == status and time - margin <= stretches[-1]["end"] + 1:
            stretches[-1]["end"] = time + margin
        else:
            stretches.append({"start": max(time - margin, 0), "end": time + margin, "status": status})
    return stretches


def keyframes_between(movie: Movie, start_ms: int, end_ms: int, blind: bool = False) -> list[Described]:
    """Those in [start_ms, end_ms) that are not withheld. For someone `blind`, nobody has a label."""
    return _described(movie, open_keyframes(movie, start_ms, end_ms), blind)


def open_keyframes(movie: Movie, start_ms: int, end_ms: int) -> QuerySet[Keyframe]:
    return movie.keyframes.filter(time_ms__gte=start_ms, time_ms__lt=end_ms, status=OPEN)


def summary_between(movie: Movie, start_ms: int, end_ms: int, blind: bool) -> Described:
    keyframes = open_keyframes(movie, start_ms, end_ms)
    rows = keyframes.count() + Box.objects.filter(keyframe__in=keyframes).count()
    return summary(movie, start_ms, end_ms, rows, lambda read: _described(movie, read, blind))


def summary(
    movie: Movie,
    start_ms: int,
    end_ms: int,
    rows: int,
    describe: Callable[[QuerySet[Keyframe]], Iterable[Described]],
) -> Described:
    """A stretch without its corners, and with keyframes that are alike given as one, from `time` to `last`.

    It is exact unless there are too many `rows`. Each of an even sample then stands for those that follow it.
    """
    interval, keyframes = movie.interval_ms, open_keyframes(movie, start_ms, end_ms)
    every = -(-rows // SAMPLE) if rows > MOST_READ else 1
    if every > 1:
        place = Cast((F("time_ms") - start_ms) / interval, BigIntegerField())
        keyframes = keyframes.alias(remainder=place % every).filter(remainder=0)
    runs: list[Described] = []
    before = None
    for keyframe in describe(keyframes):
        time, boxes = keyframe["time"], keyframe["boxes"]
        state: Described = {name: keyframe[name] for name in ("checked", "settled") if name in keyframe}
        likeness = state, [(box["person"], box["labels"], box.get("model"), box["settled"]) for box in boxes]
        if likeness != before or time - runs[-1]["last"] > interval:
            runs.append({"time": time, **state, "boxes": [_without_corners(box) for box in boxes]})
        for kept, box in zip(runs[-1]["boxes"], boxes, strict=True):
            if "doubt" in box:
                kept["doubt"] = max(kept["doubt"], box["doubt"])
        runs[-1]["last"] = time + min(every - 1, (end_ms - 1 - time) // interval) * interval
        before = likeness
    return {"keyframes": runs, "sampled": every > 1}


def _without_corners(box: Described) -> Described:
    return {name: value for name, value in box.items() if name not in ("id", "box", "revision")}


def _described(movie: Movie, keyframes: QuerySet[Keyframe], blind: bool) -> list[Described]:
    in_order = keyframes.annotate(settled=ExpressionWrapper(EXPORTED, BooleanField())).order_by("time_ms")
    rows = list(in_order.values("pk", "time_ms", "revision", "checked", "shot_cut", "settled"))
    boxes = Box.objects.present().filter(keyframe__in=keyframes)
    labels = defaultdict(list) if blind else labels_by_box(box__in=boxes)
    decided = set(Round.objects.filter(DECIDED_ROUND, box__in=boxes).values_list("box", flat=True))
    settled = {row["pk"] for row in rows if row["settled"]}
    by_model = {} if blind else model_labels_on(movie, keyframes)

    by_keyframe = defaultdict(list)
    fields = ("keyframe", "pk", "person", "revision", "x1", "y1", "x2", "y2")
    for keyframe, pk, person, revision, *corners in boxes.order_by("person", "pk").values_list(*fields):
        by_keyframe[keyframe].append(
            {
                "id": pk,
                "person": person,
                "box": corners,
                "revision": revision,
                "labels": labels[pk],
                "settled": pk in decided or keyframe in settled,  # with no video, an import has no rounds
            }
            | dict(zip(("model", "doubt"), by_model.get(pk, ()), strict=False))
        )
    return [
        {
            "time": row["time_ms"],
            "revision": row["revision"],
            "checked": row["checked"],
            "cut": row["shot_cut"],
            "settled": row["settled"],
            "boxes": by_keyframe[row["pk"]],
        }
        for row in rows
    ]
