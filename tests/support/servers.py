"""Real servers for tests, each started when first asked for, and skipped where its program is missing."""

import atexit
import os
from contextlib import contextmanager

import pytest

from tests.support.services import S3, Missing, Postgres, Redis


@contextmanager
def own(kind):
    """A server of the test's own, which it may kill."""
    try:
        server = kind()
    except Missing as reason:
        pytest.skip(str(reason))
    with server:
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    with own(Postgres) as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    with own(Redis) as server:
        yield server


@pytest.fixture(scope="session")
def s3_server():
    with own(S3) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield server


def database_url():
    """Where the `db` fixture lives: SQLite, or with TERCET_TEST_DATABASE=postgres a server started here."""
    if os.environ.get("TERCET_TEST_DATABASE") == "postgres" and "TERCET_TEST_DATABASE_URL" not in os.environ:
        server = Postgres().__enter__()
        atexit.register(server.__exit__)
        os.environ["TERCET_TEST_DATABASE_URL"] = server.url  # pytest-xdist's workers inherit it
    return os.environ.get("TERCET_TEST_DATABASE_URL", "")
