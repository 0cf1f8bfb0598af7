"""What an admin can do to a run, from its page, the API, the admin or the command line."""

from django.core.files.storage import default_storage
from django.db import transaction
from django.http import FileResponse, Http404

from core.errors import BadInput
from jobs.kinds import cancel, retry
from releases.exports.downloads import attachment
from training.models import Run
from training.runs.lifecycle import in_use
from training.tasks import train_model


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
