"""VIA 3 projects: rectangles drawn on videos, or on stills taken from them."""

import re
from collections.abc import Iterator
from math import gcd
from pathlib import Path
from typing import Any

import polars as pl

from core.errors import BadInput
from formats.annotations import BOX, KEYFRAME, MAX_SECONDS, Annotations
from formats.keyframe_boxes import Sampling, gathered, movie_name, normalised, on_keyframes, with_shapes
from formats.meanings import NOTHING, UNSURE, Kind, Meanings
from formats.terms import ACTION, ID_NAMES, PERSON_ID, action_of, holds_actions, with_action_ids
from formats.text import plain_name, read_json, shown

MAX_MEGABYTES = 50
RECTANGLE, IMAGE = 2, 2  # VIA's codes for a shape and for a kind of file
CHOICE = re.compile(r"[^,]+")
# 31, frame31, kitchen_31 or kitchen_frame_31
STILL = re.compile(r"(?:(.*?)[_-])??(?:(?:frame|img|image)[_-]?)?([0-9]{1,9})", re.IGNORECASE)
STILL_BY_SECOND = re.compile(r"[0-9]{4}|[0-9]{4,6}\.[0-9]{3}")  # as `tercet keyframes` writes them
TRAINER_FPS = 30
FIRST, STILL_RATE, OWN_RATE = "first-frame", "stills-a-second", "every frame"
REGIONS = pl.Schema(
    {
        "video_id": pl.String,
        "second": pl.Float64,
        "frame": pl.Float64,  # the number in a still's name
        "width": pl.Float64,
        "height": pl.Float64,
        **dict.fromkeys(BOX, pl.Float64),
        "person_id": pl.Int64,
        "label": pl.String,
    }
)


class Answers:
    """Reads a region's attributes. What each one means is settled when it is first answered."""

    def __init__(self, path: Path, sampling: Sampling, project: dict[str, Any]) -> None:
        self._path, self._sampling, self._attributes = path, sampling, project["attribute"]
        self._taken: dict[str, str] = {}

    def read(self, values: dict[str, Any]) -> tuple[int | None, list[str]]:
        """The person's id and actions."""
        person_id = None
        actions: list[str] = []
        for key, value in values.items():
            name, options = self._attributes[key]["aname"], self._attributes[key].get("options") or {}
            text = "" if value is None else str(value)
            choices = filter(None, (match[0].strip() for match in CHOICE.finditer(text)))
            chosen = list({choice: options[choice] for choice in choices}.values()) if options else [text]
            chosen = [choice.strip() for choice in chosen if choice.strip()]
            if chosen and key not in self._taken:
                self._taken[key] = self._meaning(name, list(options.values()) or chosen, not options)
            if chosen and self._taken[key] == PERSON_ID:
                if not re.fullmatch(r"[0-9]{1,15}", chosen[0]):
                    raise BadInput(f"the person id {shown(chosen[0])} is not a whole number.")
                person_id = int(chosen[0])
            elif chosen and self._taken[key] == ACTION:
                actions += filter(None, (action_of(name, choice) for choice in chosen))
        return person_id, actions

    def _meaning(self, name: str, values: list[str], is_typed: bool) -> str:
        example = ", ".join(values)
        (name + example).encode()  # JSON can spell halves of characters, which are not text
        default = ACTION if holds_actions(name, values, is_typed, self._sampling.actions) else NOTHING
        default = PERSON_ID if plain_name(name) in ID_NAMES else default
        options = (ACTION, PERSON_ID, NOTHING)
        return self._sampling.meanings.take(self._path, Kind.ATTRIBUTE, name, default, options, example).taken


