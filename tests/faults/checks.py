"""What must hold whatever was killed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Count, F

from annotation.models import Answer, Round
from assistant.models import Assistant
from consensus.models import Truth
from movies.files import part_name, parts_over, read_frames, read_still, read_whole, still_name
from movies.models import Keyframe, Movie
from tests.faults.crew import Acknowledged, Reviewer
from timeline.models import Edit


class Broken(Exception):
    """A guarantee did not hold."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Broken(f"{what}: {found!r:.500} instead of {wanted!r:.500}")


def expect_fully_cut(movie: Movie, seconds: int) -> None:
    times = list(movie.keyframes.order_by("time_ms").values_list("time_ms", flat=True))
    expect(f"keyframes of {movie}", times, [*range(0, seconds * 1000, 1000)])
    parts = parts_over(movie, 0, seconds * 1000)
    names = [*(still_name(movie.pk, t) for t in times), *(part_name(movie.pk, p.index) for p in parts)]
    expect(f"damaged files of {movie}", [name for name in names if not read_whole(name)], [])
    shapes = {read_still(movie.pk, time_ms).shape for time_ms in times}
    expect(f"stills of {movie}", shapes, {(movie.height, movie.width, 3)})
    expect(f"frames of {movie}", sum(1 for _ in read_frames(parts, 0, seconds * 1000)), seconds * movie.fps)


def account_for(acknowledged: Sequence[Acknowledged]) -> dict[str, int]:
    """Compares what is stored with what was sent. Every annotator has had their last receipt by now."""
    sent = Counter(
        (each.user, each.sent["key"], answer["round"], _labels(answer))
        for each in acknowledged
        for answer in each.sent["answers"]
    )
    answers = Answer.objects.filter(submission__edit=None)
    rows = answers.values_list("user", "submission__key", "round", "body")
    stored = Counter((user, str(key), round, _labels(body)) for user, key, round, body in rows)
    counted = answers.filter(counted=True)
    as_stored = defaultdict(
        int, {str(key): count for key, count in counted.values_list("submission__key").annotate(Count("pk"))}
    )
    proposals = counted.filter(stage="propose").values("round")
    return {
        "acknowledged": sent.total(),
        "lost": (sent - stored).total(),
        "duplicated": (stored - sent).total(),
        "wrong_receipts": sum(
            each.receipt["counted"] != as_stored[each.sent["key"]] for each in acknowledged
        ),
        "asked_too_often": proposals.annotate(votes=Count("pk"), people=Count("user", distinct=True))
        .exclude(votes__lte=3, votes=F("people"))
        .count(),
    }


def account_for_edits(reviewer: Reviewer) -> dict[str, int]:
    """As `account_for`. Also compares the movie's ground truth with what the edits should have left."""
    receipts = {each.sent["key"]: each.receipt for each in reviewer.acknowledged}
    edits = Edit.objects.filter(submission__movie=reviewer.movie)
    rows = [
        (str(key), receipt) for key, receipt in edits.values_list("submission__key", "submission__receipt")
    ]
    sent, stored = Counter(receipts.keys()), Counter(key for key, _ in rows)
    answers = Answer.objects.filter(submission__movie=reviewer.movie)
    twice = answers.values("submission", "round").annotate(times=Count("pk")).filter(times__gt=1)
    truth = Truth.objects.filter(box__movie=reviewer.movie).values_list("box__time_ms", "label__number")
    return {
        "acknowledged": sent.total(),
        "lost": (sent - stored).total(),
        "duplicated": (stored - sent).total() + twice.count(),
        "wrong_receipts": sum(
            not receipt["counted"] or receipt != receipts.get(key) for key, receipt in rows
        ),
        "wrong_labels": len(set(truth) ^ reviewer.poses.items()),
    }


def account_for_assistant(assistant: Assistant) -> dict[str, int]:
    """Its turns and its keyframes are written together, so each question must have keyframes of its own."""
    project = assistant.project
    asked = Keyframe.objects.filter(movie__project=project, turn__isnull=False)
    turns = sorted(set(asked.values_list("turn", flat=True)))
    expect("the turns of the assistant's questions", turns, [*range(1, assistant.turns + 1)])
    expect("the assistant has asked and been fitted", bool(turns) and project.fits.exists(), True)
    return {"questions": len(turns), "fits": project.fits.count()}


def _labels(body: dict[str, Any]) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(sorted(body.get(side, ()))) for side in ("yes", "no"))


def outcomes() -> set[tuple[Any, ...]]:
    """Ground truth, and where every round stands."""
    rounds = Round.objects.values_list("pk", "stage", "wanted", "rank", "finished")
    states = ((*state, frozenset(finished)) for *state, finished in rounds)
    return {*Truth.objects.values_list("box", "label", "source"), *states}
