"""Whether an edit clashes with what others have done since its author last looked.

Each step also checks the values that it replaces. This catches what values cannot show: that a person id
now means someone else, or that another reviewer has reshaped the same bout.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from annotation.models import Answer
from consensus.ballots import Stage
from movies.windows import clock
from timeline.edits.editor import Editor, Outdated, Step
from timeline.models import Edit

LABEL, BOX, REMOVAL, IDENTITY = "label", "box", "removal", "identity"


class Touch(NamedTuple):
    kind: str
    person: int
    first: int
    last: int
    label: int | None = None


def touches(steps: Sequence[Step], interval: int) -> Iterator[Touch]:
    for step in steps:
        if step["do"] == "label":
            cells = sorted(
                (row["person"], label, row["time"])
                for row in step["rows"]
                for label in row["add"] + row["remove"]
            )
            runs = groupby(enumerate(cells), lambda cell: (*cell[1][:2], cell[1][2] - cell[0] * interval))
            for (person, label, _), run in runs:
                times = [time for _, (_, _, time) in run]
                yield Touch(LABEL, person, times[0], times[-1], label)
        elif step["do"] == "box":
            yield Touch(
                BOX if step["rows"][0]["after"] else REMOVAL, step["person"], step["first"], step["last"]
            )
        elif step["do"] == "transfer":
            for person in (step["person"], step["to"]):
                yield Touch(IDENTITY, person, step["first"], step["last"])
        elif step["do"] == "name":
            yield Touch(BOX, step["person"], step["time"], step["time"])


def refuse_clashes(editor: Editor, own: Sequence[Touch], seen: int, tab: UUID | None) -> None:
    """`seen` is the last submission whose effects the author had been shown."""
    movie = editor.movie
    known = Q(user=editor.ticket.user) & (Q(task=tab) if tab else Q())
    since = movie.submissions.filter(pk__gt=seen).exclude(known)
    edits = Edit.objects.filter(submission__in=since).values_list("submission__user__username", "touched")
    for author, touched in edits:
        for theirs in (Touch(*touch) for touch in touched):
            if any(_clash(mine, theirs, movie.interval_ms) for mine in own):
                raise Outdated(f"{author} has changed this at {clock(theirs.first)} in the meantime.")
    # A link that an annotator made, rather than accepted, has a score of 1. It renumbers what follows.
    verified = Answer.objects.filter(submission__in=since.filter(stage=Stage.LINKS), counted=True)
    relinked = verified.filter(round__keyframe__boxes__link_score=1).values_list(
        "round__keyframe__boxes__person", "round__time_ms"
    )
    for person, time in relinked:
        if any(mine.person == person and mine.last >= time for mine in own):
            raise Outdated(f"That individual has been relinked at {clock(time)} in the meantime.")


def _clash(mine: Touch, theirs: Touch, interval: int) -> bool:
    same_label = mine.kind == LABEL and mine.label == theirs.label
    reach = interval if same_label else 0  # the two sides of one edge
    near = mine.first - reach <= theirs.last and theirs.first <= mine.last + reach
    return (
        mine.person == theirs.person
        and near
        and (same_label or theirs.kind == IDENTITY or mine.kind == REMOVAL)
    )
