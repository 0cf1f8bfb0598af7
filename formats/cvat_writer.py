"""Writes CVAT for video 1.1: a track for each person, with a checkbox for each action."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr

NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")
HEAD = """<?xml version="1.0" encoding="utf-8"?>
<annotations>
<version>1.1</version>
<meta><task>
<name>{name}</name><source>{name}</source><mode>interpolation</mode><overlap>0</overlap>
<size>{frames}</size><start_frame>0</start_frame><stop_frame>{last}</stop_frame>
<original_size><width>{width}</width><height>{height}</height></original_size>
<labels><label><name>{label}</name><type>rectangle</type><attributes>
{attributes}</attributes></label></labels>
</task></meta>
"""
CHECKBOX = (
    "<attribute><name>{}</name><mutable>True</mutable><input_type>checkbox</input_type>"
    "<default_value>false</default_value><values>false</values></attribute>\n"
)
SHAPE = (
    '<box frame="{}" outside="{:d}" occluded="0" keyframe="1" '
    'xtl="{:.4f}" ytl="{:.4f}" xbr="{:.4f}" ybr="{:.4f}" z_order="0">{}</box>\n'
)


class Shape(NamedTuple):
    frame: int  # from 0
    box: Sequence[float]  # in pixels
    actions: Sequence[int]
    outside: bool = False


def label_settings(label: str, actions: Iterable[str]) -> list[dict[str, Any]]:
    """For a task's raw label editor. CVAT takes no labels from an annotation file."""
    checkbox = {"mutable": True, "input_type": "checkbox", "default_value": "false", "values": ["false"]}
    attributes = [{"name": _plain(name), **checkbox} for name in actions]
    return [{"name": label, "type": "rectangle", "attributes": attributes}]


def write_cvat(
    name: str,
    size: tuple[int, int],
    frames: int,
    label: str,
    actions: Mapping[int, str],
    tracks: Iterable[tuple[int, Sequence[Shape]]],
) -> Iterator[bytes]:
    """One movie. Each track is a person id and its shapes, in order."""
    checkboxes = "".join(CHECKBOX.format(escape(_plain(action))) for action in actions.values())
    about = {"name": escape(name), "label": escape(label), "width": size[0], "height": size[1]}
    yield HEAD.format(**about, frames=frames, last=frames - 1, attributes=checkboxes).encode()
    opened = {number: f"<attribute name={quoteattr(_plain(action))}>" for number, action in actions.items()}
    for person_id, shapes in tracks:
        # CVAT carries a value on until the next, so what a track ever has is stated on all its shapes.
        used = sorted({number for shape in shapes for number in shape.actions})
        lines = [f'<track id="{person_id}" label={quoteattr(label)} source="manual">\n']
        for shape in shapes:
            ticks = (f"{opened[n]}{'true' if n in shape.actions else 'false'}</attribute>" for n in used)
            lines.append(SHAPE.format(shape.frame, shape.outside, *shape.box, "".join(ticks)))
        yield "".join([*lines, "</track>\n"]).encode()
    yield b"</annotations>\n"


def _plain(name: str) -> str:
    return NOT_XML.sub(" ", name)
