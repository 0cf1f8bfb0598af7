from django.db import transaction

from jobs.attempts import Attempt
from jobs.kinds import job_kind
from training.journal import Journal
from training.models import Run
from training.runs import TRAINERS, check_run, code_version, record_result
from training.using.tasks import predict_movie as predict_movie


@job_kind("Train", queue="training")
def train_model(attempt: Attempt, run_id: int) -> None:
    # A finished run's weights never change: boxes and links name them.
    if run := Run.objects.filter(pk=run_id, weights="").first():
        run.code_version = code_version()
        journal = Journal(run, attempt)
        journal.write("code_version")
        trained = TRAINERS[run.kind].train(run, journal)
        with attempt.writing():
            record_result(run, trained)


@transaction.atomic
def start_run(run: Run, anyway: bool = False) -> None:
    check_run(run, anyway)
    run.save()
    train_model.enqueue(run)
