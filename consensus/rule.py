"""The voting rule: a pure function from one box's ballots to what happens next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from consensus.ballots import Ballot, Case, Flag, Group, Outcome, Rule, Stage, binding, broken_limit, too_many

# "This is not a person" is voted on like a label, by everyone who answers.
NOT_A_PERSON = -1
MOST_VOTES = 3
MOST_RECHECKS = 2


@dataclass(frozen=True)
class Tally:
    votes: dict[int, bool]
    set_aside: frozenset[int]
    # Where two people differ only over a bout's edge, the verifier's vote, which needs no third.
    edge: bool | None = None

    @property
    def yes(self) -> int:
        return sum(self.votes.values())

    @property
    def no(self) -> int:
        return len(self.votes) - self.yes

    def accepted(self, rule: Rule) -> bool:
        if self.edge is not None:
            return self.edge
        return self.yes >= rule.quorum and self.yes > self.no

    def still_needs(self, rule: Rule) -> int:
        if self.edge is not None:
            return 0
        to_decide = max(rule.quorum - max(self.yes, self.no), 0)
        if rule.stop_early:
            return to_decide
        # Setting someone aside reopens only what their vote decided.
        return max(to_decide, rule.voters - len(self.votes) - len(self.set_aside))


def decide(rule: Rule, groups: Sequence[Group], case: Case) -> Outcome:
    outcome = _count(rule, groups, case)
    doubted = case.doubt and not _decision(case.ballots[case.doubted_at :])
    if doubted and outcome.stage not in (Stage.BAD_BOX, Stage.NOT_PERSON):
        return Outcome(Stage.REVIEW, 1, promoted=outcome.promoted, reason=case.doubt)
    if case.asked_again and outcome.stage in (Stage.VERIFY, Stage.REVIEW):
        earlier = _count(rule, groups, _before_asking_again(case))
        if earlier.stage == Stage.SETTLED:
            return replace(outcome, promoted=earlier.promoted, stands=True)
    return outcome


def _before_asking_again(case: Case) -> Case:
    earlier, later = case.ballots[: case.asked_again_at], case.ballots[case.asked_again_at :]
    ballots = [*earlier, *(ballot for ballot in later if ballot.stage != Stage.VERIFY)]
    return replace(case, ballots=ballots, extra_candidates=case.extra_candidates - case.asked_again)


def _decision(ballots: Sequence[Ballot]) -> Ballot | None:
    reviews = (b for b in reversed(ballots) if b.stage == Stage.REVIEW and not b.set_aside)
    return next((b for b in reviews if not (b.flag == Flag.BAD_BOX and b.answered)), None)


def _count(rule: Rule, groups: Sequence[Group], case: Case) -> Outcome:
    live = [ballot for ballot in case.ballots if not ballot.set_aside]
    decision = _decision(live)
    if decision and decision.flag:
        return Outcome(Stage(decision.flag))

    since_decision = takewhile(lambda ballot: ballot is not decision, reversed(live))
    if any(ballot.flag == Flag.BAD_BOX and not ballot.answered for ballot in since_decision):
        if sum(ballot.flag == Flag.BAD_BOX and ballot.answered for ballot in live) < MOST_RECHECKS:
            return Outcome(Stage.BAD_BOX)
        return Outcome(Stage.REVIEW, 1, reason="The box is still flagged as bad after two rechecks.")

    proposals = _proposals(rule, case)
    if decision:
        given = dict.fromkeys(decision.yes, "review")
        if decision.partial and (reason := broken_limit(groups, decision.yes)):
            return Outcome(Stage.REVIEW, 1, promoted=given, reason=reason)
        return _verify(
            rule, groups, case, proposals, case.extra_candidates - decision.yes - decision.no, given
        )
    if case.imported is not None:
        given = dict.fromkeys(case.imported, "import")
        outcome = _verify(rule, groups, case, proposals, case.extra_candidates - case.imported, given)
        if case.has_footage and (reason := too_many(groups, case.imported)):
            return Outcome(Stage.REVIEW, 1, promoted=outcome.promoted, reason=f"As imported, {reason}")
        return outcome

    objections = sum(b.flag == Flag.NOT_PERSON and not b.set_aside for b in proposals)
    if objections >= rule.quorum and 2 * objections > len(proposals):
        return Outcome(Stage.NOT_PERSON)
    proposers = frozenset(ballot.user for ballot in proposals)
    if case.needs_proposals and len(proposals) < rule.proposers:
        finished = frozenset(b.user for b in _answers(case, Stage.PROPOSE))
        return Outcome(Stage.PROPOSE, rule.proposers - len(proposals), finished=finished, proposers=proposers)

    candidates = case.extra_candidates.union(
        case.suggestions,
        *(ballot.yes for ballot in proposals),
        *(ballot.yes | ballot.no for ballot in _answers(case, Stage.VERIFY) if not ballot.set_aside),
    )
    if candidates or objections or rule.proposals_vote:
        candidates |= {NOT_A_PERSON}
    return replace(_verify(rule, groups, case, proposals, candidates, None), proposers=proposers)


def votes_on(rule: Rule, case: Case, label: int) -> dict[int, bool]:
    """The votes that count, by user id."""
    return _tally(rule, case, _proposals(rule, case), label).votes


def _answers(case: Case, stage: Stage) -> list[Ballot]:
    """Flagging a bad box is no answer: the same person is asked again once it has been rechecked."""
    return [ballot for ballot in case.ballots if ballot.stage == stage and ballot.flag != Flag.BAD_BOX]


def _proposals(rule: Rule, case: Case) -> list[Ballot]:
    proposals = _answers(case, Stage.PROPOSE)
    if rule.proposals_vote and all(ballot.set_aside for ballot in _answers(case, Stage.VERIFY)):
        # Nobody else has vouched for what they proposed, so someone proposes afresh.
        return [ballot for ballot in proposals if not ballot.set_aside]
    return proposals


def _tally(rule: Rule, case: Case, proposals: Sequence[Ballot], label: int) -> Tally:
    votes: dict[int, bool] = {}
    set_aside = set()
    for ballot in [*_answers(case, Stage.VERIFY), *(proposals if rule.proposals_vote else [])]:
        left_out = ballot.stage == Stage.PROPOSE and label not in case.extra_candidates
        if not (label == NOT_A_PERSON or label in ballot.yes or label in ballot.no or left_out):
            continue
        if ballot.set_aside:
            set_aside.add(ballot.user)
        elif len(votes) < MOST_VOTES:
            vote = ballot.flag == Flag.NOT_PERSON if label == NOT_A_PERSON else label in ballot.yes
            votes.setdefault(ballot.user, vote)
    split = rule.proposals_vote and sorted(votes.values()) == [False, True]
    return Tally(votes, frozenset(set_aside), _edge_vote(case, label) if split else None)


def _edge_vote(case: Case, label: int) -> bool | None:
    """It holds only against the proposal that the verifier saw, and so not once that has been corrected."""
    since_proposal = takewhile(lambda ballot: ballot.stage != Stage.PROPOSE, reversed(case.ballots))
    moved = next((b for b in since_proposal if label in b.edges and not b.set_aside), None)
    proposed = any(not ballot.set_aside for ballot in _answers(case, Stage.PROPOSE))
    return label in moved.yes if moved and proposed else None


def _verify(
    rule: Rule,
    groups: Sequence[Group],
    case: Case,
    proposals: Sequence[Ballot],
    candidates: frozenset[int],
    given: dict[int, str] | None,
) -> Outcome:
    """`given` is what a reviewer or an import has already made ground truth, if either has."""
    tallies = {label: _tally(rule, case, proposals, label) for label in sorted(candidates)}
    accepted = {label for label, tally in tallies.items() if tally.accepted(rule)}
    if NOT_A_PERSON in accepted:
        return Outcome(Stage.NOT_PERSON)
    # A retired label keeps the votes that it has, and is put to nobody else.
    tallies = {label: t for label, t in tallies.items() if not any(label in g.retired for g in groups)}

    labels = accepted.union(given or ())
    crowded = [group.labels for group in groups if len(group.labels & labels) > group.limit]
    promoted = dict.fromkeys(accepted.difference(*crowded), rule.name) | (given or {})

    if undecided := {label: tally for label, tally in tallies.items() if tally.still_needs(rule)}:
        voted = {label: tally.set_aside.union(tally.votes) for label, tally in undecided.items()}
        needed = max(tally.still_needs(rule) for tally in undecided.values())
        room = min(rule.voters - len(tally.votes) for tally in undecided.values())
        return Outcome(
            Stage.VERIFY,
            wanted=min(needed, room),
            questions={label: sorted(people) for label, people in voted.items() if label != NOT_A_PERSON},
            finished=frozenset.intersection(*voted.values()),
            promoted=promoted,
        )

    if any(tally.yes == tally.no and tally.edge is None for tally in tallies.values()):
        return Outcome(Stage.REVIEW, 1, promoted=promoted, reason="The votes are tied.")
    if given is None:
        held_to_limits = binding(groups, case.excused, labels.union(tallies))
    else:
        held_to_limits = [group for group in groups if group.labels & accepted]
    if reason := broken_limit(held_to_limits, labels):
        return Outcome(Stage.REVIEW, 1, promoted=promoted, reason=reason)
    return Outcome(Stage.SETTLED, promoted=promoted)
