import gc
from pathlib import Path

import click

from core.names import first_few

MOST_NAMED = 20


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Write the whole site to FILE: work, people, footage and the secret key. People can go on working."""
    _open_even_if_full()

    from tqdm import tqdm

    from tercet.backups.save import back_up

    with tqdm(unit="B", unit_scale=True, disable=None, leave=False) as bar:
        faults, size = back_up(file, bar.update), tqdm.format_sizeof(file.stat().st_size, "B")
    click.echo(
        f"Backed up to {click.format_filename(file)} ({size}). Keep it as safe as the footage.", err=True
    )
    if faults.mendable:
        click.echo(
            f"Stills or clips of {first_few(faults.mendable, MOST_NAMED)} are missing or damaged. "
            "A worker will make them again, here and in a restored site.",
            err=True,
        )
    if faults.lost:
        click.echo(
            f"Warning: the site's storage lacks {first_few(faults.lost, MOST_NAMED)}, "
            "or has only a damaged copy, and so does the backup. "
            "Are TERCET_DATA and TERCET_BUCKET set as they are for the site? "
            "If so, add each such video again, and take anything else from an earlier backup.",
            err=True,
        )


def _open_even_if_full() -> None:
    """SQLite needs room for a file that processes share. If none has made it, this one can do without."""
    from django.db import connection

    from core.errors import BadInput
    from jobs.disk import is_full_disk
    from tercet.processes.startup import open_database

    try:
        open_database()
        return
    except BadInput as error:
        if not (is_full_disk(error) and connection.vendor == "sqlite"):
            raise
    gc.unfreeze()
    gc.collect()  # Django leaves the connection that failed open, with its lock
    connection.settings_dict["OPTIONS"] |= {"init_command": "PRAGMA locking_mode=EXCLUSIVE", "timeout": 5}
    open_database()
