"""Finishing a run, and switching a project to its model."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from core.errors import BadInput
from detection.sources import TRAINED
from movies.storage.removals import remove
from projects.models import Project
from training.actions.checks import examine
from training.models import Run
from training.proposer.teaching import is_unasked, take_over_if_better
from training.runs.settings import completed
from training.runs.trainers import TRAINERS, Trained
from training.suggestions import suggest_with


def check_run(run: Run, anyway: bool = False) -> None:
    """Fills in the default settings. Refuses a run that could only fail or, unless `anyway`, take days."""
    if run.kind == Run.Kind.ACTIONS:
        findings = examine(run)
        if findings.errors or (findings.too_long and not anyway):
            raise BadInput(" ".join(findings.errors) or findings.estimate)
    elif run.project.whole_scene:
        raise BadInput(f"{run.project} labels whole scenes, so it has no proposer or linker to train.")
    else:
        run.release, run.recipe = None, ""
        run.settings = completed(TRAINERS[run.kind].settings, run.settings)
        TRAINERS[run.kind].check(run)


def code_version() -> str:
    """The release number alone would not tell one checkout from the next, so a hash of the code joins it."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return f"tercet {version('tercet')} (training code {digest.hexdigest()[:10]}), torch {version('torch')}"


def record_result(run: Run, trained: Trained) -> None:
    name = f"{TRAINED}{run.pk}.safetensors"
    run.weights = default_storage.save(name, ContentFile(trained.weights))
    run.stage, run.seconds_left, run.checkpoint = "", None, ""
    run.scores = {
        "metric": trained.metric,
        "score": trained.score,
        "current_score": trained.current_score,
        **trained.details,
    }
    run.save(update_fields=["weights", "scores", "stage", "seconds_left", "checkpoint", "log"])
    remove(f"{run.checkpoint_folder}/")
    if is_unasked(run):
        take_over_if_better(run)
    elif TRAINERS[run.kind].switches_if_better and (trained.score or 0) > (trained.current_score or 0):
        switch_to(run)


def in_use(run: Run) -> bool:
    return bool(run.weights) and getattr(run.project, TRAINERS[run.kind].project_field) == run.weights


def switch_to(run: Run) -> None:
    if not run.weights:
        raise BadInput(f"The {run} has not finished, so there is no model to switch to.")
    if run.kind == Run.Kind.ACTIONS:
        suggest_with(run, run.project.rare_first)
    else:
        Project.objects.filter(pk=run.project_id).update(**{TRAINERS[run.kind].project_field: run.weights})
