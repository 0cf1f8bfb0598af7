"""Matches a file's labels and video ids with the project's."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import polars as pl

from core.errors import BadInput
from core.names import name_key, near_names
from formats.annotations import Annotations
from formats.label_lists import read_vocabulary
from formats.labelmap import LABEL_TYPES
from formats.meanings import MOST_LISTED, NOTHING, UNSURE, Kind, Meanings, how_to_correct
from formats.spans import Spans, Term
from formats.table import refuse
from formats.terms import is_denial
from formats.text import shown
from formats.video_ids import VIDEO_SUFFIX, MovieIndex, is_safe_name, safe_name, without_folders
from movies.models import Movie
from projects.models import SHORTCUTS, Project
from projects.vocabulary import MOST_LABELS, NewLabel, ava_labels
from releases.imports.report import named
from releases.imports.vocabularies import FileVocabulary

LONGEST_NAME = 200
MOST_COMPARISONS = 200_000  # of names, in looking for near matches


class LabelNames:
    """The project's vocabulary, and what the files add to it."""

    def __init__(self, project: Project | None, meanings: Meanings) -> None:
        self._project, self._meanings, self.files = project, meanings, FileVocabulary()
        self.names = dict(project.labels.values_list("number", "name")) if project else {}
        self.new: list[NewLabel] = []
        self.notes: list[str] = []
        self._terms: dict[int, Term] = {}
        self._free_keys = set(SHORTCUTS) - set(
            project.labels.values_list("shortcut", flat=True) if project else ()
        )
        self._numbers = {name_key(name): number for number, name in self.names.items()}
        # Version 0.1.0 could store two labels with one key.
        self._numbers |= {name: number for number, name in self.names.items()}
        # A new project that takes AVA's classes gets their groups and shortcuts too.
        self._ava = {} if project else {(label.number, label.name): label for label in ava_labels()}

    def read_map(self, path: Path) -> None:
        for label in read_vocabulary(path):
            self.files.add({label.id: label.name}, [label.name], by_name=False)
            if name_key(self.names.get(label.id, "")) == name_key(label.name):
                continue
            number = self.find(label.name)
            if number is not None or label.id in self.names:
                taken = label.id if number is None else number
                raise BadInput(
                    f"{path.name} has {shown(label.name)} as id {label.id}, but the vocabulary has "
                    f"{shown(self.names[taken])} as id {taken}. Make them agree, or choose {path.name} "
                    "as the vocabulary's file, in a new project or under Vocabulary › Replace it all."
                )
            new = self._ava.get((label.id, label.name)) or NewLabel(label.name, number=label.id)
            group = label.group.capitalize() if label.group in LABEL_TYPES else label.group
            self._add(replace(new, group=group or new.group))

    def numbered(self, path: Path, annotations: Annotations) -> pl.DataFrame:
        """The rows, with the project's ids."""
        action, rows, names = pl.col("action_id"), annotations.rows, annotations.label_names
        used = sorted(names or rows["action_id"].drop_nulls().unique())
        if used and not names:
            self.default_to_ava()
        numbers: dict[int, int | None] = {}
        for own in used:
            number = self.find(names[own]) if names else own
            if number is None:
                default = NOTHING if is_denial(names[own]) else names[own]
            else:
                default = self.names.get(number, UNSURE)
            meaning = self._meanings.take(path, Kind.ACTION, names.get(own, str(own)), default)
            if meaning.taken == NOTHING:
                numbers[own] = None
            elif meaning.taken == default and number in self.names:
                numbers[own] = number
            elif meaning.taken != UNSURE or names:
                meaning.is_new = self.find(meaning.taken) is None
                numbers[own] = self._number_of(meaning.taken)
        if unknown := [own for own in used if own not in numbers]:
            cause = "the action id {action_id} is not in the vocabulary. Import its label map with the file."
            faulty = rows.filter(action.is_in(unknown))
            if "line" not in rows:
                raise BadInput(f"{path.name}: {cause.format(action_id=unknown[0])}")
            refuse(path, faulty.sort("line"), action.is_not_null(), cause)
        self._note(numbers.values(), annotations.declared, by_name=bool(names))
        return rows.with_columns(action.replace_strict(numbers, default=None, return_dtype=pl.Int64))

    def _note(self, numbers: Iterable[int | None], declared: Iterable[str], by_name: bool) -> None:
        """What the user has taken for another label is declared under that name."""
        taken = self._meanings.corrections.get(Kind.ACTION, {})
        labels = {number: self.names[number] for number in numbers if number is not None}
        self.files.add(labels, [taken.get(name, name) for name in declared], by_name)

    def settle_vocabulary(self, path: Path) -> list[str]:
        """Once all files are read. Returns notes."""
        new = {label.number: label.name for label in self.new if label.number is not None}
        return self.files.decide(self._project, new, self._meanings, path) if self._project else []

    def named(self, path: Path, spans: Spans, used: Collection[str]) -> dict[str, int]:
        """The ids of a file's labels, those of its vocabulary that no span uses included."""
        numbers, terms = {}, spans.terms
        for name in dict.fromkeys([*terms, *sorted(used)]):
            known, term = self.find(name), terms.get(name, Term())
            meaning = self._meanings.take(
                path, Kind.ACTION, name, " ".join(name.split()) if known is None else self.names[known]
            )
            if meaning.taken != NOTHING:
                meaning.is_new |= self.find(meaning.taken) is None
                numbers[name] = self._number_of(meaning.taken, term)
        self._note(numbers.values(), spans.declared, by_name=True)
        return numbers

    def limits(self, labels: pl.Series) -> dict[str, int]:
        """For the groups that spans bring, by key: the most that anyone has at once, or may have."""
        groups = {label.number: name_key(label.group) for label in self.new if label.number in self._terms}
        limits = Counter(group for number, group in groups.items() if self._terms[number or 0].combines)
        limits |= Counter(set(groups.values()))
        for numbers in labels.unique().to_list():
            limits |= Counter(groups[number] for number in numbers if number in groups)
        return dict(limits)

    def default_to_ava(self) -> None:
        if self._ava and not self.names:
            self.notes.append("No label map came with the files, so the project takes AVA's classes and ids.")
            for label in self._ava.values():
                self._add(label)

    def find(self, name: str) -> int | None:
        return self._numbers.get(name, self._numbers.get(name_key(name)))

    def _number_of(self, name: str, term: Term | None = None) -> int:
        if (number := self.find(name)) is None:
            number = max(self.names, default=0) + 1
            label = NewLabel(name, number=number)
            if term:
                if len(self.names) >= MOST_LABELS:
                    raise BadInput(
                        f"The files name more than {MOST_LABELS:,} labels, the most in a vocabulary."
                    )
                key = term.shortcut if term.shortcut in self._free_keys else ""
                self._free_keys.discard(key)
                self._terms[number] = term
                label = NewLabel(name, term.group[:100] or label.group, number, key, term.definition[:2000])
            self._add(label)
        return number

    def _add(self, label: NewLabel) -> None:
        assert label.number is not None
        self.new.append(label)
        self._free_keys.discard(label.shortcut)
        self.names[label.number] = label.name
        self._numbers[name_key(label.name)] = label.number


