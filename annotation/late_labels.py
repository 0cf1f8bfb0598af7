"""Labels that joined the vocabulary after work had begun."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Answer, Round, SetAside
from consensus.ballots import Stage
from projects.models import Label, Project

# Whoever answers at these stages chooses from the whole vocabulary as it then is.
CHOOSING = (Stage.PROPOSE, Stage.REVIEW)


def late_labels(project: Project) -> list[Label]:
    """Those added after someone was labelled, whether or not movies have been sent round again since."""
    began = project.submissions.filter(stage__in=CHOOSING).order_by("pk").values("received")[:1]
    return list(project.labels.filter(Q(added__gt=began) | Q(added_after_box__gt=0)))


def free_choices() -> QuerySet[Answer]:
    """The answers in which leaving a label out says no to it."""
    answers = Answer.objects.filter(round__kind=Round.Kind.ACTIONS, stage__in=CHOOSING, counted=True)
    aside = SetAside.objects.filter(project=OuterRef("round__project"), user=OuterRef("user"))
    return answers.exclude(body__has_key="flag").exclude(Exists(aside))
