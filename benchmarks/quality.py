"""How quickly the quality pages open on a simulated project of AVA's size, against reading every answer."""

import json
import statistics
import time
from collections.abc import Callable
from typing import Any

import click

from tests.support.harness import scratch_site


def median_seconds(work: Callable[..., object], *arguments: object) -> float:
    times = []
    for _ in range(5):
        began = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - began)
    return round(statistics.median(times), 3)


def measure() -> dict[str, Any]:
    from django.contrib.auth.models import User
    from django.test import Client

    from annotation.models import Answer
    from detection.models import Box
    from movies.models import Keyframe, Movie
    from projects.models import Label
    from quality.summaries import refresh

    client = Client()
    admin, _ = User.objects.get_or_create(username="admin", is_superuser=True)
    client.force_login(admin, "django.contrib.auth.backends.ModelBackend")

    def get(path: str) -> None:
        if (status := client.get(f"/p/lab/{path}").status_code) != 200:
            raise click.ClickException(f"{path} answered {status}.")

    annotator, last_box = User.objects.earliest("pk").pk, Box.objects.latest("pk")
    unused = Label.objects.filter(truth=None).latest("number").number
    sections = ("", "annotators/", f"annotators/{annotator}/", "classes/", "gold/", "notes/", "notes/label/")
    paths = [f"quality/{section}" for section in (*sections, "flagged/", "agreement.csv")]
    searches = (
        "",
        "?label=1",
        f"?label={unused}",
        f"?label=1&annotator={annotator}",
        f"?before={last_box.pk}",
    )
    pages = {path: median_seconds(get, path) for path in [*paths, *(f"browse/{query}" for query in searches)]}
    one_movie, movies = median_seconds(refresh, last_box.movie_id), Movie.objects.count()
    return {
        "movies": movies,
        "keyframes": Keyframe.objects.count(),
        "answers": Answer.objects.count(),
        "page_seconds": pages,
        "count_one_movie_seconds": one_movie,
        "slowest_page_against_counting_all": round(max(pages.values()) / (one_movie * movies), 4),
    }


@click.command(help=__doc__)
@click.option("--movies", type=click.IntRange(1), default=437, show_default=True)
@click.option("--database", default="", help="The URL of an empty PostgreSQL database. It is left full.")
@click.option("--json", "as_json", is_flag=True)
def main(movies: int, database: str, as_json: bool) -> None:
    with scratch_site(database):
        from django.contrib.auth.models import User

        from benchmarks.simulated_project import build

        if User.objects.exists():
            raise click.ClickException("That database is in use. Give an empty one.")
        build("lab", movies)
        figures = measure()
    if as_json:
        click.echo(json.dumps(figures))
    else:
        for name, value in (figures.pop("page_seconds") | figures).items():
            click.echo(f"{name:40}{value:>12,}")


if __name__ == "__main__":
    main()
