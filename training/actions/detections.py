"""Runs a model over footage, and turns what it finds into detections that the evaluator takes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl
import torch

from evaluation.metrics import evaluate
from formats.annotations import BOX, KEYFRAME_CLASS_SCHEMA, KEYFRAME_SCHEMA, SCHEMA, Annotations
from training.actions.batches import device_of, loaded, mixed_precision
from training.actions.footage import Example, Footage
from training.actions.model import ActionModel, Found, Reader
from training.actions.recipe import Spec

# Twice what the evaluator looks at, since it first drops the classes that are not scored.
MOST_PER_KEYFRAME = 100
NO_DETECTIONS = pl.DataFrame(schema=SCHEMA)


def found_in(
    model: ActionModel, footage: Footage, given: bool = False, reader: Reader | None = None
) -> Iterator[tuple[Example, Found]]:
    """With `given`, even a model that finds people itself is asked about the footage's boxes."""
    model.eval()
    reader = reader or model.reader(footage)
    size, examples = model.spec.settings["batch_size"], footage.examples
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
    pieces = [np.empty((0, 7))]
    for example, people in found:
        best = np.sort(np.argsort(-people.scores, axis=None, kind="stable")[:MOST_PER_KEYFRAME])
        person, column = np.divmod(best, len(ids))
        times = np.full(len(best), example.time_ms)
        pieces.append(
            np.column_stack([times, people.boxes[person], ids[column], people.scores[person, column]])
        )
    rows = pl.DataFrame(np.concatenate(pieces), ["time_ms", *BOX, "action_id", "score"], orient="row")
    return rows.with_columns(video_id=pl.lit(video_id), person_id=None).select(SCHEMA.names()).cast(SCHEMA)


def truth_in(spec: Spec, movies: Sequence[Footage]) -> Annotations:
    rows = [
        (movie.name, example.time_ms, *example.boxes[person].tolist(), spec.classes[column].id, None, None)
        for movie in movies
        for example in movie.examples
        if example.labels is not None
        for person, column in np.argwhere(example.labels)
    ]
    empty = [(movie.name, one.time_ms) for movie in movies for one in movie.examples if not len(one.boxes)]
    return Annotations(
        pl.DataFrame(rows, SCHEMA, orient="row"), pl.DataFrame(empty, KEYFRAME_SCHEMA, orient="row")
    )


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
