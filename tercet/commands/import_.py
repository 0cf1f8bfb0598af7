import json
from dataclasses import asdict
from pathlib import Path

import click

from tercet import options


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@options.project
@click.option("--preview", "only_preview", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--proposals", is_flag=True, help="The labels are for annotators to verify, not ground truth.")
@click.option(
    "--split",
    type=options.SPLITS,
    help="By default movies keep theirs, names like val.csv give it, and the rest is train.",
)
@click.option("--movie", default="", help="The movie that the files are for, if they do not name it.")
@click.option(
    "--replace", is_flag=True, help="Overwrite earlier imports that differ, but never people's work."
)
@click.option("--json", "as_json", is_flag=True, help="Print the counts as JSON.")
def command(
    files: tuple[Path, ...],
    slug: str,
    only_preview: bool,
    proposals: bool,
    split: str | None,
    movie: str,
    replace: bool,
    as_json: bool,
) -> None:
    """Import labels, boxes, tracks, label maps or exclusions, from files, folders or zip archives.

    It is all or nothing, and creates the project if there is none of that name.
    """
    from tercet.startup import open_database

    open_database()

    from tqdm import tqdm

    from releases.importing.opening import open_now
    from releases.importing.report import Choices
    from releases.importing.running import import_files, preview

    asked = slug, files, Choices(proposals, split or "", movie, replace)
    if only_preview:
        report = preview(*asked)
    else:
        with tqdm(total=1, bar_format="{l_bar}{bar}| {elapsed}", disable=None, leave=False) as bar:
            report = import_files(*asked, lambda share: bar.update(share - bar.n))
            open_now(slug)
    if as_json:
        click.echo(json.dumps(asdict(report)))
        return
    lines = [f"Read {file}." for file in report.files]
    if changes := report.changes():
        lines += [f"{'Would import' if only_preview else 'Imported'} into {slug}:"]
        lines += [f"  {change}" for change in changes]
    else:
        lines += [f"Nothing to import into {slug}."]
    click.echo("\n".join(lines + report.remarks()))
