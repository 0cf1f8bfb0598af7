"""Reads the model's accepted labels for a snapshot, a few movies at a time."""

from collections import Counter

import polars as pl
from django.db.models import Exists, OuterRef, QuerySet

from annotation.keyframe_stages import LEFT_TO_ASSISTANT
from assistant.evidence import Evidence, as_labelled, evidence_of
from assistant.model_labels import model_labels
from assistant.models import ModelLabels
from bouts.observations import MODEL
from db.dataframes import table_of
from detection.models import Box
from formats.annotations import BOX, KEYFRAME
from movies.models import Keyframe, Split
from projects.models import Project

PERSON = [*KEYFRAME, "person_id"]


class ModelRows:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._movies: dict[str, Evidence] = {}
        self._counts = Counter[str]()

    def among(
        self, names: dict[int, str], partly_settled: pl.DataFrame | None, unsettled: pl.DataFrame | None
    ) -> tuple[pl.DataFrame, pl.DataFrame] | None:
        """The model's rows in these movies, and who is labelled neither by it nor by people."""
        self._counts["partly_settled"] += 0 if partly_settled is None else partly_settled["box_id"].n_unique()
        stored = ModelLabels.objects.filter(movie__in=names, movie__split=Split.TRAIN)
        if not (movies := list(stored.values_list("movie", flat=True))):
            return None
        given = model_labels(movies)
        for row in stored.select_related("movie", "batch").iterator(chunk_size=10):
            self._movies[row.movie.name] = as_labelled(row, given.filter(movie=row.movie_id))
        place = {"video_id": ("movie", pl.Int64), "time_ms": ("time_ms", pl.Int64)}
        name = pl.col("video_id").replace_strict(names, return_dtype=pl.String).cast(pl.String)
        boxes = table_of(
            Box.objects.present().filter(movie__in=movies),
            **place,
            box_id=("pk", pl.Int64),
            person_id=("person", pl.Int64),
            **{side: (side, pl.Float64) for side in BOX},
        ).with_columns(name)
        labelled = boxes.join(given.select(box_id="box", action_id="labels"), "box_id")
        rows = pl.concat(
            [
                labelled.explode("action_id", empty_as_null=True),
                table_of(_empty(movies), **place).with_columns(name),
            ],
            how="diagonal",
        )
        rows = rows.with_columns(score=pl.lit(None, pl.Float64), source=pl.lit(MODEL))
        self._counts.update(
            labels=rows["action_id"].count(), boxes=labelled.height, keyframes=rows.n_unique(KEYFRAME)
        )
        others = boxes.join(labelled, KEYFRAME, "semi")
        if partly_settled is not None:
            others = others.join(partly_settled, "box_id", "anti")
        others = pl.concat(table.select(PERSON) for table in (others, unsettled) if table is not None)
        return rows.sort(*PERSON, "action_id"), others.join(labelled, PERSON, "anti").unique().sort(PERSON)

    def evidence(self) -> Evidence | None:
        """Once all movies have been read."""
        if not self._counts["boxes"]:
            return None
        return evidence_of(self._project, self._movies) | {"counts": dict(sorted(self._counts.items()))}


def _empty(movies: list[int]) -> QuerySet[Keyframe]:
    """Those left to the model on which the proposer found nobody."""
    someone = Exists(Box.objects.present().filter(keyframe=OuterRef("pk")))
    return Keyframe.objects.filter(LEFT_TO_ASSISTANT, ~someone, movie__in=movies, proposed=True)
