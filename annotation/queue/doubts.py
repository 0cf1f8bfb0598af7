"""Marks a boxes task with what the proposer was unsure of."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from detection.box_doubts import doubts_at
from detection.models import Box
from detection.stored_candidates import candidates_around
from detection.tracks import REACH
from movies.models import Movie


def add_doubts(movie: Movie, items: list[dict[str, Any]]) -> None:
    times, reach = [item["time"] for item in items], REACH * movie.interval_ms
    candidates, thresholds = candidates_around(movie, times)
    near = movie.keyframes.filter(proposed=True, time_ms__range=(times[0] - reach, times[-1] + reach))
    rows: dict[int, list[list[float]]] = {
        time: [] for time in [*times, *near.values_list("time_ms", flat=True)]
    }
    filled = set()
    for box in Box.objects.present().filter(keyframe__in=near).order_by("pk"):
        score = 1 if box.confirmed or box.score is None else box.score
        rows.setdefault(box.time_ms, []).append([*box.corners, score])
        if score < thresholds.get(box.time_ms, 0):
            filled.add(box.pk)
    shown = replace(
        candidates, rows={time: np.array(each, float).reshape(-1, 5) for time, each in rows.items()}
    )
    for item in items:
        doubts = doubts_at(item["time"], shown, candidates, thresholds.get(item["time"], 0))
        item["doubts"] = [asdict(doubt) for doubt in doubts]
        for outline in item["boxes"]:
            if outline["id"] in filled:
                outline["filled"] = True
