"""Reads a file of an outside model's detections, in the project's names, numbers and keyframes."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from core.boxes import MOST_BOXES
from core.errors import BadInput
from core.names import name_key, near_names
from detection.scene_boxes import people_in
from evaluation.tubes import link_by_overlap
from formats.annotations import BOX, PERSON_SCORE, Annotations
from formats.keyframe_boxes import MovieShape, Sampling
from formats.meanings import NOTHING, Kind, Meanings, how_to_correct
from formats.recognise import read_annotations
from formats.scene_table import read_scene_table
from formats.text import shown
from movies.models import Movie
from movies.plans import MAX_DURATION_MS
from releases.imports.names import LabelNames, MovieNames
from releases.imports.shapes import Shapes
from releases.summary import counted
from training.models import Push
from training.pushed.table import ACTION_SCORE, TABLE_SCHEMA

# As `how_to_correct` writes it: quoted for a shell, or else bare and perhaps before a full stop.
CORRECTION = re.compile(r"""on the import's page, or with --(\w+) ((?:'[^']*'|"'")+|[^\s'"]*[^\s'".])""")


class Detections:
    """Raises BadInput on being made, or while it gives its `movies`."""

    def __init__(self, push: Push, path: Path) -> None:
        self._push, self._path, self._meanings = push, path, Meanings(push.corrections)
        self._meanings.subject = push.project.subject
        self._names = MovieNames(push.project, self._meanings, push.movie)
        self._individuals: list[str] = []
        self.notes: list[str] = []
        with _in_a_scripts_words():
            self._read()

    def _read(self) -> None:
        path, labels = self._path, LabelNames(self._push.project, self._meanings)
        found = self._annotations(labels)
        vocabulary = list(labels.names.values())
        rows = labels.numbered(path, found)
        if labels.new:
            raise self._unknown(Kind.ACTION, labels.new[0].name, vocabulary)
        ids = pl.concat([rows["video_id"], found.empty_keyframes["video_id"]]).unique(maintain_order=True)
        if self._push.movie and len(ids) > 1:
            raise BadInput(f"{path.name} covers {len(ids):,} movies, so it cannot be given to one.")
        self._ids: dict[str, list[str]] = {}
        for given, name in self._names.renaming(path, ids).items():
            if name != NOTHING:
                self._ids.setdefault(name, []).append(given)
        for meaning in self._meanings.parts[Kind.VIDEO].values():
            if meaning.is_new:
                raise self._unknown(Kind.VIDEO, self._push.movie or meaning.name, list(self._names.movies))
        if unused := self._meanings.unused():
            raise BadInput(unused[0])
        if not self._ids:
            raise BadInput(f"{path.name} has no detection on a keyframe of the project's movies.")
        self._rows, self.count = _with_both_scores(path, rows), len(self._ids)
        self.notes += found.notes

    def _annotations(self, labels: LabelNames) -> Annotations:
        path, shapes = self._path, Shapes(self._names.movies)

        def shape_of(given: str) -> MovieShape | None:
            return shapes.of(self._names.movie_for(path, given))

        actions = {name_key(name) for name in labels.names.values()}
        sampling = Sampling(shape_of, meanings=self._meanings, actions=actions)
        if not self._push.project.whole_scene:
            return read_annotations(path, sampling, self._push.movie or None)
        found, self._individuals = read_scene_table(path, sampling, self._push.movie or path.stem)
        return found

    def _unknown(self, kind: Kind, name: str, known: list[str]) -> BadInput:
        near = next(iter(near_names(name, known, most=1)), "")
        return BadInput(
            f"{self._path.name}: the project has no {'movie' if kind == Kind.VIDEO else 'label'} "
            f"{shown(name)}. Add it first, or {'say which is meant' if near else 'leave it out'} "
            f"{how_to_correct(kind, name, near)}."
        )

    def movies(self) -> Iterator[tuple[Movie, pl.DataFrame]]:
        """Each with its TABLE_SCHEMA, in order of time."""
        groups = self._rows.select("video_id").with_row_index().group_by("video_id").agg("index")
        places = dict(zip(groups["video_id"], groups["index"], strict=True))
        unlinked = 0
        for name, ids in self._ids.items():
            movie = self._names.movies[name]
            own = [self._rows[places[given]] for given in ids if given in places]
            rows = self._on_keyframes(movie, pl.concat([self._rows.clear(), *own]))
            if self._push.project.whole_scene:
                rows = self._by_individual(movie, rows)
            else:
                rows, linked = _tracked(movie, rows)
                unlinked += linked
            rows = rows.sort("time_ms", "person_id", -pl.col(ACTION_SCORE), "action_id")
            rows = rows.unique(["time_ms", "person_id", "action_id"], keep="first", maintain_order=True)
            yield movie, rows.select(TABLE_SCHEMA.names()).cast(TABLE_SCHEMA)
        if unlinked:
            self.notes.append(f"Linked {counted(unlinked, 'box')} by overlap, for want of a track id.")

    def _on_keyframes(self, movie: Movie, rows: pl.DataFrame) -> pl.DataFrame:
        """A keyframe takes the nearest time that has rows, if that is within half the file's own step."""
        end = movie.duration_ms or MAX_DURATION_MS
        within = rows.filter(pl.col("time_ms") <= end)
        if late := rows.height - within.height:
            said = f"{counted(late, 'row')} after the end of {shown(movie.name)}, at {end / 1000:g} s"
            if late > within.height:
                raise BadInput(f"{self._path.name} has {said}. Check that its times are seconds.")
            self.notes.append(f"Left out {said}.")
        if within.is_empty():
            return within
        times, interval = np.unique(within["time_ms"].to_numpy()), movie.interval_ms
        step = np.median(np.diff(times)) if len(times) > 1 else interval
        wanted = np.array(movie.keyframes.values_list("time_ms", flat=True), np.int64)
        if not movie.fully_cut:
            wanted = np.append(wanted, np.rint(times / interval).astype(np.int64) * interval)
        wanted = np.unique(wanted)
        nearest = times[np.searchsorted((times[:-1] + times[1:]) / 2, wanted)]
        close = abs(nearest - wanted) <= min(step + 2, interval) / 2
        if not close.any():
            self.notes.append(f"No row of {shown(movie.name)} is near one of its keyframes.")
        chosen = pl.DataFrame({"time_ms": nearest[close], "keyframe": wanted[close]})
        return within.join(chosen, "time_ms").with_columns(time_ms="keyframe")

    def _by_individual(self, movie: Movie, rows: pl.DataFrame) -> pl.DataFrame:
        names = dict(movie.individuals.values_list("person", "name"))
        names = names or dict(enumerate(self._push.project.individuals or ()))
        people = list(names) or people_in(movie)
        known = {str(person): person for person in people}
        known |= {name_key(name): person for person, name in names.items()}
        ids = {}
        for place in rows["person_id"].unique():
            given = "" if place is None else self._individuals[place]
            ids[place] = known.get(name_key(given), people[0] if len(people) == 1 and not given else None)
            if ids[place] is None:
                fault = f"has no individual {shown(given)}" if given else "has several individuals"
                raise BadInput(
                    f"{self._path.name}: {shown(movie.name)} {fault}. In a column named individual, "
                    f"give one of: {', '.join(names.values()) or people[0]}."
                )
        person = pl.col("person_id").replace_strict(ids, return_dtype=pl.Int64) if ids else "person_id"
        return rows.with_columns(person, pl.lit(1.0).alias(PERSON_SCORE))


