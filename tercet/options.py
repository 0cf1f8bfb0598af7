"""Options that several commands share."""

import click

host = click.option(
    "--host", default="127.0.0.1", show_default=True, help="Use 0.0.0.0 to let other machines in."
)
port = click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
project = click.option("--project", "slug", default="default", show_default=True, help="The project's slug.")
SPLITS = click.Choice(["train", "val", "test"], case_sensitive=False)
