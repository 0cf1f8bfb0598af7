"""Examines the videos that are to be added, and says where each should go."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import BadInput
from core.names import name_key
from formats.video_ids import video_id
from movies.columns import Cells
from movies.lists import Row
from movies.models import Split
from movies.new_movie import Placement
from movies.video_paths import examine, video_files
from movies.windows import parse_window

if TYPE_CHECKING:
    from movies.probing import VideoInfo

logger = logging.getLogger(__name__)

SPLIT_NAMES = {split.value: split for split in Split} | {split.label: split for split in Split}
SPLIT_NAMES |= {"valid": Split.VAL, "testing": Split.TEST}


@dataclass(frozen=True)
class Found:
    path: Path
    info: "VideoInfo"
    placement: Placement
    cells: Cells = field(default_factory=dict)


@dataclass(frozen=True)
class Filters:
    min_seconds: float = 0
    max_seconds: float = float("inf")
    min_side: int = 0
    orientation: str | None = None

    def objection(self, info: "VideoInfo") -> str:
        seconds = None if info.duration_ms is None else info.duration_ms / 1000
        if seconds is not None and not self.min_seconds <= seconds <= self.max_seconds:
            return f"it is {seconds:g} s long"
        if min(info.width, info.height) < self.min_side:
            return f"it is {info.width}×{info.height}"
        orientation = "portrait" if info.height > info.width else "landscape"
        return f"it is {orientation}" if self.orientation not in (None, orientation) else ""


def find_videos(
    paths: Iterable[Path], placement: Placement | None = None, tell: Callable[[str], object] = logger.warning
) -> list[Found]:
    """Examines every file before any is added, so that one bad file changes nothing.

    `tell` gets a sentence for each kind of thing that is passed over in a folder.
    """
    found, faults = [], []
    for path in dict.fromkeys(video_files(paths, tell)):
        try:
            found.append(Found(path, examine(path), placement or Placement()))
        except BadInput as error:
            faults.append(str(error))
    if faults:
        raise BadInput("\n".join([*faults[:20], "Nothing was added."]))
    return found


def placed_by_list(found: Sequence[Found], rows: Sequence[Row]) -> tuple[list[Found], list[Row]]:
    """The videos that a list names, each with what its row says, and the rows that name none of them."""
    by_name: dict[str, list[Found]] = {}
    for video in found:
        tails = ("/".join(video.path.parts[-depth:]) for depth in range(1, len(video.path.parts) + 1))
        names = (*tails, video.path.stem, video_id(video.path.name))
        for name in {name_key(name) for name in names}:
            by_name.setdefault(name, []).append(video)

    placed: dict[Path, Found] = {}
    others = []
    for row in rows:
        matches = by_name.get(name_key(row.file.replace("\\", "/").removeprefix("./")), [])
        if not matches:
            others.append(row)
            continue
        with row.blamed():
            if len(matches) > 1:
                raise BadInput(f"{len(matches)} of the videos given match “{row.file}”.")
            video = replace(matches[0], placement=_placement(row, matches[0].placement), cells=row.cells)
            if placed.setdefault(video.path, video) != video:
                raise BadInput(f"“{row.file}” is listed twice, differently.")
    return list(placed.values()), others


def _placement(row: Row, default: Placement) -> Placement:
    if row.split and row.split.lower() not in SPLIT_NAMES:
        raise BadInput(f"the split “{row.split}” is not train, val or test.")
    return Placement(
        SPLIT_NAMES[row.split.lower()] if row.split else default.split,
        row.group or default.group,
        parse_window(row.window) if row.window else default.window,
    )
