"""An export never gives labels that a recount is about to change."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from jobs.attempts import claim
from jobs.kinds import cancel
from jobs.models import Job
from jobs.runner import run
from pipeline.recount import recount_later, recount_movie, set_aside
from releases.freeze import freeze_now
from tests.releases.helpers import exported, lines, tercet, unzipped
from tests.support.scenes import (
    SIT,
    STAND,
    TALK,
    WATCH,
    Person,
    bare_movie,
    drain,
    finish,
    place_people,
    seeing,
)

EXPORTS = "/api/projects/lab/exports"


@pytest.fixture
def recounting(labelled, cast):
    """Everything was labelled by one person, who has just been set aside."""
    freeze_now(labelled, "v1")
    set_aside(labelled, cast.admin.user.pk)


@pytest.mark.parametrize("cancelled", [False, True])
def test_the_shell_finishes_a_recount_before_it_exports(recounting, tmp_path, cancelled):
    if cancelled:
        cancel(recount_movie.jobs().first())

    files = exported(tmp_path / "out")

    assert (files["train.csv"], files["val.csv"]) == (b"", b"")
    assert set(recount_movie.jobs().values_list("state", flat=True)) == {"done"}


def test_a_release_is_not_frozen_from_the_old_labels(recounting):
    assert "nothing to release" in tercet("release", "freeze", "v2", fails=True).stderr


def test_a_download_finishes_a_short_recount_and_is_refused_during_a_long_one(recounting, cast, monkeypatch):
    get = cast.researcher.client.get
    with monkeypatch.context() as patch:
        patch.setattr("pipeline.recount.MOST_KEYFRAMES_INLINE", 4)

        assert get(EXPORTS).json()["recounting"] == 2
        assert "have yet to be recounted" in get("/p/lab/export/").text
        for path in (f"{EXPORTS}/ava.zip", f"{EXPORTS}/frames", "/api/projects/lab/releases/v1/changes"):
            assert "being recounted" in get(path).json()["detail"]
        for path in ("download?format=ava", "releases/v1/changes/"):
            assert "Movies left: 2." in get(f"/p/lab/export/{path}", follow=True).text
        assert unzipped(get(f"{EXPORTS}/ava.zip?release=v1"))["train.csv"]

    assert unzipped(get(f"{EXPORTS}/ava.zip"))["train.csv"] == b""


def test_an_export_waits_for_the_recount_that_a_worker_has_begun(recounting, tmp_path, monkeypatch):
    attempt = claim("labels")
    monkeypatch.setattr("pipeline.recount.time.sleep", lambda seconds: run(attempt))

    files = exported(tmp_path / "out")

    assert (files["train.csv"], files["val.csv"]) == (b"", b"")


def test_a_recount_that_fails_stops_the_export_with_its_cause(recounting, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("No room.")

    monkeypatch.setattr("pipeline.recount.count_votes", fail)

    assert "No room." in tercet("export", tmp_path / "out", fails=True).stderr
    assert not (tmp_path / "out").exists()


def test_queueing_a_recount_takes_as_few_statements_for_many_movies_as_for_one(project):
    def statements(movies):
        with CaptureQueriesContext(connection) as queries:
            recount_later(movies)
        return len(queries)

    movies = [bare_movie(project, 1, f"movie{number}") for number in range(21)]
    assert statements(movies[:1]) == statements(movies[1:])
    for movie, state in zip(movies, Job.State.values, strict=False):
        recount_movie.jobs().filter(subject=movie.pk).update(state=state)

    recount_later(movies)

    states = list(recount_movie.jobs().order_by("subject").values_list("state", "again"))
    assert states == [("queued", False), ("running", True), *[("queued", False)] * 19]


def test_a_fourth_vote_on_a_label_is_exported_as_uncounted(project, cast, tmp_path):
    def vote(person, *labels):
        task = person.next()
        assert person.send(task, seeing(task, labels)).json()["counted"]

    place_people(bare_movie(project, 1))
    first, second, third = cast.annotators
    for person in cast.annotators:
        person.do(STAND, TALK, WATCH, expect="propose")
    vote(first, STAND, TALK, WATCH)
    vote(second, STAND, WATCH)
    vote(third, TALK)
    set_aside(project, first.user.pk)
    drain("labels")
    finish([Person(project, "fourth", "annotator")], SIT, WATCH)
    set_aside(project, first.user.pk, aside=False)

    rows = [
        row.split(",") for row in lines(exported(tmp_path / "out", "--format", "votes")["train_votes.csv"])
    ]

    votes = [tuple(cell.strip('"') for cell in row[10:13]) for row in rows if "verify" in row[8]]
    assert votes == [
        ("counted", f"{STAND} {TALK} {WATCH}", ""),
        ("counted", f"{STAND} {WATCH}", f"{TALK}"),
        ("counted", f"{TALK}", ""),
        ("counted", f"{WATCH}", f"{STAND}"),
        ("uncounted", "", f"{TALK}"),
    ]
