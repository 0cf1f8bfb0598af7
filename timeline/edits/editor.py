"""What the steps of one edit share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Max

from annotation.answers.validation import Body, checked_body
from annotation.labels import Vocabulary
from annotation.models import Answer, Round, Submission
from annotation.queue.tickets import Question, Ticket
from annotation.rounds import new_round
from annotation.states import revisions
from consensus.ballots import Stage
from core.errors import BadInput
from detection.models import Box, unused_person
from movies.models import Keyframe, LockedMovie
from movies.windows import clock
from timeline.models import Edit

# Of boxes and labels, in one edit: over five hours at one keyframe a second. Joins and splits have no limit.
MOST_KEYFRAMES = 20_000

# One change as the API takes it.
Change = dict[str, Any]
# A change with the ids of its boxes, as it is carried out and stored. Each has an inverse, which is a step.
Step = dict[str, Any]


class Outdated(Exception):
    """The edit would overwrite what its author has not seen. It is kept, uncounted."""


@dataclass
class Editor:
    movie: LockedMovie
    ticket: Ticket
    submission: Submission
    vocabulary: Vocabulary
    # The negative id of the individual that this edit makes, if any, and the id that they get.
    alias: int | None = None
    made: int | None = None
    # How many keyframes its changes have covered so far.
    changed: int = 0

    def person(self, given: int, may_be_new: bool = False) -> int:
        """A negative id stands for a new individual, so that edits need not wait for each other."""
        if given >= 0:
            return given
        if given == self.alias and self.made is not None:
            return self.made
        edits = Edit.objects.filter(submission__movie=self.movie)
        own = edits.filter(submission__user=self.ticket.user, alias=given)
        if (known := own.values_list("person", flat=True).first()) is not None:
            return known
        if not may_be_new or self.made is not None:
            raise Outdated("The edit that was to add this individual did not count.")
        # An id that a join has freed is not given out again, as undoing the join needs it.
        after_others = edits.aggregate(highest=Max("person", default=-1))["highest"] + 1
        self.alias, self.made = given, max(unused_person(self.movie), after_others)
        return self.made

    def times(self, change: Change, stored: Collection[int]) -> list[int]:
        """Those of its keyframes, given those that the movie has around there."""
        first, last, step = change["first"], change["last"], self.movie.interval_ms
        if strangers := [time for time in (first, last) if time not in stored]:
            raise BadInput(f"The movie has no keyframe at {strangers[0]} ms.")
        self.changed += (last - first) // step + 1
        if self.changed > MOST_KEYFRAMES:
            raise BadInput(
                f"One edit may change the labels or boxes of {MOST_KEYFRAMES:,} keyframes at most."
            )
        return sorted({last, *(time for time in range(first, last, step) if time in stored)})

    def keyframes(self, times: Collection[int]) -> dict[int, Keyframe]:
        """By time. All must be open to the author."""
        found = self.movie.keyframes.filter(time_ms__in=times, status=Keyframe.Status.OPEN, has_still=True)
        keyframes = {keyframe.time_ms: keyframe for keyframe in found}
        if closed := set(times) - keyframes.keys():
            raise Outdated(f"The keyframe at {clock(min(closed))} is flagged, excluded or has no footage.")
        return keyframes

    def answer_keyframes(self, kind: str, answers: Mapping[Keyframe, Body]) -> None:
        """Stores their boxes or links as they now are, which outdates any open task about them."""
        stored = Round.objects.filter(keyframe__in=answers, kind=kind).select_related("keyframe")
        rounds = {round.keyframe_id: round for round in stored}
        new = [new_round(self.movie, k, kind, stage=Stage.SETTLED) for k in answers if k.pk not in rounds]
        asked = [*rounds.values(), *Round.objects.bulk_create(new)]
        ticket = replace(self.ticket, stage=kind)
        Answer.objects.bulk_create(
            self.answer(
                round,
                checked_body(answers[round.keyframe], Question(round.pk, 0, []), ticket, self.vocabulary),
                revision,
                stage=kind,
            )
            for round, revision in zip(asked, revisions(self.movie, asked), strict=True)
        )

    def answer(self, round: Round, body: Body, revision: int, **fields: Any) -> Answer:
        """Unsaved."""
        return Answer(
            submission=self.submission,
            round=round,
            user_id=self.ticket.user,
            body=body,
            revision=revision,
            **{"stage": Stage.REVIEW, "counted": True, **fields},
        )

    def verify_links(self, times: Collection[int]) -> tuple[list[int], list[int]]:
        """Accepts these keyframes' links as they are. Returns the keyframes and boxes that it changed."""
        waiting = self.movie.keyframes.filter(time_ms__in=times, links_verified=False)
        keyframes = list(waiting.values_list("pk", flat=True))
        # Where the linker has yet to come, there is nothing to accept, and it may still make links.
        shown = Box.objects.present().filter(keyframe__in=keyframes, keyframe__linked=True)
        boxes = list(shown.filter(link_verified=False).values_list("pk", flat=True))
        Keyframe.objects.filter(pk__in=keyframes).update(links_verified=True)
        Box.objects.filter(pk__in=boxes).update(link_verified=True)
        return keyframes, boxes
