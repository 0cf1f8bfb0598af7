"""CVAT for video 1.1: the tracks of a job, a task, or a project of several tasks."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from math import isfinite
from pathlib import Path
from xml.etree.ElementTree import Element

import polars as pl

from core.errors import BadInput
from core.names import name_key
from formats.annotations import Annotations
from formats.keyframe_boxes import (
    Sampling,
    gathered,
    movie_name,
    normalised,
    with_shapes,
)
from formats.meanings import NOTHING, Kind
from formats.safe_xml import line_of, top_elements
from formats.terms import (
    ACTION,
    action_of,
    class_meaning,
    holds_actions,
    is_subject,
    is_thing,
    of_people,
    with_action_ids,
)
from formats.text import bad_line, shown
from formats.tracks import STEPS, interpolated

# Old exports declare an attribute in one line, such as ~select=action:stand,walk
OLD_ATTRIBUTE = re.compile(r"[~@](\w+)=([^:]*):?(.*)", re.DOTALL)
TYPED = ("text", "number")


@dataclass(frozen=True)
class Task:
    video_id: str
    width: float | None
    height: float | None
    frame_offset: float = 0  # a project numbers the frames of a subset's tasks in one run


class Attributes:
    """Reads a box's attributes. What each one means is settled when it is first met."""

    def __init__(self, path: Path, sampling: Sampling, meta: Element | None = None) -> None:
        self._path, self._meanings, self._actions = path, sampling.meanings, sampling.actions
        self._declared = {} if meta is None else dict(map(_declaration, meta.iter("attribute")))
        self._taken: dict[str, str] = {}

    def actions(self, label: str, shape: Element) -> Iterator[str | None]:
        corrected = label in self._meanings.corrections.get(Kind.CLASS, {})
        if is_thing(label) and not corrected and not is_subject(label, self._meanings.subject):
            return
        for attribute in shape.findall("attribute"):
            name, value = attribute.get("name", ""), (attribute.text or "").strip()
            if value and self._meaning(name, value) == ACTION and (action := action_of(name, value)):
                yield action

    def _meaning(self, name: str, value: str) -> str:
        if name not in self._taken:
            is_typed, options = self._declared.get(name, (False, []))
            values = [value] if is_typed or not options else options
            default = ACTION if holds_actions(name, values, is_typed, self._actions) else NOTHING
            uses, example = (ACTION, NOTHING), ", ".join(values)
            meaning = self._meanings.take(self._path, Kind.ATTRIBUTE, name, default, uses, example)
            self._taken[name] = meaning.taken
        return self._taken[name]


def _declaration(attribute: Element) -> tuple[str, tuple[bool, list[str]]]:
    """Its name, whether its values are typed in freely, and its options."""
    if old := OLD_ATTRIBUTE.fullmatch((attribute.text or "").strip()):
        return old[2], (old[1] in TYPED, [option for option in old[3].split(",") if option])
    options = attribute.findtext("values", "").strip().splitlines()
    return attribute.findtext("name", ""), (attribute.findtext("input_type") in TYPED, options)


def _offered(meta: Element) -> Iterator[str]:
    """Whatever could be an action: the labels, checkboxes and options."""
    yield from (label.findtext("name", "") for label in meta.iter("label"))
    for name, (is_typed, options) in map(_declaration, meta.iter("attribute")):
        if not is_typed:
            yield from filter(None, (action_of(name, value) for value in ("true", *options)))


def read_cvat(path: Path, sampling: Sampling, video_id: str | None = None) -> Annotations:
    """A track of a person has as actions its label, its ticked checkboxes and its chosen options."""
    shapes: Counter[bool] = Counter()
    declared: list[str] = []
    rows = gathered(path, _all_spans(path, sampling, video_id, shapes, declared), STEPS)
    classes = rows["class"].unique(maintain_order=True).to_list()
    uses = {name: class_meaning(path, sampling.meanings, name, classes, sampling.actions) for name in classes}
    rows, things = of_people(path, rows, uses, sampling.meanings.subject)
    rows, notes = with_shapes(path, rows, sampling)
    notes += things
    if others := shapes[False]:
        notes.append(f"Left out {others:,} shapes that are not upright rectangles.")
    # Tracks that lack an id were numbered down from -1, and now follow those that have one.
    person = pl.col("person_id")
    fresh = pl.max_horizontal(person.max(), -1) - person
    rows = rows.with_columns(person_id=pl.when(person < 0).then(fresh).otherwise(person))
    annotations = replace(normalised(interpolated(path, rows, sampling), notes), declared=tuple(declared))
    # The project's own labels may have numbers for names.
    is_named = all(name_key(name) in sampling.actions for name in annotations.label_names.values())
    return annotations if is_named else with_action_ids(annotations)


def _all_spans(
    path: Path, sampling: Sampling, video_id: str | None, shapes: Counter[bool], declared: list[str]
) -> Iterator[tuple]:
    """Counts the `shapes` on the way, by whether they are upright boxes, and notes what is `declared`."""
    tasks: dict[str | None, Task] = {None: Task(video_id or path.stem, None, None)}
    attributes, unnumbered = Attributes(path, sampling), count(-1, -1)
    for element in top_elements(path):
        if element.tag == "meta":
            tasks, attributes = _tasks(path, element, video_id), Attributes(path, sampling, element)
            declared += _offered(element)
        elif element.tag == "image":
            raise BadInput(f"{path.name} is in CVAT's format for images. Export it as 'CVAT for video 1.1'.")
        elif element.tag == "track":
            task = tasks.get(None) or tasks.get(element.get("task_id"))
            if task is None:
                raise bad_line(path, line_of(element), "this track's task_id is not among the file's tasks.")
            shapes.update(_is_upright_box(path, shape) for shape in element)
            given = element.get("id")
            person_id = int(_number(path, element, "id", given)) if given else next(unnumbered)
            yield from _spans(path, element, task, person_id, attributes)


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


def _spans(path: Path, track: Element, task: Task, person_id: int, attributes: Attributes) -> Iterator[tuple]:
    """A row of STEPS for each action of each visible box, which lasts until the track's next one."""
    label, elements = track.get("label", "").strip(), track.findall("box")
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
        rest = person_id, task.width, task.height, until, *next_box, label
        for action in list(attributes.actions(label, shape)) or [None]:
            yield task.video_id, frame, *box, action, *rest


def _is_upright_box(path: Path, shape: Element) -> bool:
    return shape.tag == "box" and _number(path, shape, "rotation", shape.get("rotation", "0")) % 180 == 0


def _number(path: Path, element: Element, name: str, text: str | None) -> float:
    try:
        number = float(text or "")
    except ValueError:
        number = float("nan")
    if not isfinite(number) or abs(number) > 2**53:
        raise bad_line(path, line_of(element), f"{name} should be a number, not {shown(text or '')}.")
    return number
