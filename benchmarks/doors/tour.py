"""Goes through every door of one throwaway site."""

from contextlib import chdir
from tempfile import TemporaryDirectory
from typing import Any

from tests.support.harness import scratch_site


def tour(movies: int) -> tuple[dict[str, Any], list[str]]:
    """What each door cost, and which were not timed."""
    with scratch_site() as data, TemporaryDirectory() as files, chdir(files):
        from benchmarks.doors.commands import time_commands
        from benchmarks.doors.lab import Lab
        from benchmarks.doors.requests import time_requests

        lab = Lab(data, movies)
        return lab.costs, [*time_requests(lab), *time_commands(lab)]
