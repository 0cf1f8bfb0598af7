"""Marks annotators' answers to gold questions."""

from collections.abc import Iterator

from django.db.models import QuerySet

from annotation.models import Answer, Round
from consensus.ballots import Flag, Stage


def gold_marks(rounds: QuerySet[Round]) -> Iterator[tuple[int, int, dict[str, int]]]:
    """The round, the user and the marks for each person's last answer. Withdrawn questions do not count."""
    asked = rounds.filter(kind=Round.Kind.GOLD).exclude(stage=Stage.SETTLED)
    answers = Answer.objects.filter(round__in=asked, counted=True).select_related("round").order_by("pk")
    for answer in {(answer.round_id, answer.user_id): answer for answer in answers}.values():
        if answer.body.get("flag") not in (Flag.CONTENT, Flag.BAD_BOX):
            yield answer.round_id, answer.user_id, _marks(answer)


def _marks(answer: Answer) -> dict[str, int]:
    yes, true, decoys = set(answer.body.get("yes", ())), set(answer.round.given or ()), set[int]()
    if answer.stage == Stage.VERIFY:
        # The reviewer may have changed the question since: only what was shown is marked.
        shown = yes.union(answer.body.get("no", ()))
        true, decoys = true & shown, shown.intersection(answer.round.suggested)
    return {
        "gold": 1,
        "gold_right": yes == true and "flag" not in answer.body,
        "decoys": len(decoys),
        "decoys_accepted": len(decoys & yes),
    }
