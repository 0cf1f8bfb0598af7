"""`tercet backup` while simulated annotators save, then `tercet restore` into SQLite and PostgreSQL.

python -m benchmarks.backup [--movies N] [--video-mb N] [--postgres] [--json]
"""

import hashlib
import json
import os
import random
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any
from unittest.mock import patch

import click

from benchmarks.evaluate import measure
from tests.support.harness import scratch_site
from tests.support.services import Postgres

STILL_BYTES = 20_000
SAVE_EVERY_S = 0.2

# A child's peak memory starts from its parent's, so a small process stands in between.
BETWEEN = """
import json, pathlib, sys
from benchmarks.evaluate import measure
print(json.dumps(measure(pathlib.Path(), "-m", "tercet", *sys.argv[1:])[1]))
"""
# Prints how many submissions lack some of their answers, and then how many labels a recount changes.
CONSISTENCY = """
from tercet.processes.startup import open_database
open_database()
from django.db.models import Count, F
from annotation.models import Round, Submission
from annotation.rounds import recount
from consensus.models import Truth
from movies.models import Movie
print(Submission.objects.annotate(held=Count("answers")).exclude(held=F("size")).count())
changed = 0
for movie in Movie.objects.filter(submissions__digest__gt="").distinct():
    labels = Truth.objects.filter(box__movie=movie).values_list("box", "label")
    before = set(labels.all())
    recount(movie, list(Round.objects.filter(movie=movie, kind="actions")))
    changed += len(before ^ set(labels.all()))
print(changed)
"""


def cost_of(*arguments: str | Path) -> dict[str, Any]:
    return json.loads(measure(Path(__file__).parents[1], "-c", BETWEEN, *map(str, arguments))[0])


def add_media(video_mb: int) -> int:
    """A still of noise for each keyframe, and one large video. Returns the number of files."""
    from django.core.files.base import ContentFile
    from django.core.files.storage import default_storage

    from movies.files import source_name, still_name
    from movies.models import Keyframe, Movie
    from movies.video.checksums import checksummed_mp4

    noise = ContentFile(checksummed_mp4(random.Random(0).randbytes(STILL_BYTES)))
    names = [still_name(*key) for key in Keyframe.objects.values_list("movie", "time_ms")]
    for name in names:
        default_storage.save(name, noise)
    movies = list(Movie.objects.all())
    for movie in movies:
        name = default_storage.save(source_name(movie.pk), ContentFile(movie.name.encode()))
        path = Path(default_storage.path(name))
        if movie is movies[-1]:
            os.truncate(path, video_mb * 2**20)
        with path.open("rb") as video:  # or the backup would take it for damaged
            Movie.objects.filter(pk=movie.pk).update(sha256=hashlib.file_digest(video, "sha256").hexdigest())
    return len(names) + len(movies)


@contextmanager
def annotators_saving() -> Iterator[list[float]]:
    """They take turns through the API until the block ends. Notes the seconds that each save took."""
    from django.contrib.auth.models import User
    from django.db import connection
    from django.test import Client

    seconds: list[float] = []
    over, dice = Event(), random.Random(0)

    def work() -> None:
        team = list(User.objects.all()[:6])
        client = Client(headers={"Host": "localhost"})
        while not over.wait(SAVE_EVERY_S):
            client.force_login(dice.choice(team), "django.contrib.auth.backends.ModelBackend")
            if task := client.post("/api/projects/lab/tasks/next", {}, "application/json").json()["task"]:
                answers = [
                    {"round": item["round"], "yes": item.get("candidates") or [12]} for item in task["items"]
                ]
                sent = {"key": str(uuid.uuid4()), "ticket": task["ticket"], "seconds": 9, "answers": answers}
                start = time.perf_counter()
                reply = client.post("/api/projects/lab/answers", sent, "application/json")
                seconds.append(time.perf_counter() - start)
                assert reply.status_code == 200, reply.content
        connection.close()

    with ThreadPoolExecutor() as pool:
        working = pool.submit(work)
        try:
            yield seconds
        finally:
            over.set()
        working.result()


def restored(folder: Path, backup: Path, name: str, database_url: str) -> dict[str, Any]:
    with patch.dict(os.environ, TERCET_DATA=str(folder / name), DATABASE_URL=database_url):
        cost = cost_of("restore", backup)
        torn, changed = map(int, measure(folder, "-c", CONSISTENCY)[0].split())
    return cost | {"torn_submissions": torn, "labels_changed_by_recount": changed}


@click.command(help=__doc__)
@click.option("--movies", type=click.IntRange(1), default=44, show_default=True)
@click.option("--video-mb", type=click.IntRange(1), default=2000, show_default=True)
@click.option("--postgres", is_flag=True, help="Back up from PostgreSQL in place of SQLite.")
@click.option("--json", "as_json", is_flag=True)
def main(movies: int, video_mb: int, postgres: bool, as_json: bool) -> None:
    with Postgres(durable=True) as server, scratch_site(server.new_database() if postgres else "") as folder:
        from django.apps import apps

        from benchmarks.simulated_project import build
        from consensus.models import Truth

        build("lab", movies, leave_started=False)
        results: dict[str, Any] = {
            "labels": Truth.objects.count(),
            "rows": sum(model._base_manager.count() for model in apps.get_models()),
            "files": add_media(video_mb),
        }
        backup = folder / "backup.tar"
        with annotators_saving() as saves:
            cost = cost_of("backup", backup)
        results["backup_mb"] = round(backup.stat().st_size / 2**20)
        results["backup"] = cost | {"saves_meanwhile": len(saves), "slowest_save_s": round(max(saves), 2)}
        results["restore_to_sqlite"] = restored(folder, backup, "embedded", "")
        results["restore_to_postgres"] = restored(folder, backup, "served", server.new_database())
    click.echo(
        json.dumps(results) if as_json else "\n".join(f"{key}: {value}" for key, value in results.items())
    )


if __name__ == "__main__":
    main()
