"""Telling a file's format from its contents, and reading any of them for import."""

import re
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

import polars as pl

from core.errors import BadInput
from formats import action_tubes, ava, mot
from formats.annotations import BOX, SCHEMA, Annotations, keyframe_parts
from formats.boris_exports import find_boris_layout
from formats.box_columns import AVA_ORDER, FRAME, SECOND, VIDEO, find_header
from formats.box_table import Surroundings, read_box_table
from formats.cvat import read_cvat
from formats.dense_proposals import read_dense_proposals, starts_dense_proposals
from formats.foreign import refuse_foreign_bytes, refuse_foreign_text
from formats.keyframe_boxes import Sampling
from formats.label_lists import is_vocabulary
from formats.label_studio import has_only_timeline, read_rectangles
from formats.label_studio_tasks import is_label_studio
from formats.layout import NO_VALUE, NUMBER, SEPARATORS, Layout, head_of, split_rows
from formats.span_table import find_span_layout
from formats.via import read_via

AVA_COLUMNS = 8


class Format(StrEnum):
    """Each value is what users call the format."""

    AVA = "AVA CSV"
    EXCLUSIONS = "excluded keyframes"
    LABEL_MAP = "label map"
    MOT = "MOT tracks"
    CVAT = "CVAT video XML"
    VIA = "VIA 3 project"
    LABEL_STUDIO = "Label Studio JSON"
    TUBE_PICKLE = "J-HMDB or UCF101-24 pickle"
    DENSE_PROPOSALS = "dense proposals"
    FRAME_TABLE = "table of boxes by frame"
    FRAME_FOLDER = "folder of boxes by frame"
    SPAN_TABLE = "table of spans"
    BORIS_PROJECT = "BORIS project"
    BORIS_EXPORT = "BORIS export"
    ELAN = "ELAN file"
    TIMELINE_LABELS = "Label Studio timeline labels"


SPAN_FORMATS = (
    Format.SPAN_TABLE,
    Format.BORIS_PROJECT,
    Format.BORIS_EXPORT,
    Format.ELAN,
    Format.TIMELINE_LABELS,
)
BORIS_KEYS = re.compile(r'\s*\{.*"(behaviors_conf|subjects_conf|project_format_version)"\s*:', re.DOTALL)


def recognise(path: Path) -> Format:
    """What looks like nothing else is taken for AVA CSV, whose reader says what is wrong with it."""
    if path.is_dir():
        return Format.FRAME_FOLDER
    with path.open("rb") as stream:
        start = stream.read(1000)
    refuse_foreign_bytes(path, start)
    if start.startswith((b"\x80", b"(dp", b"}q")) or path.suffix.lower() in (".pkl", ".pickle"):
        return Format.DENSE_PROPOSALS if starts_dense_proposals(start) else Format.TUBE_PICKLE
    if start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):  # XML states its own encoding
        refuse_foreign_text(path, start.decode(errors="ignore"))
        is_elan = b"<ANNOTATION_DOCUMENT" in start or path.suffix.lower() == ".eaf"
        return Format.ELAN if is_elan else Format.CVAT
    head = head_of(path)
    if BORIS_KEYS.match(head) or path.suffix.lower() == ".boris":
        return Format.BORIS_PROJECT
    if is_label_studio(head):
        return Format.TIMELINE_LABELS if has_only_timeline(path) else Format.LABEL_STUDIO
    if find_boris_layout(head):
        return Format.BORIS_EXPORT
    refuse_foreign_text(path, head)
    header = find_header(head)
    has_boxes = "x1" in header.positions if header else _is_pixel_track(head.partition("\n")[0].split())
    if not has_boxes and not head.lstrip().startswith(("{", "[")) and find_span_layout(head):
        return Format.SPAN_TABLE
    if not has_boxes and is_vocabulary(path, head):
        return Format.LABEL_MAP
    if re.match(r"\s*(\{|\[\s*[\[{])", head) or path.suffix.lower() == ".json":
        return Format.VIA
    return _table_format(path, head, header)


