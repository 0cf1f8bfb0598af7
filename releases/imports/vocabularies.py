"""Which labels an import's files were about, so that the others do not count as absent there."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
from django.db.models import Exists, Max, OuterRef, Q

from annotation.models import ImportedStretch, ImportedVocabulary
from consensus.models import Truth
from core.names import name_key
from db.bulk import insert_rows
from detection.models import Box
from formats.meanings import UNSURE, Kind, Meanings, how_to_correct
from pipeline.project_settings import vocabulary_in_use
from projects.models import Label, Project
from projects.vocabulary import ava_labels
from releases.imports.report import named

SETTING, SAME, SEPARATE = "vocabulary", "same", "separate"
# By movie, the times of its first and last keyframe.
Stretches = dict[str, tuple[int, int]]


@dataclass
class FileVocabulary:
    """It is filled in as the files are read. Labels go by number."""

    used: set[int] = field(default_factory=set)
    declared: set[str] = field(default_factory=set)  # by `name_key`
    # Some file has a label that nothing declared: by name, or by an id of the project's.
    has_loose_names: bool = False
    has_loose_ids: bool = False
    actors_only: bool = False
    # Whether files that declare nothing, these or earlier ones, share the vocabulary.
    is_shared: bool = True

    @property
    def is_declared(self) -> bool:
        return not (self.has_loose_names or self.has_loose_ids)

    def add(self, labels: Mapping[int, str], declared: Iterable[str], by_name: bool) -> None:
        """Of one file: the labels that it has, and the names that it declares."""
        self.used |= labels.keys()
        self.declared |= set(map(name_key, declared))
        if not all(_lists(self.declared, name) for name in labels.values()):
            self.has_loose_names |= by_name
            self.has_loose_ids |= not by_name

    def decide(self, project: Project, new: Mapping[int, str], meanings: Meanings, path: Path) -> list[str]:
        """A few new labels among known ones are rare behaviours. More may be another dataset's."""
        affects_earlier = bool(new) and _has_open_imports(project)
        in_doubt = affects_earlier or (new and self.has_loose_names and vocabulary_in_use(project))
        if not (in_doubt or SETTING in meanings.corrections.get(Kind.SETTING, {})):
            return []
        labels = named(new.values())
        doubt = (
            f"the project lacks {labels}. With the same vocabulary, a label that an import lacks did not "
            "occur there. With a separate one, nobody looked for it"
        )
        usual = SAME if len(new) <= len(self.used - new.keys()) else UNSURE
        self.is_shared = meanings.choice(path, SETTING, usual, [SAME, SEPARATE], doubt) == SAME
        if not (affects_earlier and self.is_shared):
            return []
        return [
            f"Took it that {labels} did not occur in earlier imports that declared no vocabulary. "
            f"If nobody looked for that, say so {how_to_correct(Kind.SETTING, SETTING, SEPARATE)}."
        ]


def _lists(keys: Collection[str], name: str) -> bool:
    """A BORIS modifier, as in "groom: head", comes with its behaviour."""
    return name_key(name) in keys or name_key(name.partition(": ")[0]) in keys


def _has_open_imports(project: Project) -> bool:
    """Those of version 0.1.0 left no record."""
    recorded = ImportedStretch.objects.filter(movie=OuterRef("box__movie"))
    unrecorded = Truth.objects.filter(~Exists(recorded), label__project=project, source="import")
    return project.imported_vocabularies.filter(closed=False).exists() or unrecorded.exists()


def stretches_of(keyframes: pl.DataFrame) -> Stretches:
    spans = keyframes.group_by("video_id").agg(first=pl.min("time_ms"), last=pl.max("time_ms"))
    return {name: (first, last) for name, first, last in spans.iter_rows()}


def tell_earlier_imports(project: Project, files: FileVocabulary, new: Collection[int]) -> None:
    """Of the new labels, before the import's boxes have joined the project."""
    added = project.labels.filter(number__in=new)
    labels, kin = list(added), _kin(project, files.used.difference(new)) if files.is_shared else []
    for earlier in project.imported_vocabularies.all() if labels else ():
        shares = earlier in kin and not earlier.closed
        if more := [label.pk for label in labels if shares or _lists(earlier.names, label.name)]:
            earlier.labels += more
            earlier.save(update_fields=["labels"])
    if not files.is_shared:
        imported = Box.objects.filter(movie__project=project, origin=Box.Origin.IMPORT)
        added.update(added_after_box=imported.aggregate(last=Max("pk", default=0))["last"])


def _kin(project: Project, numbers: Collection[int]) -> list[ImportedVocabulary]:
    """The earlier imports that were about all of these labels, or else all."""
    ids = set(project.labels.filter(number__in=numbers).values_list("pk", flat=True))
    earlier = list(project.imported_vocabularies.all())
    return [one for one in earlier if ids.issubset(one.labels)] or earlier


def record(project: Project, files: FileVocabulary, new: Collection[int], stretches: Stretches) -> None:
    """Once the import's movies and labels are the project's."""
    if not (files.used and stretches):
        return
    labels = list(project.labels.all())
    asked = {label.pk for label in labels if label.number in files.used or _lists(files.declared, label.name)}
    if files.is_shared and not files.is_declared:  # all but what belongs to another dataset
        ours = {pk for one in _kin(project, files.used.difference(new)) for pk in one.labels}
        theirs = {pk for one in project.imported_vocabularies.all() for pk in one.labels}
        asked |= {label.pk for label in labels} - (theirs - ours)
    vocabulary = project.imported_vocabularies.create(
        labels=[],
        names=sorted(files.declared),
        closed=not files.has_loose_names,
        actors_only=files.actors_only,
    )
    movies = dict(project.movies.values_list("name", "pk"))
    rows = [(vocabulary.pk, movies[name], *times) for name, times in stretches.items() if name in movies]
    insert_rows(ImportedStretch._meta.db_table, ["vocabulary_id", "movie_id", "first_ms", "last_ms"], rows)
    others = [label for label in labels if label.pk not in asked]
    vocabulary.labels = sorted(asked | _taken_for_asked(vocabulary, others))
    vocabulary.save(update_fields=["labels"])


def _taken_for_asked(vocabulary: ImportedVocabulary, labels: list[Label]) -> set[int]:
    """Those that an earlier import gave in the same movies, and AVA's while they are only the default."""
    if not labels:
        return set()
    stock = {(label.number, label.name) for label in ava_labels()}
    truth = Truth.objects.filter(label=OuterRef("pk"))
    here = truth.filter(source="import", box__movie__in=vocabulary.stretches.values("movie"))
    idle = Q(~Exists(truth), pk__in=[label.pk for label in labels if (label.number, label.name) in stock])
    found = Label.objects.filter(idle | Exists(here), pk__in=[label.pk for label in labels])
    return set(found.values_list("pk", flat=True))
