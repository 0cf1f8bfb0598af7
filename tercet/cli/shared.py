"""What several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tercet.processes import startup

if TYPE_CHECKING:
    from projects.models import Project

host = click.option(
    "--host", default="127.0.0.1", show_default=True, help="Use 0.0.0.0 to let other machines in."
)
port = click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
project = click.option(
    "--project",
    "slug",
    default="default",
    show_default=True,
    help="The project's slug.",
    callback=lambda context, _, slug: context.meta.setdefault("project", slug),  # for the audit trail
)
interval = click.option(
    "--interval",
    type=click.FloatRange(0.001, 86_400),
    default=1.0,
    show_default=True,
    help="Seconds between keyframes.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
RUN = click.IntRange(1, 2**63 - 1)
SPLITS = click.Choice(["train", "val", "test"], case_sensitive=False)


def open_project(slug: str) -> "Project":
    startup.open_database()

    from projects.new_project import project_named

    return project_named(slug)


def say(*messages: str) -> None:
    """A line for each. Standard output is kept for results."""
    for message in messages:
        click.echo(message, err=True)


def bar(*items: Any, **options: Any) -> Any:
    """A progress bar that shows only on a terminal, and goes when it is done."""
    from tqdm import tqdm

    return tqdm(*items, disable=None, leave=False, **options)
