"""A project's labels and their groups."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files

from django.db import transaction
from django.db.models.signals import post_save

from core.errors import BadInput
from core.names import name_key
from projects.models import SHORTCUTS, Label, LabelGroup, Project

MOST_LABELS = 2000
POSE = "Pose"
# With this many of its ids and names, a vocabulary is AVA's. Its benchmark has 60 of the 80.
ENOUGH_OF_AVA = 30


@dataclass(frozen=True)
class NewLabel:
    name: str
    group: str = "Actions"
    number: int | None = None
    shortcut: str = ""
    definition: str = ""


def ava_labels() -> list[NewLabel]:
    """AVA's 80 classes (Gu et al., 2018), with shortcuts for the most frequent in each group.

    The definitions are Tercet's own, and not those that AVA's annotators had.
    """
    rows = csv.DictReader(files("projects").joinpath("ava_labels.csv").read_text("utf-8").splitlines())
    return [
        NewLabel(row["name"], row["group"], int(row["id"]), row["shortcut"], row["definition"])
        for row in rows
    ]


def ava_definitions(labels: Iterable[tuple[int | None, str]]) -> dict[int | None, str]:
    """By number, if these numbers and names are AVA's vocabulary. A mouse's “stand” gets none."""
    known = {(label.number, name_key(label.name)): label.definition for label in ava_labels()}
    found = {number: known[key] for number, name in labels if (key := (number, name_key(name))) in known}
    return found if len(found) >= ENOUGH_OF_AVA else {}


@transaction.atomic
def add_labels(project: Project, labels: Sequence[NewLabel]) -> list[Label]:
    """Adds all or none. Missing numbers follow the highest in use, and free shortcuts go in order.

    A new group called Pose takes exactly one label for each person, as in AVA; any other takes up to three.
    """
    existing = list(project.labels.all())
    if len(existing) + len(labels) > MOST_LABELS:
        raise BadInput(f"A vocabulary holds at most {MOST_LABELS} labels.")
    names = {name_key(label.name) for label in existing}
    numbers = {label.number for label in existing}
    highest = max([0, *numbers, *(label.number or 0 for label in labels)])
    held = {label.shortcut for label in existing}
    taken = held | {label.shortcut for label in labels}
    free_keys = (key for key in SHORTCUTS if key not in taken)
    # By key, and by exact name, since version 0.1.0 could store two groups with one key.
    stored = list(project.groups.all())
    groups = {name_key(group.name): group for group in stored} | {group.name: group for group in stored}
    definitions = ava_definitions((label.number, label.name) for label in labels)
    rows = []
    for label in labels:
        if not 0 < len(label.name) <= 200 or not 0 < len(label.group) <= 100:
            raise BadInput(
                f"“{label.name[:40]}” needs a name of 1 to 200 characters, in a group of 1 to 100."
            )
        if name_key(label.name) in names:
            raise BadInput(f"The label “{label.name}” is in the vocabulary twice.")
        if label.number is None:
            highest += 1
        number = highest if label.number is None else label.number
        if number in numbers or not 0 <= number < 2**31:
            raise BadInput(f"“{label.name}” cannot have the id {number}: it is taken or out of range.")
        if label.shortcut and label.shortcut in held:
            raise BadInput(f"“{label.name}” cannot have the shortcut {label.shortcut}: another label has it.")
        held.add(label.shortcut)
        names.add(name_key(label.name))
        numbers.add(number)
        if name_key(label.group) not in groups:
            pose = name_key(label.group) == name_key(POSE)
            groups[name_key(label.group)] = LabelGroup.objects.create(
                project=project, name=label.group, required=pose, limit=1 if pose else 3
            )
        rows.append(
            Label(
                project=project,
                group=groups.get(label.group) or groups[name_key(label.group)],
                number=number,
                name=label.name,
                definition=label.definition or definitions.get(label.number, ""),
                shortcut=label.shortcut or next(free_keys, ""),
            )
        )
    for row in Label.objects.bulk_create(rows):
        post_save.send(Label, instance=row, created=True)  # for the audit trail: bulk_create sends none
    return rows
