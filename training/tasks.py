"""The job that trains a model, and what an admin can do to a run: from its page, the API or a command."""

from django.core.files.storage import default_storage
from django.db import transaction
from django.http import FileResponse, Http404
from django.utils.module_loading import import_string

from core.errors import BadInput
from detection.models import Device, record_device
from jobs.attempts import Attempt
from jobs.kinds import cancel, job_kind, retry
from releases.exports.downloads import attachment
from training.assistant.planning import run_assistant as run_assistant
from training.assistant.searches import find_similar as find_similar
from training.models import Run
from training.prediction.tasks import predict_movie as predict_movie
from training.proposer.teaching import teach_proposer as teach_proposer
from training.pushed.tasks import read_push as read_push
from training.runs.journal import Journal
from training.runs.lifecycle import check_run, code_version, in_use, record_result
from training.runs.trainers import TRAINERS, GaveWay


@job_kind("Train", queue="training")
def train_model(attempt: Attempt, run_id: int) -> bool:
    # A finished run's weights never change: boxes and links name them.
    if run := Run.objects.filter(pk=run_id, weights="").first():
        run.code_version = code_version()
        journal = Journal(run, attempt)
        journal.say(_device_for(run))
        journal.write("code_version")
        try:
            trained = import_string(TRAINERS[run.kind].train)(run, journal)
        except GaveWay:
            return True
        with attempt.writing():
            record_result(run, trained)
    return False


def _device_for(run: Run) -> str:
    from detection.hardware import choice_for_actions, choice_for_fine_tuning

    choice = choice_for_fine_tuning() if run.kind == Run.Kind.PROPOSER else choice_for_actions()
    return str(record_device(Device.Work.TRAINING, choice))


def start_run(run: Run, anyway: bool = False) -> None:
    check_run(run, anyway)  # before the transaction, as it may wait for the network
    with transaction.atomic():
        run.save()
        train_model.enqueue(run)


def cancel_run(run: Run) -> None:
    if run.weights:
        raise BadInput(f"Run {run.pk} has already finished.")
    if job := run.job:
        cancel(job)


@transaction.atomic
def resume_run(run: Run) -> None:
    """It carries on from its last checkpoint. One that is queued or running is left as it is."""
    if run.weights:
        raise BadInput(f"Run {run.pk} has already finished.")
    retry(run.job or train_model.enqueue(run))


def delete_run(run: Run) -> None:
    if in_use(run):
        raise BadInput(f"The model of run {run.pk} is suggesting labels. Stop that before deleting it.")
    run.delete()


def weights_download(run: Run) -> FileResponse:
    if not run.weights:
        raise Http404("The run has not finished, so it has no weights.")
    response = FileResponse(default_storage.open(run.weights), content_type="application/octet-stream")
    for header, value in attachment(f"{run.project.slug}-run{run.pk}.safetensors").items():
        response[header] = value
    return response
