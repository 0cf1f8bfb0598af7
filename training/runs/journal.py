"""What a run's page shows while it runs: its stage, the time left, its curves and its log."""

import time
from collections.abc import Mapping

from django.utils import timezone

from jobs.attempts import Attempt
from training.models import Run

WRITE_SECONDS = 1
LONGEST_LOG = 100_000  # characters, of which the last are kept


class Journal:
    def __init__(self, run: Run, attempt: Attempt) -> None:
        self.run, self.attempt = run, attempt
        self._expected: Mapping[str, float] = {}
        self._began = (0.0, 0.0)  # the time and the share at which this attempt met the stage
        self._written = 0.0
        run.stage = ""

    def expect(self, seconds_by_stage: Mapping[str, float]) -> None:
        self._expected = seconds_by_stage

    def reached(self, stage: str, share: float) -> None:
        """The stage in hand is timed as it goes. Later ones count as expected."""
        now = time.monotonic()
        if stage != self.run.stage:
            self.run.stage, self._began = stage, (now, share)
            self.say(f"{stage}.")
        elif now - self._written < WRITE_SECONDS:
            return
        expected, place = list(self._expected.values()), list(self._expected).index(stage)
        elapsed, done = now - self._began[0], share - self._began[1]
        pace = elapsed / done if done > 0 else expected[place]
        self.run.seconds_left = pace * (1 - share) + sum(expected[place + 1 :])
        self.attempt.report((sum(expected[:place]) + share * expected[place]) / sum(expected))
        self.write()

    def say(self, line: str) -> None:
        """The line is stored with the next write."""
        self.run.log = f"{self.run.log}{timezone.now():%Y-%m-%d %H:%M:%S}  {line}\n"[-LONGEST_LOG:]

    def write(self, *more_fields: str) -> None:
        with self.attempt.writing():
            fields = ("stage", "seconds_left", "curves", "log", *more_fields)
            Run.objects.filter(pk=self.run.pk).update(**{name: getattr(self.run, name) for name in fields})
        self._written = time.monotonic()
