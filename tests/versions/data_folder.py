"""Saves a small data folder of simulated work as tests/versions/VERSION.tar.xz, with a survey of it.

Run `python -m tests.versions.data_folder` for each version that changes what is stored. Keep earlier files.
"""

import tarfile
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest import mock

import numpy as np

from tests.support.harness import scratch_site
from tests.versions.survey import survey


def work(videos):
    from django.conf import settings

    from projects.invitations import invite
    from projects.new_project import create_project
    from projects.tokens import create_api_token
    from releases.freeze import freeze_now
    from tests.support.scenes import LEFT, SIT, STAND, TALK, Person, drain, finish
    from tests.training.colours import RECIPE, coloured_movie
    from training.actions.recipes import RECIPES
    from training.models import Run
    from training.tasks import start_run

    project = create_project("lab", gold_share=0)
    create_api_token(Person(project, "admin").user, "scripts")
    invite(project, "researcher")
    team = [Person(project, f"annotator{number}", "annotator") for number in (1, 2, 3)]
    for person in team:
        person.client.defaults["SERVER_NAME"] = "localhost"
    coloured_movie(project, videos, "train", labelled=False, seconds=3)
    team[0].do(SIT)
    finish(team, STAND, TALK)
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

    coloured_movie(project, videos, "train", labelled=False, seconds=2)  # left half done
    team[0].do(STAND)
    team[1].next()


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


if __name__ == "__main__":
    with scratch_site() as folder, TemporaryDirectory() as videos:
        from django.db import connection

        work(Path(videos))
        connection.close()
        with tarfile.open(Path(__file__).with_name(f"{version('tercet')}.tar.xz"), "w:xz") as archive:
            for name in ("tercet.sqlite3", "secret-key", "media"):
                archive.add(folder / name, name, filter=anonymous)
            (folder / "survey.json").write_text(survey(), encoding="utf-8")  # last, since it signs in
            archive.add(folder / "survey.json", "survey.json", filter=anonymous)