def _table_format(path: Path, head: str, header: Layout | None) -> Format:
    if header:
        if SECOND in header.positions or FRAME not in header.positions:
            return Format.AVA
        return Format.FRAME_TABLE if VIDEO in header.positions else Format.MOT
    rows = [row.cells for separator in SEPARATORS + " " for row in split_rows(head, separator)]
    # An untracked box may have None for its id, where MOT has -1.
    tracks = ([c[0], re.sub(NO_VALUE, "-1", c[1]), *c[2:]] for c in rows if c[1:])
    if any(_is_pixel_track(cells) and (_is_unlike_ava(cells) or path.suffix == ".txt") for cells in tracks):
        return Format.MOT
    if all(sum(bool(NUMBER.fullmatch(cell)) for cell in cells) <= 2 for cells in rows):
        annotations = ava.read_ava(path)
        if annotations.rows.is_empty() and annotations.empty_keyframes.height:
            return Format.EXCLUSIONS
    return Format.AVA


def _is_pixel_track(cells: list[str]) -> bool:
    numbers = [float(cell.replace(",", ".")) for cell in cells[:6] if NUMBER.fullmatch(cell)]
    return len(numbers) == 6 and numbers != list(range(6)) and max(numbers[2:]) > ava.COORDINATE_RANGE[1]


def _is_unlike_ava(cells: list[str]) -> bool:
    """AVA's video ids may be numbers too, but it has no second -1, no action 0.9 and no ninth column."""
    has_score = any(NUMBER.fullmatch(cell) and float(cell.replace(",", ".")) % 1 for cell in cells[6:7])
    return cells[1] == "-1" or has_score or any(cells[AVA_COLUMNS:])


def read_annotations(path: Path, sampling: Sampling, video_id: str | None = None) -> Annotations:
    """Any format that holds boxes, with the boxes clipped to the picture and repeated rows dropped.

    `video_id` names the movie of a MOT, CVAT, VIA or Label Studio file that covers just one.
    """
    match found := recognise(path):
        case Format.AVA | Format.FRAME_TABLE:
            annotations = read_box_table(path, sampling, AVA_ORDER, Surroundings(video_id or path.stem))
        case Format.MOT:
            annotations = mot.read_mot(path, sampling, video_id)
        case Format.CVAT:
            annotations = read_cvat(path, sampling, video_id)
        case Format.VIA:
            annotations = read_via(path, sampling, video_id)
        case Format.LABEL_STUDIO:
            annotations = read_rectangles(path, sampling, video_id)
        case Format.TUBE_PICKLE:
            annotations = action_tubes.read_tube_pickle(path, sampling)
        case Format.DENSE_PROPOSALS:
            annotations = read_dense_proposals(path)
        case Format.FRAME_FOLDER:
            annotations = action_tubes.read_frame_folder(path, sampling)
        case _:
            raise BadInput(f"{path.name} holds no boxes: its format is {found}.")
    return _tidied(annotations)


def _tidied(annotations: Annotations) -> Annotations:
    identity = [name for name in SCHEMA if name != "score"]
    parts, visible_rows = [], 0
    for part in keyframe_parts(annotations.rows):
        clipped = part.with_columns(pl.col(BOX).clip(0, 1))
        visible = clipped.filter(pl.col("x1") < pl.col("x2"), pl.col("y1") < pl.col("y2"))
        visible_rows += visible.height
        parts.append(visible.unique(identity, keep="first", maintain_order=True))
    distinct, notes = pl.concat(parts), list(annotations.notes)
    if hidden := annotations.rows.height - visible_rows:
        notes.append(f"Left out {hidden:,} rows whose box has no area inside the picture.")
    if repeated := visible_rows - distinct.height:
        notes.append(f"Left out {repeated:,} repeated rows.")
    return replace(annotations, rows=distinct, notes=tuple(notes))
