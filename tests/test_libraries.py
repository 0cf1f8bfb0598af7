"""Limits and failures of the libraries underneath, where they differ from what one would assume."""

import sqlite3

import pytest
from django.db import connection

from core.errors import BadInput
from detection import imagenet
from movies.models import Keyframe
from tests.support.scenes import bare_movie


@pytest.fixture
def few_parameters(project):
    """Debian builds SQLite with a higher limit than Python's own builds have."""
    if connection.vendor != "sqlite":
        yield
        return
    before = connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 2000)
    yield
    connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, before)


def test_a_list_may_be_longer_than_sqlite_has_parameters(project, few_parameters):
    movie, other = bare_movie(project, 3, "søren"), bare_movie(project, 2, "0042")
    absent = range(10**6, 10**6 + 2001)
    names = [*map(str, absent), "42", "søren"]

    assert list(project.movies.filter(pk__in=[movie.pk, *absent])) == [movie]
    assert list(project.movies.exclude(name__in=names)) == [other]
    assert Keyframe.objects.filter(movie__in=[other, *absent]).count() == 2
    assert movie.keyframes.filter(time_ms__in=[1000, None, *absent]).update(checked=True) == 1


def test_a_body_sent_in_chunks_is_refused_rather_than_taken_as_empty(cast):
    chunked = {"Transfer-Encoding": "chunked"}
    response = cast.admin.client.post("/api/projects/lab/tasks/next", "", "application/json", headers=chunked)
    assert response.status_code == 411
    assert "Content-Length" in response.json()["detail"]


def test_a_download_of_weights_that_breaks_off_is_explained(monkeypatch):
    def broken(model, file, **options):
        raise Exception("peer closed connection\nand more")

    monkeypatch.setattr(imagenet, "hf_hub_download", broken)
    with pytest.raises(BadInput, match=r"lab/net could not be downloaded.*: peer closed connection$"):
        imagenet.weights_file("lab/net")
