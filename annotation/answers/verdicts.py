"""Decides whether an answer counts, given all that has happened since its task was given out."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import Any
from uuid import UUID

from annotation.answers.content_flags import flagged_only_by, is_content_flag
from annotation.models import Answer, Round, Submission
from annotation.queue.leases import live_leases
from annotation.queue.tickets import Ticket
from annotation.rounds import outcome_if_box_stands, standing_answers
from annotation.states import VOTING, revisions, states_of
from consensus.ballots import FINISHED, Flag, Stage
from core.errors import BadInput
from detection.models import Box
from movies.addresses import withheld_times
from movies.models import Keyframe, Movie


class Verdict(Enum):
    COUNTS = ""
    # The only one that a fresh look at the task mends.
    OUTDATED = "It has changed since the task was given out."
    LATE = "Someone else has answered or taken it in the meantime."
    REPEAT = "You had already answered. To change an answer, send it as a correction."
    NOT_NEEDED = "It no longer needs this answer."
    REMOVED = "The box has been removed or redrawn."
    DECIDED = "A reviewer has decided it since."
    WITHHELD = "Footage there has been flagged as blocked or inappropriate, or excluded."
    SHOWN = "You have seen another's answer to it, in practice or under Questions."
    OVERRULED = "An admin has put the keyframe back since you flagged it."


class Judge:
    """For some rounds of one task. `corrects` is the key of the submission to replace, if any.

    `held` are rounds whose slot the author held until their leases were ended just now.
    """

    def __init__(
        self, movie: Movie, ticket: Ticket, rounds: Sequence[Round], corrects: Any, held: Collection[int] = ()
    ) -> None:
        self.movie, self.ticket, self.rounds, self.held = movie, ticket, rounds, held
        self.questions = {question.round: question for question in ticket.questions}
        # The author's standing answers to this task, by round.
        self.previous = self._own_answers(corrects) if corrects else {}
        # Their own flags do not keep them from correcting the task.
        self.own_flags = flagged_only_by(movie, list(self.previous.values()))

    def verdict(self, round: Round, body: Mapping[str, Any]) -> Verdict:
        previous = self.previous.get(round.pk)
        if is_content_flag(body):
            overruled = previous and is_content_flag(previous.body) and previous.pk <= round.flags_dismissed
            return Verdict.OVERRULED if overruled else Verdict.COUNTS
        if self._withheld(round):
            return Verdict.WITHHELD
        if "unflag" in body:
            return Verdict.COUNTS
        if self.ticket.stage in VOTING and self.ticket.user in (round.shown_to or ()):
            return Verdict.SHOWN
        if round.kind == Round.Kind.GOLD:
            return Verdict.COUNTS if previous or self.ticket.user not in round.finished else Verdict.REPEAT
        if round.box and round.box.removed == Box.Removal.EDIT:
            return Verdict.REMOVED
        if self.ticket.stage in VOTING:
            return self._vote(round, previous)
        if not (previous or self.ticket.chosen or self._open(round)):
            return self._too_late(round)
        return Verdict.COUNTS if self.informed(round) else Verdict.OUTDATED

    def _vote(self, round: Round, previous: Answer | None) -> Verdict:
        if previous and self._decisions.get(round.pk, 0) > previous.pk:
            return Verdict.DECIDED
        if previous and previous.body.get("flag") not in (Flag.CONTENT, Flag.BAD_BOX):
            return Verdict.COUNTS
        stage, wanted, finished = round.stage, round.wanted, round.finished
        if stage == Stage.BAD_BOX:
            outcome = outcome_if_box_stands(self.movie, round)
            stage, wanted, finished = outcome.stage, outcome.wanted, sorted(outcome.finished)
        if stage == self.ticket.stage and wanted > self._ahead(round) and self.ticket.user not in finished:
            return Verdict.COUNTS
        return Verdict.REMOVED if stage == Stage.NOT_PERSON else self._too_late(round)

    def _open(self, round: Round) -> bool:
        """Whether boxes, links or a decision are still wanted."""
        if self.ticket.stage == Stage.REVIEW:
            return round.stage not in FINISHED
        done = round.keyframe.checked if round.kind == Round.Kind.BOXES else round.keyframe.links_verified
        return not done and not self._ahead(round)

    def informed(self, round: Round) -> bool:
        """Whether the author has seen all that the answer would replace."""
        question, previous = self.questions[round.pk], self.previous.get(round.pk)
        left = previous.submission.left if previous else None
        if known := {question.state, (left or {}).get(str(round.pk))} - {None}:
            return self._states[round.pk] in known
        # Tickets from 0.1.0 hold no state.
        others = [task for _, _, task in self._since_issued[round.pk] if str(task) != self.ticket.task]
        same_boxes = round.box or previous or revisions(self.movie, [round]) == [question.revision]
        return bool(same_boxes) and not others

    def _too_late(self, round: Round) -> Verdict:
        authors = {(user, stage) for user, stage, _ in self._since_issued[round.pk]}
        if (self.ticket.user, self.ticket.stage) in authors:
            return Verdict.REPEAT
        return Verdict.LATE if authors or self._ahead(round) else Verdict.NOT_NEEDED

    def _withheld(self, round: Round) -> bool:
        closed = {round.time_ms} if round.keyframe.status != Keyframe.Status.OPEN else set()
        if round.kind == Round.Kind.LINKS:
            closed |= self._closed_before & {round.time_ms - self.movie.interval_ms}
        return bool(closed - self.own_flags)

    def _ahead(self, round: Round) -> int:
        """How many others hold a slot. Where the author holds one, it does not matter."""
        if round.pk in self.held or self.ticket.user in self._holders[round.pk]:
            return 0
        return len(self._holders[round.pk])

    def _own_answers(self, key: Any) -> dict[int, Answer]:
        if not Submission.objects.filter(user=self.ticket.user, key=key, task=self.ticket.task).exists():
            raise BadInput("“corrects” must be the key of your own earlier answers to this task.")
        own = standing_answers().filter(round__in=self.questions, submission__task=self.ticket.task)
        return {answer.round_id: answer for answer in own.select_related("submission").order_by("pk")}

    @cached_property
    def _states(self) -> dict[int, str]:
        return states_of(self.movie, self.ticket.stage, self.rounds)

    @cached_property
    def _since_issued(self) -> dict[int, list[tuple[int, str, UUID]]]:
        """By round, the author, stage and task of each answer that has counted since, even if corrected."""
        found = defaultdict(list)
        answers = Answer.objects.filter(
            round__in=self.rounds, counted=True, submission__received__gt=self.ticket.issued_at
        )
        for round_id, user, stage, task in answers.values_list("round", "user", "stage", "submission__task"):
            found[round_id].append((user, stage, task))
        return found

    @cached_property
    def _holders(self) -> dict[int, list[int]]:
        holders = defaultdict(list)
        live = live_leases().filter(round__in=self.questions, stage=self.ticket.stage)
        for round_id, user_id in live.values_list("round", "user"):
            holders[round_id].append(user_id)
        return holders

    @cached_property
    def _closed_before(self) -> set[int]:
        before = [round.time_ms - self.movie.interval_ms for round in self.rounds]
        return set(withheld_times(self.movie, min(before), max(before) + 1))

    @cached_property
    def _decisions(self) -> dict[int, int]:
        """By round, the id of the last answer by which a reviewer replaced the votes."""
        reviews = standing_answers().filter(round__in=self.rounds, stage=Stage.REVIEW, set_aside=False)
        return {
            review.round_id: review.pk
            for review in reviews.order_by("pk")
            if review.body.get("flag") not in (Flag.CONTENT, Flag.BAD_BOX)
        }
