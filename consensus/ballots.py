"""What the voting rule takes and gives. Labels are vocabulary numbers; users are their ids."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum


class Stage(StrEnum):
    BOXES = "boxes"
    LINKS = "links"
    PROPOSE = "propose"
    VERIFY = "verify"
    REVIEW = "review"
    BAD_BOX = "bad_box"
    NOT_PERSON = "not_person"
    SETTLED = "settled"


FINISHED = (Stage.SETTLED, Stage.NOT_PERSON)


class Flag(StrEnum):
    BAD_BOX = "bad_box"
    NOT_PERSON = "not_person"
    CONTENT = "content"


@dataclass(frozen=True)
class Rule:
    name: str
    proposers: int
    voters: int
    stop_early: bool
    # What a proposer gives is a yes, and what they leave out is a no.
    proposals_vote: bool

    @property
    def quorum(self) -> int:
        return self.voters // 2 + 1


@dataclass(frozen=True)
class Group:
    name: str
    labels: frozenset[int]
    required: bool
    limit: int
    retired: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Ballot:
    user: int
    stage: str
    yes: frozenset[int] = frozenset()
    no: frozenset[int] = frozenset()
    flag: str = ""
    set_aside: bool = False
    # For a bad-box flag: someone has looked at the box again since.
    answered: bool = False
    # For a decision: it was made one label at a time, and leaves a required group empty.
    partial: bool = False
    # For a verifier who follows one proposer: the labels whose start or end they moved by this keyframe.
    edges: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Case:
    """Everything known about one person on one keyframe. Ballots are in the order given."""

    ballots: Sequence[Ballot]
    # Candidates that no annotator was asked to propose: imported, or added to the vocabulary later.
    extra_candidates: frozenset[int] = frozenset()
    needs_proposals: bool = True
    imported: frozenset[int] | None = None
    # Why it was sent back for review, and how many of the ballots had been given by then.
    doubt: str = ""
    doubted_at: int = 0
    # A model's candidates. Unlike `extra_candidates`, the proposers could have chosen them.
    suggestions: frozenset[int] = frozenset()
    # The extra candidates that were sent round after it had settled, and how many ballots it had by then.
    asked_again: frozenset[int] = frozenset()
    asked_again_at: int = 0
    # Without footage, no reviewer could judge what was imported.
    has_footage: bool = True
    # The required groups, by name, that had none of their present labels to offer when work on it began.
    excused: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Outcome:
    stage: Stage
    # How many more people may be asked at once.
    wanted: int = 0
    # Each undecided candidate, with the people who have voted on it.
    questions: Mapping[int, Sequence[int]] = field(default_factory=dict)
    # People who have nothing more to give at this stage.
    finished: frozenset[int] = frozenset()
    proposers: frozenset[int] = frozenset()
    # Each ground-truth label, with its source.
    promoted: Mapping[int, str] = field(default_factory=dict)
    reason: str = ""
    # Only labels that were sent round are open, so what had settled before is still ground truth.
    stands: bool = False


def binding(groups: Iterable[Group], excused: Collection[str], considered: Collection[int]) -> list[Group]:
    """A group that someone is excused from binds them only once one of its labels has been considered."""
    return [group for group in groups if group.name not in excused or not group.labels.isdisjoint(considered)]


def broken_limit(groups: Iterable[Group], labels: Collection[int]) -> str:
    """Why these cannot be one person's labels, or an empty string."""
    for group in groups:
        if group.required and group.labels.isdisjoint(labels):
            return f"{group.name} needs a label."
        if reason := too_many([group], labels):
            return reason
    return ""


def too_many(groups: Iterable[Group], labels: Collection[int]) -> str:
    """Which group has more of these labels than it allows, or an empty string."""
    for group in groups:
        if (count := len(group.labels.intersection(labels))) > group.limit:
            return f"{group.name} has {count} labels, and allows {group.limit}."
    return ""
