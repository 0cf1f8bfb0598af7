"""A lab's project with some of everything, and the files that its people would bring."""

import random
import shutil
import uuid
from hashlib import sha256
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.db.models import F

from annotation.models import Message, Thread
from assistant import checks, decisions
from assistant.models import Assistant
from benchmarks.exchange import simulate
from benchmarks.scores import detect
from benchmarks.simulated_project import build
from consensus.models import Truth
from detection.models import Box
from jobs.attempts import claim
from jobs.models import Job
from jobs.runner import run
from movies.files import MOVIES, source_name, still_name
from movies.models import Keyframe
from movies.new_movie import Placement
from pipeline.reopen import set_status
from projects.models import Project
from projects.new_project import create_project
from projects.tokens import create_api_token
from quality.summaries import behind, refresh
from tests.evaluation.uploads import scored
from tests.security.world import furnish
from tests.support.scenes import RIGHT, SIT, STAND, Person, cut_movie, drain
from tests.support.videos import make_video
from training.assistant import descriptions

THREADS_PER_MOVIE, ASSISTED_TASKS = 25, 60


def work() -> int:
    """Runs the jobs that need no model, and returns how many. Models are timed as commands."""
    done = 0
    while attempt := claim("labels") or claim("media"):
        run(attempt)
        done += 1
    if failed := Job.objects.filter(state=Job.State.FAILED).first():
        raise RuntimeError(f"{failed}. {failed.error}")
    return done


def opened(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: one.open("rb") if isinstance(one, Path) else one for name, one in fields.items()}


class Lab:
    """It writes its files in the current folder."""

    def __init__(self, data: Path, movies: int, seed: int) -> None:
        settings.RATE_LIMIT = 10**6
        self.data, self.media, self.movies = data, data / "media", movies
        build("lab", movies, leave_started=False, seed=seed)
        # The simulation puts everyone in one place, and scoring would take them for one person.
        left, top = F("person") % 3 * 0.3 + F("pk") % 89 * 0.001, F("pk") % 97 * 0.002
        Box.objects.update(x1=left, y1=top, x2=left + 0.25, y2=top + 0.7)
        self.project = project = Project.objects.get()
        project.movies.filter(pk__in=range(1, movies + 1, 4)).update(split="val")
        video = make_video(Path("video.mp4"), movies, fps=20).read_bytes()
        for pk in range(1, movies + 1):
            default_storage.save(source_name(pk), ContentFile(own := video + bytes(pk)))
            columns = {"dose": str(pk % 3), "cage": str(pk // 2)}
            project.movies.filter(pk=pk).update(sha256=sha256(own).hexdigest(), columns=columns)
        self.admin = admin = Person(project, "admin")
        self.token = create_api_token(admin.user, "script")
        scored(admin, [("simulated", 0, *RIGHT, STAND, 0.9)])  # furnish needs a mistake to point at
        with patch("tests.security.world.use_preset"):
            self.values = values = furnish(project, admin, Path(), "filmed")
        self.filmed, values["movie"] = values["movie"], 2
        set_status(project.movies.get(pk=2), [60_000], Keyframe.Status.FLAGGED)
        set_status(project.movies.get(pk=2), [90_000], Keyframe.Status.EXCLUDED)
        self._write_files(seed)
        self._link_stills()
        for name, route, fields in (
            ("score", "scores", {"file": Path("detections.csv"), "release": "v1"}),
            ("push", "pushes", {"file": Path("pushed.csv"), "name": "outside"}),
            ("import", "imports", {"files": Path("labels.csv")}),
        ):
            values[name] = admin.client.post(f"{admin.api}/{route}", opened(fields)).json()["id"]
        self._ask()
        self._assist(seed)
        admin.client.get(f"{admin.api}/statistics")
        work()

    def _write_files(self, seed: int) -> None:
        simulate(Path("labels.csv"), self.movies, seed)
        detect(Path("detections.csv"))
        shutil.copy(self.media / still_name(self.filmed, 0), "still.jpg")
        found = ("box__movie__name", F("box__time_ms") / 1000, "box__x1", "box__y1", "box__x2", "box__y2")
        rows = Truth.objects.values_list(*found, "label__number")
        Path("pushed.csv").write_text("".join(f"{','.join(map(str, row))},0.9\n" for row in rows))

    def film(self) -> None:
        """A project with footage behind every keyframe, to train on."""
        filmed = create_project("filmed")
        with Path("filmed.csv").open("w") as file:
            for fps, split in enumerate(("train", "val"), 10):
                cut_movie(filmed, make_video(Path(f"{split}.mp4"), self.movies, fps), Placement(split))
                file.writelines(f"{split},{n},0,0,1,1,{(SIT, STAND)[n % 2]},0\n" for n in range(self.movies))

    def _ask(self) -> None:
        thread = Thread.objects.get()
        for round in self.project.rounds.order_by("time_ms", "pk")[: THREADS_PER_MOVIE * self.movies]:
            vars(thread).update(id=None, movie_id=round.movie_id, time_ms=round.time_ms, round_id=round.pk)
            thread.task_rounds, thread.open = [round.pk], round.pk % 5 == 0
            thread.save()
            Message.objects.create(thread=thread, author=thread.asker, key=uuid.uuid4(), text="Who is this?")

    def _assist(self, seed: int) -> None:
        """The assistant learns from generated descriptions, is checked by a team, and is accepted."""

        def describe(movie: Any, boxes: Any, rows: np.ndarray, times_ms: Any) -> None:
            boxes.descriptions[rows] = np.random.default_rng(movie.pk).normal(
                size=boxes.descriptions[rows].shape
            )
            boxes.described[rows] = True

        Assistant.objects.update_or_create(project=self.project, defaults={"seed": seed})
        decisions.turn(self.project, True)
        with patch.object(descriptions, "_describe", describe), patch.object(checks, "EARLY_SHARE", 0.8):
            drain("training")
            work()
        team = [Person(self.project, f"annotator{number}", "annotator") for number in range(4)]
        for label in random.Random(seed).choices((SIT, STAND), k=ASSISTED_TASKS):
            for person in team:
                person.do(label)
        decisions.accept(self.project, None, "admin")

    def keep(self) -> None:
        work()
        for movie in behind(self.project):  # or later doors would pay for the setting up
            refresh(movie)
        Job.objects.filter(state=Job.State.QUEUED).delete()
        connection.close()
        shutil.copytree(self.data, "kept", ignore=_linked)

    def reset(self) -> None:
        """Back to what was kept. The simulated movies' stills are too many files to copy."""
        connection.close()
        folders = [self.media / MOVIES / str(pk) for pk in range(1, self.movies + 1)]
        deleted = not all(folder.exists() for folder in folders)
        for folder in set(folders[0].parent.iterdir()).difference(folders):
            shutil.rmtree(folder)
        shutil.copytree("kept", self.data, dirs_exist_ok=True)
        if deleted:
            self._link_stills()
        self.admin.client.cookies.clear()
        self.admin.sign_in()

    def _link_stills(self) -> None:
        """So that exports and backups have files to carry."""
        for key in Keyframe.objects.values_list("movie", "time_ms"):
            if not (path := self.media / still_name(*key)).exists():
                path.parent.mkdir(exist_ok=True)
                path.hardlink_to("still.jpg")


def _linked(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name.endswith(".jpg") and Path(folder, name).stat().st_nlink > 1]
