"""What an import is asked to do, and what it changes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypedDict

from core.names import first_few
from formats.meanings import Meanings
from formats.spans import moment
from formats.text import shown
from releases.summary import counted

MOST_NAMED = 8


@dataclass(frozen=True)
class Choices:
    proposals: bool = False
    split: str = ""
    movie: str = ""
    replace: bool = False
    # Takes the user's corrections in, and what was understood out.
    meanings: Meanings = field(default_factory=Meanings)
    # Whether somebody sees the result first. If not, a correction that fits nothing is refused.
    has_preview: bool = False


class Sample(TypedDict):
    """A keyframe that has a still, with the files' people on it."""

    movie: str
    time_ms: int
    boxes: list[list[float]]
    labels: list[list[str]]


@dataclass
class Report:
    """The same for a preview and for the import itself."""

    files: list[str] = field(default_factory=list)
    new_project: bool = False
    new_labels: list[str] = field(default_factory=list)
    new_movies: dict[str, int] = field(default_factory=dict)  # by split
    moved_movies: dict[str, int] = field(default_factory=dict)  # by their new split
    keyframes: int = 0
    empty_keyframes: int = 0
    excluded_keyframes: int = 0
    replaced_keyframes: int = 0
    keyframes_to_check: int = 0
    boxes: int = 0
    boxes_to_label: int = 0
    labels: int = 0
    proposals: int = 0
    people_to_review: int = 0
    # Keyframes that are left alone.
    unchanged: int = 0
    worked_on: int = 0
    conflicting: int = 0
    # Of spans: the bouts that stay as such, and those that the keyframes cannot keep, or keep apart.
    bouts: int = 0
    lost_bouts: int = 0
    merged_bouts: int = 0
    altered_bouts: list[str] = field(default_factory=list)
    intervals_ms: list[int] = field(default_factory=list)
    scene: list[str] = field(default_factory=list)  # what changes about the project, as phrases
    movie_columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)

    def changes(self) -> list[str]:
        """What the import adds, a phrase for each kind. With none, it changes nothing."""
        parts = (
            (self.empty_keyframes, "found empty"),
            (self.replaced_keyframes, "in place of an earlier import"),
            (self.keyframes_to_check, "on which annotators check a detector's boxes"),
        )
        of_which = "".join(f", {count:,} {what}" for count, what in parts if count)
        apart = " or ".join(map(moment, self.intervals_ms))
        of_which = f", {apart} apart{of_which}" if apart else of_which
        is_whole = self.keyframes and not (self.unchanged or self.worked_on or self.conflicting)
        found = [
            (self.new_project, "a new project"),
            *((True, phrase) for phrase in self.scene),
            (self.new_labels, f"{counted(len(self.new_labels), 'new action')}: {named(self.new_labels)}"),
            *(
                (count, f"{counted(count, 'new movie')} in the {split} split, with video still to add")
                for split, count in self.new_movies.items()
            ),
            *(
                (count, f"{counted(count, 'movie')} moved to the {split} split")
                for split, count in self.moved_movies.items()
            ),
            (self.movie_columns, f"the movies' columns {named(self.movie_columns)}"),
            (self.bouts and is_whole, counted(self.bouts, "bout")),
            (self.keyframes, counted(self.keyframes, "keyframe") + of_which),
            (self.boxes, counted(self.boxes, "box")),
            (self.labels, f"{counted(self.labels, 'label')} as ground truth"),
            (self.proposals, f"{counted(self.proposals, 'label')} for annotators to verify"),
            (self.boxes_to_label, f"{counted(self.boxes_to_label, 'box')} for annotators to label"),
            (self.excluded_keyframes, counted(self.excluded_keyframes, "excluded keyframe")),
        ]
        return [text for happens, text in found if happens]

    def remarks(self) -> list[str]:
        reasons = (
            (self.unchanged, "that the project already has"),
            (self.worked_on, "that people have confirmed or answered"),
            (self.conflicting, "that an earlier import filled differently, since replacing was not chosen"),
        )
        left_alone = [f"Left alone {counted(count, 'keyframe')} {why}." for count, why in reasons if count]
        if self.people_to_review:
            boxes = counted(self.people_to_review, "box")
            left_alone.append(
                f"The labels of {boxes} exceed a group's limit. Once the video is there, they go to "
                "a reviewer, and their keyframes are left out of exports until that is settled."
            )
        return left_alone + self.notes


def named(names: Iterable[str]) -> str:
    return first_few([shown(name) for name in names], MOST_NAMED)
