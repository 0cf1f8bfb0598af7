"""Keeps stored ground truth equal to what the voting rule promotes."""

from collections.abc import Mapping

from consensus.models import Truth
from db import sql

STORED = "SELECT id, box_id, label_id, source FROM consensus_truth WHERE box_id IN %(boxes)s"


def store_truth(promoted: Mapping[int, Mapping[int, str]]) -> None:
    """`promoted` gives, for each box id, all its label ids and their sources."""
    if not promoted:
        return
    missing = {(box, label, source) for box, labels in promoted.items() for label, source in labels.items()}
    surplus = []
    stored = sql.run(STORED, boxes=list(promoted))
    for pk, box, label, source in stored:
        if (box, label, source) in missing:
            missing.remove((box, label, source))
        else:
            surplus.append(pk)
    if surplus:
        Truth.objects.filter(pk__in=surplus).delete()
    rows = [{"box_id": box, "label_id": label, "source": source} for box, label, source in sorted(missing)]
    sql.insert(Truth, rows)
