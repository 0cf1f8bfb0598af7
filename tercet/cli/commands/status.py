import json

import click


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(as_json: bool) -> None:
    """Count each project's movies, boxes and ground truth, and the jobs. Name any lost files."""
    from tercet.processes.startup import open_database

    open_database()

    from detection.models import Device
    from jobs.models import Job
    from quality.totals import site_counts
    from tercet.backups.losses import lost_files

    counts = site_counts()
    try:
        lost = lost_files()
    except OSError as error:  # the counts are still worth having
        click.echo(f"Could not look for lost files. {error}", err=True)
        lost = None
    if as_json:
        click.echo(json.dumps({**counts, "lost": lost}))
        return
    for project in counts["projects"]:
        slug = project.pop("slug")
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
