"""What changed between two versions of one project."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from typing import Any

import polars as pl

from formats.annotations import BOX
from movies.windows import clock
from projects.models import Project
from releases.dataset import NO_ROWS, Dataset, open_dataset
from releases.manifest import GroupEntry, Manifest, MovieEntry
from releases.models import Release
from releases.snapshot import NAMES

PLACE = ["movie", "time_ms"]  # by the movie's id, so that renaming it changes no label
LABEL = ["box_id", "action_id"]


def compare(project: Project, earlier: Release, later: Release | None) -> dict[str, Any]:
    """With no later release, the project as it stands. A box that was only nudged keeps its labels."""
    with open_dataset(project, earlier) as old, open_dataset(project, later) as new:
        (old_keyframes, old_boxes, old_labels), (new_keyframes, new_boxes, new_labels) = map(
            _tables, (old, new)
        )
        old_names, new_names = map(_names, (old, new))
    pairs = _same_boxes(old_boxes, new_boxes, ["person_id"] if new.manifest.whole_scene else BOX)
    # An old box goes by its new id and person, where it has them.
    identity = ("box_id", "person_id")
    old_labels = old_labels.join(
        pairs.select("box_id", "box_id_new", "person_id_new"), on="box_id", how="left"
    )
    old_labels = old_labels.with_columns(pl.coalesce(f"{name}_new", name).alias(name) for name in identity)
    kept = new_labels.join(old_labels, on=LABEL, how="semi")
    versions = old_labels, new_labels, kept
    classes = dict(sorted((old.label_names | new.label_names).items()))
    movies = {movie.id: movie for movie in (*old.movies, *new.movies)}
    names = {movie.id: movie.name for movie in sorted(movies.values(), key=lambda movie: movie.name)}
    in_both = old_keyframes.join(new_keyframes, on=PLACE)
    changed = pl.concat(
        labels.join(kept, on=LABEL, how="anti").select(*PLACE, "person_id", "action_id", added=added)
        for labels, added in ((old_labels, False), (new_labels, True))
    )
    moved = pl.any_horizontal(pl.col(name) != pl.col(f"{name}_new") for name in BOX)
    return {
        "keyframes": _change(old_keyframes.height, new_keyframes.height, in_both.height),
        "boxes": _change(old_boxes.height, new_boxes.height, pairs.height),
        "labels": _change(old_labels.height, new_labels.height, kept.height),
        "moved_boxes": pairs.filter(moved).height,
        "relinked_boxes": pairs.filter(pl.col("person_id") != pl.col("person_id_new")).height,
        "classes": [
            {"id": number, "name": classes[number], **change}
            for number, change in _changes_by("action_id", classes, versions)
        ],
        "movies": [{"name": names[pk], **change} for pk, change in _changes_by("movie", names, versions)],
        "places": _places(changed.join(in_both, on=PLACE), movies, classes),
        "changes": [
            *_movie_changes(old.manifest, new.manifest),
            *(
                f"The names of individuals in movie {name} changed."
                for pk, name in names.items()
                if pk in old_names and pk in new_names and old_names[pk] != new_names[pk]
            ),
            *_group_changes(old.manifest, new.manifest),
            *_setting_changes(old, new),
            *["The model's labels or their checks changed."] * (old.manifest.model != new.manifest.model),
        ],
    }


def _change(before: int, after: int, same: int) -> dict[str, int]:
    return {"before": before, "after": after, "added": after - same, "removed": before - same}


def _changes_by(
    column: str, keys: Iterable[int], versions: Sequence[pl.DataFrame]
) -> Iterator[tuple[int, dict[str, int]]]:
    """`versions` are the labels before, after and in both. It leaves out keys with no change."""
    counts = [dict(labels[column].value_counts().iter_rows()) for labels in versions]
    for key in keys:
        change = _change(*(each.get(key, 0) for each in counts))
        if change["added"] or change["removed"]:
            yield key, change


def _places(
    changed: pl.DataFrame, movies: dict[int, MovieEntry], classes: dict[int, str]
) -> list[dict[str, Any]]:
    """Joins adjacent keyframes on which one person's labels changed in the same way."""
    label, added = pl.col("action_id"), pl.col("added")
    people = changed.group_by(*PLACE, "person_id").agg(
        come=label.filter(added).sort(), gone=label.filter(~added).sort()
    )
    places: list[dict[str, Any]] = []
    ends: dict[Any, dict[str, Any]] = {}  # by change and time
    for pk, time_ms, person, come, gone in people.sort(*PLACE, "person_id").iter_rows():
        movie, change = movies[pk], (pk, person, tuple(come), tuple(gone))
        place = ends.pop((change, time_ms - movie.interval_ms), None)
        if place is None:
            place = {"movie": movie.name, "person_id": person, "first_ms": time_ms}
            place |= {"added": [classes[one] for one in come], "removed": [classes[one] for one in gone]}
            places.append(place)
        place["last_ms"] = time_ms
        ends[change, time_ms] = place
    return sorted(places, key=lambda place: place["movie"])


def span(place: dict[str, Any]) -> str:
    return " to ".join(map(clock, dict.fromkeys([place["first_ms"], place["last_ms"]])))


