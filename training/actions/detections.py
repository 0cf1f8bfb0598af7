"""Runs a model over footage, and turns what it finds into detections that the evaluator takes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import torch

from evaluation.metrics import evaluate
from evaluation.truth import as_truth
from formats.annotations import KEYFRAME_CLASS_SCHEMA, KEYFRAME_SCHEMA, SCHEMA, Annotations
from training.actions.batches import device_of, loaded, mixed_precision
from training.actions.footage import Example, Footage
from training.actions.model import ActionModel, Found, Reader
from training.actions.recipe import Spec

# Twice what the evaluator looks at, since it first drops the classes that are not scored.
MOST_PER_KEYFRAME = 100
LEAST_GPU_BATCH = 8  # with no gradients to keep, these take less memory than a training step on two
NO_DETECTIONS = pl.DataFrame(schema=SCHEMA)


def found_in(
    model: ActionModel, footage: Footage, given: bool = False, reader: Reader | None = None
) -> Iterator[tuple[Example, Found]]:
    """With `given`, even a model that finds people itself is asked about the footage's boxes."""
    model.eval()
    reader = reader or model.reader(footage)
    size, examples = model.spec.settings["batch_size"], footage.examples
    if device_of(model).type == "cuda":
        size = max(size, LEAST_GPU_BATCH)
    starts = range(0, len(examples), size)
    reads = ([partial(reader, i, None) for i in range(len(examples))[at : at + size]] for at in starts)
    for start, batch in zip(starts, loaded(model, reads), strict=True):
        shown = examples[start : start + size]
        with torch.no_grad(), mixed_precision(device_of(model)):
            if model.finds_people and not given:
                found = model.detect(batch)
            else:
                classified = zip(shown, model.classify(batch), strict=True)
                found = [Found(one.boxes, scores * one.scores[:, None]) for one, scores in classified]
        yield from zip(shown, found, strict=True)


def detections(spec: Spec, video_id: str, found: Iterable[tuple[Example, Found]]) -> pl.DataFrame:
    """Each keyframe's best pairs of a box and a class."""
    ids = np.array([entry.id for entry in spec.classes])
    pieces = [np.empty((0, 8))]
    for example, people in found:
        most = None if spec.whole_scene else MOST_PER_KEYFRAME  # each individual has places of their own
        best = np.sort(np.argsort(-people.scores, axis=None, kind="stable")[:most])
        person, column = np.divmod(best, len(ids))
        times, scores = np.full(len(best), example.time_ms), people.scores[person, column]
        who = example.people[person] if spec.whole_scene else np.full(len(best), np.nan)
        pieces.append(np.column_stack([times, people.boxes[person], ids[column], who, scores]))
    rows = pl.DataFrame(np.concatenate(pieces), SCHEMA.names()[1:], orient="row").fill_nan(None)
    return rows.with_columns(video_id=pl.lit(video_id)).select(SCHEMA.names()).cast(SCHEMA)


def truth_in(spec: Spec, movies: Sequence[Footage]) -> Annotations:
    rows: list[tuple[object, ...]] = []
    for movie in movies:
        for example in movie.examples:
            for person, labels in enumerate(() if example.labels is None else example.labels):
                where = (movie.name, example.time_ms, *example.boxes[person].tolist())
                ids: list[int | None] = [spec.classes[column].id for column in np.flatnonzero(labels)]
                if spec.whole_scene:  # an individual with no label can still have a false alarm
                    rows += [(*where, label, example.people.item(person), None) for label in ids or [None]]
                else:
                    rows += [(*where, label, None, None) for label in ids]
    empty = [(movie.name, one.time_ms) for movie in movies for one in movie.examples if not len(one.boxes)]
    truth = Annotations(
        pl.DataFrame(rows, SCHEMA, orient="row"), pl.DataFrame(empty, KEYFRAME_SCHEMA, orient="row")
    )
    return replace(as_truth(truth), whole_scene=spec.whole_scene)


def frame_map(
    model: ActionModel, movies: Sequence[Footage], given: bool = False, readers: Sequence[Reader] = ()
) -> float:
    found = [
        detections(model.spec, movie.name, found_in(model, movie, given, reader))
        for movie, reader in zip(movies, readers or map(model.reader, movies), strict=True)
    ]
    unasked = [
        (movie.name, example.time_ms, model.spec.classes[column].id)
        for movie in movies
        for example in movie.examples
        for column in example.not_asked
    ]
    not_asked = pl.DataFrame(unasked, KEYFRAME_CLASS_SCHEMA, orient="row")
    truth = truth_in(model.spec, movies)
    return evaluate(truth, Annotations(pl.concat(found)), not_asked=not_asked).scores["map"]
