"""Keyframes whose person ids mean nothing: they were imported without any, and nobody has linked them."""

import polars as pl
from django.db.models import Exists, F, OuterRef, Q

from db.dataframes import table_of
from detection.models import Box
from formats.annotations import KEYFRAME
from movies.models import Keyframe


def unlinked_in(rows: pl.DataFrame, names: dict[int, str]) -> pl.DataFrame:
    """Among the keyframes of a snapshot's `rows`, for the movies that `names` has by id."""
    boxes = Box.objects.present()
    identified = boxes.filter(Q(link_verified=True) | ~Q(origin=Box.Origin.IMPORT), keyframe=OuterRef("pk"))
    # A link is stored on its later box, so the first keyframe of a linked stretch has none of its own.
    continued = boxes.filter(
        keyframe__movie=OuterRef("movie"), keyframe__time_ms=OuterRef("next_ms"), link_verified=True
    )
    keyframes = Keyframe.objects.filter(movie__in=names, links_verified=False)
    keyframes = keyframes.alias(next_ms=F("time_ms") + F("movie__interval_ms"))
    found = table_of(keyframes.filter(~Exists(identified), ~Exists(continued)), keyframe_id=("pk", pl.Int64))
    unlinked = rows.drop_nulls("box_id").join(found, on="keyframe_id", how="semi")
    return unlinked.select(KEYFRAME).unique().sort(KEYFRAME)
