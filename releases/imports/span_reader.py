"""Reads every file of spans into tables, with the project's names for movies and labels."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from core.errors import BadInput
from core.names import first_few, name_key
from formats.boris import read_boris_project
from formats.boris_exports import read_boris_export
from formats.elan import read_elan
from formats.label_studio import read_timeline
from formats.meanings import NOTHING, UNSURE, Kind, how_to_correct
from formats.recognise import SPAN_FORMATS, Format
from formats.span_table import read_span_table
from formats.spans import MOST_SPANS, Observation, Spans
from formats.text import shown
from formats.video_ids import VIDEO_SUFFIX, without_folders
from movies.plans import MAX_DURATION_MS
from releases.imports.names import LabelNames, MovieNames, near_matches
from releases.imports.reader import Found, read_label_maps
from releases.imports.report import Choices, Report, named

ALL = "all"
STRETCH = {"video_id": pl.String, "start_ms": pl.Int64, "end_ms": pl.Int64}
SPAN = {
    "video_id": pl.String,
    "individual": pl.String,
    "label": pl.Int64,
    "start_ms": pl.Int64,
    "end_ms": pl.Int64,
    "limit_ms": pl.Int64,  # where the observation ends, if the file says
}


@dataclass(frozen=True)
class SpanContents:
    spans: pl.DataFrame  # SPAN; the label is null where it was left out
    covered: pl.DataFrame  # STRETCH: the time that was labelled
    unlabelled: pl.DataFrame  # SPAN: an individual's time within that which was not
    columns: dict[str, dict[str, str]]  # for every movie
    from_keyframes: bool


class SpanReader:
    def __init__(self, labels: LabelNames, movies: MovieNames, choices: Choices, report: Report) -> None:
        self._labels, self._movies, self._choices, self._report = labels, movies, choices, report
        self._meanings = choices.meanings

    def read(self, found: Found) -> SpanContents:
        read_label_maps(found, self._labels)
        vocabulary = list(self._labels.names.values())
        files: dict[Path, Spans] = {}
        by_movie: dict[str, list[tuple[Path, Observation]]] = defaultdict(list)
        for source, kind in found:
            path = source.path
            self._report.files.append(f"{path.name}: {kind}")
            if kind != Format.LABEL_MAP:
                files[path] = self._read(path, kind)
                self._report.notes += [f"{path.name}: {note}" for note in files[path].notes]
                for observation in self._placed(path, files[path].observations):
                    by_movie[observation.video_id].append((path, observation))
                if sum(len(o.spans) for spans in files.values() for o in spans.observations) > MOST_SPANS:
                    raise BadInput(f"The files hold more than {MOST_SPANS:,} spans. Import them in parts.")
        taken = self._without_second_raters(by_movie)
        if not taken:
            raise BadInput(" ".join(["The files hold no spans to import.", *self._report.notes[:3]]))

        used: dict[Path, set[str]] = defaultdict(set)
        for path, observation in taken:
            used[path].update(span.label for span in observation.spans if span.label)
        numbers = {path: self._labels.named(path, spans, used[path]) for path, spans in files.items()}
        self._report.notes += self._labels.settle_vocabulary(taken[0][0])
        self._report.notes += near_matches(self._meanings, Kind.VIDEO, self._movies.movies)
        self._report.notes += near_matches(self._meanings, Kind.ACTION, vocabulary)
        columns: dict[str, dict[str, str]] = {}
        for _, observation in taken:
            columns[observation.video_id] = observation.columns | columns.get(observation.video_id, {})
        rows = [
            (
                o.video_id,
                individual,
                numbers[path].get(label),
                start,
                end,
                (o.covered and o.covered[1]) or None,
            )
            for path, o in taken
            for individual, label, start, end in o.spans
        ]
        gaps = [(o.video_id, who, None, *times, None) for _, o in taken for who, _, *times in o.unlabelled]
        return SpanContents(
            pl.DataFrame(rows, SPAN, orient="row"),
            pl.DataFrame([(o.video_id, *o.stretch()) for _, o in taken], STRETCH, orient="row"),
            pl.DataFrame(gaps, SPAN, orient="row"),
            columns,
            all(spans.from_keyframes for spans in files.values()),
        )

    def _read(self, path: Path, kind: Format) -> Spans:
        if kind not in SPAN_FORMATS:
            raise BadInput(f"{path.name} is read as {kind}, and the other files as spans. Import it apart.")
        if kind == Format.BORIS_PROJECT:
            return read_boris_project(path, self._meanings)
        if kind == Format.BORIS_EXPORT:
            return read_boris_export(path, self._meanings, self._length_of)
        if kind == Format.ELAN:
            return read_elan(path, self._meanings)
        if kind == Format.TIMELINE_LABELS:
            return read_timeline(path, self._meanings, self._choices.proposals)
        return read_span_table(path, self._meanings)

    def _length_of(self, file: str) -> int | None:
        name = self._meanings.corrections.get(Kind.VIDEO, {}).get(file, file)
        with suppress(BadInput, KeyError):
            return self._movies.movies[self._movies.name_of(name)].duration_ms
        return None

    def _placed(self, path: Path, observations: list[Observation]) -> list[Observation]:
        """With the project's names for their movies. A new movie is named as its video would name it."""
        ids = list(dict.fromkeys(observation.video_id for observation in observations))
        if self._choices.movie and ids[1:]:
            raise BadInput(f"{path.name} covers {len(ids):,} movies, so it cannot be given to one.")
        self._movies.expect({i: VIDEO_SUFFIX.sub("", without_folders(i)) for i in ids})
        names = self._movies.renaming(path, ids)
        observations = [o for o in observations if names[o.video_id] != NOTHING]
        for observation in observations:
            if (end := observation.stretch()[1]) > MAX_DURATION_MS:
                raise BadInput(
                    f"{path.name}: second {end // 1000:,} of {shown(observation.video_id)} is past 48 hours, "
                    "the longest that a movie can be. Times count from the video's start."
                )
        return [replace(o, video_id=names[o.video_id]) for o in observations]

    def _without_second_raters(
        self, by_movie: dict[str, list[tuple[Path, Observation]]]
    ) -> list[tuple[Path, Observation]]:
        """Where several labelled the same individual in a movie, one is taken, unless the user wants all."""
        contested = {movie: own for movie, own in by_movie.items() if len(_compatible(own, "")) < len(own)}
        named_raters = {o.rater: path for own in contested.values() for path, o in own if o.names_rater}
        preferred = ""
        if len(named_raters) > 1:
            raters = sorted(named_raters)
            doubt = f"the raters {named(raters)} labelled the same movies, and ground truth takes one"
            preferred = self._meanings.choice(named_raters[raters[0]], "rater", UNSURE, [*raters, ALL], doubt)
        taken, left_out, combined, example = [], [], [], ""
        for movie, own in by_movie.items():
            raters, rater = [observation.rater for _, observation in own], preferred
            if movie in contested and preferred not in (*raters, ALL):
                setting, fullest = f"rater of {movie}", _compatible(own, "")[0][1].rater
                rater = self._meanings.take(own[0][0], Kind.SETTING, setting, fullest, [*raters, ALL]).taken
                example = example or how_to_correct(Kind.SETTING, setting, ALL)
            kept = own if rater == ALL else _compatible(own, rater)
            taken += kept
            if others := [o.rater for _, o in own if all(o is not other for _, other in kept)]:
                left_out.append(f"{named(others)} on {shown(movie)}")
            if kept[1:]:
                combined.append(f"{named(o.rater for _, o in kept)} on {shown(movie)}")
        if left_out:
            advice = f" Choose another, or all, {example}." if example else ""
            self._report.notes.append(
                "Where a movie was labelled more than once, took one and left out "
                f"{first_few(left_out, 3)}.{advice}"
            )
        if combined:
            self._report.notes.append(f"Put together the labels of {first_few(combined, 3)}.")
        return taken


def _compatible(own: Sequence[tuple[Path, Observation]], preferred: str) -> list[tuple[Path, Observation]]:
    """The preferred rater's, or else the fullest, and the others that do not say the same things again."""
    kept: list[tuple[Path, Observation]] = []
    for path, one in sorted(own, key=lambda pair: (pair[1].rater != preferred, -len(pair[1].spans))):
        if not any(_clash(one, other) for _, other in kept):
            kept.append((path, one))
    return kept


def _clash(one: Observation, other: Observation) -> bool:
    ours, theirs = ({name_key(name) for name in {s.individual for s in o.spans}} for o in (one, other))
    if ours.isdisjoint(theirs):
        return False
    if one.names_rater and other.names_rater:
        return one.rater != other.rater
    said, repeated = ({(name_key(s.individual), name_key(s.label)) for s in o.spans} for o in (one, other))
    starts, ends = zip(one.stretch(), other.stretch(), strict=True)
    return max(starts) < min(ends) and not said.isdisjoint(repeated)
