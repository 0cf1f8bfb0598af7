"""One export: which files it has, and what to tell the person who asked for it."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module

from formats.errors import BadInput
from movies.models import Split
from projects.models import Project
from releases.dataset import Dataset, open_dataset
from releases.exporting.catalogue import FORMATS, SUMS, SUMS_HEADING, File, Format
from releases.models import Release
from releases.summary import contents


@dataclass(frozen=True)
class Export:
    dataset: Dataset
    format: Format
    splits: list[str]

    def notes(self) -> list[str]:
        return contents([self.dataset.manifest.counts[split] for split in self.splits])

    def files(self) -> Iterator[File]:
        """Each must be read to its end before the next. Whatever would stop the export is raised at once."""
        return _with_sums(self._own_files())

    def table(self) -> File:
        """The one file of the one split."""
        if not self.format.table:
            raise BadInput(
                f"The {self.format.name} format has several files. Export it as a folder or a zip."
            )
        if len(self.splits) != 1:
            raise BadInput(f"One CSV file holds one split. Choose from: {', '.join(self.splits)}.")
        wanted = self.format.table.format(split=self.splits[0])
        return next(file for file in self._own_files() if file.name == wanted)

    def _own_files(self) -> list[File]:
        module = import_module(f"releases.exporting.{self.format.name}")
        return list(module.files(self.dataset, self.splits))


@contextmanager
def open_export(
    project: Project, release: Release | None, format_name: str, split: str | None = None
) -> Iterator[Export]:
    with open_dataset(project, release, with_votes=format_name == "votes") as dataset:
        splits = [name for name in dataset.manifest.counts if split in (None, name)]
        if not splits:
            where = f" in the {Split(split).label} split" if split else ""
            raise BadInput(f"There is nothing to export: {release or project} has no movies{where}.")
        yield Export(dataset, FORMATS[format_name], splits)


def _with_sums(files: Iterable[File]) -> Iterator[File]:
    """Adds the list that `sha256sum -c` checks."""
    lines = [f"{SUMS_HEADING}\n".encode()]

    def summed(file: File) -> Iterator[bytes]:
        digest = hashlib.sha256()
        for chunk in file.chunks:
            digest.update(chunk)
            yield chunk
        lines.append(f"{digest.hexdigest()}  {file.name}\n".encode())

    for file in files:
        yield File(file.name, summed(file))
    yield File(SUMS, lines)
