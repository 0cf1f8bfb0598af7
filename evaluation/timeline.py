"""Which keyframes follow one another."""

import polars as pl

from formats.annotations import KEYFRAME

DEFAULT_INTERVAL_MS = 1000
GAP = pl.col("time_ms").diff().over("video_id")


def usual_interval_ms(keyframes: pl.DataFrame) -> int:
    """The commonest gap between sorted keyframes: files do not state their interval."""
    gaps = keyframes.select(GAP.drop_nulls().mode().min()).item()
    return gaps or DEFAULT_INTERVAL_MS


def with_steps(keyframes: pl.DataFrame) -> pl.DataFrame:
    """Numbers sorted keyframes so that `step` differs by 1 only between neighbours in one movie."""
    follows = (usual_interval_ms(keyframes) >= GAP).fill_null(False)
    return keyframes.select(*KEYFRAME, step=pl.when(follows).then(1).otherwise(2).cum_sum())
