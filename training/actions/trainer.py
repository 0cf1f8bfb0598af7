"""An action model's run: from a release, through training, to its stored evaluation."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import polars as pl
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from core.errors import BadInput
from evaluation.models import Score
from evaluation.stored_scores import store_score
from formats.annotations import Annotations
from movies.models import Movie, Split
from movies.storage.removals import remove
from releases.dataset import Dataset, open_dataset
from releases.summary import counted
from training.actions.batches import device_of
from training.actions.checks import PREPARING, SCORING, TRAINING, examine_dataset, spec_of, with_footage
from training.actions.detections import NO_DETECTIONS, detections, found_in
from training.actions.epochs import Watcher, train_on
from training.actions.footage import Footage
from training.actions.model import ActionModel
from training.actions.parallel import processes_for
from training.actions.recipes import RECIPES
from training.actions.stored import footage_of, labelled_examples, proposed_footage
from training.actions.weights import Checkpoint, Progress, build_model, to_bytes
from training.models import Run
from training.runs.holdout import divide_by_group
from training.runs.journal import Journal
from training.runs.trainers import Trained

TUNING_SHARE = 0.1


def train(run: Run, journal: Journal) -> Trained:
    with open_dataset(run.project, run.release) as dataset:
        findings = examine_dataset(run, dataset)
        if findings.errors:
            raise BadInput(" ".join(findings.errors))
        journal.expect(findings.seconds_by_stage)
        model = build_model(spec_of(run, dataset.manifest))
        lessons, tuning = _divided(_footage(run, dataset, Split.TRAIN, model))
        if resumed := _last_checkpoint(run):
            journal.say(f"Resuming from the checkpoint at step {resumed.progress.step:,}.")
        else:
            for line in findings.warnings:
                journal.say(line)
        if not RECIPES[run.recipe].refits and (unlearned := _absent_from(lessons, model)):
            journal.say(
                f"Only the tuning movies show these, so they are not learned: {', '.join(unlearned)}."
            )
        journal.say(
            f"Learning {counted(len(model.spec.classes), 'class')} from {counted(len(lessons), 'movie')} "
            f"and tuning on {len(tuning):,}, on {processes_for(model)} × {device_of(model).type.upper()}."
        )
        train_on(model, lessons, tuning, run.seed, resumed, _JournalWatcher(journal))
        true_boxes, detected = _score(journal, dataset, model)
    details = {
        "on_true_boxes": true_boxes,
        "tuned_on": [movie.name for movie in tuning],
        "examples": dataset.manifest.counts[Split.TRAIN].examples,
    }
    return Trained(to_bytes(model), "frame-mAP", detected, None, details)


def _footage(run: Run, dataset: Dataset, split: str, model: ActionModel) -> dict[Movie, Footage]:
    examples = labelled_examples(dataset, split, model.spec)
    return {
        movie: replace(footage_of(movie, examples[name]), name=name)
        for name, movie in with_footage(run, dataset, split).items()
        if name in examples
    }


def _divided(footage: Mapping[Movie, Footage]) -> tuple[list[Footage], list[Footage]]:
    """Only movies with labels can be tuned on."""
    labelled = [
        movie
        for movie, own in footage.items()
        if any(example.labels is not None and example.labels.any() for example in own.examples)
    ]
    if not labelled:
        raise BadInput("No movie of the training split has both labels and its video.")
    tuning = set(divide_by_group(labelled, TUNING_SHARE)[1])
    return (
        [own for movie, own in footage.items() if movie not in tuning],
        [own for movie, own in footage.items() if movie in tuning],
    )


def _absent_from(movies: list[Footage], model: ActionModel) -> list[str]:
    labels = (one.labels for movie in movies for one in movie.examples if one.labels is not None)
    unseen = np.flatnonzero(~np.concatenate(list(labels)).any(0))
    return [model.spec.classes[column].name for column in unseen]


def _last_checkpoint(run: Run) -> Checkpoint | None:
    if not (run.checkpoint and default_storage.exists(run.checkpoint)):
        return None
    with default_storage.open(run.checkpoint) as file:
        return Checkpoint.from_bytes(file.read())


class _JournalWatcher(Watcher):
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._kept = 0

    def prepared(self, share: float) -> None:
        self._journal.reached(PREPARING, share)

    def stepped(self, progress: Progress, share: float) -> None:
        self._journal.run.curves = {"loss": progress.loss, "tuning_map": progress.tuning_map}
        self._journal.reached(TRAINING, share)

    def say(self, line: str) -> None:
        self._journal.say(line)

    def keep(self, checkpoint: Checkpoint) -> None:
        """The run names a checkpoint only once it is whole, and the one before goes only after that."""
        run, earlier = self._journal.run, self._journal.run.checkpoint
        self._kept += 1
        name = f"{run.checkpoint_folder}/{self._journal.attempt.number}-{self._kept}.safetensors"
        run.checkpoint = default_storage.save(name, ContentFile(checkpoint.to_bytes()))
        self._journal.write("checkpoint")
        if earlier not in ("", run.checkpoint):
            remove(earlier)


def _score(journal: Journal, dataset: Dataset, model: ActionModel) -> tuple[float, float | None]:
    """Frame-mAP on the validation split: given its true boxes, and then with the people that are found."""
    run = journal.run
    footage = _footage(run, dataset, Split.VAL, model)
    total, done = sum(len(own.examples) for own in footage.values()), 0
    on_true, on_found, finding = [NO_DETECTIONS], [NO_DETECTIONS], True
    for movie, own in footage.items():

        def report(share: float, done: int = done, size: int = len(own.examples)) -> None:
            journal.reached(SCORING, (done + share * size) / total)

        report(0)
        on_true.append(detections(model.spec, own.name, found_in(model, own, given=True)))
        times = [example.time_ms for example in own.examples]
        try:
            if finding and not model.spec.whole_scene:
                searched = own if model.finds_people else proposed_footage(movie, times, report)
                on_found.append(detections(model.spec, own.name, found_in(model, searched)))
        except BadInput as error:  # such as a subject that the proposer does not know
            journal.say(f"It is scored on true boxes only. {error}")
            finding = False
        done += len(own.examples)
    if model.spec.whole_scene:  # there is nobody to find, so the two are one
        score = _stored(journal, dataset, "score", str(run), on_true)
        return score, score
    return (
        _stored(journal, dataset, "true_box_score", f"{run}, true boxes", on_true),
        _stored(journal, dataset, "score", str(run), on_found) if finding else None,
    )


def _stored(journal: Journal, dataset: Dataset, field: str, name: str, rows: list[pl.DataFrame]) -> float:
    run = journal.run
    score = getattr(run, field) or Score(project=run.project, release=run.release, split=Split.VAL, name=name)

    @contextmanager
    def linked_to_run() -> Iterator[None]:
        with journal.attempt.writing():
            yield
            setattr(run, field, score)
            run.save(update_fields=[field])

    if not score.scored:
        store_score(score, dataset, Annotations(pl.concat(rows)), linked_to_run)
    journal.say(f"{name}: frame-mAP {score.map or 0:.3f}")
    return score.map or 0