def _with_both_scores(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    """A file's only score is its label's, or with no label its box's. Trackers write -1 for none."""
    if PERSON_SCORE not in rows:
        rows = rows.with_columns(pl.lit(None, pl.Float64).alias(PERSON_SCORE))
    rows = rows.with_columns(pl.col("score", PERSON_SCORE).replace(-1, None))
    for name in ("score", PERSON_SCORE):
        if (outside := rows[name].filter(~rows[name].round(2).is_between(0, 1))).len():
            raise BadInput(f"{path.name} has the score {outside[0]:g}. Scores must run from 0 to 1.")
    unscored = rows.filter(pl.col("score").is_null(), pl.col("action_id").is_not_null())
    if unscored.height and rows["score"].count():
        movie, time_ms = unscored.select("video_id", "time_ms").row(0)
        raise BadInput(
            f"{path.name} scores some labels, but not one in {shown(movie)} at {time_ms / 1000:g} s."
        )
    return rows.with_columns(pl.col("score").fill_null(1).alias(ACTION_SCORE)).drop("score")


def _tracked(movie: Movie, rows: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Gives each box one score, and an id of its own on its keyframe. Counts those that needed an id."""
    box, person = ["time_ms", *BOX, "person_id"], pl.col("person_id")
    score = pl.coalesce(pl.max(PERSON_SCORE), pl.max(ACTION_SCORE))
    boxes = rows.group_by(box).agg(score=score).sort("time_ms", -pl.col("score"), *BOX, "person_id")
    # The weakest of a crowd are kept, but linking them would take long.
    boxes = boxes.with_row_index().with_columns(
        track=pl.when(pl.struct("time_ms", person).is_first_distinct()).then(person),
        linkable=pl.int_range(pl.len()).over("time_ms") < MOST_BOXES,
        step=pl.col("time_ms") // movie.interval_ms,
        action_id=0,
    )
    loose = boxes.filter(pl.col("track").is_null())
    if loose.height:
        linked = link_by_overlap(loose.filter("linkable"))
        starts = linked.select("index", start=linked["index"].gather(linked["tube"]))
        fresh = pl.when(pl.col("track").is_null()).then(pl.coalesce("start", "index")).rank("dense")
        boxes = boxes.join(starts, "index", "left").with_columns(
            pl.coalesce("track", fresh + person.max().fill_null(-1))
        )
    rows = rows.join(boxes.select(*box, "track", "score"), box, nulls_equal=True)
    return rows.with_columns(pl.col("score").alias(PERSON_SCORE), person_id="track"), loose.height


@contextmanager
def _in_a_scripts_words() -> Iterator[None]:
    """The readers advise an import's page and options, and a push has neither."""

    def reworded(match: re.Match[str]) -> str:
        name, _, value = shlex.split(match[2])[0].rpartition("=")
        return f"with corrections={json.dumps({match[1]: {name: value}}, ensure_ascii=False)}"

    try:
        yield
    except BadInput as error:
        raise BadInput(CORRECTION.sub(reworded, str(error))) from error
