"""The formats of export.

Each has a module of its name here. Its `files` takes a dataset and splits, or for a trainer a Bundle.
A module's `check`, if it has one, runs first: it refuses what cannot be exported, or returns notes.
The tables of results share the module `tables`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from core.errors import BadInput
from formats.video_ids import is_safe_name

CROISSANT = "croissant.json"
SUMS = "SHA256SUMS"
SUMS_HEADING = "# Exported by Tercet. A later export to this folder replaces these files."


class File(NamedTuple):
    name: str  # its path within the export
    chunks: Iterable[bytes]  # made only as they are read


def check_folder_name(movie_name: str) -> None:
    if not is_safe_name(movie_name):
        raise BadInput(f"“{movie_name}” cannot be the name of a folder. Rename that movie in the admin.")


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    description: str
    # The file of a split that can be had on its own, for "{split}".
    table: str = ""
    is_bundle: bool = False
    # A label that it does not list for a person looks absent.
    is_ava_style: bool = True
    # One table with headers and names, for all splits, as CSV or Parquet.
    is_results: bool = False
    # Whether an AVA-style format can keep the model's labels apart from people's.
    marks_model: bool = True

    @property
    def offers_model_labels(self) -> bool:
        return self.is_ava_style and self.marks_model


FORMATS = {
    entry.name: entry
    for entry in (
        Format(
            "bouts",
            "Bouts",
            "A row for each bout: who did what, with its start, end and duration.",
            is_ava_style=False,
            is_results=True,
        ),
        Format(
            "budget",
            "Time budget",
            "For each individual and label: seconds, share of the time in view, and number of bouts.",
            is_ava_style=False,
            is_results=True,
        ),
        Format(
            "corrected",
            "Corrected budget",
            "Budgets corrected by the assistant's checks, with intervals, for everyone and by group.",
            is_ava_style=False,
            is_results=True,
        ),
        Format(
            "table",
            "Every label",
            "A row for each label of each individual on each keyframe, by name.",
            is_ava_style=False,
            is_results=True,
        ),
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
            "mot",
            "MOT tracks",
            "Each movie's tracks in pixels, without actions.",
            is_ava_style=False,
        ),
        Format(
            "coco",
            "COCO with stills",
            "Each keyframe's picture, with a box for each label. FiftyOne opens it.",
            marks_model=False,
        ),
        Format(
            "cvat",
            "CVAT for video",
            "Each movie's tracks, with labels as attributes, to carry on in CVAT.",
            marks_model=False,
        ),
        Format(
            "slowfast",
            "SlowFast bundle",
            "Annotations, frame lists, side files and a config, ready for training.",
            is_bundle=True,
        ),
        Format(
            "mmaction2",
            "MMAction2 bundle",
            "Annotations, proposals, side files and a config, ready for training.",
            is_bundle=True,
        ),
        Format(
            "torch",
            "For a torch Dataset",
            "What Tercet's ClipDataset needs to give clips, boxes and labels from your copy of the videos.",
            is_ava_style=False,
        ),
        Format(
            "votes",
            "Raw votes",
            "Every proposal, vote and review, settled or not, with annotators as pseudonyms.",
            table="{split}_votes.csv",
            is_ava_style=False,
        ),
    )
}
