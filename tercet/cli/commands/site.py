"""The commands that look after a whole site."""

import gc
import json
import os
from pathlib import Path

import click

from core.errors import BadInput
from core.names import first_few
from jobs.disk import is_full_disk
from tercet.cli import shared
from tercet.cli.shared import say
from tercet.processes import startup

MOST_NAMED = 20


@click.command()
@shared.as_json
def status(as_json: bool) -> None:
    """Count each project's movies, boxes and ground truth, and the jobs. Name any lost files."""
    startup.open_database()

    from detection.models import Device
    from jobs.models import Job
    from projects.models import Project
    from quality.totals import site_counts
    from tercet.backups.losses import lost_files

    counts = site_counts()
    try:
        lost = lost_files()
    except OSError as error:  # the counts are still worth having
        say(f"Could not look for lost files. {error}")
        lost = None
    if as_json:
        click.echo(json.dumps({**counts, "lost": lost}))
        return
    whole_scenes = set(Project.objects.filter(whole_scene=True).values_list("slug", flat=True))
    for project in counts["projects"]:
        slug = project.pop("slug")
        if slug in whole_scenes:
            del project["boxes"], project["links"]
        click.echo(f"{slug}: " + ", ".join(f"{name} {count:,}" for name, count in project.items()))
    if not counts["projects"]:
        click.echo("No projects yet. Begin with: tercet start VIDEO")
    for device in Device.objects.order_by("work"):
        click.echo(device)
    click.echo("jobs: " + ", ".join(f"{state} {count:,}" for state, count in counts["jobs"].items()))
    for job in Job.objects.filter(state=Job.State.FAILED)[:20]:
        click.echo(f"  {job}: {job.error}")
    if lost:
        click.echo("Lost from the storage. Add each video again, and take anything else from a backup:")
        click.echo("\n".join(f"  {title}" for title in lost))


@click.command()
@click.argument("file", type=shared.NEW_FILE)
def backup(file: Path) -> None:
    """Write the whole site to FILE: work, people, footage and the secret key. People can go on working."""
    _open_even_if_full()

    from tercet.backups.save import back_up

    with shared.bar(unit="B", unit_scale=True) as shown:
        faults, size = back_up(file, shown.update), shown.format_sizeof(file.stat().st_size, "B")
    say(f"Backed up to {click.format_filename(file)} ({size}). Keep it as safe as the footage.")
    if faults.mendable:
        say(
            f"Stills or clips of {first_few(faults.mendable, MOST_NAMED)} are missing or damaged. "
            "A worker will make them again, here and in a restored site."
        )
    if faults.rescued:
        say(
            f"The site's storage has lost {first_few(faults.rescued, MOST_NAMED)}, or has only a damaged "
            "copy. The backup has a whole one, from the backup that it replaced."
        )
    if faults.lost:
        say(
            f"The site's storage lacks {first_few(faults.lost, MOST_NAMED)}, "
            "or has only a damaged copy, and so does the backup."
        )
    if faults.lost or faults.rescued:
        raise SystemExit(  # no refusal: the backup was made, and is audited
            "Error: files are lost. Are TERCET_DATA and TERCET_BUCKET set as they are for the site? "
            "If so, add each such video again, and take anything else from media/ in a backup."
        )


def _open_even_if_full() -> None:
    """SQLite needs room for a file that processes share. If none has made it, this one can do without."""
    from django.db import connection

    try:
        startup.open_database()
        return
    except BadInput as error:
        if not (is_full_disk(error) and connection.vendor == "sqlite"):
            raise
    gc.unfreeze()
    gc.collect()  # Django leaves the connection that failed open, with its lock
    connection.settings_dict["OPTIONS"] |= {"init_command": "PRAGMA locking_mode=EXCLUSIVE", "timeout": 5}
    startup.open_database()


@click.command()
@click.argument("file", type=shared.FILE)
def restore(file: Path) -> None:
    """Fill an empty site from the backup FILE, on either database and either storage."""
    startup.open_database()

    from django.conf import settings

    from tercet.backups.restore import restore

    with shared.bar(total=2 * file.stat().st_size, bar_format="{l_bar}{bar}| {remaining}") as shown:
        backup = restore(file, shown.update)
    say(f"Restored the site as it was at {backup.created}. Start it, or restart it.")
    if (os.environ.get("TERCET_SECRET_KEY") or backup.secret_key) != backup.secret_key:
        say(
            "Warning: TERCET_SECRET_KEY is not the backup's key. Set it to the contents of "
            f"{settings.DATA_FOLDER / 'secret-key'}, or everyone is signed out, answers that browsers have "
            "yet to send are refused, and annotators get new pseudonyms."
        )