def _tables(dataset: Dataset) -> list[pl.DataFrame]:
    """Its keyframes, boxes and labels, each once."""
    ids = {movie.name: movie.id for movie in dataset.movies}
    keyframes, boxes, labels = [], [], []
    for batch in chain([NO_ROWS], dataset.batches()):
        rows = batch.with_columns(movie=pl.col("video_id").replace_strict(ids, return_dtype=pl.Int64))
        keyframes.append(rows.select(PLACE).unique())
        boxes.append(rows.select("box_id", *PLACE, *BOX, "person_id").drop_nulls().unique("box_id"))
        labels.append(rows.select(*LABEL, *PLACE, "person_id").drop_nulls())
    return [pl.concat(parts) for parts in (keyframes, boxes, labels)]


def _names(dataset: Dataset) -> dict[int, dict[int, str]]:
    """By movie and person id."""
    names: dict[str, dict[int, str]] = {movie.name: {} for movie in dataset.movies}
    for movie, person, name in chain.from_iterable(table.rows() for table in dataset.tables(NAMES)):
        names[movie][person] = name
    return {movie.id: names[movie.name] for movie in dataset.movies}


def _same_boxes(old: pl.DataFrame, new: pl.DataFrame, marks: list[str]) -> pl.DataFrame:
    """Pairs them by id, and the rest by the columns `marks`: a box may be deleted and then imported again."""
    by_id = old.join(new, on="box_id", suffix="_new", coalesce=False)
    gone, come = (
        boxes.join(by_id, on="box_id", how="anti").unique([*PLACE, *marks], keep="first")
        for boxes in (old, new)
    )
    return pl.concat([by_id, gone.join(come, on=[*PLACE, *marks], suffix="_new", coalesce=False)])


def _movie_changes(old: Manifest, new: Manifest) -> Iterator[str]:
    before = {movie.id: movie for movie in old.movies}
    for movie in new.movies:
        was = before.pop(movie.id, None)
        if was is None:
            yield f"Movie {movie.name} was added to {movie.split}."
            continue
        if was.name != movie.name:
            yield f"Movie {was.name} was renamed {movie.name}."
        if was.split != movie.split:
            yield f"Movie {movie.name} moved from {was.split} to {movie.split}."
        if was.sha256 != movie.sha256:
            yield f"Movie {movie.name} got {'another' if was.sha256 else 'its'} video."
        if (was.columns or {}) != (movie.columns or {}):
            yield f"The columns of movie {movie.name} changed."
    for movie in before.values():
        yield f"Movie {movie.name} was removed from {movie.split}."


def _group_changes(old: Manifest, new: Manifest) -> Iterator[str]:
    def rule(group: GroupEntry) -> str:
        return f"{'required' if group.required else 'optional'} with at most {group.limit}"

    before = {group.name: group for group in old.groups}
    for group in new.groups:
        was = before.pop(group.name, None)
        if was is None:
            yield f"Group “{group.name}” was added, {rule(group)}."
        elif was != group:
            yield f"Group “{group.name}” went from {rule(was)} to {rule(group)}."
    for group in before.values():
        yield f"Group “{group.name}” is not in the vocabulary."


def _setting_changes(old: Dataset, new: Dataset) -> Iterator[str]:
    for split, preset in new.manifest.presets.items():
        if old.manifest.presets.get(split, preset) != preset:
            yield f"The protocol for {split} went from {old.manifest.presets[split]} to {preset}."
    if old.manifest.subject != new.manifest.subject:
        yield f"The subject went from “{old.manifest.subject}” to “{new.manifest.subject}”."
    for named, renamed in zip_longest(old.manifest.individuals, new.manifest.individuals):
        if named != renamed:
            change = f"renamed “{renamed}”" if named and renamed else "removed" if named else "added"
            yield f"Individual “{named or renamed}” was {change}."
    old_held, new_held = ({label.id for label in m.held_back(m.counts)} for m in (old.manifest, new.manifest))
    before = {label.id: label for label in old.manifest.labels}
    old_scored, new_scored = old.benchmark_classes, new.benchmark_classes
    for label in new.manifest.labels:
        was = before.pop(label.id, None)
        if was is None:
            held = ", and is held back from AVA files" if label.id in new_held else ""
            yield f"Class “{label.name}” was added{held}."
            continue
        if was.name != label.name:
            yield f"Class “{was.name}” was renamed “{label.name}”."
        if (was.group, was.definition) != (label.group, label.definition):
            yield f"Class “{label.name}” has a new group or definition."
        if was.retired != label.retired:
            yield f"Class “{label.name}” was {'retired' if label.retired else 'brought back'}."
        if (label.id in old_held) != (label.id in new_held):
            since = "now" if label.id in new_held else "no longer"
            yield f"Class “{label.name}” is {since} held back from AVA files."
        if new.release and (label.id in old_scored) != (label.id in new_scored):
            yield f"Class “{label.name}” {'joined' if label.id in new_scored else 'left'} the benchmark."
    for label in before.values():
        yield f"Class “{label.name}” is not in the vocabulary."
