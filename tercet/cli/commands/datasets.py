"""The commands that freeze a dataset and take it out."""

import json
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from core.errors import BadInput
from releases.exports.catalogue import FORMATS
from releases.publication.terms import AUTHOR_HELP, LICENCES, read_terms
from tercet.cli import shared
from tercet.cli.shared import say

if TYPE_CHECKING:
    from releases.exports.frames import Estimate

# Whoever names one of these wants a table, and would get a folder.
OTHER_TABLES = ("tsv", "txt", "xls", "xlsx", "ods", "json", "feather", "gz")


@click.group("release")
def releases() -> None:
    """Freeze, list and compare releases: named versions of a dataset that never change."""


@releases.command()
@click.argument("name")
@shared.project
@click.option("--notes", default="", help="For the data sheet: sources, consent, licence, intended use.")
@click.option(
    "--min-examples",
    type=int,
    help="What a benchmark class needs in both validation and test.  [default: 25]",
)
def freeze(name: str, slug: str, notes: str, min_examples: int | None) -> None:
    """Freeze the project as it stands, and print the release's hash."""
    project = shared.open_project(slug)

    from releases.dataset import open_dataset
    from releases.freeze import freeze_now
    from releases.models import MIN_EXAMPLES
    from releases.summary import contents

    release = freeze_now(project, name, notes, MIN_EXAMPLES if min_examples is None else min_examples)
    with open_dataset(project, release) as dataset:
        held = contents(dataset.manifest)
        say(f"Froze {release}: " + "\n".join(held))
    say(*(f"Warning: {warning}" for warning in release.summary["warnings"]))
    click.echo(release.sha256)


@releases.command("list")
@shared.project
@shared.as_json
def list_releases(slug: str, as_json: bool) -> None:
    """List the releases, newest first."""
    project = shared.open_project(slug)

    from releases.tasks import releases_with_state

    found = releases_with_state(project)
    if as_json:
        from releases.serializers import ReleaseDetail

        click.echo(json.dumps(ReleaseDetail(found, many=True).data))
        return
    for release in found:
        about = f"{release.frozen:%Y-%m-%d}  {release.sha256}" if release.frozen else release.state
        click.echo(f"{release.name}  {about}  {release.error}".rstrip())
    if not found:
        say("No releases yet. Make one with: tercet release freeze NAME")


@releases.command()
@click.argument("name")
@shared.project
def show(name: str, slug: str) -> None:
    """Print a release's data sheet."""
    project = shared.open_project(slug)

    from releases.dataset import open_dataset
    from releases.datasheet import datasheet
    from releases.freeze import release_named

    with open_dataset(project, release_named(project, name)) as dataset:
        click.echo(datasheet(dataset), nl=False)


@releases.command()
@click.argument("earlier")
@click.argument("later", required=False)
@shared.project
@shared.as_json
def compare(earlier: str, later: str | None, slug: str, as_json: bool) -> None:
    """Say what changed from the release EARLIER to LATER, or to the project as it stands."""
    project = shared.open_project(slug)

    from releases import comparison
    from releases.freeze import release_named, version_named

    found = comparison.compare(project, release_named(project, earlier), version_named(project, later))
    if as_json:
        click.echo(json.dumps(found))
        return
    totals = [{"name": name, **found[name]} for name in ("keyframes", "boxes", "labels")]
    for indent, rows in (("", totals), ("  ", found["classes"]), ("  in movie ", found["movies"])):
        for row in rows:
            click.echo(indent + "{name}: {before:,} to {after:,} (+{added:,}, -{removed:,})".format(**row))
    click.echo(f"boxes nudged: {found['moved_boxes']:,}; with another person id: {found['relinked_boxes']:,}")
    for change in found["changes"]:
        click.echo(change)
    for place in found["places"]:
        labels = [*(f"+{name}" for name in place["added"]), *(f"-{name}" for name in place["removed"])]
        where = f"{place['movie']} {comparison.span(place)}, person {place['person_id']}"
        click.echo(f"{where}: {'; '.join(labels)}")


@releases.command()
@click.argument("name")
@click.argument("out", type=click.Path(path_type=Path))
@shared.project
@click.option("--licence", "--license", required=True, type=click.Choice(list(LICENCES)))
@click.option("--author", required=True, multiple=True, help=f"Repeat it for each. {AUTHOR_HELP}")
@click.option("--title", default="", help="Without it, the project's name.")
@click.option("--url", default="", help="Where it will be published.")
@click.option("--labels-only", is_flag=True, help="Leave out the clips.")
@click.option("--sound", is_flag=True, help="Keep the clips' sound.")
@click.option("--column", multiple=True, help="A movie column to include. Repeat it for each.")
@click.option("--model-labels", is_flag=True, help="Add the assistant's labels, in a file of their own.")
@click.option("--names", is_flag=True, help="Name a whole scene's individuals in the data sheet.")
def package(name: str, out: Path, slug: str, **options: Any) -> None:
    """Write a release to the folder or .zip OUT, ready to publish, with clips, licence and citation."""
    terms, project = read_terms(**options), shared.open_project(slug)

    from releases.exports.archives import save_file, save_folder, zipped
    from releases.freeze import release_named
    from releases.publication.package import open_publication

    with open_publication(project, release_named(project, name), terms) as publication:
        if out.suffix.lower() == ".zip":
            save_file(out, zipped(publication.files()))
        else:
            save_folder(out, publication.files())
    say(f"Wrote {click.format_filename(out)}. " + "\n".join(publication.notes))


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
@click.option("--model-labels", is_flag=True, help="Add the assistant's labels to AVA-style training data.")
def export(
    out: Path,
    slug: str,
    format_name: str,
    release_name: str | None,
    split: str | None,
    frames: bool,
    model_labels: bool,
) -> None:
    """Export ground truth to the folder OUT, to a .zip, or one split's table to a .csv.

    The formats table, bouts, budget and corrected are one .csv or .parquet file, with headers and names.
    """
    suffix = out.suffix.lower()[1:]
    if FORMATS[format_name].is_results and suffix in OTHER_TABLES:
        raise BadInput(f"Tercet writes no .{suffix} files. Name a .csv or a .parquet file.")
    project = shared.open_project(slug)

    from releases.exports.archives import save_file, save_folder, zipped
    from releases.exports.export import open_export
    from releases.freeze import version_named

    version = version_named(project, release_name)
    with open_export(project, version, format_name, split, frames, model_labels) as export:
        if suffix in ("csv", "parquet"):
            save_file(out, export.table(suffix).chunks)
        else:
            files = export.files()
            if export.frames:
                _agree_to(export.frames.estimate(), out)
                files = shared.bar(files, total=export.frames.count, unit="frame")
            if suffix == "zip":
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
