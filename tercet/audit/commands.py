"""Records the commands that change a site or take data out of it."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from core.errors import BadInput

# `add` and `start` record each movie as it arrives.
ACTIONS = {
    "new": "Made a project",
    "export": "Exported",
    "import": "Imported",
    "release freeze": "Froze a release",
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
    line = shlex.join(["tercet", *words])
    try:
        yield
    except (BadInput, click.ClickException, click.Abort):
        raise  # refused, so nothing happened
    except BaseException as error:
        with suppress(Exception):  # the database may be what failed
            _record(action, noted, f"{line}\nIt did not finish. {error}".rstrip())
        raise
    try:
        _record(action, noted, line)
    except _outages() as error:  # as on a full disk; the command's own work is done, and stands
        click.echo(f"Warning: the audit trail could not record this. {error}", err=True)


def _outages() -> tuple[type[Exception], ...]:
    from jobs.attempts import OUTAGES

    return OUTAGES


def _record(action: str, noted: dict[str, Any], details: str) -> None:
    if "projects.models" in sys.modules:  # or the command worked on plain files, with no site
        from projects.audit import record_from_shell

        record_from_shell(action, noted.get("project", ""), details)
