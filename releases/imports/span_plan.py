"""Plans an import of spans: the individuals, the interval, the vocabulary's limits, and what gets lost."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import polars as pl

from core.boxes import WHOLE_PICTURE
from core.errors import BadInput
from core.names import name_key, one_spelling
from detection.models import Individual
from formats import keyframe_spans as grid
from formats.annotations import BOX, KEYFRAME
from formats.meanings import NOTHING, UNSURE, Kind, how_to_correct
from formats.spans import moment
from formats.text import shown
from movies.columns import column_names, stored_names, stored_value
from movies.models import Movie, Split
from pipeline.individuals import why_kind_is_fixed
from pipeline.project_settings import vocabulary_in_use
from projects.individuals import MOST_INDIVIDUALS, checked_names
from projects.models import Project
from projects.vocabulary import ava_labels
from releases.imports import span_boxes
from releases.imports.names import LabelNames, MovieNames
from releases.imports.plan import Plan, begin_plan, finish_plan, with_stretches
from releases.imports.reader import SCENE_PERSON, Contents, Found, check_corrections
from releases.imports.report import Choices, Report, named
from releases.imports.scene_setup import Scene, in_use
from releases.imports.span_reader import SpanContents, SpanReader
from releases.summary import counted

MOST_PEOPLE = 5_000_000  # individuals on keyframes
MOST_LISTED_BOUTS = 1000
UNNAMED = "unnamed"
SUBJECT = "subject"
WHOLE_SCENE, BOXES = "whole-scene", "boxes"
INDIVIDUAL = ["video_id", "person"]


def make_span_plan(project: Project, found: Found, choices: Choices) -> Plan:
    return _Planner(project, found, choices).plan()


class _Planner:
    def __init__(self, project: Project, found: Found, choices: Choices) -> None:
        self.project, self.choices, self.meanings = project, choices, choices.meanings
        self.path: Path = found[0][0].path
        self.start = begin_plan(project)
        self.report: Report = self.start.report
        saved = project if project.pk else None
        self.fixed = {movie.name: movie.interval_ms for movie in in_use(project)} if saved else {}
        self.drops_vocabulary = bool(saved) and not self.fixed and _has_stock_vocabulary(project)
        self.labels = LabelNames(None if self.drops_vocabulary else saved, self.meanings)
        self.movies = MovieNames(saved, self.meanings, choices.movie)
        self.contents = self._with_corrected_names(
            SpanReader(self.labels, self.movies, choices, self.report).read(found)
        )

    def plan(self) -> Plan:
        plan = self._for_scenes() if self._labels_scenes() else self._for_boxes()
        self.report.notes += check_corrections(self.choices)
        return replace(plan, columns=self._columns(plan))

    def _labels_scenes(self) -> bool:
        if self.project.whole_scene or not self.movies.movies:
            return True
        if self.fixed or why_kind_is_fixed(self.project):
            return False
        doubt = (
            "it has no boxes, and the project's movies were added to be labelled in boxes. Nobody has begun, "
            "so the project can become a whole-scene one, which drops the proposer's boxes"
        )
        return self.meanings.choice(self.path, "project", UNSURE, [WHOLE_SCENE, BOXES], doubt) == WHOLE_SCENE

    def _with_corrected_names(self, contents: SpanContents) -> SpanContents:
        """Where the files name nobody, the name stays empty, unless others beside it have one."""
        given = contents.spans["individual"].unique().sort().to_list()
        spelling, names = one_spelling(given), {}
        for name in given:
            taken = self.meanings.take(
                self.path, Kind.INDIVIDUAL, name or UNNAMED, spelling[name] or UNNAMED
            ).taken
            if taken != NOTHING:
                names[name] = " ".join(taken.split())
        if not names:
            raise BadInput("Every individual is left out, so there is nothing to import.")
        if set(names.values()) == {UNNAMED}:
            names = dict.fromkeys(names, "")
        renamed = pl.col("individual").replace_strict(names, default=None, return_dtype=pl.String)
        spans, unlabelled = (
            rows.with_columns(renamed).drop_nulls("individual")
            for rows in (contents.spans, contents.unlabelled)
        )
        return replace(contents, spans=spans, unlabelled=unlabelled)

    def _for_scenes(self) -> Plan:
        project, contents = self.project, self.contents
        names, persons = self._individuals()
        person = pl.col("individual").replace_strict(persons, return_dtype=pl.Int64)
        cast = contents.spans.select("video_id", "individual").unique().with_columns(person=person)
        stored: dict[str, set[int]] = defaultdict(set)
        for name, number in self._stored_individuals():
            stored[name].add(number)
        # Those whom the project had for a movie, but the files never name, are left to be labelled.
        unnamed = set() if self.fixed else set(range(len(project.individuals or ()))) - set(persons.values())
        casts = {
            name: sorted({*numbers, *unnamed, *(stored[name] if name in self.fixed else ())})
            for name, numbers in cast.group_by("video_id").agg("person").iter_rows()
        }
        bouts = self._bouts(cast)
        interval = self._interval(bouts, max(map(len, casts.values())))
        steps = {name: self.fixed.get(name, interval) for name in contents.columns}

        settings = {"whole_scene": True, "individuals": names, "interval_ms": interval}
        settings = {k: v for k, v in settings.items() if not self.fixed and getattr(project, k) != v}
        recast = {name for name, own in casts.items() if names and set(own) != stored[name]} - set(self.fixed)
        afresh = [
            movie
            for name, movie in self.movies.movies.items()
            if settings
            or self.drops_vocabulary
            or name in recast
            or steps.get(name, movie.interval_ms) != movie.interval_ms
        ]
        scene = Scene(interval, names, casts, settings, [m.pk for m in afresh], self.drops_vocabulary)
        self.report.scene = self._described(scene, afresh)

        bouts = self._reported(_with_steps(bouts, steps), cast)
        people = self._in_scenes(self._people(bouts, cast, steps), casts)
        start = replace(self.start, scene=scene, limits=self.labels.limits(people["labels"]))
        if self.drops_vocabulary:
            start = replace(start, label_ids={})
        planned = replace(Contents.without_keyframes(self._splits()), people=people)
        return finish_plan(start, planned, self.labels, self.movies, self.choices)

    def _stored_individuals(self) -> list[tuple[str, int]]:
        rows = Individual.objects.filter(movie__project=self.project.pk)
        return list(rows.values_list("movie__name", "person"))

    def _in_scenes(self, people: pl.DataFrame, casts: dict[str, list[int]]) -> pl.DataFrame:
        """As `Contents` has people, with all of a movie's individuals on each of its keyframes."""
        everyone = pl.DataFrame({"video_id": list(casts), "person": list(casts.values())}).explode("person")
        return (
            people.select(KEYFRAME)
            .unique()
            .join(everyone, on="video_id")
            .join(people, on=[*KEYFRAME, "person"], how="left")
            .select(
                *KEYFRAME,
                *(pl.lit(side).alias(name) for name, side in zip(BOX, WHOLE_PICTURE, strict=True)),
                person_id="person",
                settled=pl.col("labels").is_not_null() & (not self.choices.proposals),
                labels=pl.col("labels").fill_null([]),
                score=pl.lit(None, pl.Float64),
            )
            .filter((pl.col("settled") | (pl.col("labels").list.len() > 0)).any().over(KEYFRAME))
            .with_columns(SCENE_PERSON)
            .sort(KEYFRAME)
        )

    def _individuals(self) -> tuple[list[str] | None, dict[str, int]]:
        """The project's individuals as they will be, and the person id for each name in the files."""
        names = self.project.individuals
        by_movie = self.contents.spans.select("video_id", "individual").unique()
        given = sorted(by_movie["individual"].unique(), key=lambda name: (name == UNNAMED, name))
        if given in ([""], ["0"]) and len(names or [""]) == 1:  # exports call the unnamed one 0
            return names, {given[0]: 0}
        takes_no_names = not names and (self.fixed or len(given) > MOST_INDIVIDUALS)
        if takes_no_names and by_movie["video_id"].is_unique().all():
            for movie, name in by_movie.iter_rows():
                self.contents.columns[movie] = {SUBJECT: name} | self.contents.columns[movie]
            self.report.notes.append(f"Each movie has one individual, whose name is its column “{SUBJECT}”.")
            return None, dict.fromkeys(given, 0)
        if given == [""] or (self.fixed and not names):
            how = how_to_correct(Kind.INDIVIDUAL, given[0] or UNNAMED, (names or ["0"])[0])
            raise BadInput(
                f"The project labels {named(names) if names else 'one unnamed individual'}, but the files "
                f"name {named(given) if given[0] else 'nobody'}. Say whose the labels are {how}."
            )
        spellings: dict[str, str] = {}
        for name in (*(names or ()), *given):
            spellings.setdefault(name_key(name), name)
        persons = {key: person for person, key in enumerate(spellings)}
        return checked_names(spellings.values()), {name: persons[name_key(name)] for name in given}

    def _bouts(self, cast: pl.DataFrame) -> pl.DataFrame:
        spans = self.contents.spans.drop_nulls("label").join(cast, on=["video_id", "individual"])
        joined = spans.sort(grid.IN_ORDER).filter(grid.CONTINUES)
        if examples := self._list(joined, "touches or overlaps the one before"):
            self.report.notes.append(f"Joined {counted(joined.height, 'span')} to another: {examples}.")
        return grid.joined(spans)

    def _list(self, bouts: pl.DataFrame, why: str) -> str:
        """Names them in the report, and returns the first few."""
        texts = [f"{self._bout_text(row)} {why}" for row in bouts.head(MOST_LISTED_BOUTS).to_dicts()]
        self.report.altered_bouts += texts
        return "; ".join(texts[:3]) + (f"; and {bouts.height - 3:,} more" if texts[3:] else "")

    def _interval(self, bouts: pl.DataFrame, individuals: int) -> int:
        """For the movies that are still free to take any."""
        longest, is_free = self.project.interval_ms, ~pl.col("video_id").is_in(list(self.fixed))
        covered = self.contents.covered.filter(is_free)
        if covered.is_empty():
            if self.meanings.corrections.get(Kind.SETTING, {}).get("interval"):
                self.meanings.take(self.path, Kind.SETTING, "interval", f"{longest / 1000:g}")
                self.report.notes.append("The movies already have labels, so they keep their interval.")
            return longest
        bouts, is_export = bouts.filter(is_free), self.contents.from_keyframes
        covered_ms = covered.select((pl.col("end_ms") - pl.col("start_ms")).sum()).item()
        chosen = grid.own_interval(bouts, longest, is_export) or grid.choose_interval(
            bouts, longest, covered_ms, MOST_PEOPLE // individuals
        )
        interval = round(1000 * self.meanings.number(self.path, "interval", f"{chosen / 1000:g}"))
        if not grid.SHORTEST_MS <= interval <= grid.LONGEST_MS:
            raise BadInput("The setting interval is in seconds, from 0.1 to 10.")
        if interval != longest:
            self.report.notes.append(
                f"Keyframes are {moment(interval)} apart{', to keep short bouts' * (interval == chosen)}. "
                f"Each has a still, so an hour of video has {3_600_000 // interval:,}. "
                f"Choose another interval {how_to_correct(Kind.SETTING, 'interval', f'{longest / 1000:g}')}."
            )
        return interval

    def _described(self, scene: Scene, afresh: list[Movie]) -> list[str]:
        new = (scene.individuals or [])[len(self.project.individuals or ()) :]
        again = counted(sum(bool(movie.sha256) for movie in afresh), "video")
        phrases = [
            ("whole_scene" in scene.settings, "labels for the whole scene, with no boxes"),
            (new, f"{counted(len(new), 'new individual')}: {named(new)}"),
            (scene.drops_vocabulary, "the files' actions in place of AVA's, which nobody has used"),
            (any(movie.sha256 for movie in afresh), f"new keyframes for {again}, which a worker cuts again"),
        ]
        return [phrase for happens, phrase in phrases if happens]

    def _for_boxes(self) -> Plan:
        rows = []
        for (name,), own in self.contents.spans.group_by("video_id", maintain_order=True):
            given = own["individual"].unique().sort().to_list()
            persons = span_boxes.persons_in(self.movies.movies.get(name), name, given)
            rows += [(name, *pair) for pair in persons.items()]
        cast = pl.DataFrame(rows, ["video_id", "individual", "person"], orient="row")
        movies = [self.movies.movies[name] for name in cast["video_id"].unique()]
        steps, boxes = {movie.name: movie.interval_ms for movie in movies}, span_boxes.boxes_of(movies)
        bouts = self._reported(_with_steps(self._bouts(cast), steps), cast, boxes)
        people = self._people(bouts, cast, steps).join(boxes, on=[*KEYFRAME, "person"])
        if people.height > span_boxes.MOST_LABELLED:
            raise BadInput(f"One import can label {span_boxes.MOST_LABELLED:,} boxes. Import it in parts.")
        changes = {
            name: span_boxes.new_labels(self.movies.movies[name], own, self.choices, self.report)
            for (name,), own in people.group_by("video_id")
        }
        splits = {name: split for name, split in self._splits().items() if name in steps}
        start = replace(self.start, limits=self.labels.limits(people["labels"]))
        plan = finish_plan(start, Contents.without_keyframes(splits), self.labels, self.movies, self.choices)
        changed = people.filter(pl.col("box_id").is_in([box for own in changes.values() for box in own]))
        plan = with_stretches(plan, people, changed)
        return replace(plan, box_labels=changes, as_proposals=self.choices.proposals)

    def _people(self, bouts: pl.DataFrame, cast: pl.DataFrame, steps: dict[str, int]) -> pl.DataFrame:
        """KEYFRAME, person and labels, for each individual on each keyframe where they were labelled."""
        lasting = self.contents.covered.filter(~grid.IS_POINT).with_columns(limit_ms="end_ms")
        covered = lasting.join(cast.select(INDIVIDUAL).unique(), on="video_id")
        gaps = self.contents.unlabelled.join(cast, on=["video_id", "individual"])
        covered, gaps = (grid.placed(_with_steps(rows, steps)) for rows in (covered, gaps))
        sizes = [
            rows.select((pl.col("stop") - pl.col("first")).sum()).item() for rows in (covered, gaps, bouts)
        ]
        if max(sizes[0], sizes[1], sizes[2] // 4) > MOST_PEOPLE:
            raise BadInput(
                f"The files label over {MOST_PEOPLE:,} keyframes, counting each individual's. Import them "
                f"in parts, or choose a longer interval {how_to_correct(Kind.SETTING, 'interval', '1')}."
            )
        place = [*KEYFRAME, "person"]
        seen = grid.on_keyframes(covered, "person").join(
            grid.on_keyframes(gaps, "person"), on=place, how="anti"
        )
        labelled = grid.on_keyframes(bouts, "person", "label").unique().sort("label")
        labels = labelled.group_by(place).agg(labels="label")
        blank = seen.unique().join(labels, on=place, how="anti")
        return pl.concat([labels, blank], how="diagonal").with_columns(pl.col("labels").fill_null([]))

    def _reported(
        self, bouts: pl.DataFrame, cast: pl.DataFrame, boxes: pl.DataFrame | None = None
    ) -> pl.DataFrame:
        """The bouts with their keyframes. The report names those that are lost or merged."""
        report, bouts = self.report, grid.with_fates(bouts).with_row_index()
        unboxed = pl.lit(False)
        if boxes is not None:
            shown_on = grid.on_keyframes(bouts, "person", "index").join(boxes, on=[*KEYFRAME, "person"])
            unboxed = ~pl.col("lost") & ~pl.col("index").is_in(shown_on["index"].implode())
        names = cast.unique(INDIVIDUAL, keep="first")
        listed = bouts.join(names, on=INDIVIDUAL, maintain_order="left")
        fates = [
            (pl.col("lost"), "lost", "falls between keyframes"),
            (unboxed, "lost", "has no checked box"),
            (pl.col("merged") & ~unboxed, "merged", "merges with the one before"),
        ]
        for condition, fate, why in fates:
            hit = listed.filter(condition)
            vars(report)[f"{fate}_bouts"] += hit.height
            if examples := self._list(hit, why):
                steps = " or ".join(map(moment, hit["step"].unique().sort()))
                is_fixed = hit["video_id"].is_in(list(self.fixed)).any()
                report.notes.append(
                    f"At an interval of {steps}{', fixed for movies in use' * is_fixed}, "
                    f"{counted(hit.height, 'bout')} cannot be kept{' apart' * (fate == 'merged')}: "
                    f"{examples}."
                )
        report.bouts = bouts.height - report.lost_bouts - report.merged_bouts
        report.intervals_ms = bouts["step"].unique().sort().to_list()
        return bouts

    def _bout_text(self, bout: dict) -> str:
        who = f" of {shown(bout['individual'])}" if bout["individual"] else ""
        when = " to ".join(map(moment, dict.fromkeys([bout["start_ms"], bout["end_ms"]])))
        return f"{shown(self.labels.names[bout['label']])}{who} in {bout['video_id']} at {when}"

    def _splits(self) -> dict[str, str | None]:
        """A column called split gives it, as in Tercet's own tables."""
        splits: dict[str, str | None] = {}
        for name, columns in self.contents.columns.items():
            own = columns.pop("split") if columns.get("split") in Split.values else None
            splits[name] = self.choices.split or own
        return splits

    def _columns(self, plan: Plan) -> dict[str, dict[str, str]]:
        """For the movies whose columns change. A value that a movie has stays, unless replacing."""
        staged = {name for piece in plan.pieces for name in piece.splits}
        changed, counts = {}, Counter[str]()
        headings = (heading for cells in self.contents.columns.values() for heading in cells)
        names = stored_names(headings, column_names(self.project) if self.project.pk else [])
        for name, cells in self.contents.columns.items():
            given = {names[heading]: stored_value(heading, value) for heading, value in cells.items()}
            movie = plan.known_movies.get(name)
            stored = (movie and movie.columns) or {}
            columns = stored | given if self.choices.replace else given | stored
            if columns != stored and (movie or name in staged):
                changed[name] = columns
                counts.update(key for key in columns if columns[key] != stored.get(key))
        self.report.movie_columns = list(counts)
        return changed


def _with_steps(rows: pl.DataFrame, steps: dict[str, int]) -> pl.DataFrame:
    return rows.with_columns(step=pl.col("video_id").replace_strict(steps, return_dtype=pl.Int64))


def _has_stock_vocabulary(project: Project) -> bool:
    stock = {(label.number, label.name) for label in ava_labels()}
    return set(project.labels.values_list("number", "name")) == stock and not vocabulary_in_use(project)
