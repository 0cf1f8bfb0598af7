"""Labels that joined the vocabulary after work had begun."""

from django.db.models import Min

from annotation.models import Round
from consensus.ballots import Stage
from projects.models import Project


def movies_not_asked(project: Project) -> dict[int, int]:
    """By label number, how many movies were begun before it existed and not sent round again for it."""
    proposals = project.submissions.filter(stage=Stage.PROPOSE)
    began = dict(proposals.values_list("movie").annotate(Min("received")))
    late = list(project.labels.filter(added__gt=min(began.values()))) if began else []
    if not late:
        return {}
    revisited = project.rounds.filter(kind=Round.Kind.ACTIONS).exclude(suggested=[])
    asked = {
        (movie, label)
        for movie, labels in revisited.values_list("movie", "suggested").distinct()
        for label in labels
    }
    return {
        label.number: sum(
            at < label.added and (movie, label.number) not in asked for movie, at in began.items()
        )
        for label in late
    }
