"""What a snapshot holds besides its rows."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from core.subjects import PERSON

WHY_NOT_ASKED = "added midway, retired or missing from an import"


@dataclass(frozen=True)
class LabelEntry:
    id: int  # its number in the vocabulary
    name: str
    group: str
    definition: str
    retired: bool
    movies_not_asked: int = 0


@dataclass(frozen=True)
class GroupEntry:
    name: str
    required: bool
    limit: int


@dataclass(frozen=True)
class MovieEntry:
    id: int  # of its row, which may since have been deleted
    name: str
    split: str
    sha256: str  # empty if its video had not arrived
    width: int
    height: int
    fps: float
    interval_ms: int
    segment_ms: int
    # The stretch that was cut for labelling.
    start_ms: int
    end_ms: int
    columns: dict[str, str] | None = field(default=None, hash=False)  # the user's own


@dataclass
class Counts:
    """Of one split. Only `movies` and `left_out` count anything that is not exported."""

    movies: int = 0
    keyframes: int = 0
    empty_keyframes: int = 0
    boxes: int = 0
    unlabelled_boxes: int = 0
    labels: int = 0
    left_out: dict[str, int] = field(default_factory=dict)  # keyframes, by reason
    sources: dict[str, int] = field(default_factory=dict)  # labels, by what made them
    examples: dict[str, int] = field(default_factory=dict)  # labels, by id


@dataclass(frozen=True)
class Manifest:
    project: str
    subject: str
    presets: dict[str, str]  # by split
    groups: list[GroupEntry]
    labels: list[LabelEntry]
    movies: list[MovieEntry]  # by split, then by name
    counts: dict[str, Counts]  # for the splits that have movies
    # By split and label id, the keyframes on which someone was never asked about it. A release of 0.1.0 has
    # none, and goes on exporting such a label.
    not_asked: dict[str, dict[str, int]] = field(default_factory=dict)
    # Labels that someone was never asked about, and that an admin has said do not occur there.
    declared_absent: list[int] = field(default_factory=list)
    whole_scene: bool = False
    individuals: list[str] = field(default_factory=list)  # those that a whole scene names, by person id
    # Where the assistant's model has labelled some of it: `assistant.evidence`, with `counts`.
    model: dict[str, Any] | None = None
    # What its data sheet calls whoever is labelled. A release of 0.1.0 says this whatever its subject.
    noun: str = PERSON

    def held_back(self, splits: Iterable[str]) -> dict[LabelEntry, int]:
        """The labels that AVA files of these splits leave out, each with its keyframes not asked."""
        keyframes = sum((Counter(self.not_asked.get(split)) for split in splits), Counter[str]())
        return {label: keyframes[str(label.id)] for label in self.labels if keyframes[str(label.id)]}

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: bytes) -> "Manifest":
        fields = json.loads(text)
        for name, entry in (("groups", GroupEntry), ("labels", LabelEntry), ("movies", MovieEntry)):
            fields[name] = [entry(**values) for values in fields[name]]
        fields["counts"] = {split: Counts(**values) for split, values in fields["counts"].items()}
        return cls(**fields)
