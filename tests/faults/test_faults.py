"""The short run of `tests.faults`, on docker-compose.yml's commands, environment and health checks."""

import json
import os
import subprocess
import sys

import pytest

from jobs.kinds import all_kinds
from tests.faults.scenarios import SCENARIOS
from tests.support.services import Missing, Postgres, Redis


def test_every_kind_of_job_has_a_scenario():
    ours = {name for name, kind in all_kinds().items() if not kind.work.__module__.startswith("tests.")}

    assert set(SCENARIOS) == ours


def test_the_composed_services_lose_nothing_whatever_is_killed(own_site):
    try:
        Postgres(), Redis()
    except Missing as reason:
        pytest.skip(str(reason))
    command = [sys.executable, "-m", "tests.faults", "--quick", "--json", "--seed", "1"]

    result = subprocess.run(command, env=os.environ | own_site, capture_output=True, text=True)

    assert result.returncode == 0, result.stdout + result.stderr
    report = json.loads(result.stdout)
    survived = {each["fault"] for each in report["faults"]}
    assert survived >= {"the web server", "a worker in cut_movie", "a job's process", "PostgreSQL", "Redis"}
    for account in (report["answers"], report["edits"]):
        assert account["acknowledged"] > 0 == account["lost"] == account["duplicated"]
    assert report["labels"] > 0 == report["changed_by_rebuilding"]
    if "the media disk, full" not in survived:
        pytest.skip("the rest passed, but a small disk to fill can be mounted only by root on Linux")
