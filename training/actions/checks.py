"""Looks at the data and the machine before an action model is trained, and says what is wrong."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta

from django.utils import timezone
from django.utils.timesince import timeuntil

from core.cores import usable_cores
from core.errors import BadInput
from core.names import first_few, name_key
from detection.models import gpu_expected
from movies.models import Movie, Split
from releases.dataset import Dataset, open_dataset
from releases.manifest import Counts, Manifest
from releases.summary import MOST_NAMED, counted
from training.actions.recipe import ActionClass, Spec
from training.actions.recipes import RECIPES
from training.models import Run
from training.runs.holdout import learned_by
from training.runs.settings import as_stored, completed

# Billions of multiply-adds: what a core and a GPU keep up in a second, and what proposing one keyframe takes.
CORE_SPEED, GPU_SPEED, PROPOSING = 20, 5000, 15
# Gigabytes: torch and the weights, and a step's activations for each billion multiply-adds.
BASE_MEMORY, STEP_MEMORY = 1.5, 0.005
TOO_LONG = timedelta(days=1).total_seconds()
PREPARING, TRAINING, SCORING = "Reading the movies", "Training", "Scoring on the validation split"


@dataclass
class Findings:
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    seconds_by_stage: dict[str, float] = field(default_factory=dict)
    estimate: str = ""

    @property
    def seconds(self) -> float:
        return sum(self.seconds_by_stage.values())

    @property
    def too_long(self) -> bool:
        return self.seconds > TOO_LONG


def examine(run: Run, as_it_stands: bool = False) -> Findings:
    """Also fills in the run's default settings. `as_it_stands` allows one with no release yet."""
    try:
        if run.recipe not in RECIPES:
            raise BadInput(f"Choose a recipe: {', '.join(RECIPES)}.")
        if run.release.project_id != run.project_id if run.release else not as_it_stands:
            raise BadInput("Choose one of the project's releases to train on.")
        run.settings = completed(RECIPES[run.recipe].settings, run.settings)
        RECIPES[run.recipe].check(run.settings)
        with open_dataset(run.project, run.release) as dataset:
            return examine_dataset(run, dataset)
    except BadInput as error:
        return Findings([str(error)])


def examine_dataset(run: Run, dataset: Dataset) -> Findings:
    findings, manifest = Findings(), dataset.manifest
    for split in (Split.TRAIN, Split.VAL):
        named = {movie.name for movie in manifest.movies if movie.split == split}
        usable = with_footage(run, dataset, split)
        if not manifest.counts.get(split, Counts()).labels:
            findings.errors.append(
                f"The {split.label} split of {run.release} has no labels. "
                "Put some labelled movies in it, and make a new release."
                if run.release
                else f"The {split.label} split has no labels. Move a labelled movie to it, under Splits."
            )
        elif not usable:
            findings.errors.append(f"No movie of the {split.label} split has its video here, cut to the end.")
        elif missing := named - usable.keys():
            fate = "are left out" if split == Split.TRAIN else "count as missed"
            findings.warnings.append(
                f"The labels of {counted(len(missing), 'movie')} in the {split.label} split {fate}, "
                f"because the video is missing, deleted or not cut yet: {_listed(missing)}."
            )
        if split == Split.TRAIN and len({name_key(m.group) or name for name, m in usable.items()}) == 1:
            findings.warnings.append(
                "The training split is a single movie or group, so none can be held out for tuning. "
                "The last epoch is kept."
            )
    if not findings.errors:
        learned = {entry.id for entry in _classes(manifest)}
        if unseen := [
            label.name for label in manifest.labels if label.id not in learned and not label.retired
        ]:
            findings.warnings.append(
                f"The training split has no example of {counted(len(unseen), 'class')}, "
                f"which the model will never give: {_listed(unseen)}."
            )
        if not learned:
            findings.errors.append("Every class that the training split has examples of is retired.")
        if late := [label.name for label in manifest.labels if label.movies_not_asked]:
            recorded = dataset.not_asked().height
            fate = "left out of training and scores" if recorded else "absent until you make a new release"
            findings.warnings.append(f"Added midway, and where never asked, {fate}: {_listed(late)}.")
        project = run.project
        known = {*learned_by(project, project.proposer), *learned_by(project, project.linker_weights)}
        if seen := known & {m.name for m in manifest.movies if m.split == Split.VAL}:
            findings.warnings.append(
                "The project's proposer or linker was trained on movies that this release validates on, "
                f"which flatters the score: {_listed(seen)}."
            )
        _estimate(findings, run, manifest)
    return findings


