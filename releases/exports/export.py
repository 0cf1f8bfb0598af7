"""One export: which files it has, and what to tell the user who asked for it."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from itertools import chain

from core.errors import BadInput
from movies.models import Split
from projects.models import Project
from releases.dataset import Dataset, WithModelLabels, open_dataset
from releases.datasheet import DATASHEET, datasheet
from releases.exports.bundles import Bundle
from releases.exports.catalogue import FORMATS, SUMS, SUMS_HEADING, File, Format
from releases.exports.frames import Frames
from releases.exports.tables import ResultsTable
from releases.model_labels import MODEL_FILE, share_in_words, silence_in_words
from releases.models import Release
from releases.summary import contents, late_label_notes

READ_BYTES = 2**20


@dataclass(frozen=True)
class Export:
    dataset: Dataset
    format: Format
    splits: list[str]
    own_files: Iterator[File]
    notes: list[str]
    frames: Frames | None = None
    results: ResultsTable | None = None
    with_model: bool = False

    def files(self) -> Iterator[File]:
        """Each must be read to its end before the next."""
        sheet = [File(DATASHEET, [datasheet(self.dataset).encode()])] if self.dataset.release else []
        return with_sums(chain(sheet, self.own_files, self.frames.files() if self.frames else ()))

    def table(self, suffix: str = "csv") -> File:
        """A table of results, or the one file of the one split."""
        if self.results:
            return self.results.file(suffix)
        if suffix != "csv":
            raise BadInput("Only the table, bouts, budget and corrected formats come as Parquet.")
        if not self.format.table:
            raise BadInput(f"The {self.format.name} format has several files: export a folder or a zip.")
        if self.with_model:
            raise BadInput("The model's labels have a file of their own: export a folder or a zip.")
        if len(self.splits) != 1:
            raise BadInput(f"One CSV file holds one split. Choose from: {', '.join(self.splits)}.")
        wanted = self.format.table.format(split=self.splits[0])
        return next(file for file in self.own_files if file.name == wanted)


@contextmanager
def open_export(
    project: Project,
    release: Release | None,
    format_name: str,
    split: str | None = None,
    with_frames: bool = False,
    with_model: bool = False,
    with_notes: bool = True,
) -> Iterator[Export]:
    """Raises BadInput here, before any file is made, if the export cannot be.

    Annotators write their notes for admins, and a note can give away who is behind a pseudonym.
    """
    chosen = FORMATS[format_name]
    if with_frames and not chosen.is_bundle:
        raise BadInput("Frames come only with a SlowFast or MMAction2 bundle.")
    if with_model and not (chosen.offers_model_labels or chosen.is_results):
        raise BadInput(f"The {chosen.name} format has no place for the model's labels.")
    with open_dataset(project, release, with_votes=format_name == "votes") as dataset:
        splits = [name for name in dataset.manifest.counts if split in (None, name)]
        if not splits:
            where = f" in the {Split(split).label} split" if split else ""
            raise BadInput(f"There is nothing to export: {release or project} has no movies{where}.")
        if chosen.is_results:
            table = ResultsTable(dataset, format_name, split)
            yield Export(dataset, chosen, splits, iter([table.file("csv")]), table.notes(), results=table)
            return
        maker = import_module(f"releases.exports.{format_name}")
        shown = dataset.for_ava_files(splits) if chosen.is_ava_style else dataset
        notes = contents(shown.manifest, splits)
        notes += late_label_notes(dataset.manifest, splits) if chosen.is_ava_style else []
        frames = None
        if with_model:
            check_model_labels(dataset, splits)
            notes += _model_notes(dataset, chosen)
        elif dataset.manifest.model and chosen.is_ava_style and Split.TRAIN in splits:
            notes.append("The model's labels are left out, as they were not asked for.")
        if chosen.is_bundle:
            bundle = Bundle(WithModelLabels(dataset) if with_model else shown, splits, maker.TRAINER)
            files = chain(bundle.files(), maker.files(bundle))
            notes += bundle.notes()
            frames = Frames(project, bundle) if with_frames else None
        elif format_name == "votes":
            files = maker.files(shown, splits, with_notes)
            notes += maker.check(shown, splits)
        else:
            files = maker.files(shown, splits, with_model=True) if with_model else maker.files(shown, splits)
            notes += maker.check(shown, splits) if hasattr(maker, "check") else []
        yield Export(dataset, chosen, splits, files, notes, frames, with_model=with_model)


def check_model_labels(dataset: Dataset, splits: list[str]) -> None:
    if not dataset.manifest.model:
        raise BadInput(f"{dataset.release or 'The project'} has no labels by the assistant's model.")
    if Split.TRAIN not in splits:
        raise BadInput(
            "The model's labels are never given for validation or test. Choose the training split."
        )


def _model_notes(dataset: Dataset, chosen: Format) -> list[str]:
    where = "marked in keyframes.csv" if chosen.is_bundle else f"in {MODEL_FILE}"
    return [
        share_in_words(dataset.manifest),
        f"They are added, {where}.",
        *silence_in_words(dataset.manifest),
    ]


def with_sums(files: Iterable[File]) -> Iterator[File]:
    """Adds the list that `sha256sum -c` checks. With frames it can have millions of lines."""
    with tempfile.SpooledTemporaryFile(READ_BYTES) as sums:

        def summed(file: File) -> Iterator[bytes]:
            digest = hashlib.sha256()
            for chunk in file.chunks:
                digest.update(chunk)
                yield chunk
            sums.write(f"{digest.hexdigest()}  {file.name}\n".encode())

        sums.write(f"{SUMS_HEADING}\n".encode())
        for file in files:
            yield File(file.name, summed(file))
        sums.seek(0)
        yield File(SUMS, iter(lambda: sums.read(READ_BYTES), b""))
