"""Records the commands that change a site or take data out of it."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import click

from core.errors import BadInput
from tercet.processes import startup

# `add` and `start` record each movie as it arrives.
ACTIONS = {
    "new": "Made a project",
    "export": "Exported",
    "import": "Imported",
    "release freeze": "Froze a release",
    "release package": "Packaged a release to publish",
    "password": "Set a password",
    "train": "Trained a model",
    "predict": "Ran a model on a video",
    "backup": "Made a backup",
    "restore": "Restored a backup",
}
HARMLESS = {"--help", "--preview", "--check", "--recipes"}


@contextmanager
def audited(words: list[str], noted: dict[str, Any]) -> Iterator[None]:
    """`words` follow `tercet`. `noted` gets the project from the --project option."""
    action = ACTIONS.get(" ".join(words[:2])) or ACTIONS.get(" ".join(words[:1]))
    if action is None or HARMLESS & set(words):
        yield
        return
    entry = _Entry(action, noted, shlex.join(["tercet", *words]))
    startup.when_open.append(entry.begin)
    try:
        yield
    except (BadInput, click.ClickException, click.Abort):
        with suppress(Exception):  # the database may be what failed
            entry.withdraw()
        raise
    except BaseException as error:
        with suppress(Exception):
            explained = isinstance(error, SystemExit) and isinstance(error.code, str)
            entry.end(str(error) if explained else f"It did not finish. {error}")
        raise
    else:
        entry.end()
    finally:
        startup.when_open.clear()


@dataclass
class _Entry:
    """Made before the command does anything, so that a kill cannot hide it. One on plain files gets none."""

    action: str
    noted: dict[str, Any]
    line: str
    has_site: bool = False
    begun: Any = None

    def begin(self) -> None:
        from jobs.attempts import OUTAGES
        from projects.audit import NO_END

        self.has_site = True
        with suppress(*OUTAGES):  # the end tries again
            self._record(NO_END)

    def end(self, how: str = "") -> None:
        if self.has_site:
            from jobs.attempts import OUTAGES

            try:
                self._record(how)
            except OUTAGES as error:  # as on a full disk; the command's own work is done, and stands
                click.echo(f"Warning: the audit trail could not record this. {error}", err=True)

    def withdraw(self) -> None:
        if self.begun:
            from projects.audit import withdraw

            withdraw(self.begun)

    def _record(self, how: str) -> None:
        from projects.audit import record_from_shell

        details = f"{self.line}\n{how}".rstrip()
        self.begun = record_from_shell(self.action, self.noted.get("project", ""), details, self.begun)
