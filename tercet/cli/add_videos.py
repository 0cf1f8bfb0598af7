"""Adds videos for a command, and says what became of each."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from django.db import transaction

from core.errors import BadInput
from core.names import name_key
from movies.columns import column_names, renaming_notes, stored_names
from movies.folders import Found
from movies.lists import PLACED_ALREADY, Row, cells_by_movie
from movies.models import Movie
from movies.new_movie import AlreadyAdded, check_placement
from movies.storage.files import check_storage
from pipeline.ingest.intake import add_movie
from pipeline.movie_columns import set_columns
from projects.audit import record_from_shell
from projects.new_project import project_named
from releases.summary import counted
from tercet.cli.shared import say


def add_videos(slug: str, videos: Sequence[Found], others: Sequence[Row] = ()) -> None:
    """`others` are a list's rows that name no video, and so must name a movie that is there."""
    check_storage()
    with transaction.atomic():  # a list that is refused leaves no new project behind
        project = project_named(slug, create_default=True)
        earlier = cells_by_movie(
            project, others, "none of the videos given, and no movie of the project, match"
        )
        headings = list(videos[0].cells if videos else others[0].cells if others else ())
        stored_names(headings, column_names(project))
    splits: dict[str, str] = {}
    for video in videos:
        check_placement(project, video.path, video.info, video.placement)
        group, split = video.placement.group, video.placement.split
        if group and split and splits.setdefault(name_key(group), split) != split:
            raise BadInput(f"The group “{group}” cannot be in two splits.")
    present = set(project.movies.exclude(sha256="").values_list("pk", flat=True))

    def audit(path: Path, movie: Movie) -> None:
        action = "Restored a movie's video" if movie.pk in present else "Added a movie"
        record_from_shell(action, project.slug, f"{movie.name}, from {path}")

    # Those with a split go first, so that the rest of their group can follow them.
    for video in sorted(videos, key=lambda video: video.placement.split is None):
        try:
            movie = add_movie(project, video.path, video.placement, then=partial(audit, video.path))
        except AlreadyAdded as notice:
            say(str(notice))
            earlier[notice.movie.pk] = dict(video.cells)
            continue
        if video.cells:
            set_columns(project, {movie.pk: video.cells})
        if movie.pk in present:
            say(f"Restored the video of {movie.name} from {video.path.name}.")
        else:
            say(f"Added {video.path.name} to {project.slug} as {movie.name} ({movie.split}).")
    if headings and earlier:
        with transaction.atomic():
            changed = f"the columns of {counted(set_columns(project, earlier), 'movie')}"
            record_from_shell("Changed movies' columns", project.slug, changed)
        say(f"Changed {changed} that {project.slug} already had.")
    if any(row.split or row.group or row.window for row in others):
        say(PLACED_ALREADY)
    elif others and not headings:
        say(f"The list has no column of your own, so {counted(len(others), 'movie')} stayed unchanged.")
    say(*renaming_notes(headings))
