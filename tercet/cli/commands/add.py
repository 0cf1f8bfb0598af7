from pathlib import Path
from typing import Any

import click

from tercet.cli import shared
from tercet.cli.shared import say
from tercet.processes import startup


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@shared.project
@click.option("--split", type=shared.SPLITS, help="By default, the group's split, or train.")
@click.option("--group", default="", help="A subject or site whose movies share a split.")
@click.option("--window", help="Only this part of each video, as in 15:00-30:00.")
@click.option(
    "--list",
    "listing",
    type=shared.FILE,
    help="Only the videos in this CSV, with its columns file, split, group and window. "
    "Any other column is kept with the movie, also for one that is already added.",
)
@click.option("--min-seconds", type=click.FloatRange(0), help="Leave out shorter videos.")
@click.option("--max-seconds", type=click.FloatRange(0), help="Leave out longer videos.")
@click.option("--min-side", type=click.IntRange(0), help="Leave out videos with a shorter side, in pixels.")
@click.option("--orientation", type=click.Choice(["landscape", "portrait"]), help="Leave out the other kind.")
def add(
    paths: tuple[Path, ...],
    slug: str,
    split: str | None,
    group: str,
    window: str | None,
    listing: Path | None,
    **limits: Any,
) -> None:
    """Add videos, or folders of them. A running worker prepares them."""
    if not (paths or listing):
        raise click.UsageError("Give the videos or folders to add.")
    startup.open_database()

    from movies.folders import Filters, find_videos, placed_by_list
    from movies.lists import read_list
    from movies.models import Split
    from movies.new_movie import Placement
    from movies.video_paths import passed_over
    from movies.windows import parse_window
    from tercet.cli.add_videos import add_videos

    placement = Placement(Split(split) if split else None, group, parse_window(window) if window else None)
    rows = read_list(listing) if listing else []
    found = find_videos(paths, placement, say)
    listed, others = placed_by_list(found, rows) if listing else (found, [])
    if unlisted := {video.path for video in found} - {video.path for video in listed}:
        say(passed_over(sorted(path.name for path in unlisted), "not in the list"))
    filters = Filters(**{name: value for name, value in limits.items() if value is not None})
    wanted = []
    for video in listed:
        if objection := filters.objection(video.info):
            say(f"Left out {video.path.name}: {objection}.")
        else:
            wanted.append(video)
    add_videos(slug, wanted, others)
