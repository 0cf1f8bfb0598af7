"""The videos among some files and folders. It imports no Django, so commands on plain files can use it."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import BadInput
from core.names import first_few
from formats.video_ids import VIDEO_SUFFIX

if TYPE_CHECKING:
    from movies.probing import VideoInfo

MOST_NAMED = 10  # of one kind of file that is passed over: a folder may hold thousands of pictures


def examine(path: Path) -> "VideoInfo":
    from movies.probing import probe

    try:
        return probe(path)
    except BadInput as error:
        raise BadInput(f"{path.name}: {error}") from error


def passed_over(names: Sequence[str], why: str) -> str:
    return f"Passed over {first_few(names, MOST_NAMED)}: {why}."


def video_files(paths: Iterable[Path], tell: Callable[[str], object]) -> Iterator[Path]:
    """Each file, and the videos at any depth in each folder."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        sorted_out = defaultdict(list)
        for entry, objection in _entries(path):
            sorted_out[objection].append(entry)
        videos = sorted_out.pop("", [])
        for why, entries in sorted_out.items():
            tell(passed_over([str(entry.relative_to(path)) for entry in entries], why))
        if not videos:
            raise BadInput(f"There are no video files in {path}.")
        yield from videos


def _entries(folder: Path) -> Iterator[tuple[Path, str]]:
    """All that lies in it, each with why it is passed over, if it is."""
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("."):
            yield entry, "hidden"
        elif entry.is_file():
            known = VIDEO_SUFFIX.fullmatch(entry.suffix)
            kind = f"{entry.suffix.lower()} is not a video's suffix" if entry.suffix else "no suffix"
            yield entry, "" if known else f"{kind} (a file given by name is tried all the same)"
        elif not entry.is_dir():
            yield entry, "a broken link, or no ordinary file"
        elif entry.is_symlink():
            yield entry, "a link to a folder, which is followed only if given by name"
        elif not os.access(entry, os.R_OK | os.X_OK):
            yield entry, "no permission to read the folder"
        else:
            yield from _entries(entry)