class MovieNames:
    """Gives each video id the name of its movie, or one that `tercet add` will find."""

    def __init__(self, project: Project | None, meanings: Meanings, only_movie: str = "") -> None:
        self._meanings, self._only_movie = meanings, only_movie
        self.movies: dict[str, Movie] = {m.name: m for m in project.movies.all()} if project else {}
        self._index = MovieIndex((name, movie.file_name) for name, movie in self.movies.items())
        self._ids: dict[str, str] = {}
        self._expected: dict[str, str] = {}

    def expect(self, stems: dict[str, str]) -> None:
        """By video id, what to call its movie if that is new."""
        self._expected |= stems

    def name_of(self, given: str) -> str:
        if found := self._index.find(given):
            return found
        given = self._expected.get(given, given)
        return (
            given if is_safe_name(given) and len(given) <= LONGEST_NAME else safe_name(without_folders(given))
        )

    def movie_for(self, path: Path, given: str) -> str:
        """As `name_of`, unless the user has said otherwise. NOTHING for an id that they leave out."""
        if known := self._meanings.parts[Kind.VIDEO].get(given):
            return known.taken
        try:
            meaning = self._meanings.take(path, Kind.VIDEO, given, self.name_of(self._only_movie or given))
        except BadInput:  # it could be either of two movies
            meaning = self._meanings.take(path, Kind.VIDEO, given, UNSURE)
            if meaning.taken == UNSURE:
                raise
        if meaning.taken not in (meaning.default, NOTHING):
            meaning.taken = self.name_of(meaning.taken)
        meaning.is_new = meaning.taken not in self.movies and meaning.taken != NOTHING
        return meaning.taken

    def renaming(self, path: Path, ids: Iterable[str]) -> dict[str, str]:
        """Ids that differ may share a movie only where they clearly mean one, or the user says so."""
        names = {given: self.movie_for(path, given) for given in ids}
        corrected = self._meanings.corrections.get(Kind.VIDEO, {})
        new: dict[str, str] = {}
        for given, name in names.items():
            if given in corrected or self._only_movie:
                continue
            if name in self.movies or name in self._ids:
                other = self._ids.setdefault(name, given)
                is_clear = _agree(other, given)
            else:  # `Ab` and `aB` in one file may be a slip, or two generated ids
                other = new.setdefault(name_key(name), given)
                is_clear = other == given
            if not is_clear:
                raise BadInput(
                    f"{path.name}: the video ids {named([other, given])} would both be the movie "
                    f"{shown(name)}. Spell them alike if they are one movie, or else rename one."
                )
        for given in new.values():
            self._ids[names[given]] = given
            self._index.add(names[given])
        return names


def near_matches(meanings: Meanings, kind: Kind, names: Collection[str]) -> list[str]:
    """Marks the parts that the project lacks with its names that nearly match, and says so in a sentence."""
    parts = meanings.parts[kind].values()
    unclaimed = sorted(set(names) - {meaning.taken for meaning in parts})
    new = [meaning for meaning in parts if meaning.is_new]
    for meaning in new[: min(MOST_LISTED, MOST_COMPARISONS // max(len(unclaimed), 1))]:
        name = VIDEO_SUFFIX.sub("", without_folders(meaning.name)) if kind == Kind.VIDEO else meaning.taken
        meaning.near = near_names(name, unclaimed)
    alike = [meaning for meaning in new if meaning.near]
    if not alike:
        return []
    first, more = alike[0], f" Names nearly match for {len(alike) - 1:,} more." if alike[1:] else ""
    return [
        f"The project has no {shown(first.taken)}, but it has {named(first.near)}. If that is what is meant, "
        f"say so {how_to_correct(kind, first.name, first.near[0])}.{more}"
    ]


def _agree(one: str, other: str) -> bool:
    """Whether two ids are equal, or one only adds a folder or a suffix to the other."""
    short, long = sorted((name_key(one), name_key(other)), key=len)
    file = without_folders(long)
    return short in (long, file, VIDEO_SUFFIX.sub("", file)) or short == safe_name(long)
