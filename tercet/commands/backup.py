from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Write the whole site to FILE: work, people, footage and the secret key. People can go on working."""
    from tercet.startup import open_database

    open_database()

    from tqdm import tqdm

    from tercet.backups.saving import back_up

    with tqdm(unit="B", unit_scale=True, disable=None, leave=False) as bar:
        missing, size = back_up(file, bar.update), tqdm.format_sizeof(file.stat().st_size, "B")
    click.echo(
        f"Backed up to {click.format_filename(file)} ({size}). Keep it as safe as the footage.", err=True
    )
    if missing:
        more = f" and {len(missing) - 5:,} more" if len(missing) > 5 else ""
        click.echo(
            f"Warning: the site's storage lacks {', '.join(missing[:5])}{more}, so the backup does too. "
            "Are TERCET_DATA and TERCET_BUCKET set as they are for the site?",
            err=True,
        )
