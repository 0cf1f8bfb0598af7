"""A project's vocabulary, in the forms that the voting rule and the workspace need."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import F
from django.db.models.functions import Coalesce

from annotation.examples import is_gold
from annotation.models import Example
from consensus.ballots import Group
from movies.addresses import clip_over, still_url
from movies.models import Keyframe
from projects.models import Label, Project


@dataclass(frozen=True)
class Vocabulary:
    groups: list[Group]
    # Each by label number.
    ids: dict[int, int]
    names: dict[int, str]
    retired: dict[int, datetime]
    # By name, each required group with the time since which it has offered one of its present labels.
    required_since: dict[str, datetime]

    def required_after(self, time: datetime) -> frozenset[str]:
        """The required groups that a task given out at that time had nothing to offer from."""
        return frozenset(name for name, since in self.required_since.items() if since > time)


def vocabulary_of(project_id: int) -> Vocabulary:
    members = defaultdict(set)
    ids, names, retired = {}, {}, {}
    since: dict[str, datetime] = {}
    stored = Label.objects.filter(project=project_id).annotate(joined=Coalesce("rejoined", "added"))
    fields = ("number", "pk", "name", "retired", "group__name", "group__required", "group__limit", "joined")
    for number, pk, name, retired_at, group, required, limit, joined in sorted(stored.values_list(*fields)):
        ids[number], names[number] = pk, name
        members[group, limit].add(number)
        if retired_at:
            retired[number] = retired_at
        elif required:
            since[group] = min(joined, since.get(group, joined))
    groups = [
        Group(name, frozenset(labels), name in since, limit, frozenset(labels & retired.keys()))
        for (name, limit), labels in members.items()
    ]
    return Vocabulary(groups, ids, names, retired, since)


def retired_labels(project_id: int) -> set[int]:
    """Their numbers."""
    return set(
        Label.objects.filter(project=project_id, retired__isnull=False).values_list("number", flat=True)
    )


def describe_vocabulary(project: Project) -> dict[str, Any]:
    examples = defaultdict(list)
    shown = Example.objects.filter(
        ~is_gold("box"),
        label__project=project,
        box__truth__label=F("label"),  # a person who was corrected no longer shows what the label means
        box__keyframe__has_still=True,
        box__keyframe__status=Keyframe.Status.OPEN,
    )
    for example in shown.select_related("box__movie"):
        box = example.box
        clip = clip_over(box.movie, box.time_ms, box.time_ms)
        examples[example.label_id].append(
            {
                "id": box.pk,
                "clip": clip["url"],
                "clip_start": clip["start"],
                "still": still_url(box.movie_id, box.time_ms),
                "time": box.time_ms,
                "box": box.corners,
            }
        )
    return {
        "guide": project.guide,
        "groups": [
            {
                "name": group.name,
                "required": group.required and any(not label.retired for label in group.labels.all()),
                "limit": group.limit,
                "labels": [
                    {
                        "id": label.number,
                        "name": label.name,
                        "colour": label.colour,
                        "shortcut": label.shortcut,
                        "definition": label.definition,
                        "retired": label.retired is not None,
                        "examples": examples[label.pk],
                    }
                    for label in group.labels.all()
                ],
            }
            for group in project.groups.prefetch_related("labels")
        ],
    }
