"""Reads every file of an import into one table of people, in the project's names and numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from formats.annotations import BOX, KEYFRAME, KEYFRAME_SCHEMA, SCHEMA
from formats.ava import read_exclusions
from formats.errors import BadInput
from formats.recognise import Format, read_annotations, recognise
from formats.sampling import Sampling
from formats.text import bad_line, shown
from movies.plans import MAX_DURATION_MS
from releases.importing.naming import LabelNames, MovieNames
from releases.importing.report import Choices, Report
from releases.importing.sources import EMPTY, EXCLUDED, TABLE, UNLABELLED, Source
from releases.summary import counted

LEAST_SCORE = 0.5
PERSON = [*KEYFRAME, "printed"]
_thousandths = [(pl.col(side).round(3) * 1000).round().cast(pl.Int64) for side in BOX]
# A box as AVA's files print it. Rows that agree in this are one person.
PRINTED = pl.sum_horizontal(side * 1001**place for place, side in enumerate(_thousandths)).alias("printed")


@dataclass(frozen=True)
class Contents:
    # PERSON, BOX, person_id (null without one), labels (a list), and settled: the labels are ground truth.
    people: pl.DataFrame
    empty: pl.DataFrame
    excluded: pl.DataFrame
    # An export's exclusions, which are mostly keyframes that nobody had finished.
    unsettled: pl.DataFrame
    # For every movie that is named. None where neither the user nor a file's name gives one.
    splits: dict[str, str | None]


class Reader:
    def __init__(
        self, labels: LabelNames, movies: MovieNames, interval_ms: int, choices: Choices, report: Report
    ) -> None:
        self._labels, self._movies, self._choices, self._report = labels, movies, choices, report
        self._sampling = Sampling(movies.shape_of, interval_ms)
        self._splits: dict[str, str | None] = {}
        self._rows = [pl.DataFrame(schema={**SCHEMA, "settled": pl.Boolean}).drop("score")]
        none = pl.DataFrame(schema=KEYFRAME_SCHEMA)
        self._empty, self._excluded, self._unsettled = [none], [none], [none]

    def read(self, sources: Sequence[Source]) -> Contents:
        found = [(source, recognise(source.path)) for source in sources if not _is_blank(source)]
        # Label maps come first, the fullest of them leading, since the other files depend on them.
        maps = [source.path for source, kind in found if kind == Format.LABEL_MAP]
        for path in sorted(maps, key=lambda path: -path.stat().st_size):
            self._labels.read_map(path)
        for source, kind in found:
            name = "empty keyframes" if kind == Format.EXCLUSIONS and _lists_empty(source) else kind
            self._report.files.append(f"{source.path.name}: {name}")
            if kind == Format.EXCLUSIONS:
                self._read_keyframes(source)
            elif kind != Format.LABEL_MAP:
                self._read_boxes(source)
        self._labels.default_to_ava()
        self._report.notes += self._labels.notes + self._movies.notes()

        people = self._people()
        empty = pl.concat(self._empty).unique().join(people, on=KEYFRAME, how="anti")
        if self._choices.proposals and empty.height:
            self._report.notes.append(
                f"Left {counted(empty.height, 'empty keyframe')} for annotators to check from the start."
            )
            empty = empty.clear()
        return Contents(people, empty, pl.concat(self._excluded), pl.concat(self._unsettled), self._splits)

    def _read_keyframes(self, source: Source) -> None:
        keyframes = self._placed(source, read_exclusions(source.path))
        excluded = self._unsettled if source.from_export else self._excluded
        (self._empty if _lists_empty(source) else excluded).append(keyframes)

    def _read_boxes(self, source: Source) -> None:
        annotations = read_annotations(source.path, self._sampling, self._choices.movie or None)
        name = source.path.name
        self._report.notes += [note if name in note else f"{name}: {note}" for note in annotations.notes]
        rows = self._unscored(source.path, self._labels.numbered(source.path, annotations))
        is_truth = pl.col("action_id").is_not_null() | (source.role == UNLABELLED)
        rows = pl.concat([rows, annotations.empty_keyframes], how="diagonal")
        rows = self._placed(source, rows).with_columns(settled=is_truth & (not self._choices.proposals))
        self._rows.append(rows.drop_nulls("x1").select(self._rows[0].columns))
        self._empty.append(rows.filter(pl.col("x1").is_null()).select(KEYFRAME))

    def _unscored(self, path: Path, rows: pl.DataFrame) -> pl.DataFrame:
        """A model's detections give every class a score on every box."""
        unlikely = (pl.col("score") < LEAST_SCORE) & pl.col("action_id").is_not_null()
        count = rows.select(unlikely.sum()).item()
        if not count:
            return rows
        if not self._choices.proposals:
            raise BadInput(f"{path.name} holds a model's scores, not ground truth. Import it as proposals.")
        self._report.notes.append(
            f"{path.name}: Left out {counted(count, 'label')} scored under {LEAST_SCORE}."
        )
        return rows.with_columns(pl.when(~unlikely.fill_null(False)).then("action_id"))

    def _placed(self, source: Source, rows: pl.DataFrame) -> pl.DataFrame:
        """With the project's names for its movies, whose split is noted."""
        path, ids = source.path, rows["video_id"].unique(maintain_order=True)
        if (late := rows.filter(pl.col("time_ms") >= MAX_DURATION_MS)).height:
            cause = (
                f"second {late['time_ms'][0] // 1000:,} is past 48 hours, the longest that a movie can be."
            )
            raise (
                bad_line(path, late["line"][0], cause)
                if "line" in late
                else BadInput(f"{path.name}: {cause}")
            )
        if self._choices.movie and len(ids) > 1:
            raise BadInput(f"{path.name} covers {len(ids):,} movies, so it cannot be given to one.")
        if self._choices.movie:
            names = dict.fromkeys(ids, self._movies.name_of(self._choices.movie))
        else:
            names = self._movies.renaming(path, ids)
        split = self._choices.split or source.split
        for name in names.values():
            earlier = self._splits.get(name)
            if split and earlier and split != earlier:
                raise BadInput(
                    f"{path.name} puts {shown(name)} in {split}, but another file has it in {earlier}."
                )
            self._splits[name] = split or earlier
        altered = {given: name for given, name in names.items() if given != name}
        return rows.with_columns(pl.col("video_id").replace(altered)) if altered else rows

    def _people(self) -> pl.DataFrame:
        rows = pl.concat(self._rows).with_columns(PRINTED)
        self._rows.clear()
        # Not in the aggregation: there, or on its lists, this takes several times as long.
        is_label = pl.col("action_id").is_not_null() & pl.struct(*PERSON, "action_id").is_first_distinct()
        people = (
            rows.with_columns(is_label=is_label)
            .group_by(PERSON, maintain_order=True)
            .agg(
                pl.col(BOX).first(),
                pl.col("person_id").min(),
                pl.col("settled").any(),
                labels=pl.col("action_id").filter("is_label"),
            )
        )
        left, top, right, bottom = _thousandths
        visible = people.filter(left < right, top < bottom)
        if slivers := people.height - visible.height:
            self._report.notes.append(f"Left out {counted(slivers, 'box')} too thin to write down.")
        # A tracklet has one box on each keyframe.
        is_repeat = pl.col("person_id").is_not_null() & ~pl.struct(*KEYFRAME, "person_id").is_first_distinct()
        if repeats := visible.select(is_repeat.sum()).item():
            self._report.notes.append(
                f"Unlinked {counted(repeats, 'box')} whose person id is also someone else's on that keyframe."
            )
            visible = visible.with_columns(pl.when(~is_repeat).then("person_id"))
        return visible


def _is_blank(source: Source) -> bool:
    """An export writes a split's table and exclusions even when they have no rows."""
    may_be = source.from_export or EXCLUDED in source.path.name
    return may_be and source.path.is_file() and not source.path.stat().st_size


def _lists_empty(source: Source) -> bool:
    """Empty keyframes are written just as excluded ones are, so only the name tells."""
    return EMPTY in source.path.name or (source.from_export and source.role == TABLE)
