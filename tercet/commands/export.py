from pathlib import Path

import click

from releases.exporting.catalogue import FORMATS
from tercet import options


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@options.project
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    default="ava",
    show_default=True,
)
@click.option("--release", "release_name", help="A release's name. Without it, the project as it stands.")
@click.option("--split", type=options.SPLITS, help="Only this split.")
def command(out: Path, slug: str, format_name: str, release_name: str | None, split: str | None) -> None:
    """Export ground truth to the folder OUT, to a .zip, or one split's table to a .csv."""
    from tercet.startup import open_database

    open_database()

    from projects.creating import project_named
    from releases.exporting.export import open_export
    from releases.exporting.packing import save_file, save_folder, zipped
    from releases.freezing import release_named

    project = project_named(slug)
    release = None if release_name is None else release_named(project, release_name)
    with open_export(project, release, format_name, split) as export:
        match out.suffix.lower():
            case ".csv":
                save_file(out, export.table().chunks)
            case ".zip":
                save_file(out, zipped(export.files()))
            case _:
                save_folder(out, export.files())
        click.echo(f"Exported to {click.format_filename(out)}: " + "\n".join(export.notes()), err=True)
