"""What others see while an import is under way, and after it has been stopped."""

import subprocess
import sys

import pytest

from annotation.models import Round
from consensus.models import Truth
from core.errors import BadInput
from detection.models import Box
from jobs.models import Job
from movies.models import Keyframe, Movie
from pipeline.ingest.intake import delete_movie
from projects.models import Label, Project
from quality.totals import site_counts
from releases.imports import staging_project
from releases.imports.importer import import_files
from releases.imports.report import Choices
from tests.releases.helpers import exported
from tests.releases.imports import LEFT, RIGHT, WALKING, imported, table, written
from tests.support.scenes import bare_movie, drain, place_people, seeing

KILLED_MIDWAY = """
import os, pathlib, sys
from tercet.processes.startup import open_database
open_database()
from releases.imports.report import Choices
from releases.imports.importer import import_files
import_files("lab", [pathlib.Path(sys.argv[1])], Choices(), lambda share: os._exit(9))
"""


@pytest.fixture
def files(project, tmp_path):
    """Labels for a movie that is being labelled and for a new one, with a new action and a box to label."""
    place_people(bare_movie(project, 3, "hall"), stage="boxes")
    rows = [*WALKING, f"secret,0,{LEFT},90,0", f"secret,1,{RIGHT},,1"]
    return [
        written(tmp_path, "a.csv", rows),
        written(tmp_path, "map.pbtxt", 'item { name: "secret" id: 90 }'),
    ]


def all_rows():
    models = (Movie, Keyframe, Box, Truth, Round, Label, Job)
    return [Project.with_hidden.count(), *(model.objects.count() for model in models)]


def test_nothing_shows_until_all_of_it_does(files, cast, tmp_path):
    def view():
        pages = ["/", "/p/lab/", "/p/lab/browse/", "/p/lab/vocabulary/", "/api/projects"]
        pages += [f"/admin/{page}/" for page in ("movies/movie", "projects/label", "projects/project")]
        text = b"".join(cast.admin.client.get(page, follow=True).content for page in pages)
        return site_counts()["projects"], exported(tmp_path / "out"), b"secret" in text or b"~staging" in text

    before, meanwhile = view(), []
    import_files("lab", files, Choices(), lambda share: meanwhile.append((Truth.objects.count(), view())))

    assert meanwhile == [(4, before)]
    assert table(tmp_path) == [*WALKING, f"secret,0000,{LEFT},90,0"]
    assert (before[2], view()[2]) == (False, True)


@pytest.mark.parametrize("when", ["progress", "then"])
def test_an_error_while_staging_or_publishing_leaves_no_row_behind(files, cast, when):
    def fail(_):
        raise OSError("The disk is full.")

    before = all_rows()
    with pytest.raises(OSError, match="disk is full"):
        import_files("lab", files, Choices(), **{when: fail})

    assert all_rows() == before
    assert len(cast.admin.do(expect="boxes")["items"]) == 3


def test_a_worker_clears_away_what_a_killed_import_staged(files, monkeypatch):
    def die(share):
        patch.setattr(staging_project, "discard_hidden", lambda: None)
        raise SystemExit

    before = all_rows()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        import_files("lab", files, Choices(), die)
    assert all_rows() != before

    drain("labels")

    assert all_rows() == before


def test_after_a_real_kill_nothing_shows_and_the_next_import_works(own_site, tmp_path, monkeypatch):
    def python(*arguments):
        return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)

    for name, value in own_site.items():
        monkeypatch.setenv(name, value)
    file = written(tmp_path, "a.csv", WALKING)

    assert python("-c", KILLED_MIDWAY, file).returncode == 9
    again = python("-m", "tercet", "import", file, "--project", "lab").stdout

    assert "a new project" in again
    assert "3 labels as ground truth" in again


def test_an_answer_given_during_the_import_wins(files, cast, tmp_path):
    task = cast.annotators[0].next()

    def answer(share):
        accept = seeing(task, [])
        sent = cast.annotators[0].send(task, lambda item: accept(item) if item["time"] == 1000 else None)
        assert sent.json()["counted"] == 1

    report = import_files("lab", files, Choices(), answer)

    assert "1 keyframe that people answered meanwhile" in report.notes[-1]
    assert table(tmp_path)[:2] == [WALKING[0], WALKING[2]]
    assert Box.objects.present().get(movie__name="hall", time_ms=1000).origin == Box.Origin.PROPOSER


@pytest.mark.parametrize("change", ["deleted", "added", "cleared"])
def test_an_import_whose_ground_has_shifted_imports_nothing(project, files, change):
    changes = {
        "deleted": lambda share: delete_movie(project.movies.get().pk),
        "added": lambda share: bare_movie(project, 1, "secret"),
        "cleared": lambda share: staging_project.discard_hidden(),
    }

    with pytest.raises(BadInput, match="nothing was imported"):
        import_files("lab", files, Choices(), changes[change])

    assert not Truth.objects.exists()
    assert imported(*files)["labels"] == 4