def with_footage(run: Run, dataset: Dataset, split: str) -> dict[str, Movie]:
    """The split's movies that can be watched, by their names in the release."""
    present = run.project.movies.filter(fully_cut=True).select_related("project").in_bulk()
    return {
        entry.name: present[entry.id]
        for entry in dataset.movies
        if entry.split == split and entry.id in present
    }


def spec_of(run: Run, manifest: Manifest) -> Spec:
    typical = next(movie for movie in manifest.movies if movie.split == Split.TRAIN)
    exclusive = {group.name: group.required for group in manifest.groups if group.limit == 1}
    return Spec(
        run.recipe,
        as_stored(RECIPES[run.recipe].settings, run.settings),
        _classes(manifest),
        exclusive,
        typical.interval_ms,
        typical.segment_ms,
        manifest.subject,
        manifest.whole_scene,
        manifest.individuals,
    )


def _classes(manifest: Manifest) -> list[ActionClass]:
    examples = manifest.counts[Split.TRAIN].examples
    taught = (label for label in manifest.labels if examples.get(str(label.id)) and not label.retired)
    return [ActionClass(label.id, label.name, label.group) for label in taught]


def _estimate(findings: Findings, run: Run, manifest: Manifest) -> None:
    recipe, cores, has_gpu = RECIPES[run.recipe], usable_cores(), gpu_expected()
    work, speed = recipe.work(run.settings), GPU_SPEED if has_gpu else CORE_SPEED * cores
    training, validation = manifest.counts[Split.TRAIN], manifest.counts[Split.VAL]
    epochs = run.settings["epochs"] * (2 if recipe.refits else 1)
    once = work.once * min(1, manifest.movies[0].interval_ms / 1000)
    looking = once + work.each_epoch / 3  # a third of a step is its forward pass
    totals = {
        PREPARING: training.boxes * once,
        TRAINING: training.keyframes * work.each_epoch * epochs,
        SCORING: validation.boxes * 2 * looking + validation.keyframes * PROPOSING,
    }
    if manifest.whole_scene:
        totals |= {PREPARING: training.keyframes * once, SCORING: validation.keyframes * looking}
    findings.seconds_by_stage = {stage: 1 + total / speed for stage, total in totals.items()}
    now = timezone.now()
    length = timeuntil(now + timedelta(seconds=min(findings.seconds, 3e10) + 60), now, depth=1)
    machine = "this machine's GPU" if has_gpu else f"this machine's {counted(cores, 'core')}, with no GPU"
    findings.estimate = f"This would take roughly {length} on {machine}.".replace("\xa0", " ")
    if findings.too_long:
        findings.estimate += " Use a worker with a GPU, fewer epochs, a smaller size or the default recipe."

    if not has_gpu and hasattr(os, "sysconf"):
        needed = BASE_MEMORY + STEP_MEMORY * work.each_epoch * run.settings["batch_size"]
        if needed > (memory := os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9):
            findings.warnings.append(
                f"A step needs roughly {needed:,.0f} GB of memory, and this machine has {memory:,.0f}. "
                "Lower batch_size."
            )


def _listed(names: Collection[str]) -> str:
    return first_few(sorted(names), MOST_NAMED)
