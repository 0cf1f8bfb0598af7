import gc
import os
import random
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from django.db import connection
from hypothesis import settings

from tests.support.servers import postgres_server, redis_server, s3_server  # noqa: F401 (fixtures)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Each table's ids start elsewhere, which shows up code that takes one table's id for another's.
RESTART_IDS = """
SELECT setval(oid, 1000 * row_number() OVER (ORDER BY relname)) FROM pg_class
WHERE relkind = 'S' AND relname !~ '^(auth_permission|django)_'
"""


@pytest.fixture(scope="session")
def test_data():
    folder = os.environ.get("TERCET_TEST_DATA")
    if not folder:
        pytest.skip("set TERCET_TEST_DATA to the folder of real videos and labels")
    return Path(folder)


@pytest.fixture
def project(db, settings, tmp_path):
    """AVA's vocabulary under the standard preset, with no gold questions unless a test asks for them."""
    from projects.new_project import create_project

    settings.MEDIA_ROOT = tmp_path / "media"
    return create_project("lab", gold_share=0)


@pytest.fixture
def cast(project):
    """The people of every test: three annotators, and one of each other role."""
    from tests.support.scenes import Person

    return SimpleNamespace(
        annotators=[Person(project, f"annotator{number}", "annotator") for number in (1, 2, 3)],
        researcher=Person(project, "researcher", "researcher"),
        admin=Person(project, "admin"),
    )


@pytest.fixture
def own_site(tmp_path):
    """The environment for real processes with the real settings, on an empty data folder."""
    inherited = filter(None, [os.environ.get("PYTHONPATH")])
    return {
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent / "same_priority"), *inherited]),
        "TERCET_DATA": str(tmp_path / "data"),
        "DATABASE_URL": "",
        "DJANGO_SETTINGS_MODULE": "tercet.settings",
    }


def pytest_configure(config):
    config.addinivalue_line("markers", "database: uses the test database; set by itself")
    config.addinivalue_line("markers", "browser: drives Chromium; set by itself")
    config.addinivalue_line("markers", "neural: trains the proposer or PersonNet; not repeated on PostgreSQL")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"db", "transactional_db"} & set(item.fixturenames) or item.get_closest_marker("django_db"):
            item.add_marker("database")
        if "browser" in item.fixturenames:
            item.add_marker("browser")
    yield
    # Those that start real processes are the longest, and at the end would leave the other cores idle.
    items.sort(key=lambda item: "own_site" not in item.fixturenames)


def pytest_sessionstart():
    gc.set_threshold(50_000)  # at the default of 700, imports and queries keep looking for garbage in vain


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks through all of torch and transformers


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _failed_if_skipped((yield), may_skip=item.get_closest_marker("gpu"))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped((yield), may_skip=False)


def _failed_if_skipped(report, may_skip):
    if report.skipped and not may_skip and os.environ.get("TERCET_FAIL_ON_SKIP"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped here. {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def keep_priority(monkeypatch):
    """A command run in this process would lower it for all later tests."""
    monkeypatch.setattr("os.nice", lambda increment: 0, raising=False)


@pytest.fixture(autouse=True)
def same_chances(request):
    """The same random numbers and ids, some of which are seeds, whichever tests ran before."""
    random.seed(0)
    np.random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(0)
    if "db" in request.fixturenames:
        request.getfixturevalue("db")
        if connection.in_atomic_block:
            sqlite = connection.vendor == "sqlite"
            connection.cursor().execute("DELETE FROM sqlite_sequence" if sqlite else RESTART_IDS)
