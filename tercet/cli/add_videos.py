"""Adds videos for a command, and says what became of each."""

from collections.abc import Sequence

from core.errors import BadInput
from core.names import name_key
from movies.folders import Found
from movies.new_movie import AlreadyAdded, check_placement
from movies.storage.files import check_storage
from pipeline.ingest.intake import add_movie
from projects.audit import record_from_shell
from projects.new_project import project_named
from tercet.cli.shared import say


def add_videos(slug: str, videos: Sequence[Found]) -> None:
    check_storage()
    project = project_named(slug, create_default=True)
    splits: dict[str, str] = {}
    for video in videos:
        check_placement(project, video.path, video.info, video.placement)
        group, split = video.placement.group, video.placement.split
        if group and split and splits.setdefault(name_key(group), split) != split:
            raise BadInput(f"The group “{group}” cannot be in two splits.")
    present = set(project.movies.exclude(sha256="").values_list("pk", flat=True))
    # Those with a split go first, so that the rest of their group can follow them.
    for video in sorted(videos, key=lambda video: video.placement.split is None):
        try:
            movie = add_movie(project, video.path, video.placement)
        except AlreadyAdded as notice:
            say(str(notice))
            continue
        if movie.pk in present:
            record_from_shell("Restored a movie's video", project.slug, f"{movie.name}, from {video.path}")
            say(f"Restored the video of {movie.name} from {video.path.name}.")
        else:
            record_from_shell("Added a movie", project.slug, f"{movie.name}, from {video.path}")
            say(f"Added {video.path.name} to {project.slug} as {movie.name} ({movie.split}).")