def read_via(path: Path, sampling: Sampling, video_id: str | None = None) -> Annotations:
    """A rectangle's actions are its chosen options. An attribute named `id` or `person id` links people."""
    project = _load(path)
    default_id = video_id or path.stem
    numbers, answers, others = _still_numbers(project, default_id), Answers(path, sampling, project), 0

    def rows() -> Iterator[tuple]:
        nonlocal others
        for key, region in project["metadata"].items():
            try:
                found = list(_rows(project, region, answers, sampling, default_id))
            except BadInput as error:
                raise BadInput(f"{path.name}: {error}") from None
            except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
                raise BadInput(f"{path.name}: the region {shown(key)} is incomplete or damaged.") from None
            yield from found
            others += not found
        project.clear()  # most of the memory in use

    regions = gathered(path, rows(), REGIONS).with_columns(id_in_file="video_id")
    if others and regions.is_empty():
        raise BadInput(
            f"{path.name} has only time segments or other shapes. Tercet needs rectangles round people."
        )
    if video_id and regions["video_id"].n_unique() == 1:
        regions = regions.with_columns(video_id=pl.lit(video_id))
    regions, notes = with_shapes(path, regions, sampling)
    if others:
        notes.append(f"Left out {others:,} annotations that are not a rectangle on one frame.")
    return _sampled(path, _timed(path, regions, numbers, sampling, notes), sampling, notes)


def _load(path: Path) -> dict[str, Any]:
    project = read_json(path, MAX_MEGABYTES, "a VIA project")
    parts = ("file", "view", "attribute", "metadata")
    if not isinstance(project, dict) or not all(isinstance(project.get(part), dict) for part in parts):
        raise BadInput(
            f"{path.name} is JSON, but not a project saved by VIA 3, which has {', '.join(parts)}, "
            'nor actions’ names such as {"walk": 0, "sit": 1}.'
        )
    return project


def _rows(
    project: dict[str, Any], region: dict[str, Any], answers: Answers, sampling: Sampling, default_id: str
) -> Iterator[tuple]:
    times, shape = region.get("z") or [], region.get("xy") or [0]
    if float(shape[0]) != RECTANGLE or len(times) > 1:
        return
    file = project["file"][str(project["view"][str(region["vid"])]["fid_list"][0])]
    name, is_still = movie_name(file["fname"]), str(file["type"]) == str(IMAGE)
    name.encode()
    video_id, second, number = (
        _place_of_still(name, default_id) if is_still else (name, float(times[0]), None)
    )
    size = None
    if number is None and (movie := sampling.shape_of(video_id)):
        size = movie.still_size if is_still else movie.player_size
    left, top, width, height = map(float, shape[1:])
    (x1, x2), (y1, y2) = sorted((left, left + width)), sorted((top, top + height))
    person_id, actions = answers.read(region.get("av") or {})
    labels: list[str | None] = [*actions]
    for action in labels or [None]:
        yield video_id, second, number, *(size or (None, None)), x1, y1, x2, y2, person_id, action


def _place_of_still(name: str, default_video_id: str) -> tuple[str, float | None, int | None]:
    """The movie, and the second or else the still's number."""
    if STILL_BY_SECOND.fullmatch(name):
        return default_video_id, float(name), None
    match = STILL.fullmatch(name)
    if match is None:
        raise BadInput(
            f"the name of the still {shown(name)} does not say when it is. "
            "Name stills by movie and frame (kitchen_000031.jpg), or by second (0001.jpg)."
        )
    return match[1] or default_video_id, None, int(match[2])


def _still_numbers(project: dict[str, Any], default_id: str) -> dict[str, set[int]]:
    """By movie. Of all the project's stills, so that it does not matter on which of them somebody is."""
    files = [file for file in project["file"].values() if isinstance(file, dict)]
    names = (movie_name(str(file.get("fname"))) for file in files if str(file.get("type")) == str(IMAGE))
    numbers: dict[str, set[int]] = {}
    for name in names:
        if not STILL_BY_SECOND.fullmatch(name) and (match := STILL.fullmatch(name)):
            numbers.setdefault(match[1] or default_id, set()).add(int(match[2]))
    return numbers


