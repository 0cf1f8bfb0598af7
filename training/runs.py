"""Finishing a run, and switching a project to its model."""

from importlib.metadata import version

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from detection.proposing import TRAINED
from formats.errors import BadInput
from projects.models import Project
from training import personnet_runs, proposer_runs
from training.models import Run
from training.trainers import Trained, Trainer

TRAINERS: dict[str, Trainer] = {
    Run.Kind.PROPOSER: proposer_runs.TRAINER,
    Run.Kind.LINKER: personnet_runs.TRAINER,
}


def check_run(run: Run) -> None:
    """Fills in the default settings, and refuses a run that could only fail."""
    trainer = TRAINERS[run.kind]
    run.settings = trainer.completed(run.settings)
    trainer.check(run)


def record_result(run: Run, trained: Trained) -> None:
    name = f"{TRAINED}{run.pk}.safetensors"
    run.weights = default_storage.save(name, ContentFile(trained.weights))
    run.code_version = f"tercet {version('tercet')}, torch {version('torch')}"
    run.scores = {
        "metric": trained.metric,
        "score": trained.score,
        "current_score": trained.current_score,
        **trained.details,
    }
    run.save(update_fields=["weights", "code_version", "scores"])
    if TRAINERS[run.kind].switches_if_better and trained.score > (trained.current_score or 0):
        switch_to(run)


def in_use(run: Run) -> bool:
    return bool(run.weights) and getattr(run.project, TRAINERS[run.kind].project_field) == run.weights


def switch_to(run: Run) -> None:
    if not run.weights:
        raise BadInput(f"The {run} has not finished, so there is no model to switch to.")
    Project.objects.filter(pk=run.project_id).update(**{TRAINERS[run.kind].project_field: run.weights})
