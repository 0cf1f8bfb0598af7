"""The default recipe on J-HMDB: imports the clips, makes a release, and runs `tercet train` twice.

python -m benchmarks.jhmdb [--clips CSV] [--data FOLDER] [--json]
"""

import csv
import json
import os
import time
from pathlib import Path
from typing import Any

import click

from benchmarks.evaluate import measure
from tests.support.harness import scratch_site

SLUG, INTERVAL_MS = "jhmdb", 200


def read_table(path: Path, columns: set[str]) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    if not rows or columns - rows[0].keys():
        raise click.ClickException(f"{path} needs rows with the columns {', '.join(sorted(columns))}.")
    return rows


def release(folder: Path, data: Path, clips: list[dict[str, str]]) -> None:
    from jobs.runner import run_all_here
    from movies.models import Split
    from movies.new_movie import Placement
    from pipeline.ingest.intake import add_movie
    from projects.new_project import create_project
    from projects.vocabulary import NewLabel
    from releases.freeze import freeze_now
    from releases.imports.importer import import_files
    from releases.imports.report import Choices

    listed = {clip["video_id"] for clip in clips}
    boxes = [
        row for row in read_table(data / "boxes.csv", {"video_id", "label"}) if row["video_id"] in listed
    ]
    with (folder / "boxes.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, boxes[0])
        writer.writeheader()
        writer.writerows(boxes)

    labels = [NewLabel(name) for name in sorted({row["label"] for row in boxes})]
    project = create_project(SLUG, labels, interval_ms=INTERVAL_MS)
    project.groups.update(required=True, limit=1)  # an actor does exactly one of them
    for clip in clips:
        # Clips of one video are tuned on together or not at all.
        group = f"{clip['split']} {clip['source_video']}"[:100] if clip.get("source_video") else ""
        add_movie(project, data / f"clips/{clip['video_id']}.mp4", Placement(Split(clip["split"]), group))
    import_files(SLUG, [folder / "boxes.csv"], Choices())
    run_all_here()
    freeze_now(project, "v1")


def train(folder: Path, *options: str) -> tuple[Any, dict[str, float]]:
    from training.models import Run

    output, cost = measure(folder, "-m", "tercet", "train", "--project", SLUG, "--json", *options)
    return Run.objects.get(pk=json.loads(output)["id"]), cost


def figures(data: Path, clips: Path) -> dict[str, Any]:
    listed = read_table(clips, {"video_id", "split"})
    with scratch_site() as folder:
        from training.actions.frozen.features import folder_of
        from training.actions.recipes import FROZEN

        folder_of(str(FROZEN.settings["backbone"].default))  # so that its download is not timed
        start = time.perf_counter()
        release(folder, data, listed)
        importing = time.perf_counter() - start
        run, first = train(folder)
        again, second = train(folder, "--seed", "1")
        classes = run.true_box_score.measures["classes"]
        return {
            "map_true_boxes": round(run.true_box_score.map, 4),
            "map_proposed_boxes": round(run.score.map, 4),
            "first_run_seconds": first["wall_s"],
            "retrain_seconds": second["wall_s"],
            "import_seconds": round(importing, 1),
            "first_run_cpu_seconds": first["cpu_s"],
            "retrain_cpu_seconds": second["cpu_s"],
            "first_run_peak_mb": first["peak_mb"],
            "retrained_map_true_boxes": round(again.true_box_score.map, 4),
            "classes": len(classes),
            "ap_true_boxes": {entry["name"]: round(entry["ap"], 3) for entry in classes},
        }


@click.command(help=__doc__)
@click.option(
    "--clips",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Each clip's video_id and split (train or val).  [default: clips.csv in the data folder]",
)
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="With clips/ and boxes.csv.  [default: jhmdb in TERCET_TEST_DATA]",
)
@click.option("--json", "as_json", is_flag=True)
def main(clips: Path | None, data: Path | None, as_json: bool) -> None:
    data = data or Path(os.environ.get("TERCET_TEST_DATA", "../shared/data"), "jhmdb")
    if not (data / "boxes.csv").is_file():
        raise click.ClickException(f"There is no boxes.csv in {data}. Give --data, or set TERCET_TEST_DATA.")
    results = figures(data, clips or data / "clips.csv")
    click.echo(
        json.dumps(results) if as_json else "\n".join(f"{key}: {value}" for key, value in results.items())
    )


if __name__ == "__main__":
    main()
