"""CVAT for video 1.1: the tracks of a job, a task, or a project of several tasks."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from xml.etree.ElementTree import Element

import polars as pl

from formats.annotations import BOX, Annotations
from formats.errors import BadInput
from formats.safe_xml import line_of, top_elements
from formats.sampling import (
    PIXEL_SCHEMA,
    Sampling,
    frame_on_screen,
    gathered,
    movie_name,
    normalised,
    on_keyframes,
    with_shapes,
)
from formats.text import bad_line, plain_name, shown

NOT_ACTIONS = {"", "person", "people", "human", "pedestrian", "actor", "undefined", "none", "false"}
NEXT_BOX = [f"next_{name}" for name in BOX]
SPANS = pl.Schema([*PIXEL_SCHEMA.items(), *((name, pl.Float64()) for name in ["until", *NEXT_BOX])])


@dataclass(frozen=True)
class Task:
    video_id: str
    width: float | None
    height: float | None
    frame_offset: float = 0  # a project numbers the frames of a subset's tasks in one run


def read_cvat(path: Path, sampling: Sampling, video_id: str | None = None) -> Annotations:
    """Each track is a person. Their actions are its label, its ticked checkboxes and its chosen options."""
    shapes: Counter[bool] = Counter()
    rows, notes = with_shapes(path, gathered(path, _all_spans(path, video_id, shapes), SPANS), sampling)
    if others := shapes[False]:
        notes.append(f"Left out {others:,} shapes that are not upright rectangles.")
    rows = on_keyframes(path, rows, sampling.interval_ms, pl.col("until"))
    elapsed = frame_on_screen(pl.col("time_ms"), pl.col("fps")) - pl.col("frame")
    progress = elapsed / (pl.col("until") - pl.col("frame"))
    between = (pl.col(name) + progress * (pl.col(f"next_{name}") - pl.col(name)) for name in BOX)
    return normalised(rows.with_columns(between), notes)


def _all_spans(path: Path, video_id: str | None, shapes: Counter[bool]) -> Iterator[tuple]:
    """Counts the `shapes` on the way, by whether they are upright boxes."""
    tasks: dict[str | None, Task] = {None: Task(video_id or path.stem, None, None)}
    free_text: set[str | None] = set()
    for element in top_elements(path):
        if element.tag == "meta":
            tasks = _tasks(path, element, video_id)
            free_text = {
                attribute.findtext("name")
                for attribute in element.iter("attribute")
                if attribute.findtext("input_type") in ("text", "number")
            }
        elif element.tag == "image":
            raise BadInput(f"{path.name} is in CVAT's format for images. Export it as 'CVAT for video 1.1'.")
        elif element.tag == "track":
            task = tasks.get(None) or tasks.get(element.get("task_id"))
            if task is None:
                raise bad_line(path, line_of(element), "this track's task_id is not among the file's tasks.")
            shapes.update(_is_upright_box(path, shape) for shape in element)
            person_id = int(_number(path, element, "id", element.get("id")))
            yield from _spans(path, element, task, person_id, free_text)


def _tasks(path: Path, meta: Element, video_id: str | None) -> dict[str | None, Task]:
    """By task id, or under None where the file has one movie."""
    listed = meta.findall("project/tasks/task")
    if len(listed) < 2:
        return {None: Task(video_id or _movie(meta) or path.stem, *_size(path, meta))}
    tasks: dict[str | None, Task] = {}
    offsets: Counter[str | None] = Counter()
    for task in listed:
        subset = task.findtext("subset")
        width, height = _size(path, task)
        tasks[task.findtext("id", "").strip()] = Task(_movie(task), width, height, offsets[subset])
        start, size = (
            _number(path, task, name, task.findtext(name, "0")) for name in ("start_frame", "size")
        )
        step = re.search(r"step\s*=\s*([0-9]{1,9})", task.findtext("frame_filter", ""))
        offsets[subset] += int(start + size * (int(step[1]) if step else 1))
    return tasks


def _movie(element: Element) -> str:
    names = (element.findtext(place, "") for place in (".//source", "name", ".//task/name"))
    return next(filter(None, map(movie_name, names)), "")


def _size(path: Path, element: Element) -> tuple[float, float] | tuple[None, None]:
    size = element.find(".//original_size")
    if size is None:
        return None, None
    width, height = (_number(path, size, side, size.findtext(side)) for side in ("width", "height"))
    return width, height


def _spans(
    path: Path, track: Element, task: Task, person_id: int, free_text: set[str | None]
) -> Iterator[tuple]:
    """A row of SPANS for each action of each visible box, which lasts until the track's next one."""
    elements = track.findall("box")
    shapes = sorted(
        (
            _number(path, shape, "frame", shape.get("frame")) - task.frame_offset,
            index,
            [_number(path, shape, name, shape.get(name)) for name in ("xtl", "ytl", "xbr", "ybr")],
        )
        for index, shape in enumerate(elements)
    )
    for (frame, index, box), following in zip(shapes, [*shapes[1:], None], strict=False):
        shape = elements[index]
        if shape.get("outside") in ("1", "true") or not _is_upright_box(path, shape):
            continue
        until, _, next_box = following or (frame + 1, index, box)
        for action in _actions(track, shape, free_text) or [None]:
            yield task.video_id, frame, *box, action, person_id, task.width, task.height, until, *next_box


def _is_upright_box(path: Path, shape: Element) -> bool:
    return shape.tag == "box" and _number(path, shape, "rotation", shape.get("rotation", "0")) % 180 == 0


def _actions(track: Element, shape: Element, free_text: set[str | None]) -> list[str | None]:
    names = [track.get("label", "")]
    for attribute in shape.findall("attribute"):
        name, value = attribute.get("name", ""), (attribute.text or "").strip()
        if name not in free_text:
            names.append(name if value.casefold() == "true" else value)
    return [name.strip() for name in names if plain_name(name) not in NOT_ACTIONS]


def _number(path: Path, element: Element, name: str, text: str | None) -> float:
    try:
        number = float(text or "")
    except ValueError:
        number = float("nan")
    if not isfinite(number) or abs(number) > 2**53:
        raise bad_line(path, line_of(element), f"{name} should be a number, not {shown(text or '')}.")
    return number
