import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from core.errors import BadInput
from releases.exports.catalogue import FORMATS
from tercet.cli import shared
from tercet.cli.shared import say

if TYPE_CHECKING:
    from releases.exports.frames import Estimate


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@shared.project
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    default="ava",
    show_default=True,
)
@click.option("--release", "release_name", help="A release's name. Without it, the project as it stands.")
@click.option("--split", type=shared.SPLITS, help="Only this split.")
@click.option("--frames", is_flag=True, help="Add the frames to a bundle, after estimating their size.")
def export(
    out: Path, slug: str, format_name: str, release_name: str | None, split: str | None, frames: bool
) -> None:
    """Export ground truth to the folder OUT, to a .zip, or one split's table to a .csv."""
    project = shared.open_project(slug)

    from releases.exports.archives import save_file, save_folder, zipped
    from releases.exports.export import open_export
    from releases.freeze import release_named

    release = None if release_name is None else release_named(project, release_name)
    with open_export(project, release, format_name, split, frames) as export:
        if out.suffix.lower() == ".csv":
            save_file(out, export.table().chunks)
        else:
            files = export.files()
            if export.frames:
                _agree_to(export.frames.estimate(), out)
                files = shared.bar(files, total=export.frames.count, unit="frame")
            if out.suffix.lower() == ".zip":
                save_file(out, zipped(files))
            else:
                save_folder(out, files)
    say(f"Exported to {click.format_filename(out)}: " + "\n".join(export.notes))


def _agree_to(estimate: "Estimate", out: Path) -> None:
    from django.template.defaultfilters import filesizeformat

    say(f"The {estimate.frames:,} frames will take about {filesizeformat(estimate.bytes)}.")
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if (free := shutil.disk_usage(nearest).free) < estimate.bytes:
        raise BadInput(f"That disk has only {filesizeformat(free)} free.")
    if sys.stdin.isatty():
        click.confirm("Go on?", default=True, abort=True, err=True)
