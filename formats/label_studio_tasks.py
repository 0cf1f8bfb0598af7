"""Label Studio's JSON, in the forms that it exports: whose regions to take for each video, at what rate."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from core.errors import BadInput
from core.names import first_few
from formats.keyframe_boxes import movie_name
from formats.meanings import UNSURE, Kind, Meanings, how_to_correct
from formats.text import read_json, shown
from formats.video_ids import VIDEO_SUFFIX

MAX_MEGABYTES = 100
MARKS = re.compile(
    r'"(from_name|completed_by|total_annotations|annotation_id|framesCount|timelinelabels)"\s*:'
)
UPLOAD_PREFIX = re.compile(r"(upload/(?:[0-9]+/)?)[0-9a-f]{8}-")
FRAME_RATE, MOST_RATE = "frame-rate", 1000
LEFT_OUT, WHERE_UNANNOTATED = "left out", "where nobody annotated"

Json = dict[str, Any]


@dataclass
class Work:
    """One annotation of a video, or one prediction."""

    address: str  # the video's, as the task has it
    annotator: str
    # The values of each region's results, put together. Its `choices` are by their tag's name.
    regions: list[Json]
    by_model: bool = False
    starred: bool = False  # marked as ground truth there
    updated: str = ""
    rate: Any = None  # the task's own `fps`
    video_id: str = field(init=False, default="")


def is_label_studio(head: str) -> bool:
    return head.lstrip().startswith(("{", "[")) and bool(MARKS.search(head))


@contextmanager
def well_formed(path: Path) -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        raise BadInput(
            f"{path.name} is Label Studio's, but a task or region is incomplete or damaged."
        ) from None


def chosen_work(path: Path, meanings: Meanings, notes: list[str]) -> list[Work]:
    """One for each video."""
    by_video: dict[str, list[Work]] = defaultdict(list)
    for work in _all_work(read_json(path, MAX_MEGABYTES, "a Label Studio export")):
        work.video_id = movie_name(work.address) or path.stem
        (work.video_id + work.annotator).encode()  # JSON can spell halves of characters, which are not text
        others = by_video[work.video_id]
        if others and others[0].address != work.address:
            raise BadInput(
                f"{path.name} has two videos named {shown(work.video_id)}, in different folders. "
                "Export them apart, and say which movie each file is for."
            )
        others.append(work)
    annotated = {name: [work for work in own if not work.by_model] for name, own in by_video.items()}
    annotated = {name: own for name, own in annotated.items() if own}
    chosen = _one_each(path, annotated, meanings, notes)
    if predicted := [_latest(own) for name, own in by_video.items() if name not in annotated]:
        default, options = LEFT_OUT if chosen else WHERE_UNANNOTATED, (LEFT_OUT, WHERE_UNANNOTATED)
        if meanings.take(path, Kind.SETTING, "predictions", default, options).taken != LEFT_OUT:
            chosen += predicted
    predictions = sum(work.by_model for own in by_video.values() for work in own)
    if unused := predictions - sum(work.by_model for work in chosen):
        notes.append(f"Left out {unused:,} of the predictions, which are a model's and not ground truth.")
    return chosen


def _one_each(
    path: Path, annotated: dict[str, list[Work]], meanings: Meanings, notes: list[str]
) -> list[Work]:
    candidates = {name: [work for work in own if work.starred] or own for name, own in annotated.items()}
    names = ({work.annotator for work in own} for own in candidates.values())
    preferred = None
    if rivals := sorted({annotator for own in names if len(own) > 1 for annotator in own}):
        doubt = f"the annotators {first_few(rivals, 5)} labelled the same videos, and ground truth takes one"
        preferred = meanings.choice(path, "annotator", UNSURE, rivals, doubt)
    chosen = [_latest([w for w in own if w.annotator == preferred] or own) for own in candidates.values()]
    if contested := [f"{w.annotator} on {shown(w.video_id)}" for w in chosen if annotated[w.video_id][1:]]:
        notes.append(
            "Where a video has several annotations, took only the one marked as ground truth, or else the "
            f"chosen annotator's, or else the latest: annotator {first_few(contested, 3)}."
        )
    return chosen


def _latest(own: list[Work]) -> Work:
    return max(reversed(own), key=lambda work: work.updated)


def _all_work(content: Any) -> Iterator[Work]:
    entries = content if isinstance(content, list) else [content]
    if entries and all("from_name" in entry for entry in entries):  # results alone, as a model returns them
        yield Work("", "", _regions(entries), by_model=True)
        return
    for entry in entries:
        if "result" in entry:  # one annotation or prediction, as a target storage holds it
            task = entry["task"] if isinstance(entry.get("task"), dict) else {}
            yield from _work(task.get("data", {}), entry, by_model="completed_by" not in entry)
        elif isinstance(entry.get("data"), dict):
            for kind in ("annotations", "predictions"):
                for answer in entry.get(kind) or ():
                    if isinstance(answer, dict):  # an export may list predictions only by their ids
                        yield from _work(entry["data"], answer, by_model=kind == "predictions")
        else:  # JSON-MIN, which has the task's data and each tag's values side by side
            lists = (value if isinstance(value, list) else [value] for value in entry.values())
            results = [{"value": value} for values in lists for value in values if isinstance(value, dict)]
            answer = entry | {"completed_by": entry.get("annotator"), "result": results}
            yield from _work(entry, answer, by_model=False)


def _work(data: Json, answer: Json, by_model: bool) -> Iterator[Work]:
    if answer.get("was_cancelled") or not (regions := _regions(answer["result"] or [])):
        return
    who = answer.get("completed_by")
    annotator = who.get("email") or who.get("id") if isinstance(who, dict) else who
    updated = str(answer.get("updated_at") or answer.get("created_at") or "")
    starred = bool(answer.get("ground_truth"))
    yield Work(
        _address(data), str(annotator or "unnamed"), regions, by_model, starred, updated, data.get("fps")
    )


def _regions(results: list[Json]) -> list[Json]:
    regions: dict[object, Json] = {}
    for place, result in enumerate(results):
        if value := result.get("value"):  # a relation has none
            region = regions.setdefault(
                result.get("id") or place, {"choices": {}, "score": result.get("score")}
            )
            region.update((key, own) for key, own in value.items() if key != "choices")
            if "choices" in value:
                region["choices"][result.get("from_name", "")] = value["choices"]
    return list(regions.values())


def _address(data: Json) -> str:
    """Without a link's signature, or the letters that Label Studio puts before an upload's name."""
    paths = {}
    for key, text in data.items():
        if isinstance(text, str) and (
            key in ("video", "video_url") or VIDEO_SUFFIX.search(text.split("?")[0])
        ):
            paths[key] = unquote(text.split("?")[0])
        elif isinstance(text, str) and "local-files/" in text:
            paths[key] = ""
        if key in paths and "local-files/" in text:
            paths[key] = parse_qs(urlsplit(text).query)["d"][0]
    return UPLOAD_PREFIX.sub(r"\1", paths.get("video") or next(iter(paths.values()), ""))


def frame_rate(path: Path, work: Work, meanings: Meanings, notes: list[str]) -> float:
    """The labelling interface's, which is 24 unless it was set, whatever the video's own."""
    tracks = [region for region in work.regions if region.get("sequence")]
    last = [region["sequence"][-1] for region in tracks]
    if timed := [point for point in last if point.get("time") and point["frame"]]:
        point = max(timed, key=lambda point: float(point["frame"]))
        rate = float(point["frame"]) / float(point["time"])
    else:
        lengths = (
            float(r["framesCount"]) / float(r["duration"])
            for r in tracks
            if r.get("framesCount") and r.get("duration")
        )
        stated = next(lengths, None) or work.rate
        rate = _stated_rate(path, meanings, stated, work.video_id)
        if (note := f"Counted frames at {rate:g} a second.") not in notes:
            notes.append(note)
    if not 1 / MOST_RATE <= rate <= MOST_RATE:
        raise BadInput(f"{path.name}: the {FRAME_RATE} cannot be {rate:g}.")
    return round(float(rate), 9)


def _stated_rate(path: Path, meanings: Meanings, stated: Any, video_id: str) -> float:
    if stated:
        return meanings.number(path, f"{FRAME_RATE} of {video_id}", stated)
    if meanings.take(path, Kind.SETTING, FRAME_RATE, UNSURE).taken == UNSURE:
        raise BadInput(
            f"{path.name} counts in frames, and does not say how many make a second. That is the frameRate "
            "of the Video tag in Label Studio's labelling interface, or 24 if it has none. "
            f"Give it {how_to_correct(Kind.SETTING, FRAME_RATE, '24')}."
        )
    return meanings.number(path, FRAME_RATE, UNSURE)
