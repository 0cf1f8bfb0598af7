"""A dataset in figures: its splits, its benchmark classes, and what to be wary of."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from core.subjects import noun_for
from movies.models import Split
from projects.models import Preset
from releases.left_out import Reason
from releases.manifest import Counts, LabelEntry, Manifest, MovieEntry

MOST_NAMED = 10
CLASS_ZERO = "A class has the id 0, which AVA's official evaluator refuses. The bundles renumber it."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}{'es' if noun[-1] in 'sx' else 's'}"


def summarise(manifest: Manifest, min_examples: int) -> dict[str, Any]:
    in_splits = {split: manifest.counts.get(split, Counts()).examples for split in Split.values}
    examples, benchmark = {}, set()
    for label in manifest.labels:
        examples[label.id] = own = {split: held.get(str(label.id), 0) for split, held in in_splits.items()}
        if min(own["val"], own["test"]) >= min_examples and not label.retired:
            benchmark.add(label.id)
    warnings = list(_class_warnings(manifest, examples))
    if not benchmark:
        has_test = manifest.counts.get("test", Counts()).labels > 0
        too_small = f"No class has {counted(min_examples, 'example')} in both validation and test"
        warnings.append(f"{too_small if has_test else 'There is no test split'}, so all classes are scored.")
    return {
        "presets": manifest.presets,
        "splits": {
            split: {name: value for name, value in asdict(counts).items() if name != "examples"}
            for split, counts in manifest.counts.items()
        },
        "classes": [
            {
                "id": label.id,
                "name": label.name,
                "examples": examples[label.id],
                "benchmark": not benchmark or label.id in benchmark,
            }
            for label in manifest.labels
        ],
        "warnings": warnings,
    } | ({"model": manifest.model["counts"]} if manifest.model else {})


def _class_warnings(manifest: Manifest, examples: dict[int, dict[str, int]]) -> Iterator[str]:
    used = [label for label in manifest.labels if any(examples[label.id].values())]
    for split in manifest.counts:
        if missing := [label for label in used if not examples[label.id][split]]:
            yield f"Missing from the {Split(split).label} split: {named(missing)}."
    if unused := [label for label in manifest.labels if not any(examples[label.id].values())]:
        yield f"No examples in any split: {named(unused)}."
    if retired := [label for label in used if label.retired]:
        yield f"Retired, so not asked about on later work: {named(retired)}."
    yield from late_label_notes(manifest, manifest.counts)
    if 0 in examples:
        yield CLASS_ZERO


def late_label_notes(manifest: Manifest, splits: Iterable[str]) -> Iterator[str]:
    """AVA's files cannot tell "not asked" from "no"."""
    if held_back := manifest.held_back(splits):
        yield f"Held back from AVA files and bundles, as not everyone was asked: {named(list(held_back))}."
    if absent := [label for label in manifest.labels if label.id in manifest.declared_absent]:
        yield f"Said by an admin not to occur where nobody was asked: {named(absent)}."
    late = [label for label in manifest.labels if label.movies_not_asked]
    if late and not manifest.not_asked:  # a release of 0.1.0
        movies = counted(max(label.movies_not_asked for label in late), "movie")
        yield (
            f"Added midway, and never asked on keyframes of {'up to ' * (len(late) > 1)}{movies}, "
            f"where in exported files it looks absent: {named(late)}."
        )


def named(entries: Sequence[LabelEntry] | Sequence[MovieEntry]) -> str:
    names = "; ".join(entry.name for entry in entries[:MOST_NAMED])
    return names if len(entries) <= MOST_NAMED else f"{names}; and {len(entries) - MOST_NAMED:,} more"


def contents(manifest: Manifest, names: Collection[str] = Split.values) -> list[str]:
    """What an export of these splits holds and leaves out, in sentences."""
    splits = [counts for name, counts in manifest.counts.items() if name in names]
    whole_scene, noun = manifest.whole_scene, noun_for(manifest.noun)

    def total(name: str) -> int:
        return sum(getattr(counts, name) for counts in splits)

    whose = "" if whole_scene else f"for {counted(total('boxes'), 'box')} "
    sentences = [
        f"{counted(total('labels'), 'label')} {whose}"
        f"on {counted(total('keyframes'), 'keyframe')} of {counted(total('movies'), 'movie')}."
    ]
    if empty := total("empty_keyframes"):
        sentences.append(f"Checked, with {noun.nobody} in view: {counted(empty, 'keyframe')}.")
    if unlabelled := total("unlabelled_boxes"):
        what, how = ("keyframe", ", counted for each individual") if whole_scene else ("box", "")
        sentences.append(f"Settled, with no label: {counted(unlabelled, what)}{how}.")
    if left_out := sum((Counter(counts.left_out) for counts in splits), Counter()):
        reasons = _reasons(left_out, {Reason.LABELS: f"with {noun.a} whose labels are not settled"})
        sentences.append(f"Left out {counted(left_out.total(), 'keyframe')}: {reasons}.")
    return sentences


def split_row(split: str, counts: dict[str, Any]) -> dict[str, Any]:
    """A split's figures, with the words that a page or a data sheet puts beside them."""
    left_out = counts["left_out"]
    return counts | {
        "split": Split(split).label,
        "left_out": sum(left_out.values()),
        "reasons": _reasons(left_out, {}),
    }


def split_rows(summary: dict[str, Any]) -> list[dict[str, Any]]:
    """PostgreSQL does not keep the order of a JSON object's keys, hence the sorting."""
    rows = []
    for split in sorted(summary["splits"], key=Split.values.index):
        counts, protocol = summary["splits"][split], Preset(summary["presets"][split]).label
        sources = ", ".join(f"{count:,} {source}" for source, count in sorted(counts["sources"].items()))
        rows.append(split_row(split, counts) | {"protocol": protocol, "sources": sources})
    return rows


def _reasons(left_out: dict[str, int], own_words: dict[Reason, str]) -> str:
    given = [reason for reason in Reason if left_out.get(reason)]
    return ", ".join(f"{left_out[reason]:,} {own_words.get(reason, reason.label)}" for reason in given)
