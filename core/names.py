"""When two names are the same name, and when they nearly are."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence


def name_key(name: str) -> str:
    """Equal for names that differ only in case, kind of space, Unicode form or invisible characters."""
    if not name.isascii():
        # Unicode's compatibility caseless match: either step can undo the other, so both come twice.
        folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFD", name).casefold()).casefold()
        name = unicodedata.normalize("NFKC", "".join(c for c in folded if unicodedata.category(c) != "Cf"))
    return " ".join(name.lower().split())


def one_spelling(names: Iterable[str]) -> dict[str, str]:
    """For each name, the spelling that stands for it and all its equals."""
    first: dict[str, str] = {}
    return {name: first.setdefault(name_key(name), name) for name in sorted(set(names))}


def has_namesake(name: str, others: Iterable[str]) -> bool:
    return name_key(name) in map(name_key, others)


def near_names(name: str, others: Iterable[str], most: int = 3) -> list[str]:
    """Those of `others` that `name` may be a slip for, likeliest first. They are for a user to judge."""
    by_outline: dict[str, list[str]] = {}
    for other in others:
        by_outline.setdefault(_outline(other), []).append(other)
    outline = _outline(name)
    # In a numbered series, cam2 is the next camera and no slip for cam1.
    numbers = re.findall(r"\d+", outline)
    alike = [other for other in by_outline if re.findall(r"\d+", other) in (numbers, []) or not numbers]
    close = difflib.get_close_matches(outline, alike, most, cutoff=0.75)
    return [other for match in close for other in by_outline[match]][:most]


def _outline(name: str) -> str:
    """The words and numbers, without marks, punctuation or leading zeros."""
    bare = "".join(
        c for c in unicodedata.normalize("NFD", name_key(name)) if unicodedata.category(c)[0] != "M"
    )
    return " ".join(word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+", bare))


def first_few(things: Sequence[object], most: int) -> str:
    """Such as "a, b and 3 more"."""
    more = f" and {len(things) - most:,} more" if len(things) > most else ""
    return ", ".join(map(str, things[:most])) + more
