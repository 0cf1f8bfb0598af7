"""The model's accepted labels in a snapshot: copied apart from the ground truth, and described in words."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from releases.manifest import LabelEntry, Manifest
from releases.summary import counted, named

if TYPE_CHECKING:
    from assistant.evidence import Evidence

MODEL_FILE, MODEL_README = "train_model_labels.csv", "train_model_labels.md"


def left_to_people(manifest: Manifest) -> list[LabelEntry]:
    """The labels that were not accepted. Where the model labelled, nobody was asked about them."""
    given = manifest.model["labels"] if manifest.model else None
    return [label for label in manifest.labels if given is not None and label.id not in given]


def share_in_words(manifest: Manifest) -> str:
    assert manifest.model
    counts = Counter[str](manifest.model["counts"])
    by_people = sum(split.boxes for split in manifest.counts.values()) + counts["partly_settled"]
    share = counts["boxes"] / (counts["boxes"] + by_people)
    return (
        f"The assistant's model gave {counted(counts['labels'], 'label')} on "
        f"{counted(counts['keyframes'], 'keyframe')} of the training movies. Counting each individual on "
        f"each keyframe, that is {share:.1%} of all that is labelled."
    )


def silence_in_words(manifest: Manifest) -> list[str]:
    silent = [label for label in left_to_people(manifest) if not label.retired]
    return [f"Not asked where the model labelled, and so unknown there: {named(silent)}."] * bool(silent)


def figure_in_words(figure: "dict[str, Any] | None") -> str:
    if not figure:
        return "too few checks"
    return "{value:.1%} ({low:.1%} to {high:.1%}), from {checks:,} checks".format(**figure)


def check_rows(model: "Evidence", names: dict[int, str]) -> list[list[str]]:
    """What was checked, and how often the model agreed with people on it."""
    figures = model["figures"]
    rows: list[list[Any]] = [["All labels, boxes and links, when accepted", figures.get("overall")]]
    rows += [[names[label], figures.get(str(label))] for label in model["labels"] if label in names]
    rows += [["People with each other", figures["people"]]] if figures.get("people") else []
    for batch in model["batches"]:
        if batch["afresh"] and batch["movies"]:
            rows.append([f"Checked afresh: {', '.join(sorted(batch['movies']))}", batch["agreement"]])
    return [[name, figure_in_words(figure)] for name, figure in rows]
