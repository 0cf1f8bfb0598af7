"""A prediction's tubes, a stretch at a time, in the shape that the movie's page reads ground truth in."""

import json
from datetime import datetime
from functools import lru_cache

import numpy as np
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from movies.models import Keyframe
from projects.access import Right, project_for
from timeline.lane_views import LaneKeyframes, LaneQuery, stretch_asked
from timeline.lanes import Described, open_keyframes, summary
from training.models import Prediction
from training.prediction.names import TUBES
from training.prediction.stored import content_of
from training.runs.states import predictions_of

KEPT_PREDICTIONS = 2  # in each web process


@extend_schema(operation_id="predictions_keyframes", parameters=[LaneQuery], responses=LaneKeyframes)
@api_view(["GET"])
def keyframes(request: Request, slug: str, prediction_id: int) -> Response:
    """What the model saw on up to 120 keyframes: the boxes and labels of its tubes."""
    finished = predictions_of(project_for(request.user, slug, Right.RESEARCH)).exclude(finished=None)
    prediction = get_object_or_404(finished, pk=prediction_id)
    movie = prediction.movie
    start, end, summarised = stretch_asked(request, movie)
    rows = _rows(prediction, prediction.finished)
    rows = rows[slice(*np.searchsorted(rows[:, 0], [start, end]))]

    def describe(shown: QuerySet[Keyframe]) -> list[Described]:
        return _described(rows[np.isin(rows[:, 0], list(shown.values_list("time_ms", flat=True)))])

    if summarised:
        return Response(summary(movie, start, end, len(rows), describe))
    return Response({"keyframes": describe(open_keyframes(movie, start, end))})


@lru_cache(KEPT_PREDICTIONS)
def _rows(prediction: Prediction, finished: datetime) -> np.ndarray:
    """Time, person, label and corners, by time. `finished` tells apart those that have had the same id."""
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
        people.setdefault(int(time), {}).setdefault(int(person), blank)["model"].append(int(label))
    return [{"time": time, "settled": True, "boxes": list(seen.values())} for time, seen in people.items()]
