import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from core.errors import BadInput
from releases.exports.catalogue import FORMATS
from tercet.cli import options

if TYPE_CHECKING:
    from releases.exports.frames import Estimate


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
@click.option("--frames", is_flag=True, help="Add the frames to a bundle, after estimating their size.")
def command(
    out: Path, slug: str, format_name: str, release_name: str | None, split: str | None, frames: bool
) -> None:
    """Export ground truth to the folder OUT, to a .zip, or one split's table to a .csv."""
    from tercet.processes.startup import open_database

    open_database()

    from tqdm import tqdm

    from projects.new_project import project_named
    from releases.exports.archives import save_file, save_folder, zipped
    from releases.exports.export import open_export
    from releases.freeze import release_named

    project = project_named(slug)
    release = None if release_name is None else release_named(project, release_name)
    with open_export(project, release, format_name, split, frames) as export:
        if out.suffix.lower() == ".csv":
            save_file(out, export.table().chunks)
        else:
            files = export.files()
            if export.frames:
                _agree_to(export.frames.estimate(), out)
                files = tqdm(files, total=export.frames.count, unit="frame", disable=None, leave=False)
            if out.suffix.lower() == ".zip":
                save_file(out, zipped(files))
            else:
                save_folder(out, files)
    click.echo(f"Exported to {click.format_filename(out)}: " + "\n".join(export.notes), err=True)


def _agree_to(estimate: "Estimate", out: Path) -> None:
    from django.template.defaultfilters import filesizeformat

    click.echo(f"The {estimate.frames:,} frames will take about {filesizeformat(estimate.bytes)}.", err=True)
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if (free := shutil.disk_usage(nearest).free) < estimate.bytes:
        raise BadInput(f"That disk has only {filesizeformat(free)} free.")
    if sys.stdin.isatty():
        click.confirm("Go on?", default=True, abort=True, err=True)
