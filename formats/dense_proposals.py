"""MMAction2's pickle of a detector's people: {"video_id,0902": rows of x1, y1, x2, y2 and a score}."""

import pickletools
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from core.errors import BadInput
from formats.annotations import BOX, MAX_SECONDS, SCHEMA, Annotations
from formats.ava import COORDINATE_RANGE
from formats.keyframe_boxes import gathered
from formats.safe_pickle import load_plain_pickle
from formats.text import shown

KEY = re.compile(r"(.+),([0-9]{1,8}(?:\.[0-9]+)?)")
ROWS = pl.Schema({name: SCHEMA[name] for name in ["video_id", "time_ms", *BOX, "score"]})


def starts_dense_proposals(start: bytes) -> bool:
    """By the pickle's first text with a comma, which would be its first key."""
    with suppress(ValueError):
        for opcode, argument, _ in pickletools.genops(start):
            if isinstance(argument, str) and opcode.name != "GLOBAL" and "," in argument:
                return bool(KEY.fullmatch(argument))
    return False


def read_dense_proposals(path: Path) -> Annotations:
    data = load_plain_pickle(path)
    rows = gathered(path, _rows(path, data if isinstance(data, dict) else {}), ROWS)
    if rows.is_empty():
        raise BadInput(f"{path.name} holds no boxes.")
    if not rows.select(pl.all_horizontal(pl.col(BOX).is_between(*COORDINATE_RANGE)).all()).item():
        raise BadInput(f"The boxes of {path.name} seem to be in pixels. They should run from 0 to 1.")
    rows = rows.with_columns(pl.col("score").fill_nan(0))
    return Annotations(pl.concat([pl.DataFrame(schema=SCHEMA), rows], how="diagonal"))


def _rows(path: Path, data: dict[Any, Any]) -> Iterator[tuple]:
    for key, boxes in data.items():
        try:
            match = KEY.fullmatch(key.encode().decode())
            if not match or float(match[2]) > MAX_SECONDS:
                raise ValueError(key)
            for box in boxes:
                x1, y1, x2, y2, score = map(float, [*box, 1] if len(box) == len(BOX) else box)
                yield match[1], round(float(match[2]) * 1000), x1, y1, x2, y2, score
        except (TypeError, ValueError, AttributeError, OverflowError):
            raise BadInput(
                f"{path.name}: {shown(key)} should be a video id and a second, such as 'hall,0902', "
                "with rows of x1, y1, x2, y2 and a score."
            ) from None
