"""Telling a file's format from its contents, and reading any of them for import."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path

import polars as pl

from formats import action_tubes, ava, mot
from formats.annotations import BOX, KEYFRAME, SCHEMA, Annotations
from formats.cvat import read_cvat
from formats.errors import BadInput
from formats.labelmap import is_label_map
from formats.layout import HEAD_CHARACTERS, NUMBER, SEPARATORS, is_header, split_rows
from formats.sampling import Sampling
from formats.text import open_text, standard_text
from formats.via import read_via

AVA_COLUMNS = 8
UNREADABLE = {
    b"PK\x03\x04": "is an archive or a workbook. Unpack it, or save it as CSV",
    b"\x1f\x8b": "is compressed. Unpack it first",
    b"MATLAB": "is a MATLAB file. Use the same annotations' pyannot.pkl or JHMDB-GT.pkl",
}


class Format(StrEnum):
    """Each value is what users call the format."""

    AVA = "AVA CSV"
    EXCLUSIONS = "excluded keyframes"
    LABEL_MAP = "label map"
    MOT = "MOT tracks"
    CVAT = "CVAT video XML"
    VIA = "VIA 3 project"
    TUBE_PICKLE = "J-HMDB or UCF101-24 pickle"
    FRAME_TABLE = "table of boxes by frame"
    FRAME_FOLDER = "folder of boxes by frame"


def recognise(path: Path) -> Format:
    """What looks like nothing else is taken for AVA CSV, whose reader says what is wrong with it."""
    if path.is_dir():
        return Format.FRAME_FOLDER
    with path.open("rb") as stream:
        start = stream.read(1000)
    for signature, advice in UNREADABLE.items():
        if start.startswith(signature):
            raise BadInput(f"{path.name} {advice}.")
    if start.startswith((b"\x80", b"(dp", b"}q")) or path.suffix.lower() in (".pkl", ".pickle"):
        return Format.TUBE_PICKLE
    if start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):  # XML states its own encoding
        return Format.CVAT
    with open_text(path) as text:
        head = standard_text(text.read(HEAD_CHARACTERS))
    if head.lstrip().startswith(("{", "[{")) or path.suffix.lower() == ".json":
        return Format.VIA
    return Format.LABEL_MAP if is_label_map(head) else _table_format(path, head)


def _table_format(path: Path, head: str) -> Format:
    rows = [row.cells for separator in SEPARATORS + " " for row in split_rows(head, separator)]
    for candidate, columns in (
        (Format.FRAME_TABLE, action_tubes.TABLE_COLUMNS),
        (Format.MOT, mot.COLUMNS),
    ):
        if any(is_header(cells, columns) and not is_header(cells, [ava.TIMESTAMP]) for cells in rows):
            return candidate
    # AVA's video ids may be numbers too, but its boxes are not in pixels and it has at most eight columns.
    if any(_is_pixel_track(cells) and (any(cells[AVA_COLUMNS:]) or path.suffix == ".txt") for cells in rows):
        return Format.MOT
    if all(sum(bool(NUMBER.fullmatch(cell)) for cell in cells) <= 2 for cells in rows):
        annotations = ava.read_ava(path)
        if annotations.rows.is_empty() and annotations.empty_keyframes.height:
            return Format.EXCLUSIONS
    return Format.AVA


def _is_pixel_track(cells: list[str]) -> bool:
    numbers = [float(cell.replace(",", ".")) for cell in cells[:6] if NUMBER.fullmatch(cell)]
    return len(numbers) == 6 and numbers != list(range(6)) and max(numbers[2:]) > ava.COORDINATE_RANGE[1]


def read_annotations(path: Path, sampling: Sampling, video_id: str | None = None) -> Annotations:
    """Any format that holds boxes, with the boxes clipped to the picture and repeated rows dropped.

    `video_id` names the movie of a MOT, CVAT or VIA file that covers just one.
    """
    match found := recognise(path):
        case Format.AVA:
            annotations = ava.read_ava(path)
            if annotations.rows.is_empty():
                raise BadInput(f"{path.name} holds no boxes.")
        case Format.MOT:
            annotations = mot.read_mot(path, sampling, video_id)
        case Format.CVAT:
            annotations = read_cvat(path, sampling, video_id)
        case Format.VIA:
            annotations = read_via(path, sampling, video_id)
        case Format.TUBE_PICKLE:
            annotations = action_tubes.read_tube_pickle(path, sampling)
        case Format.FRAME_TABLE:
            annotations = action_tubes.read_frame_table(path, sampling)
        case Format.FRAME_FOLDER:
            annotations = action_tubes.read_frame_folder(path, sampling)
        case _:
            raise BadInput(f"{path.name} holds no boxes: its format is {found}.")
    return _tidied(annotations)


def _tidied(annotations: Annotations) -> Annotations:
    clipped = annotations.rows.with_columns(pl.col(BOX).clip(0, 1))
    visible = clipped.filter(pl.col("x1") < pl.col("x2"), pl.col("y1") < pl.col("y2"))
    identity = [name for name in SCHEMA if name != "score"]
    distinct = visible.unique(identity, keep="first", maintain_order=True)
    notes = list(annotations.notes)
    if hidden := clipped.height - visible.height:
        notes.append(f"Left out {hidden:,} rows whose box has no area inside the picture.")
    if repeated := visible.height - distinct.height:
        notes.append(f"Left out {repeated:,} repeated rows.")
    return replace(annotations, rows=distinct.sort(KEYFRAME, maintain_order=True), notes=tuple(notes))
