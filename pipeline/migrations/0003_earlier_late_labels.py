from typing import Any

from django.db import migrations
from django.db.models import Max, Min, Q


def keep_first_labels_asked(apps: Any, schema_editor: Any) -> None:
    """When old tasks were given out is an estimate, which must not make a project's first labels late."""
    for project in apps.get_model("projects", "Project")._base_manager.all():
        choices = project.submissions.filter(stage__in=["propose", "review"])
        if began := choices.aggregate(first=Min("received"))["first"]:
            if ready := project.labels.filter(added__lte=began).aggregate(last=Max("added"))["last"]:
                choices.filter(issued__lt=ready).update(issued=ready)


def let_settled_labels_stand(apps: Any, schema_editor: Any) -> None:
    """Marks the labels that are going round. A recount then puts their keyframes back into exports."""
    Round, Job = apps.get_model("annotation", "Round"), apps.get_model("jobs", "Job")
    # Otherwise `extra_candidates` holds imported proposals, which were never ground truth.
    sent_round = Round.objects.filter(Q(needs_proposals=True) | Q(given__isnull=False), kind="actions")
    waiting = sent_round.filter(stage__in=["verify", "review"]).exclude(extra_candidates=[])
    for movie in apps.get_model("movies", "Movie").objects.filter(pk__in=waiting.values("movie")):
        rounds = list(waiting.filter(movie=movie).prefetch_related("answers"))
        for round in rounds:
            # A label that has been round already is not open, and stays out of the list.
            still_open = [label for label in round.extra_candidates if str(label) in round.questions]
            round.asked_again = still_open or round.extra_candidates
            votes = [
                answer.pk
                for answer in round.answers.all()
                if answer.stage == "verify"
                and {*answer.body.get("yes", ()), *answer.body.get("no", ())} & {*round.asked_again}
            ]
            last = max((answer.pk for answer in round.answers.all()), default=0)
            round.asked_again_after = min(votes, default=last + 1) - 1
        Round.objects.bulk_update(rounds, ["asked_again", "asked_again_after"], batch_size=100)
        Job.objects.update_or_create(
            kind="recount_movie",
            subject=movie.pk,
            defaults={"title": f"Recount answers: {movie.name}", "queue": "labels", "state": "queued"},
        )


class Migration(migrations.Migration):

    dependencies = [
        ('annotation', '0007_plain_names'),
        ('jobs', '0001_initial'),
        ('pipeline', '0002_late_labels'),
    ]

    operations = [
        migrations.RunPython(keep_first_labels_asked, migrations.RunPython.noop),
        migrations.RunPython(let_settled_labels_stand, migrations.RunPython.noop),
    ]
