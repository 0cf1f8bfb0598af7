"""Reads rounds with what asking and counting them takes of their box and keyframe."""

from typing import Any

from annotation.models import Round
from db import sql
from detection.models import Box
from movies.models import Keyframe

BOX = sql.Columns(Box, "b", "time_ms", "x1", "y1", "x2", "y2", "person", "revision", "removed")
KEYFRAME = sql.Columns(
    Keyframe, "k", "time_ms", "status", "has_still", "checked", "revision", "links_verified", "ready"
)
PLACE = ("movie", "keyframe", "box", "time_ms", "kind", "stage", "rank")
TO_ASK = sql.Columns(Round, "r", *PLACE, "questions", "finished", "proposers", "reason")
TO_COUNT = sql.Columns(Round, "r")
WITH_BOX_AND_KEYFRAME = """
    annotation_round r JOIN movies_keyframe k ON k.id = r.keyframe_id
    LEFT JOIN detection_box b ON b.id = r.box_id"""
BY_ID = f"""
    SELECT {TO_COUNT}, {BOX}, {KEYFRAME}, EXISTS (SELECT 1 FROM consensus_truth WHERE box_id = r.box_id)
    FROM {WITH_BOX_AND_KEYFRAME} WHERE r.id IN %(ids)s"""


def rounds_to_count(ids: list[int]) -> dict[int, Round]:
    rounds = {}
    for row in sql.run(BY_ID, ids=ids):
        round = round_from(row, TO_COUNT)
        round.may_have_truth = bool(row[-1])
        rounds[round.pk] = round
    return rounds


def round_from(values: tuple[Any, ...], columns: sql.Columns[Round]) -> Round:
    """The row starts with these columns, then BOX and KEYFRAME."""
    row = iter(values)
    round, box, keyframe = columns.take(row), BOX.take(row), KEYFRAME.take(row)
    round._state.fields_cache = {"box": box if round.box_id else None, "keyframe": keyframe}
    return round
