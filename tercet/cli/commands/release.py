import json

import click

from tercet.cli import shared
from tercet.cli.shared import say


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
        say(f"Froze {release}: " + "\n".join(contents(list(dataset.manifest.counts.values()))))
    for warning in release.summary["warnings"]:
        say(f"Warning: {warning}")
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
