"""Options that several commands share."""

from pathlib import Path

import click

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
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
SPLITS = click.Choice(["train", "val", "test"], case_sensitive=False)
