import json
import shlex
import textwrap
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tercet.cli import shared
from tercet.processes import startup

if TYPE_CHECKING:
    from formats.meanings import Meanings

NOTHING = "nothing"
MOST_PRINTED = 12  # of each kind, unless it is a preview


def _correction(kind: str, form: str, description: str) -> Callable:
    def parsed(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
        if not all("=" in value for value in values):
            raise click.BadParameter(f"write it as {form}.")
        pairs = (value.rpartition("=") for value in values)
        return {name: "" if taken == NOTHING else taken for name, _, taken in pairs}

    return click.option(f"--{kind}", multiple=True, metavar=form, callback=parsed, help=description)


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@shared.project
@click.option("--preview", "only_preview", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--proposals", is_flag=True, help="The labels are for annotators to verify, not ground truth.")
@click.option(
    "--split",
    type=shared.SPLITS,
    help="By default movies keep theirs, names like val.csv give it, and the rest is train.",
)
@click.option("--movie", default="", help="The movie that the files are for, if they do not name it.")
@click.option(
    "--replace", is_flag=True, help="Overwrite earlier imports that differ, but never people's work."
)
@_correction("video", "ID=MOVIE", "The movie that a video id means, or nothing.")
@_correction("column", "NAME=ROLE", "What a column holds, by its heading or number: frame, x1, score…")
@_correction("class", "NAME=USE", "Take a class for people, an action, or nothing.")
@_correction("attribute", "NAME=USE", "Take an attribute for an action, a person-id, or nothing.")
@_correction("tier", "NAME=USE", "Take an ELAN tier for labels, one-label, an individual, or nothing.")
@_correction("individual", "NAME=NAME", "The project's name for an individual in spans, or nothing.")
@_correction("action", "NAME=LABEL", "The project's label for an action's name or id, or nothing.")
@_correction("setting", "NAME=VALUE", "Such as first-frame=0, least-score=0.3, interval=0.2 or rater=A.")
@click.option("--json", "as_json", is_flag=True, help="Print the counts as JSON.")
def import_(
    files: tuple[Path, ...],
    slug: str,
    only_preview: bool,
    proposals: bool,
    split: str | None,
    movie: str,
    replace: bool,
    as_json: bool,
    **corrections: Any,
) -> None:
    """Import labels, spans, boxes, tracks, label maps or exclusions, from files, folders or zip archives.

    It is all or nothing, and creates the project if there is none of that name. The preview
    says what it takes each part of the files for, and the options from --video on correct that.
    """
    startup.open_database()

    from formats.meanings import Meanings
    from releases.imports.importer import import_files, preview
    from releases.imports.report import Choices
    from releases.imports.rounds import open_now

    meanings = Meanings(corrections)
    asked = slug, files, Choices(proposals, split or "", movie, replace, meanings)
    if only_preview:
        report = preview(*asked)
    else:
        with shared.bar(total=1, bar_format="{l_bar}{bar}| {elapsed}") as shown:
            report = import_files(*asked, lambda share: shown.update(share - shown.n))
            open_now(slug)
    if as_json:
        click.echo(json.dumps(asdict(report) | {"understood": meanings.listed()}))
        return
    lines = [f"Read {file}." for file in report.files]
    lines += _understood(meanings, None if only_preview else MOST_PRINTED)
    if changes := report.changes():
        lines += [f"{'Would import' if only_preview else 'Imported'} into {slug}:"]
        lines += [f"  {change}" for change in changes]
    else:
        lines += [f"Nothing to import into {slug}."]
    lines += report.remarks()
    if len(report.altered_bouts) > 3:
        lines.append("--json lists the bouts that are lost or merged.")
    click.echo("\n".join(lines))


def _understood(meanings: "Meanings", most: int | None) -> list[str]:
    """Each part as the option that would say the same."""
    listed, lines = meanings.listed(), []
    for kind, parts in meanings.parts.items():
        own = [part for part in listed if part["kind"] == kind][:most]
        pairs = [shlex.quote(f"{part['name']}={part['taken'] or NOTHING}") for part in own]
        if len(parts) > len(own):
            pairs.append(f"and {len(parts) - len(own):,} more")
        text = "".join(c if c.isprintable() else "?" for c in " ".join(pairs))
        lines += textwrap.wrap(
            text, 100, initial_indent=f"  --{kind:<9} ", subsequent_indent=" " * 14, break_on_hyphens=False
        )
    return ["Understood it as follows. To correct a part, give its option:", *lines] if lines else []
