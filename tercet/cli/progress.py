"""Progress on standard error: a bar on a terminal, and otherwise a line for each stage."""

import sys
from typing import Self

from tqdm import tqdm


class Progress:
    def __enter__(self) -> Self:
        self._stage = ""
        self._bar = tqdm(total=1, bar_format="{l_bar}{bar}| {elapsed}{postfix}", disable=None, leave=False)
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def say(self, line: str) -> None:
        tqdm.write(line, sys.stderr)

    def show(self, stage: str, share: float, seconds_left: float | None = None) -> None:
        self._bar.set_description_str(stage, refresh=False)
        left = "" if seconds_left is None else f"{tqdm.format_interval(seconds_left)} left"
        self._bar.set_postfix_str(left, refresh=False)
        self._bar.n = min(share, 1)
        self._bar.refresh()

    def reached(self, stage: str, share: float) -> None:
        """For stages that each count from 0 to 1."""
        if stage != self._stage:
            self._stage = stage
            self.say(f"{stage}.")
        self.show(stage, share)
