"""The keys that give a task's answers in the workspace.

This follows frontend/static/workspace/actions, and a browser test holds the two together. The typist is not
quick: a change is noticed only once the next keyframe has come up, and costs a step back and a restart.
"""

import json
from dataclasses import dataclass
from pathlib import Path

KEYMAP = json.loads((Path(__file__).parents[2] / "frontend/static/workspace/keymap.json").read_text())
FEWEST_LETTERS = 3


@dataclass(frozen=True)
class Keystroke:
    key: str
    keyframe: int


def keystrokes(task: dict, vocabulary: dict, wanted: list[set[int]]) -> list[Keystroke]:
    """`task` and `vocabulary` are as the API gives them, and `wanted` has each keyframe's yes labels."""
    return _Typist(task, vocabulary).enter(wanted)


def link_keystrokes(task: dict) -> list[Keystroke]:
    """For links that are all right: each strip of crops is accepted with one key."""
    items = task["items"]
    starts = len(items[0]["before"]["boxes"]) + sum(len(item["boxes"]) - len(item["links"]) for item in items)
    return [Keystroke(KEYMAP["go"]["keys"][0], 0)] * max(starts, 1)


class _Typist:
    def __init__(self, task: dict, vocabulary: dict) -> None:
        self.task, self.groups = task, vocabulary["groups"]
        self.labels = {label["id"]: label for group in self.groups for label in group["labels"]}
        self.group_of = {label["id"]: group for group in self.groups for label in group["labels"]}
        items, self.verifying = task["items"], task["stage"] == "verify"
        self.questions = [
            [label for label in self.labels if self.verifying and label in item["candidates"]]
            for item in items
        ]
        # For each keyframe, label: True for yes, False for no.
        self.marks: list[dict[int, bool]] = [dict.fromkeys(item.get("truth", []), True) for item in items]
        self.keys: list[Keystroke] = []
        self.at = self.seen = 0
        self.last = len(items) - 1
        self.highlighted: int | None = None
        carried = task["carry_over"] and task["stage"] != "review" and task["carried"]
        if carried:
            self._carry(carried)
        self._highlight(0)
        self.playing = bool(carried) and self.last > 0 and not self._needs_answer(0)

    def enter(self, wanted: list[set[int]]) -> list[Keystroke]:
        for index, labels in enumerate(wanted):
            if self._yes(index) != labels or self._needs_answer(index):
                self._reach(index)
                self._edit(labels)
        if self.seen < self.last:
            self._play_to(self.last)
        self._command("go")
        return self.keys

    def _reach(self, index: int) -> None:
        if index <= self.seen and not self.playing:
            while self.at < index:
                self._step("forward", 1)
        elif index == self.last or self._needs_answer(index):
            self._play_to(index)
        else:
            self._play_to(index + 1)
            self._step("back", -1)

    def _play_to(self, index: int) -> None:
        if not self.playing:
            self._command("go")
        for passed in range(self.at + 1, index + 1):
            self._highlight(passed)
        self.at = self.seen = index
        self.playing = False

    def _step(self, command: str, step: int) -> None:
        self._command(command)
        self.at += step
        self._highlight(self.at)

    def _edit(self, wanted: set[int]) -> None:
        questions, marks = self.questions[self.at], self.marks[self.at]
        for label in sorted(self._yes(self.at) - wanted - set(questions)):
            group = self.group_of[label]
            replaced = group["limit"] == 1 and any(self.group_of[other] is group for other in wanted)
            if self.verifying or not replaced or self._rivals(label, self.at):
                self._toggle(label)
        # Open questions come last, since answering the last of them sets the run playing.
        for label in sorted(questions, key=lambda label: label not in marks):
            if marks.get(label) != (label in wanted):
                self._vote(label, label in wanted)
        for label in sorted(wanted - self._yes(self.at)):
            self._toggle(label)

    def _vote(self, label: int, yes: bool) -> None:
        questions, was_open = self.questions[self.at], label not in self.marks[self.at]
        if shortcut := not was_open and self.labels[label]["shortcut"]:
            self._press(shortcut)
        else:
            assert self.highlighted is not None
            rows = questions.index(label) - questions.index(self.highlighted)
            for _ in range(abs(rows)):
                self._command("below" if rows > 0 else "above")
            self._command("yes" if yes else "no")
        self._spread(label, yes, self.at)
        self.highlighted = label
        self._highlight(self.at)
        answered = was_open and not self._needs_answer(self.at)
        self.playing = answered and not self.task["may_add"] and self.seen == self.at < self.last

    def _toggle(self, label: int) -> None:
        if shortcut := self.labels[label]["shortcut"]:
            self._press(shortcut)
        else:
            self._command("search")
            self._press(*self._type_ahead(label), "Enter")
        self._spread(label, None if label in self.marks[self.at] else True, self.at)
        self.highlighted = label
        self._highlight(self.at)

    def _type_ahead(self, label: int) -> list[str]:
        name = self.labels[label]["name"].lower()
        for length in range(min(FEWEST_LETTERS, len(name)), len(name) + 1):
            query = name[:length].strip()
            starting = [key for key, other in self.labels.items() if other["name"].lower().startswith(query)]
            if starting[0] == label:
                break
        return [*name[:length], *["ArrowDown"] * starting.index(label)]

    def _spread(self, label: int, answer: bool | None, start: int) -> None:
        """Sets the answer from `start` on, for as long as the keyframes are alike."""
        asked, limit = label in self.questions[start], self.group_of[label]["limit"]

        def state(index: int) -> tuple:
            rivals = set() if asked else self._rivals(label, index)
            room = rivals if limit == 1 else answer and len(rivals) >= limit
            return self.marks[index].get(label), label in self.questions[index], room

        first = state(start)
        for index in range(start, self.last + 1):
            if state(index) != first:
                break
            for rival in self._rivals(label, index) if answer and limit == 1 and not asked else ():
                del self.marks[index][rival]
            if answer is None:
                del self.marks[index][label]
            else:
                self.marks[index][label] = answer

    def _carry(self, carried: dict) -> None:
        for label in carried["yes"] + carried["no"] * self.verifying:
            if label in self.questions[0] or not self.verifying:
                self._spread(label, label in carried["yes"], 0)

    def _highlight(self, index: int) -> None:
        questions = self.questions[index]
        unanswered = [label for label in questions if label not in self.marks[index]]
        self.highlighted = [*unanswered, *[q for q in questions if q == self.highlighted], *questions, None][
            0
        ]

    def _needs_answer(self, index: int) -> bool:
        if self.verifying:
            return any(label not in self.marks[index] for label in self.questions[index])
        chosen = [self.group_of[label]["name"] for label in self._yes(index)]
        return any(not g["required"] <= chosen.count(g["name"]) <= g["limit"] for g in self.groups)

    def _yes(self, index: int) -> set[int]:
        return {label for label, yes in self.marks[index].items() if yes}

    def _rivals(self, label: int, index: int) -> set[int]:
        return {other for other in self._yes(index) - {label} if self.group_of[other] is self.group_of[label]}

    def _command(self, name: str) -> None:
        self._press(KEYMAP[name]["keys"][0])

    def _press(self, *keys: str) -> None:
        self.keys += [Keystroke(key, self.at) for key in keys]
