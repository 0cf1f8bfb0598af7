"""What ballots say about classes and annotators, as counts that can be added up across boxes and movies."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from consensus.ballots import FINISHED, Ballot, Case, Flag, Group, Outcome, Rule, Stage
from consensus.rule import decide, votes_on

# Rows and columns are named by text, so that a table is stored as JSON just as it is.
Table = defaultdict[str, defaultdict[str, float]]
# The row for what holds across labels.
ALL = "all"


class Pairings(NamedTuple):
    """The sums behind Krippendorff's alpha for yes or no, over the units that at least two users judged."""

    values: float
    yes: float
    # The yes-no cell of the coincidence matrix.
    clashes: float


def pairings_of(yes: int, judges: int) -> Pairings:
    """For one unit."""
    if judges < 2:
        return Pairings(0, 0, 0)
    return Pairings(judges, yes, yes * (judges - yes) / (judges - 1))


def alpha(classes: Iterable[Pairings]) -> float | None:
    """1 is perfect agreement and 0 is chance. None where every judgement is the same, or there are none.

    Over classes that exclude each other, this is the nominal alpha.
    """
    judged = [pairings for pairings in classes if pairings.values]
    expected = sum(yes * (values - yes) / (values - 1) for values, yes, _ in judged)
    return 1 - sum(pairings.clashes for pairings in judged) / expected if expected else None


def new_table() -> Table:
    return defaultdict(lambda: defaultdict(int))


def add_up(tables: Iterable[Mapping[str, Mapping[str, float]]]) -> Table:
    total = new_table()
    for table in tables:
        for name, row in table.items():
            sums = total[name]
            for column, count in row.items():
                sums[column] += count
    return total


@dataclass
class Measures:
    """`rule` is the one in force, and `presets` are those to forecast the work for."""

    rule: Rule
    presets: Sequence[Rule]
    groups: Sequence[Group]
    # By label number.
    proposals: Table = field(default_factory=new_table)
    votes: Table = field(default_factory=new_table)
    # By user id.
    annotators: Table = field(default_factory=new_table)
    # By preset.
    work: Table = field(default_factory=new_table)

    def add(self, case: Case, unasked: frozenset[int], boxes: int) -> None:
        """Counts `boxes` alike cases, whose proposers did not have the `unasked` labels to choose from."""
        outcome = decide(self.rule, self.groups, case)
        for rule in self.presets:
            self._add_work(rule, outcome if rule == self.rule else decide(rule, self.groups, case), boxes)
        self._add_setting_aside(case, outcome, boxes)
        if outcome.stage in (Stage.NOT_PERSON, Stage.BAD_BOX):
            return
        unasked |= case.extra_candidates
        self._add_proposals(case, outcome, unasked, boxes)
        if outcome.stage in (Stage.SETTLED, Stage.REVIEW):
            mentioned = frozenset[int]().union(*(ballot.yes | ballot.no for ballot in case.ballots))
            votes = {label: votes_on(self.rule, case, label) for label in mentioned}
            self._add_votes(votes, boxes)
            self._add_annotators(case, votes, unasked, boxes)

    def _add_work(self, rule: Rule, outcome: Outcome, boxes: int) -> None:
        left = self.work[rule.name]
        if outcome.stage in (Stage.PROPOSE, Stage.VERIFY, Stage.REVIEW):
            left[outcome.stage] += outcome.wanted * boxes
        if outcome.stage in (Stage.PROPOSE, Stage.BAD_BOX):
            left["unverified"] += boxes

    def _add_setting_aside(self, case: Case, outcome: Outcome, boxes: int) -> None:
        """What would follow from setting each annotator aside, or from restoring them if they are."""
        finished = outcome.stage in FINISHED or outcome.stands
        for user in {b.user for b in case.ballots if finished or outcome.promoted or b.set_aside}:
            ballots = [replace(b, set_aside=not b.set_aside) if b.user == user else b for b in case.ballots]
            then = decide(self.rule, self.groups, replace(case, ballots=ballots))
            if (then.stage in FINISHED or then.stands) != finished:
                self.annotators[str(user)]["reopens" if finished else "closes"] += boxes
            for label in outcome.promoted.keys() ^ then.promoted.keys():
                change = "adds" if label in then.promoted else "removes"
                self.annotators[str(user)][f"{change} {label}"] += boxes

    def _add_proposals(self, case: Case, outcome: Outcome, unasked: frozenset[int], boxes: int) -> None:
        proposals = [b for b in case.ballots if b.stage == Stage.PROPOSE and not (b.flag or b.set_aside)]
        given = Counter(label for ballot in proposals for label in ballot.yes)
        self.proposals[ALL]["labels"] += given.total() * boxes
        if len(proposals) < 2 or outcome.stage == Stage.PROPOSE:
            return
        # Most labels are a unanimous no, so each row records only how it departs from that.
        self.proposals[ALL]["values"] += len(proposals) * boxes
        for label in unasked:
            self.proposals[str(label)]["unasked"] += len(proposals) * boxes
        for label in given.keys() - unasked:
            counts, by = self.proposals[str(label)], "one" if given[label] == 1 else "several"
            counts["yes"] += given[label] * boxes
            counts["clashes"] += pairings_of(given[label], len(proposals)).clashes * boxes
            counts[by] += boxes
            if label in outcome.promoted:
                counts[f"promoted_{by}"] += boxes

    def _add_votes(self, votes: Mapping[int, Mapping[int, bool]], boxes: int) -> None:
        compared = {label: list(cast.values()) for label, cast in votes.items() if len(cast) > 1}
        for label, cast in compared.items():
            for column, count in pairings_of(sum(cast), len(cast))._asdict().items():
                self.votes[str(label)][column] += count * boxes
        if compared:
            self.work[ALL]["verified"] += boxes
            self.work[ALL]["split"] += any(len(set(cast)) > 1 for cast in compared.values()) * boxes

    def _add_annotators(
        self, case: Case, votes: Mapping[int, Mapping[int, bool]], unasked: frozenset[int], boxes: int
    ) -> None:
        reviews = [b for b in case.ballots if b.stage == Stage.REVIEW and not (b.flag or b.set_aside)]
        for ballot in case.ballots:
            if ballot.stage == Stage.REVIEW or ballot.flag == Flag.BAD_BOX:
                continue
            counts = self.annotators[str(ballot.user)]
            decision = reviews[-1] if reviews and reviews[-1].user != ballot.user else None
            for label in ballot.yes | ballot.no if ballot.stage == Stage.VERIFY else votes.keys() - unasked:
                true = _others_say(label, ballot.user, votes[label], decision)
                if true is None:
                    continue
                gave = label in ballot.yes
                if ballot.stage == Stage.VERIFY:
                    counts["votes"] += boxes
                    counts["votes_agreed"] += (gave == true) * boxes
                else:
                    counts["proposed"] += gave * boxes
                    counts["confirmed"] += true * boxes
                    counts["proposed_confirmed"] += (gave and true) * boxes


def _others_say(label: int, user: int, votes: Mapping[int, bool], decision: Ballot | None) -> bool | None:
    """A reviewer's decision, or else the majority without this user's own vote. None for a tie."""
    if decision and label in decision.yes | decision.no:
        return label in decision.yes
    lead = sum(1 if vote else -1 for voter, vote in votes.items() if voter != user)
    return lead > 0 if lead else None
