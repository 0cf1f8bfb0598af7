"""Keeps stored ground truth equal to what the voting rule promotes."""

from collections.abc import Mapping

from consensus.models import Truth


def store_truth(promoted: Mapping[int, Mapping[int, str]]) -> None:
    """`promoted` gives, for each box id, all its label ids and their sources."""
    missing = {(box, label, source) for box, labels in promoted.items() for label, source in labels.items()}
    surplus = []
    stored = Truth.objects.filter(box__in=promoted).values_list("pk", "box", "label", "source")
    for pk, box, label, source in stored:
        if (box, label, source) in missing:
            missing.remove((box, label, source))
        else:
            surplus.append(pk)
    if surplus:
        Truth.objects.filter(pk__in=surplus).delete()
    Truth.objects.bulk_create(
        Truth(box_id=box, label_id=label, source=source) for box, label, source in sorted(missing)
    )
