"""Ranks the doors, and writes them as a Markdown table."""

from collections.abc import Iterator
from typing import Any

from benchmarks.doors.timings import Timing, Timings

HEADINGS = ["Door", "Wall, s", "CPU, s", "Queries", "CPU growth", "Baseline", "CPU ÷ baseline"]


def ranked(usual: Timings, large: Timings) -> list[dict[str, Any]]:
    """By CPU time over the baseline, on the large project. Doors that have no baseline come last."""
    rows = []
    for door in usual.doors | large.doors:
        small, big = usual.doors.get(door), large.doors.get(door)
        last = big or small
        assert last
        rows.append(
            {
                "door": door,
                "usual": _figures(small),
                "large": _figures(big),
                "growth": round(big.cpu_s / small.cpu_s, 1) if small and big else None,
                "baseline": last.baseline and last.baseline.name,
                "baseline_s": last.baseline and round(last.baseline.seconds, 3),
                "ratio": last.baseline and round(last.cpu_s / max(last.baseline.seconds, 0.01), 2),
            }
        )
    return sorted(rows, key=lambda row: -(row["ratio"] or 0))


def table(rows: list[dict[str, Any]]) -> Iterator[str]:
    yield _line(HEADINGS)
    yield "|---" * len(HEADINGS) + "|"
    for row in rows:
        yield _line(
            [
                f"`{row['door']}`",
                *(
                    _both(row, name, style)
                    for name, style in (("wall_s", ".2f"), ("cpu_s", ".2f"), ("queries", ","))
                ),
                "" if row["growth"] is None else f"{row['growth']}×",
                f"{row['baseline']}, {row['baseline_s']:.2f} s" if row["baseline"] else "",
                "" if row["ratio"] is None else f"{row['ratio']:.1f}",
            ]
        )


def _figures(timing: Timing | None) -> dict[str, Any] | None:
    return timing and {
        "wall_s": round(timing.wall_s, 3),
        "cpu_s": round(timing.cpu_s, 3),
        "queries": timing.queries,
    }


def _both(row: dict[str, Any], name: str, style: str) -> str:
    figures = (row[size][name] for size in ("usual", "large") if row[size])
    return " → ".join(format(figure, style) for figure in figures if figure is not None)


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
