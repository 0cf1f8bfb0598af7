"""What annotators may know of their own accuracy: too little to tell which tasks were gold questions."""

from dataclasses import dataclass

from annotation.models import Answer, Round
from projects.models import Project
from quality.gold_marks import gold_marks
from quality.summaries import total

# A figure that moved after one task would give that task away, while it can still be corrected.
TASKS_AT_ONCE = 20
FEWEST_GOLD, FEWEST_VOTES = 5, 20


@dataclass(frozen=True)
class Accuracy:
    """Whole percentages, with no counts. None until there is enough to go on."""

    gold: int | None
    votes: int | None
    proposals: int | None


def own_accuracy(project: Project, user_id: int) -> Accuracy:
    tasks = project.submissions.filter(user=user_id).order_by("pk").values_list("pk", flat=True)
    marks = []
    if counted := tasks.count() // TASKS_AT_ONCE * TASKS_AT_ONCE:
        gold = project.rounds.filter(kind=Round.Kind.GOLD)
        answers = Answer.objects.filter(user=user_id, round__in=gold, submission__lte=tasks[counted - 1])
        answered = gold.filter(pk__in=answers.values("round"))
        marks = [each["gold_right"] for _, user, each in gold_marks(answered) if user == user_id]
    counts = total(project, "annotators")[str(user_id)]
    return Accuracy(
        _percentage(sum(marks), len(marks), FEWEST_GOLD),
        _percentage(counts["votes_agreed"], counts["votes"], FEWEST_VOTES),
        _percentage(counts["proposed_confirmed"], counts["proposed"], FEWEST_VOTES),
    )


def _percentage(part: float, whole: float, fewest: int) -> int | None:
    return round(100 * part / whole) if whole >= fewest else None
