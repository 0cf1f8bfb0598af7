"""Scores and statistics as tables for a terminal."""

from collections.abc import Sequence
from typing import Any

LINKINGS = {"upper_bound": "upper bound through true links", "linked": "linked detections"}
PAIRS_SHOWN = 10
# NPMI flatters pairs that were seen once or twice.
FEWEST_OCCURRENCES = 5
HISTOGRAMS = {
    "people_per_keyframe": "People per keyframe",
    "labels_per_keyframe": "Labels per keyframe",
    "labels_per_box": "Labels per box",
    "tracklet_lengths": "Keyframes per tracklet",
}


def scores_text(scores: dict[str, Any]) -> str:
    classes, left_out = (
        [(row["id"], row["name"], row["support"], _score(row, "ap")) for row in scores.get(key, ())]
        for key in ("classes", "classes_left_out")
    )
    classes += [(row["id"], row["name"], 0, "no truth") for row in scores["classes_without_truth"]]
    count = len(scores["classes"])
    totals = [(f"Frame-mAP at IoU 0.5, {count} class{'es' * (count != 1)}", _score(scores, "map"))]
    if left_out:
        wide = {"map": scores["map_all_classes"], "interval": scores.get("interval_all_classes")}
        totals.append((f"Frame-mAP at IoU 0.5, all {count + len(left_out)} classes", _score(wide, "map")))
    if "actors" in scores:
        totals.append(("Actor-detection AP at IoU 0.5", _score(scores["actors"], "ap")))
    for row in scores.get("video", []):
        totals.append((f"Video-mAP at IoU {row['iou']}, {LINKINGS[row['linking']]}", _score(row, "map")))
    suffix = " (95% interval)" if "interval" in scores else ""
    tables = [
        _table(("Id", "Class", "Support", f"AP{suffix}"), classes, "><>>"),
        _table(("Id", "Class left out", "Support", f"AP{suffix}"), left_out, "><>>"),
        _table(("Measure", f"Score{suffix}"), totals, "<>"),
    ]
    return "\n\n".join(table for table in tables if table)


def statistics_text(statistics: dict[str, Any]) -> str:
    totals = ("videos", "keyframes", "boxes", "labels", "tracklets")
    classes = [
        (row["id"], row["name"], row["labels"], row["mean_width"], row["mean_height"])
        for row in statistics["classes"]
    ]
    titles = HISTOGRAMS | {"people_per_keyframe": "Boxes per keyframe"}  # a file does not say what they show
    spreads = [(title, *_spread(statistics[key])) for key, title in titles.items() if statistics[key]]
    later = " or ".join(f"{interval / 1000:g}" for interval in statistics["intervals_ms"])
    unlinked = statistics["unlinked_boxes"]
    tables = [
        _table([key.title() for key in totals], [[statistics[key] for key in totals]], ">>>>>"),
        f"No person id links {unlinked:,} of the boxes, so they are in no tracklet." if unlinked else "",
        _table(("Id", "Class", "Labels", "Mean width", "Mean height"), classes, "><>>>"),
        _table(("", "Mean", "Least", "Median", "Most"), spreads, "<>>>>"),
        _pairs(("One individual", f"{later} s later"), statistics["npmi_same_person"]),
        _pairs(("One individual", "Another at the same time"), statistics["npmi_different_people"]),
    ]
    return "\n\n".join(table for table in tables if table)


def _score(row: dict[str, Any], key: str) -> str:
    if row[key] is None:
        return "no truth"
    interval = " ({:.4f} to {:.4f})".format(*row["interval"]) if row.get("interval") else ""
    return f"{row[key]:.4f}{interval}"


def _spread(histogram: list[dict[str, int]]) -> tuple[float, int, int, int]:
    values = [row["value"] for row in histogram for _ in range(row["count"])]
    return sum(values) / len(values), values[0], values[len(values) // 2], values[-1]


def _pairs(titles: tuple[str, str], pairs: list[dict[str, Any]]) -> str:
    common = [pair for pair in pairs if pair["count"] >= FEWEST_OCCURRENCES][:PAIRS_SHOWN]
    rows = [(pair["first"], pair["second"], pair["npmi"], pair["count"]) for pair in common]
    return _table((*titles, "NPMI", "Pairs"), rows, "<<>>")


def _table(header: Sequence[str], rows: Sequence[Sequence[object]], alignments: str) -> str:
    if not rows:
        return ""
    cells = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    formats = [f"{alignment}{width}" for alignment, width in zip(alignments, widths, strict=True)]
    return "\n".join("  ".join(map(format, row, formats)).rstrip() for row in cells)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    text = "-" if value is None else str(value)
    # A name from a file must not move the cursor or break the row.
    return "".join(letter if letter.isprintable() else " " for letter in text)
