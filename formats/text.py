"""Opening users' text files, and naming a place in one."""

import json
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

from core.errors import BadInput
from core.names import name_key

MAX_BRACKETS = 2_000_000


def bad_line(path: Path, line: int | None, cause: str) -> BadInput:
    return BadInput(f"{path.name}: {cause}" if line is None else f"{path.name}, line {line}: {cause}")


def not_text(path: Path) -> BadInput:
    return BadInput(f"{path.name} is not UTF-8 text. Save it again as CSV or plain text, in UTF-8.")


def shown(value: object) -> str:
    """A user's value, short and printable enough to quote in a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:60] + "…")


@lru_cache(maxsize=1000)
def plain_name(text: str) -> str:
    """What `Video ID`, `video_id` and `videoId` have in common."""
    return "".join(c for c in name_key(text) if unicodedata.category(c)[0] in "LMN")


def standard_text(text: str) -> str:
    """One kind of line end, and one way to spell an accented letter."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig", newline="\n") as stream:
            yield stream
    except UnicodeDecodeError:
        raise not_text(path) from None


def read_text(path: Path, max_megabytes: int) -> str:
    limit = max_megabytes * 2**20
    with open_text(path) as stream:
        text = stream.read(limit + 1)
    if len(text) > limit:
        raise BadInput(f"{path.name} is larger than {max_megabytes} MB, the limit for this kind of file.")
    return standard_text(text)


def read_json(path: Path, max_megabytes: int, kind: str) -> Any:
    """It is parsed whole, into ten times its size. Brackets alone would take several times that again."""
    text = read_text(path, max_megabytes)
    if text.count("{") + text.count("[") > MAX_BRACKETS:
        raise BadInput(
            f"{path.name} has more than {MAX_BRACKETS:,} lists and objects, the limit for {kind}. "
            "Import it in parts."
        )
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise bad_line(path, error.lineno, f"this is not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise BadInput(f"{path.name} is nested too deeply, or has too long a number, to be read.") from None
