"""A lab's project with one of everything, the files that its people would bring, and what each door cost."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

from django.conf import settings
from django.db import connection
from django.db.models import F

from benchmarks.exchange import simulate
from benchmarks.scores import detect
from benchmarks.simulated_project import build
from detection.models import Box
from movies.files import MOVIES, source_name, still_name
from movies.models import Keyframe
from projects.models import Project
from quality.summaries import behind, refresh
from tests.evaluation.uploads import scored
from tests.security.world import furnish
from tests.support.scenes import RIGHT, STAND, Person, drain, use_preset
from tests.support.videos import make_video


class Lab:
    """It writes its files in the current folder."""

    def __init__(self, data: Path, movies: int) -> None:
        settings.RATE_LIMIT = 10**6
        self.data, self.movies, self.costs = data, movies, {}
        self.instead: dict[str, dict] = {}  # other values, by the last word of an address
        build("lab", movies, leave_started=False)
        # The simulation puts everyone in one place, and scoring would take them for one person.
        left, top = F("person") % 3 * 0.3 + F("pk") % 89 * 0.001, F("pk") % 97 * 0.002
        Box.objects.update(x1=left, y1=top, x2=left + 0.25, y2=top + 0.7)
        self.project = project = Project.objects.get()
        project.movies.filter(pk__in=range(1, movies + 1, 4)).update(split="val")
        self.admin = Person(project, "admin")
        scored(self.admin, [("simulated", 0, *RIGHT, STAND, 0.9)])  # furnish needs a mistake to point at
        self.values = furnish(project, self.admin, Path(), "filmed")
        use_preset(project, "standard")
        simulate(Path("labels.csv"), movies)
        make_video(Path("video.mp4"), movies, fps=20)
        shutil.copy(data / "media" / still_name(self.values["movie"], 0), "still.jpg")
        self.fill_footage()
        detect(Path("detections.csv"))
        with Path("detections.csv").open("rb") as file:
            score = self.admin.client.post(f"{self.admin.api}/scores", {"file": file, "release": "v1"})
        self.values["score"] = score.json()["id"]
        self.admin.client.get(f"{self.admin.api}/statistics")
        drain("labels")

    def keep(self) -> None:
        for movie in behind(self.project):  # or later doors would pay for the setting up
            refresh(movie)
        connection.close()
        shutil.copytree(self.data, "kept", ignore=self._simulated)

    def reset(self) -> None:
        """Back to what was kept, but for the simulated movies' footage, which is too many files to copy."""
        connection.close()
        for folder in (self.data / "media" / MOVIES).iterdir():
            if int(folder.name) > self.movies:
                shutil.rmtree(folder)
        shutil.copytree("kept", self.data, dirs_exist_ok=True)
        self.admin.client.cookies.clear()
        self.admin.sign_in()

    def _simulated(self, folder: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(folder).name == MOVIES and int(name) <= self.movies]

    def fill_footage(self) -> None:
        """Gives each simulated movie a video and stills, so that exports and backups have files to carry."""
        for movie, time_ms in Keyframe.objects.values_list("movie", "time_ms"):
            for original, name in (
                ("video.mp4", source_name(movie)),
                ("still.jpg", still_name(movie, time_ms)),
            ):
                if not (path := self.data / "media" / name).exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.hardlink_to(original)

    @contextmanager
    def timed(self, door: str) -> Iterator[None]:
        """Counts this process's statements, and its CPU time with that of the children it waits for."""
        statements, began = [], _cpu_s()
        with connection.execute_wrapper(lambda execute, *given: statements.append(1) or execute(*given)):
            yield
        self.costs[door] = {"cpu_s": round(_cpu_s() - began, 3), "statements": len(statements)}


def _cpu_s() -> float:
    return time.process_time() + sum(getrusage(RUSAGE_CHILDREN)[:2])
