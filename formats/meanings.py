"""What an import takes each part of its files for, and the user's corrections to that."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from math import isfinite
from pathlib import Path
from typing import Any

from core.errors import BadInput
from core.names import near_names
from core.subjects import PERSON
from formats.text import not_text, shown

NOTHING = ""  # the part is left out
UNSURE = "?"  # the user has to say
MOST_LISTED = 100  # of each kind


class Kind(StrEnum):
    """Each value is also the shell's option."""

    VIDEO = "video"
    COLUMN = "column"
    CLASS = "class"
    ATTRIBUTE = "attribute"
    TIER = "tier"
    INDIVIDUAL = "individual"
    ACTION = "action"
    SETTING = "setting"


# By kind, and then by the part's name.
Corrections = Mapping[str, Mapping[str, str]]


@dataclass(slots=True)
class Meaning:
    kind: Kind
    name: str
    default: str
    taken: str
    # None are listed for the project's movies and actions, or where a number is to be typed.
    options: Sequence[str] = ()
    example: str = ""
    # Set for a video id or an action that the project lacks.
    is_new: bool = False
    near: Sequence[str] = ()


class Meanings:
    """Readers ask it about each part. It keeps the answers, so they can be shown even after a refusal."""

    def __init__(self, corrections: Corrections | None = None) -> None:
        self.corrections = corrections or {}
        self.subject = PERSON  # the project's, which tells the classes to keep
        self.parts: dict[Kind, dict[str, Meaning]] = {kind: {} for kind in Kind}

    def take(
        self, path: Path, kind: Kind, name: str, default: str, options: Sequence[str] = (), example: str = ""
    ) -> Meaning:
        """Files share a part of one name, unless they would take it for different things."""
        if "\0" in name + default + example:
            raise not_text(path)
        parts, corrections = self.parts[kind], self.corrections.get(kind, {})
        taken = corrections.get(name, default)
        if name in parts and parts[name].default != default:
            name = f"{name} in {path.name}"
            taken = corrections.get(name, default if kind == Kind.COLUMN else taken)
        meaning = Meaning(kind, name, default, taken, options, example[:60])
        parts.setdefault(name, meaning)
        if options and taken != default and taken not in options:
            choices = ", ".join(option or "nothing" for option in options)
            raise BadInput(f"The {kind} {shown(name)} cannot be {shown(taken)}. Choose from: {choices}.")
        return meaning

    def choice(self, path: Path, setting: str, default: str, options: Sequence[str], doubt: str) -> str:
        """Refuses the file, saying what is in `doubt`, while the setting is UNSURE."""
        meaning = self.take(path, Kind.SETTING, setting, default, options)
        if meaning.taken == UNSURE:
            how = how_to_correct(Kind.SETTING, meaning.name, options[0])
            raise BadInput(f"{path.name}: {doubt}. Say which {how} or ={options[1]}.")
        return meaning.taken

    def number(self, path: Path, setting: str, default: float | str) -> float:
        taken = self.take(path, Kind.SETTING, setting, str(default)).taken
        try:
            number = float(taken.replace(",", "."))
        except ValueError:
            number = float("nan")
        if not isfinite(number) or abs(number) > 2**31:
            raise BadInput(f"The setting {setting} should be a number, not {shown(taken)}.")
        return number

    def listed(self) -> list[dict[str, Any]]:
        """For the preview. Of the movies and actions, those that may need a correction come first."""
        listed = []
        for kind, parts in self.parts.items():
            meanings = list(parts.values())
            if kind in (Kind.VIDEO, Kind.ACTION):
                meanings.sort(
                    key=lambda m: (m.taken != UNSURE, not m.near, not m.is_new, m.taken == m.default)
                )
            elif kind == Kind.SETTING:
                meanings.sort(key=lambda m: " of " in m.name)  # those of single movies may be many
            listed += [asdict(meaning) for meaning in meanings[:MOST_LISTED]]
        return listed

    def unused(self) -> list[str]:
        """A sentence for each correction that names no part of the files."""
        return [
            f"The files have no {kind} {shown(name)} to correct."
            + "".join(f" They have {shown(near)}." for near in near_names(name, parts, most=1))
            for kind, parts in self.parts.items()
            for name in self.corrections.get(kind, {})
            if name not in parts
        ]


def how_to_correct(kind: Kind, name: str, value: str) -> str:
    return f"on the import's page, or with --{kind} {shlex.quote(f'{name[:60]}={value}')}"
