"""A release's data sheet, in Markdown. It is made only from what was frozen."""

import re
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING

from movies.windows import clock
from releases.manifest import WHY_NOT_ASKED, Manifest, MovieEntry
from releases.model_labels import check_rows, share_in_words, silence_in_words
from releases.summary import contents, counted, split_rows

if TYPE_CHECKING:
    from releases.dataset import Dataset

DATASHEET = "datasheet.md"
MOVIE_COLUMNS = ["Video id", "Split", "Labelled", "Keyframe interval (ms)", "Segment (ms)"]
MOVIE_COLUMNS += ["SHA-256 of the video"]
HELD_BACK = (
    f"These classes were {WHY_NOT_ASKED}, so someone on these keyframes was never asked about them. "
    "AVA's CSV cannot say so, "
    "so an export that has one of these movies holds the class back from all its files. The figures above "
    "include it. Tercet itself trains on it and scores it wherever it was asked."
)
# For releases of 0.1.0, which keep their bytes.
LOOKS_ABSENT = (
    "These classes were added after someone on these keyframes had been labelled. AVA's CSV cannot say "
    "so: there the class looks absent, though it is unknown. Tercet leaves it out of training there, "
    "and counts no false alarm for it. Other trainers and evaluators will take it for absent."
)


def datasheet(dataset: "Dataset", with_names: bool = True) -> str:
    release, manifest = dataset.release, dataset.manifest
    assert release and release.frozen
    splits = split_rows(release.summary)
    classes = {entry["id"]: entry for entry in release.summary["classes"]}
    blocks = [
        f"# {markdown_text(manifest.project)}, release {markdown_text(release.name)}",
        f"Frozen on {release.frozen:%Y-%m-%d at %H:%M} UTC. Content hash (SHA-256): `{release.sha256}`",
        *map(markdown_text, filter(str.strip, release.notes.splitlines())),
        "## Contents",
        " ".join(contents(manifest)),
        _table(
            ["Split", "Movies", "Keyframes", "Boxes", "Labels", "Keyframes left out"],
            map(itemgetter("split", "movies", "keyframes", "boxes", "labels", "left_out"), splits),
        ),
        *(f"**Warning.** {markdown_text(warning)}" for warning in release.summary["warnings"]),
        "## How it was labelled",
        f"{_what_a_box_is(manifest, with_names)} A keyframe is included only if everyone on it is settled.",
        _table(
            ["Split", "Protocol", "Labels, by what made them"],
            map(itemgetter("split", "protocol", "sources"), splits),
        ),
        _table(
            ["Group of labels", "Required", "Most for one box"],
            ((group.name, _yes(group.required), group.limit) for group in manifest.groups),
        ),
        *_model_labels(dataset),
        "## Classes",
        f"{len(dataset.benchmark_classes):,} of {len(classes):,} are benchmark classes. "
        f"Examples needed in both validation and test: {release.min_examples:,}.",
        _table(
            ["Id", "Name", "Group", "Training", "Validation", "Test", "Benchmark", "Definition"],
            (
                (
                    *(str(label.id), label.name + " (retired)" * label.retired, label.group),
                    *(classes[label.id]["examples"][split] for split in ("train", "val", "test")),
                    *(_yes(classes[label.id]["benchmark"]), label.definition),
                )
                for label in manifest.labels
            ),
        ),
        *_not_asked(dataset),
        "## Movies",
        _table(MOVIE_COLUMNS, map(_movie_row, manifest.movies)),
    ]
    return "\n\n".join(blocks) + "\n"


def _what_a_box_is(manifest: Manifest, with_names: bool) -> str:
    if not manifest.whole_scene:
        subject = markdown_text(manifest.subject)
        return f"Each box is one {subject} on a keyframe, normalised to the upright picture."
    ids = ", ".join(f"{person} is {markdown_text(name)}" for person, name in enumerate(manifest.individuals))
    whose = f" Its person id says whom it is about{f': {ids}' * with_names}." if ids else ""
    return f"The labels are for whole scenes, so each box is the whole picture.{whose}"


def _model_labels(dataset: "Dataset") -> list[str]:
    manifest = dataset.manifest
    if not manifest.model:
        return []
    return [
        "## Labels by a model",
        f"{share_in_words(manifest)} They are not ground truth, and are in no other figure here. Tables of "
        "results carry them, marked. AVA-style exports hold them only when asked.",
        *map(markdown_text, silence_in_words(manifest)),
        "People labelled random stretches without seeing the model's labels. For one label, agreement is the "
        "F1 score. The intervals from the acceptance allow for having chosen when to stop.",
        _table(["Checked", "Agreement (95% interval)"], check_rows(manifest.model, dataset.label_names)),
    ]


def _movie_row(movie: MovieEntry) -> list[str | int]:
    stretch = f"{clock(movie.start_ms)}-{clock(movie.end_ms)}" if movie.end_ms else ""
    return [movie.name, movie.split, stretch, movie.interval_ms, movie.segment_ms, movie.sha256 or "no video"]


def _not_asked(dataset: "Dataset") -> list[str]:
    import polars as pl  # slow to import

    time = pl.col("time_ms")
    places = dataset.not_asked().group_by("action_id", "video_id")
    spans = places.agg(pl.len(), first=time.min(), last=time.max()).sort("action_id", "video_id")
    if spans.is_empty():
        return []
    return [
        "## Where a class was never asked",
        HELD_BACK if dataset.manifest.not_asked else LOOKS_ABSENT,
        _table(
            ["Id", "Name", "Video id", "Keyframes", "First", "Last"],
            (
                (str(label), dataset.label_names[label], movie, keyframes, clock(first), clock(last))
                for label, movie, keyframes, first, last in spans.iter_rows()
            ),
        ),
    ]


def held_back_notice(dataset: "Dataset") -> list[str]:
    """The lines of an export's README that name the classes it leaves out."""
    if not dataset.held_back:
        return []
    return [
        f"These classes were {WHY_NOT_ASKED}, and some people were never",
        "asked about them. AVA's files cannot say so, and the class would look absent there. So they are",
        "held back from every file here.",
        "",
        *(
            f"    {' '.join(label.name.split())} (id {label.id}): not asked on {counted(count, 'keyframe')}"
            for label, count in dataset.held_back.items()
        ),
        "",
        "A class joins later exports and releases once the movies have been sent round again for it, or an",
        "admin has said that it does not occur in the rest. Both begin on the project's Export page.",
    ]


def _yes(value: bool) -> str:
    return "yes" if value else "no"


def markdown_text(text: str) -> str:
    """On one line, with nothing that a viewer would take for markup."""
    return re.sub(r"[\\`*_\[\]<>|&#~$]", r"\\\g<0>", " ".join(text.split()))


def _table(header: Sequence[str], rows: Iterable[Sequence[str | int]]) -> str:
    cells = ([markdown_text(cell) if isinstance(cell, str) else f"{cell:,}" for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *cells])
