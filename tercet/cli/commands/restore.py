import os
from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Fill an empty site from the backup FILE, on either database and either storage."""
    from tercet.processes.startup import open_database

    open_database()

    from django.conf import settings
    from tqdm import tqdm

    from tercet.backups.restore import restore

    with tqdm(
        total=2 * file.stat().st_size, bar_format="{l_bar}{bar}| {remaining}", disable=None, leave=False
    ) as bar:
        backup = restore(file, bar.update)
    click.echo(f"Restored the site as it was at {backup.created}. Start it, or restart it.", err=True)
    if (os.environ.get("TERCET_SECRET_KEY") or backup.secret_key) != backup.secret_key:
        click.echo(
            "Warning: TERCET_SECRET_KEY is not the backup's key. Set it to the contents of "
            f"{settings.DATA_FOLDER / 'secret-key'}, or everyone is signed out, answers that browsers have "
            "yet to send are refused, and annotators get new pseudonyms.",
            err=True,
        )
