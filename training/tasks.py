from django.db import transaction

from detection.devices import record_device
from detection.models import Device
from jobs.attempts import Attempt
from jobs.kinds import job_kind
from training.models import Run
from training.prediction.tasks import predict_movie as predict_movie
from training.runs.journal import Journal
from training.runs.lifecycle import TRAINERS, check_run, code_version, record_result


@job_kind("Train", queue="training")
def train_model(attempt: Attempt, run_id: int) -> None:
    # A finished run's weights never change: boxes and links name them.
    if run := Run.objects.filter(pk=run_id, weights="").first():
        run.code_version = code_version()
        journal = Journal(run, attempt)
        journal.say(_device_for(run))
        journal.write("code_version")
        trained = TRAINERS[run.kind].train(run, journal)
        with attempt.writing():
            record_result(run, trained)


def _device_for(run: Run) -> str:
    from detection.hardware import choice_for_actions, choice_for_fine_tuning

    if run.kind == Run.Kind.LINKER:
        return "PersonNet is small, and trains on the CPU."
    choice = choice_for_actions() if run.kind == Run.Kind.ACTIONS else choice_for_fine_tuning()
    return str(record_device(Device.Work.TRAINING, choice))


def start_run(run: Run, anyway: bool = False) -> None:
    check_run(run, anyway)  # before the transaction, as it may wait for the network
    with transaction.atomic():
        run.save()
        train_model.enqueue(run)
