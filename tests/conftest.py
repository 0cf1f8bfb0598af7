import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("TERCET_PROPOSER", "detr")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    folder = os.environ.get("TERCET_TEST_DATA")
    if not folder:
        pytest.skip("set TERCET_TEST_DATA to the folder of real videos and labels")
    return Path(folder)
