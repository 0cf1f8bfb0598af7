"""The formats of export. Each has a module of its name here, whose `files` function makes it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

SUMS = "SHA256SUMS"
SUMS_HEADING = "# Exported by Tercet. A later export to this folder replaces these files."


class File(NamedTuple):
    name: str  # its path within the export
    chunks: Iterable[bytes]  # made only as they are read


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    description: str
    # The file of a split that can be had on its own, for "{split}".
    table: str = ""
    is_bundle: bool = False


FORMATS = {
    entry.name: entry
    for entry in (
        Format(
            "ava",
            "AVA CSV",
            "A file for each split, with person ids, the label map and the excluded timestamps.",
            table="{split}.csv",
        ),
        Format(
            "kinetics",
            "AVA-Kinetics style",
            "Seven columns and fractional seconds, with a row for each keyframe found empty.",
            table="{split}.csv",
        ),
        Format(
            "votes",
            "Raw votes",
            "Every proposal, vote and review, settled or not, with annotators as pseudonyms.",
            table="{split}_votes.csv",
        ),
    )
}
