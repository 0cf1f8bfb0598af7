"""A prediction, a stretch at a time, in the shape that the movie's page reads ground truth in."""

import json
from bisect import insort
from datetime import datetime
from functools import lru_cache
from math import isnan

import numpy as np
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from movies.models import Keyframe
from pipeline.api.requests import read
from projects.access import Right, project_for
from timeline.lane_views import LaneKeyframes, LaneQuery, stretch_asked
from timeline.lanes import Described, open_keyframes, summary
from training.models import Prediction
from training.prediction.names import TUBES, check_threshold
from training.prediction.stored import content_of
from training.pushed.table import lane_rows

KEPT_PREDICTIONS = 2  # in each web process


class ThresholdQuery(serializers.Serializer):
    threshold = serializers.FloatField(required=False, help_text="For a pushed model, in place of its own.")


@extend_schema(
    operation_id="predictions_keyframes", parameters=[LaneQuery, ThresholdQuery], responses=LaneKeyframes
)
@api_view(["GET"])
def keyframes(request: Request, slug: str, prediction_id: int) -> Response:
    """What the model saw on up to 120 keyframes: the boxes and labels that reach the threshold."""
    project = project_for(request.user, slug, Right.RESEARCH)
    finished = Prediction.objects.filter(movie__project=project).exclude(finished=None)
    prediction = get_object_or_404(finished.select_related("movie"), pk=prediction_id)
    threshold = read(ThresholdQuery, request.query_params).get("threshold", prediction.threshold)
    check_threshold(threshold)
    movie = prediction.movie
    start, end, summarised = stretch_asked(request, movie)
    rows = _rows(prediction, prediction.finished, threshold)
    rows = rows[slice(*np.searchsorted(rows[:, 0], [start, end]))]

    def describe(shown: QuerySet[Keyframe]) -> list[Described]:
        return _described(rows[np.isin(rows[:, 0], list(shown.values_list("time_ms", flat=True)))])

    if summarised:
        return Response(summary(movie, start, end, len(rows), describe))
    return Response({"keyframes": describe(open_keyframes(movie, start, end))})


@lru_cache(KEPT_PREDICTIONS)
def _rows(prediction: Prediction, finished: datetime, threshold: float) -> np.ndarray:
    """Time, person, label and corners, by time. `finished` tells apart those that have had the same id."""
    if prediction.push_id:
        return lane_rows(prediction, threshold).to_numpy().astype(float)
    tubes = [np.empty((0, 7))]
    for tube in map(json.loads, content_of(prediction, TUBES).splitlines()):
        boxes = np.array(tube["boxes"])
        who = np.tile([tube["person_id"], tube["action_id"]], (len(boxes), 1))
        tubes.append(np.column_stack([np.rint(boxes[:, 0] * 1000), who, boxes[:, 1:5]]))
    rows = np.concatenate(tubes)
    return rows[np.lexsort(rows[:, 2::-1].T)]


def _described(rows: np.ndarray) -> list[Described]:
    people: dict[int, dict[int, Described]] = {}
    for time, person, label, *corners in rows.tolist():
        blank = {"person": int(person), "box": corners, "labels": [], "model": [], "settled": False}
        box = people.setdefault(int(time), {}).setdefault(int(person), blank)
        if not isnan(label):  # a pushed model may see someone, and none of their actions
            insort(box["model"], int(label))
    return [{"time": time, "settled": True, "boxes": list(seen.values())} for time, seen in people.items()]
