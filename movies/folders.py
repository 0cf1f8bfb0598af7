"""Finds the videos among files and folders, and where each should go."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from formats.errors import BadInput
from movies.adding import Placement, examine, video_id
from movies.models import Split
from movies.windows import parse_window

if TYPE_CHECKING:
    from movies.probing import VideoInfo

VIDEO_SUFFIX = re.compile(
    r"\.(3g[2p]|asf|avi|dv|flv|m2ts|m4v|mkv|mo[dv]|mp4|mpe?g|m?ts|mxf|ogv|vob|webm|wmv)", re.IGNORECASE
)
SPLIT_NAMES = {split.value: split for split in Split} | {split.label: split for split in Split}
SPLIT_NAMES |= {"valid": Split.VAL, "testing": Split.TEST}


@dataclass(frozen=True)
class Found:
    path: Path
    info: "VideoInfo"
    placement: Placement


@dataclass(frozen=True)
class Filters:
    min_seconds: float = 0
    max_seconds: float = float("inf")
    min_side: int = 0
    orientation: str | None = None

    def objection(self, info: "VideoInfo") -> str:
        if (
            info.duration_ms is not None
            and not self.min_seconds <= info.duration_ms / 1000 <= self.max_seconds
        ):
            return f"it is {info.duration_ms / 1000:g} s long"
        if min(info.width, info.height) < self.min_side:
            return f"it is {info.width}×{info.height}"
        orientation = "portrait" if info.height > info.width else "landscape"
        return f"it is {orientation}" if self.orientation not in (None, orientation) else ""


def find_videos(paths: Iterable[Path], placement: Placement | None = None) -> list[Found]:
    """Examines every file before any is added, so that one bad file changes nothing."""
    found, faults = [], []
    for path in dict.fromkeys(_files(paths)):
        try:
            found.append(Found(path, examine(path), placement or Placement()))
        except BadInput as error:
            faults.append(str(error))
    if faults:
        raise BadInput("\n".join([*faults[:20], "Nothing was added."]))
    return found


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        inside = [
            file
            for file in sorted(path.rglob("*"))
            if VIDEO_SUFFIX.fullmatch(file.suffix)
            and file.is_file()
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
        ]
        if not inside:
            raise BadInput(f"There are no video files in {path}.")
        yield from inside


def placed_by_list(found: Sequence[Found], listing: Path) -> list[Found]:
    """The videos that a CSV names, each with the split, group and window in its row."""
    from formats.table import Column, read_table
    from formats.text import bad_line

    rows = read_table(
        listing,
        [
            Column(
                "file",
                aliases=("video", "movie", "name", "path", "filename", "file_name", "video_id", "clip"),
            ),
            *(Column(name, required=False) for name in ("split", "group", "window")),
        ],
    )
    if rows.is_empty():
        raise BadInput(f"{listing.name} lists no videos.")
    by_name: dict[str, list[Found]] = {}
    for video in found:
        tails = ("/".join(video.path.parts[-depth:]) for depth in range(1, len(video.path.parts) + 1))
        names = (*tails, video.path.stem, video_id(video.path.name))
        # macOS may spell a file's accents differently from the list.
        for name in {unicodedata.normalize("NFC", name).casefold() for name in names}:
            by_name.setdefault(name, []).append(video)

    placed: dict[Path, Found] = {}
    for row in rows.iter_rows(named=True):
        try:
            matches = by_name.get(row["file"].replace("\\", "/").removeprefix("./").casefold(), [])
            if len(matches) != 1:
                raise BadInput(f"{len(matches) or 'none'} of the videos given match “{row['file']}”.")
            video = replace(matches[0], placement=_placement(row, matches[0].placement))
            if placed.setdefault(video.path, video) != video:
                raise BadInput(f"“{row['file']}” is listed twice, differently.")
        except BadInput as error:
            raise bad_line(listing, row["line"], str(error)) from error
    return list(placed.values())


def _placement(row: dict[str, str], default: Placement) -> Placement:
    if row["split"] and row["split"].lower() not in SPLIT_NAMES:
        raise BadInput(f"the split “{row['split']}” is not train, val or test.")
    return Placement(
        SPLIT_NAMES[row["split"].lower()] if row["split"] else default.split,
        row["group"] or default.group,
        parse_window(row["window"]) if row["window"] else default.window,
    )
