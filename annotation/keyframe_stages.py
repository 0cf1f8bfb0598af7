"""The one definition of a keyframe's stage, and of when it is ready for the next."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Exists, OuterRef, Q, Value, When

from annotation.models import Rank, Round
from annotation.protocols import LONGEST_RUN
from consensus.ballots import FINISHED, Stage
from detection.models import Box
from movies.models import Keyframe, Movie, Split

OPEN = Keyframe.Status.OPEN
PREPARING, ASSISTANT = "preparing", "assistant"

UNSETTLED_ROUND = Q(kind=Round.Kind.ACTIONS) & ~Q(stage__in=FINISHED)
# Its labels are ground truth, even while another label goes round.
DECIDED_ROUND = Q(kind=Round.Kind.ACTIONS) & (Q(stage=Stage.SETTLED) | Q(stands=True))
# Its person has no ground truth yet.
UNDECIDED_ROUND = UNSETTLED_ROUND & Q(stands=False)

_unsettled = Round.objects.filter(UNSETTLED_ROUND, keyframe=OuterRef("pk"))
# Without footage nobody can be asked about a label that was sent round, so it holds no keyframe back.
_waiting = _unsettled.exclude(stands=True, rank=None)
SETTLED = Q(ready=True) & Q(~Exists(_waiting))
# The same as `is_held`.
HELD = Q(turn=None, movie__split=Split.TRAIN, movie__project__assisted=True)
_begun = Round.objects.filter(
    keyframe=OuterRef("pk"), rank__in=[Rank.REOPENED, Rank.VERIFY, Rank.PROPOSE_STARTED, Rank.REVIEW]
)
# What the assistant may ask about, or have its model label.
LEFT_TO_ASSISTANT = HELD & Q(status=OPEN, has_still=True) & ~SETTLED & Q(~Exists(_begun))
# A keyframe is at the first stage whose condition it meets: the earliest that anyone on it is at.
BEFORE_LABELS: dict[str, Q] = {
    **{status.value: Q(status=status) for status in Keyframe.Status if status != OPEN},
    ASSISTANT: LEFT_TO_ASSISTANT,
    Stage.BOXES: Q(checked=False, has_still=True, proposed=True),
    PREPARING: Q(checked=False),
    Stage.LINKS: Q(ready=False),
}
STAGES: dict[str, Q] = BEFORE_LABELS | {
    Stage.SETTLED: SETTLED,
    Stage.PROPOSE: Q(Exists(_waiting.filter(stage=Stage.PROPOSE))),
    Stage.VERIFY: Q(Exists(_waiting.filter(stage=Stage.VERIFY))),
    Stage.REVIEW: Q(ready=True),
}
STAGE = Case(*(When(condition, then=Value(str(stage))) for stage, condition in STAGES.items()))
# The only keyframes that exports and training may take: everyone is settled, but for labels sent round.
EXPORTED = Q(ready=True) & Q(~Exists(Round.objects.filter(UNDECIDED_ROUND, keyframe=OuterRef("pk"))))


def is_assisted(movie: Movie) -> bool:
    """Validation and test movies are left to people, whole."""
    return movie.project.assisted and movie.split == Split.TRAIN


def is_held(movie: Movie, keyframe: Keyframe) -> bool:
    """The assistant has not chosen it, so no new work begins on it. What has begun is finished."""
    return keyframe.turn is None and is_assisted(movie)


def is_ready(is_open: Any, checked: Any, linked: Any, imported: Any) -> Any:
    """For labels. Imported ground truth waits for no links. Takes booleans, or an import's columns."""
    return is_open & checked & (linked | imported)


@dataclass(frozen=True)
class Stretch:
    """What is stored about some keyframes, by time, and what follows from it."""

    step: int
    keyframes: dict[int, Keyframe]
    boxes: dict[int, list[Box]]
    links_in_queue: set[int]
    # The times, in order, of checked keyframes that await the linker.
    unlinked: list[int]
    # Those on which everyone's labels were imported as ground truth.
    imported: set[int]
    held: set[int]

    def shown(self, time: int) -> bool:
        keyframe = self.keyframes.get(time)
        return keyframe is not None and keyframe.status == OPEN and keyframe.has_still

    def links_done(self, time: int) -> bool:
        """With the keyframe before: they are verified, or there is nothing to link."""
        pair = (time - self.step, time)
        if not all(map(self.shown, pair)) or self.keyframes[time].links_verified:
            return True
        before, after = (self.keyframes[end] for end in pair)
        # At the edge of a stretch that the assistant chose, links wait until people come to the other side.
        if before.turn != after.turn and (
            self.held.intersection(pair) or not (before.checked and after.checked)
        ):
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
        # Where tracklets start, wait for their first links, or each would begin with a run of one keyframe.
        started = keyframe.ready or keyframe.links_verified or self.links_done(time + self.step)
        linked = self.links_done(time) and started
        return is_ready(keyframe.status == OPEN, keyframe.checked, linked, time in self.imported)


def within_a_run(times: Collection[int], step: int) -> tuple[int, int]:
    return min(times) - LONGEST_RUN * step, max(times) + LONGEST_RUN * step
