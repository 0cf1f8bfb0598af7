"""VIA 3 projects: rectangles drawn on videos, or on stills taken from them."""

import json
import re
from collections.abc import Iterator
from math import gcd
from pathlib import Path
from typing import Any

import polars as pl

from formats.annotations import BOX, KEYFRAME, MAX_SECONDS, Annotations
from formats.errors import BadInput
from formats.sampling import Sampling, gathered, movie_name, normalised, on_keyframes, with_shapes
from formats.text import bad_line, plain_name, read_text, shown

# JSON is parsed whole, into ten times its size. Brackets alone would take several times that again.
MAX_MEGABYTES = 50
MAX_BRACKETS = 2_000_000
RECTANGLE, IMAGE = 2, 2  # VIA's codes for a shape and for a kind of file
PERSON_ATTRIBUTES = {"id", "personid", "trackid", "identity"}
ACTION_ATTRIBUTES = {"action", "activity", "label", "class"}
CHOICE = re.compile(r"[^,]+")
STILL = re.compile(r"(?:(.*)[_-])?([0-9]{1,9})")
ANONYMOUS_STILLS = {None, "img", "image", "frame"}
TRAINER_FPS = 30
REGIONS = pl.Schema(
    {
        "video_id": pl.String,
        "second": pl.Float64,
        "frame": pl.Float64,
        **dict.fromkeys(BOX, pl.Float64),
        "person_id": pl.Int64,
        "label": pl.String,
    }
)


def read_via(path: Path, sampling: Sampling, video_id: str | None = None) -> Annotations:
    """A rectangle's actions are its chosen options. An attribute named `id` or `person id` links people."""
    project = _load(path)
    others = 0

    def rows() -> Iterator[tuple]:
        nonlocal others
        for key, region in project["metadata"].items():
            try:
                found = list(_rows(project, region, video_id or path.stem))
            except BadInput as error:
                raise BadInput(f"{path.name}: {error}") from None
            except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
                raise BadInput(f"{path.name}: the region {shown(key)} is incomplete or damaged.") from None
            yield from found
            others += not found
        project.clear()  # most of the memory in use

    regions = gathered(path, rows(), REGIONS)
    if video_id and regions["video_id"].n_unique() == 1:
        regions = regions.with_columns(video_id=pl.lit(video_id))
    regions, notes = with_shapes(path, regions, sampling)
    if others:
        notes.append(f"Left out {others:,} annotations that are not a rectangle on one frame.")
    return _sampled(path, regions, sampling.interval_ms, notes)


def _load(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_MEGABYTES)
    if text.count("{") + text.count("[") > MAX_BRACKETS:
        raise BadInput(
            f"{path.name} has more than {MAX_BRACKETS:,} lists and objects, the limit for a VIA project. "
            "Import it in parts."
        )
    try:
        project = json.loads(text)
    except json.JSONDecodeError as error:
        raise bad_line(path, error.lineno, f"this is not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise BadInput(f"{path.name} is nested too deeply, or has too long a number, to be read.") from None
    parts = ("file", "view", "attribute", "metadata")
    if not isinstance(project, dict) or not all(isinstance(project.get(part), dict) for part in parts):
        raise BadInput(
            f"{path.name} is JSON, but not a project saved by VIA 3, which has {', '.join(parts)}."
        )
    return project


def _rows(project: dict[str, Any], region: dict[str, Any], default_video_id: str) -> Iterator[tuple]:
    times, shape = region.get("z") or [], region.get("xy") or [0]
    if float(shape[0]) != RECTANGLE or len(times) > 1:
        return
    file = project["file"][str(project["view"][str(region["vid"])]["fid_list"][0])]
    name = movie_name(file["fname"])
    if float(file["type"]) == IMAGE:
        place = _place_of_still(name, default_video_id)
    else:
        place = name, float(times[0]), None
    left, top, width, height = map(float, shape[1:])
    (x1, x2), (y1, y2) = sorted((left, left + width)), sorted((top, top + height))
    person_id, actions = _answers(project["attribute"], region.get("av") or {})
    "".join([name, *actions]).encode()  # JSON can spell halves of characters, which are not text
    labels: list[str | None] = [*actions]
    for action in labels or [None]:
        yield *place, x1, y1, x2, y2, person_id, action


def _place_of_still(name: str, default_video_id: str) -> tuple[str, float | None, float | None]:
    """The movie, and the second or else the frame from 0."""
    match = STILL.fullmatch(name)
    if match is None:
        raise BadInput(
            f"the name of the still {shown(name)} does not say when it is. "
            "Name stills by movie and frame (kitchen_000031.jpg), or by second (0001.jpg)."
        )
    if match[1] is None and len(name) == 4:  # as `tercet keyframes` writes them
        return default_video_id, int(name), None
    return default_video_id if match[1] in ANONYMOUS_STILLS else match[1], None, int(match[2]) - 1


def _answers(attributes: dict[str, Any], values: dict[str, Any]) -> tuple[int | None, list[str]]:
    person_id, actions = None, []
    for key, value in values.items():
        name, options = plain_name(attributes[key]["aname"]), attributes[key].get("options")
        text = "" if value is None else str(value)
        choices = filter(None, (match[0].strip() for match in CHOICE.finditer(text)))
        chosen = list({choice: options[choice] for choice in choices}.values()) if options else [text]
        chosen = [choice.strip() for choice in chosen if choice.strip()]
        if name in PERSON_ATTRIBUTES and chosen:
            if not re.fullmatch(r"[0-9]{1,15}", chosen[0]):
                raise BadInput(f"the person id {shown(chosen[0])} is not a whole number.")
            person_id = int(chosen[0])
        elif options or name in ACTION_ATTRIBUTES:
            actions += chosen
    return person_id, actions


def _sampled(path: Path, regions: pl.DataFrame, interval_ms: int, notes: list[str]) -> Annotations:
    # Datasets made for SlowFast cut every movie at 30 fps, whatever its own rate, and label each 30th frame.
    if gcd(*regions["frame"].drop_nulls().unique().cast(pl.Int64)) == TRAINER_FPS:
        regions = regions.with_columns(
            second=pl.coalesce("second", pl.col("frame") / TRAINER_FPS), frame=None
        )
        notes.append("Took the stills to be cut at 30 frames a second: frame 1 at 0:00, frame 31 at 0:01.")
    if not regions["second"].is_between(0, MAX_SECONDS).all():
        raise BadInput(f"{path.name} has a time before the start of its movie, or far beyond its end.")
    by_frame = on_keyframes(path, regions.drop_nulls("frame"), interval_ms)
    # A video is paused by hand, so take the nearest time that is within a frame of the keyframe.
    time_ms = (pl.col("second") * 1000 / interval_ms).round().cast(pl.Int64) * interval_ms
    distance = (pl.col("second") - pl.col("time_ms") / 1000).abs()
    near = regions.drop_nulls("second").with_columns(time_ms=time_ms).filter(distance <= 1 / pl.col("fps"))
    by_time = near.filter(pl.col("second") == pl.col("second").get(distance.arg_min()).over(KEYFRAME))
    rows = pl.concat([by_frame, by_time])
    if rows.height < regions.height:
        notes.append(f"Left out {regions.height - rows.height:,} labels or boxes that are between keyframes.")
    return normalised(rows, notes)
