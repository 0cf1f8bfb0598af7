"""Saves a small data folder of simulated work as tests/versions/VERSION.tar.xz, with a survey and a backup.

Run `python -m tests.versions.data_folder` for each version that changes what is stored. Keep earlier files.
"""

import lzma
import tarfile
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest import mock
from uuid import uuid4

import numpy as np
import pytest

from tests.support.harness import scratch_site
from tests.versions.survey import survey


def assisted_work(videos):
    """A whole-scene project whose assistant has had the rest accepted."""
    from releases.freeze import freeze_now
    from tests.support.assisted import Lab
    from tests.support.scenes import cut_movie
    from tests.support.videos import make_video
    from training.assistant.descriptions import describe_movie

    with pytest.MonkeyPatch.context() as monkeypatch:
        lab = Lab(monkeypatch)
        movie = cut_movie(lab.project, make_video(videos / "cage.mp4", 150, 1, (96, 64)))
        lab.project.movies.update(columns={"dose": "high"})
        lab.places[movie.pk] = 0
        lab.turn()
        lab.work(20)
        lab.accept()
    describe_movie.jobs().delete()  # its descriptions are generated
    freeze_now(lab.project, "v1")
    lab.project.slug = lab.project.name = "cage"
    lab.admin.user.username = "cage-admin"
    lab.project.save(update_fields=["slug", "name"])
    lab.admin.user.save()


def work(videos):
    from django.conf import settings
    from django.core.files.uploadedfile import SimpleUploadedFile

    from projects.invitations import invite
    from projects.new_project import create_project
    from projects.tokens import create_api_token
    from releases.freeze import freeze_now
    from tests.support.edits import Reviewer, change, label
    from tests.support.scenes import LEFT, SIT, STAND, TALK, WATCH, Person, drain, finish
    from tests.training.colours import RECIPE, coloured_movie
    from training.actions.recipes import RECIPES
    from training.models import Run
    from training.pushed.tasks import start_push
    from training.tasks import start_run

    project = create_project("lab", gold_share=0)
    admin = Person(project, "admin")
    create_api_token(admin.user, "scripts")
    invite(project, "researcher")
    team = [Person(project, f"annotator{number}", "annotator") for number in (1, 2, 3)]
    movie = coloured_movie(project, videos, "train", labelled=False, seconds=3)
    team[0].do(SIT)
    finish(team, STAND, TALK)
    Reviewer(admin, movie).edit(label(0, 1, 2, add=[WATCH]), change("name", 0, name="Left"))
    for split in ("train", "val"):
        coloured_movie(project, videos, split, seconds=3)
    release = freeze_now(project, "v1", notes="Simulated.")

    RECIPES[RECIPE.name], settings.PROPOSER = RECIPE, "simulated"
    finder = SimpleNamespace(
        threshold=0.9, propose=lambda stills, _: [np.array([[*LEFT, 1]])] * len(stills), link=lambda *_: []
    )
    with mock.patch.multiple(
        "training.actions.stored", proposer_of=lambda _: finder, stored_linker=lambda _: finder
    ):
        start_run(Run(project=project, kind="actions", release=release, recipe=RECIPE.name))
        drain("training")

    detections = f"{movie.name},1,0.1,0.1,0.4,0.9,{STAND},0.9\n".encode()
    start_push(project, SimpleUploadedFile("outside.csv", detections), name="outside")
    drain("labels")

    coloured_movie(project, videos, "train", labelled=False, seconds=2)  # left half done
    team[0].do(STAND)
    task = team[1].next()
    asked = {"key": str(uuid4()), "ticket": task["ticket"], "round": task["items"][0]["round"]}
    assert team[1].post("threads", **asked, text="Is this standing?").status_code == 201


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


if __name__ == "__main__":
    with scratch_site() as folder, TemporaryDirectory() as videos:
        from django.conf import settings
        from django.db import connection

        from tercet.backups.save import back_up

        settings.ALLOWED_HOSTS = ["*"]
        assisted_work(Path(videos))
        work(Path(videos))
        connection.close()
        name = Path(__file__).with_name(version("tercet"))
        with tarfile.open(f"{name}.tar.xz", "w:xz") as archive:
            for part in ("tercet.sqlite3", "secret-key", "media"):
                archive.add(folder / part, part, filter=anonymous)
            back_up(folder / "backup.tar")
            Path(f"{name}-backup.tar.xz").write_bytes(lzma.compress((folder / "backup.tar").read_bytes()))
            (folder / "survey.json").write_text(survey(), encoding="utf-8")  # last, since it signs in
            archive.add(folder / "survey.json", "survey.json", filter=anonymous)
