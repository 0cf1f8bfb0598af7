import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from core.errors import BadInput
from tercet.cli import shared
from tercet.cli.shared import say

if TYPE_CHECKING:
    from projects.models import Project
    from training.models import Run
    from training.runs.settings import Setting

FIXED_AT_START = ("release", "recipe", "assignments", "seed", "only_check")


@click.command()
@shared.project
@click.option("--release", metavar="NAME", help="The release to train on.  [default: the latest]")
@click.option("--recipe", metavar="NAME", default="frozen", show_default=True, help="See --recipes.")
@click.option("--set", "assignments", metavar="NAME=VALUE", multiple=True, help="Change one setting.")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True)
@click.option("--recipes", "only_list", is_flag=True, help="List the recipes and their settings.")
@click.option("--check", "only_check", is_flag=True, help="Say what is wrong and how long it would take.")
@click.option("--anyway", is_flag=True, help="Start even if it would take over a day.")
@click.option("--resume", type=shared.RUN, metavar="RUN", help="Carry on with a run, or follow it.")
@click.option("--background", is_flag=True, help="Leave it to a worker, and return at once.")
@click.option("--save", type=shared.NEW_FILE, help="Copy the weights to this file.")
@click.option("--json", "as_json", is_flag=True, help="Print the run as the API gives it.")
def train(
    slug: str,
    release: str | None,
    recipe: str,
    assignments: tuple[str, ...],
    seed: int,
    only_list: bool,
    only_check: bool,
    anyway: bool,
    resume: int | None,
    background: bool,
    save: Path | None,
    as_json: bool,
) -> None:
    """Train an action model on a release, and score it on the validation split.

    It trains in this process and needs no worker. Ctrl-C cancels the run, and --resume carries on.
    """
    if only_list:
        return _list_recipes()
    source = click.get_current_context().get_parameter_source
    if resume and any(source(name) != ParameterSource.DEFAULT for name in FIXED_AT_START):
        raise BadInput("A run keeps the release, recipe, settings and seed that it began with.")
    if save and (background or only_check or not save.absolute().parent.is_dir()):
        raise BadInput("--save needs a folder that exists, and goes with neither --background nor --check.")

    project = shared.open_project(slug)

    from django.db import transaction

    from jobs.attempts import claim_job
    from tercet.cli.follow_run import attend
    from tercet.cli.progress import Progress
    from training.runs.states import run_numbered
    from training.tasks import resume_run, start_run

    if resume:
        run = run_numbered(project, resume)
    else:
        run = _planned(project, release, recipe, assignments, seed)
        _check(run, only_check, anyway, as_json)
        if only_check:
            return None
    with transaction.atomic():  # so that no worker takes it first
        if not resume:
            start_run(run, anyway)
        elif not run.weights:
            resume_run(run)
        attempt = claim_job(run.job) if run.job and not background else None
    if not (background or run.weights):
        with Progress() as progress:
            progress.say(f"Run {run.pk}: {run.recipe} on {run.release}.")
            attend(run, attempt, progress)
    return _report(run_numbered(project, run.pk), save, as_json)


def _list_recipes() -> None:
    from training.actions.recipes import RECIPES

    for recipe in RECIPES.values():
        click.echo(f"{recipe.name}: {recipe.title}. {recipe.summary}")
        for name, setting in recipe.settings.items():
            default = setting.default if isinstance(setting.default, str) else json.dumps(setting.default)
            choices = f" One of {', '.join(setting.choices)}." if setting.choices else ""
            click.echo(f"  {f'{name}={default}':<26}  {setting.help}{choices}")


def _planned(
    project: "Project", name: str | None, recipe: str, assignments: Sequence[str], seed: int
) -> "Run":
    from releases.freeze import release_named
    from training.actions.recipes import RECIPES
    from training.models import Run

    release = project.releases.frozen().first() if name is None else release_named(project, name)
    if release is None:
        raise BadInput(
            f"Training needs a release. Make one with: tercet release freeze v1 --project {project.slug}"
        )
    settings = _settings(RECIPES[recipe].settings, assignments) if recipe in RECIPES else {}
    return Run(
        project=project, kind=Run.Kind.ACTIONS, release=release, recipe=recipe, settings=settings, seed=seed
    )


def _settings(known: Mapping[str, "Setting"], assignments: Sequence[str]) -> dict[str, Any]:
    """What is not of its setting's type stays text, for the checks to refuse."""
    given: dict[str, Any] = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals or name not in known:
            raise BadInput(
                f"--set {assignment}: give NAME=VALUE, with one of these names: {', '.join(known)}."
            )
        given[name], kind = text, type(known[name].default)
        with suppress(KeyError, ValueError):
            given[name] = {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
    return given


def _check(run: "Run", only_check: bool, anyway: bool, as_json: bool) -> None:
    from training.actions.checks import examine
    from training.serializers import FindingsSerializer

    findings = examine(run)
    if findings.errors:
        raise BadInput(" ".join(findings.errors))
    if only_check:
        lines = [*(f"Warning: {warning}" for warning in findings.warnings), findings.estimate]
        click.echo(json.dumps(FindingsSerializer(findings).data) if as_json else "\n".join(lines))
    elif findings.too_long and not anyway:
        raise BadInput(f"{findings.estimate} To start all the same, add --anyway.")
    else:
        say(findings.estimate)  # the run's log begins with the warnings


def _report(run: Any, save: Path | None, as_json: bool) -> None:
    from movies.storage.files import copy_out
    from training.runs.states import STOPPED
    from training.serializers import RunSerializer

    if run.state in STOPPED:
        ending = f"failed. {run.error}" if run.state == "failed" else "was cancelled."
        again = f"tercet train --project {run.project.slug} --resume {run.pk}"
        raise SystemExit(f"Run {run.pk} {ending}\nCarry on with: {again}")  # no refusal, so it is audited
    if save:
        copy_out(run.weights, save)
    if as_json:
        click.echo(json.dumps(RunSerializer(run).data))
    elif run.weights:
        found = "not measured" if run.scores["score"] is None else f"{run.scores['score']:.3f}"
        click.echo(
            f"Run {run.pk}: frame-mAP {found} on the validation split of {run.release}, "
            f"and {run.scores['on_true_boxes']:.3f} given its true boxes."
        )
        if (score := run.score or run.true_box_score) and score.classes_left_out:
            click.echo(f"Left out, as no benchmark classes: {'; '.join(score.classes_left_out)}.")
            if score.map_all_classes is not None:
                boxes = "" if run.score else ", given true boxes"
                click.echo(f"Over all classes{boxes}, frame-mAP is {score.map_all_classes:.3f}.")
    else:
        click.echo(f"Run {run.pk} is {run.state}.")
