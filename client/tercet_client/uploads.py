"""Sends a video in pieces. After a broken connection, or in a later run, it carries on where it was."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from tercet_client.connection import Connection

PIECE_BYTES = 8 * 2**20
# A folder may hold notes and tables too. A file that is named outright may end in anything.
VIDEO_ENDINGS = {
    *(".3gp", ".264", ".265", ".asf", ".avi", ".dav", ".flv", ".h264", ".h265", ".m2ts", ".m4v", ".mkv"),
    *(".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv"),
}

PathLike = str | os.PathLike[str]


def existing(paths: Iterable[PathLike | Iterable[PathLike]]) -> list[Path]:
    """Paths, or lists of them. All are checked before anything is sent."""
    lists = ([given] if isinstance(given, str | os.PathLike) else given for given in paths)
    found = [Path(path).expanduser() for some in lists for path in some]
    for path in found:
        path.stat()
    return found


def videos_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    shown = (
        file for file in path.rglob("*") if not any(p.startswith(".") for p in file.relative_to(path).parts)
    )
    videos = sorted(file for file in shown if file.suffix.lower() in VIDEO_ENDINGS and file.is_file())
    if not videos:
        raise FileNotFoundError(f"{path} holds no videos.")
    return videos


def upload(connection: Connection, project_path: str, video: Path, placement: dict[str, str]) -> str:
    """Returns the upload's id."""
    size = video.stat().st_size
    announced = {"file_name": video.name, "size": size, "fingerprint": _fingerprint(video), **placement}
    state: dict[str, Any] = connection.json(
        "POST", f"{project_path}/uploads", repeatable=True, json=announced
    )
    address, received = f"{project_path}/uploads/{state['id']}", state["received"]
    bar = tqdm(desc=video.name, total=size, initial=received, unit="B", unit_scale=True, disable=None)
    with video.open("rb") as file, bar:
        while received < size:
            file.seek(received)
            if not (piece := file.read(min(PIECE_BYTES, size - received))):
                raise OSError(f"{video} became shorter while it was being sent.")
            received = connection.json("PUT", address, params={"offset": received}, data=piece)["received"]
            bar.update(received - bar.n)
    return str(state["id"])


def _fingerprint(video: Path) -> str:
    """Quick for a file of any size. One that was rewritten starts afresh."""
    with video.open("rb") as file:
        return hashlib.sha256(file.read(2**20) + str(video.stat().st_mtime_ns).encode()).hexdigest()
