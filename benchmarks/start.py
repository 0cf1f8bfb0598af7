"""Times `tercet start VIDEO` on an empty data folder: to the first page, to the first task, and until the
movie is cut, proposed and linked. The weights must be cached already."""

import json
import os
import time
import urllib.request
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tests.support.harness import running, scratch_site

POLL_SECONDS = 0.1


def first_page(video: Path) -> float:
    """A run of its own, so that the command and not this process has to create the database."""
    with TemporaryDirectory() as folder:
        began = time.monotonic()
        with running("start", video, env={"TERCET_DATA": folder}) as site:
            urllib.request.urlopen(site.admin_link()).read()
            return time.monotonic() - began


def measure(video: Path) -> dict[str, float]:
    with scratch_site() as folder:
        from django.db import connection

        from annotation.models import Round
        from jobs.models import Job
        from movies.models import Movie

        figures = {"first_page_seconds": first_page(video)}
        connection.close()
        for file in folder.glob("*.sqlite3*"):
            file.unlink()

        began = time.monotonic()
        with running("start", video) as site:
            site.admin_link()
            while not Movie.objects.exists() or Job.objects.exclude(state=Job.State.DONE).exists():
                if failed := Job.objects.filter(state=Job.State.FAILED).first():
                    raise click.ClickException(failed.error)
                time.sleep(POLL_SECONDS if "first_task_seconds" not in figures else 1)
                if Round.objects.exclude(rank=None).exists():
                    figures.setdefault("first_task_seconds", time.monotonic() - began)
            figures["prepared_seconds"] = time.monotonic() - began
        movie = Movie.objects.get()
        figures["running_time_seconds"] = (movie.duration_ms or 0) / 1000
        figures["ratio_to_running_time"] = figures["prepared_seconds"] / figures["running_time_seconds"]
        figures["boxes_per_keyframe"] = movie.boxes.count() / movie.keyframes.count()
        return figures


@click.command(help=__doc__)
@click.argument("video", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True)
def main(video: Path, as_json: bool) -> None:
    os.environ.setdefault("TERCET_PROPOSER", "detr")
    figures = {name: round(value, 2) for name, value in measure(video).items()}
    click.echo(
        json.dumps(figures) if as_json else "\n".join(f"{name:24}{value}" for name, value in figures.items())
    )


if __name__ == "__main__":
    main()
