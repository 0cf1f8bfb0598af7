import json
from typing import TYPE_CHECKING

import click

from tercet.cli import options

if TYPE_CHECKING:
    from projects.models import Project

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group()
def command() -> None:
    """Freeze, list and compare releases: named versions of a dataset that never change."""


@command.command()
@click.argument("name")
@options.project
@click.option("--notes", default="", help="For the data sheet: sources, consent, licence, intended use.")
@click.option(
    "--min-examples",
    type=int,
    help="What a benchmark class needs in both validation and test.  [default: 25]",
)
def freeze(name: str, slug: str, notes: str, min_examples: int | None) -> None:
    """Freeze the project as it stands, and print the release's hash."""
    project = _project(slug)

    from releases.dataset import open_dataset
    from releases.freeze import freeze_now
    from releases.models import MIN_EXAMPLES
    from releases.summary import contents

    release = freeze_now(project, name, notes, MIN_EXAMPLES if min_examples is None else min_examples)
    with open_dataset(project, release) as dataset:
        click.echo(
            f"Froze {release}: " + "\n".join(contents(list(dataset.manifest.counts.values()))), err=True
        )
    for warning in release.summary["warnings"]:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(release.sha256)


@command.command("list")
@options.project
@as_json
def list_releases(slug: str, as_json: bool) -> None:
    """List the releases, newest first."""
    project = _project(slug)

    from releases.tasks import releases_with_state

    releases = releases_with_state(project)
    if as_json:
        from releases.serializers import ReleaseDetail

        click.echo(json.dumps(ReleaseDetail(releases, many=True).data))
        return
    for release in releases:
        about = f"{release.frozen:%Y-%m-%d}  {release.sha256}" if release.frozen else release.state
        click.echo(f"{release.name}  {about}  {release.error}".rstrip())
    if not releases:
        click.echo("No releases yet. Make one with: tercet release freeze NAME", err=True)


@command.command()
@click.argument("name")
@options.project
def show(name: str, slug: str) -> None:
    """Print a release's data sheet."""
    project = _project(slug)

    from releases.dataset import open_dataset
    from releases.datasheet import datasheet
    from releases.freeze import release_named

    with open_dataset(project, release_named(project, name)) as dataset:
        click.echo(datasheet(dataset), nl=False)


@command.command()
@click.argument("earlier")
@click.argument("later", required=False)
@options.project
@as_json
def compare(earlier: str, later: str | None, slug: str, as_json: bool) -> None:
    """Say what changed from the release EARLIER to LATER, or to the project as it stands."""
    project = _project(slug)

    from releases import comparison
    from releases.freeze import release_named

    found = comparison.compare(
        project, release_named(project, earlier), None if later is None else release_named(project, later)
    )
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
        click.echo(
            f"{place['movie']} {comparison.span(place)}, person {place['person_id']}: {'; '.join(labels)}"
        )


def _project(slug: str) -> "Project":
    from tercet.processes.startup import open_database

    open_database()

    from projects.new_project import project_named

    return project_named(slug)
