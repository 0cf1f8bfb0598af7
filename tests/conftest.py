import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    folder = os.environ.get("TERCET_TEST_DATA")
    if not folder:
        pytest.skip("set TERCET_TEST_DATA to the folder of real videos and labels")
    return Path(folder)


@pytest.fixture
def project(db, settings, tmp_path):
    """AVA's vocabulary under the standard preset, with no gold questions unless a test asks for them."""
    from projects.creating import create_project

    settings.MEDIA_ROOT = tmp_path / "media"
    return create_project("lab", gold_share=0)


@pytest.fixture
def cast(project):
    """The people of every test: three annotators, and one of each other role."""
    from tests.scenes import Person

    return SimpleNamespace(
        annotators=[Person(project, f"annotator{number}", "annotator") for number in (1, 2, 3)],
        researcher=Person(project, "researcher", "researcher"),
        admin=Person(project, "admin"),
    )