def _usual_firsts(numbers: dict[str, set[int]], rates: set[int]) -> dict[str, int | None]:
    """The number of each movie's first frame, or None where it could be 0 or 1."""

    def first_of(own: set[int]) -> int | None:
        # Stills are mostly taken a whole number of seconds apart, which shows where their numbers start.
        steps = {first: gcd(*(number - first for number in own)) for first in (1, 0)}
        fitting = (first for first, step in steps.items() if any(step % rate == 0 for rate in rates))
        return 0 if 0 in own else next(fitting, None)

    firsts = {movie: first_of(own) for movie, own in numbers.items()}
    if None not in firsts.values():
        return firsts
    from_zero = {movie: 0 for movie, own in numbers.items() if 0 in own}
    if from_zero and any(firsts[movie] == 1 or min(own) == 1 for movie, own in numbers.items()):
        return {movie: from_zero.get(movie) for movie in numbers}
    return dict.fromkeys(numbers, 0 if from_zero else 1)


def _chosen_firsts(path: Path, usual: dict[str, int | None], meanings: Meanings) -> dict[str, float]:
    """One setting for all movies, or one for each where they differ."""
    if len(set(usual.values())) == 1 or FIRST in meanings.corrections.get(Kind.SETTING, {}):
        return dict.fromkeys(usual, meanings.number(path, FIRST, min(first or 0 for first in usual.values())))
    firsts = {}
    for movie, first in usual.items():
        doubt = f"some movies' stills count from 0, and those of {shown(movie)} may count from 0 or from 1"
        default = UNSURE if first is None else str(first)
        firsts[movie] = float(meanings.choice(path, f"{FIRST} of {movie}", default, ("0", "1"), doubt))
    return firsts


def _timed(
    path: Path, regions: pl.DataFrame, numbers: dict[str, set[int]], sampling: Sampling, notes: list[str]
) -> pl.DataFrame:
    """Turns stills' numbers into frames from 0, or into seconds if they were cut at a rate of their own."""
    if not regions["frame"].count():
        return regions
    rates = {max(round(fps), 1) for fps in regions["fps"].unique()}
    usual = _usual_firsts(numbers, {TRAINER_FPS, *rates})
    # Datasets made for SlowFast cut every movie at 30 fps, whatever its own rate, and label each 30th frame.
    step = gcd(*(number - (usual[movie] or 0) for movie, own in numbers.items() for number in own))
    fits_own_rate = step != TRAINER_FPS and all(rate != TRAINER_FPS and step % rate == 0 for rate in rates)
    usual_rate = str(TRAINER_FPS) if step % TRAINER_FPS == 0 and not fits_own_rate else OWN_RATE

    firsts = _chosen_firsts(path, usual, sampling.meanings)
    regions = regions.with_columns(
        pl.col("frame") - pl.col("id_in_file").replace_strict(firsts, default=None)
    )
    if sampling.meanings.take(path, Kind.SETTING, STILL_RATE, usual_rate).taken == OWN_RATE:
        return regions
    rate = sampling.meanings.number(path, STILL_RATE, usual_rate)
    first = " or ".join(f"{number:g}" for number in sorted(set(firsts.values())))
    notes.append(f"Took the stills to be cut at {rate:g} frames a second, with frame {first} at 0:00.")
    return regions.with_columns(second=pl.coalesce("second", pl.col("frame") / rate), frame=None)


def _sampled(path: Path, regions: pl.DataFrame, sampling: Sampling, notes: list[str]) -> Annotations:
    if not regions["second"].is_between(0, MAX_SECONDS).all():
        raise BadInput(f"{path.name} has a time before the start of its movie, or far beyond its end.")
    regions = regions.cast({"frame": pl.Float64})
    by_frame = on_keyframes(path, regions.drop_nulls("frame"), sampling)
    # A video is paused by hand, so take the nearest time that is within a frame of the keyframe.
    time_ms = (pl.col("second") * 1000 / pl.col("interval")).round().cast(pl.Int64) * pl.col("interval")
    distance = (pl.col("second") - pl.col("time_ms") / 1000).abs()
    near = regions.drop_nulls("second").with_columns(time_ms=time_ms).filter(distance <= 1 / pl.col("fps"))
    by_time = near.filter(pl.col("second") == pl.col("second").get(distance.arg_min()).over(KEYFRAME))
    rows = pl.concat([by_frame, by_time])
    if rows.height < regions.height:
        notes.append(f"Left out {regions.height - rows.height:,} labels or boxes that are between keyframes.")
    return with_action_ids(normalised(rows, notes))
