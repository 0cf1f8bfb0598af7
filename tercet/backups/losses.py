"""The stored files that nothing can make again, and which of them are gone."""

from dataclasses import dataclass
from functools import partial

from movies.files import source_name
from movies.models import Movie
from movies.storage.files import has_file, overlapped
from releases.models import Release
from training.models import Run


@dataclass(frozen=True)
class Essential:
    title: str  # what it is to a user
    sha256: str = ""


def essential_files() -> dict[str, Essential]:
    """By name in the storage."""
    files = {}
    for movie in Movie.objects.exclude(sha256="").select_related("project").order_by("pk"):
        files[source_name(movie.pk)] = Essential(
            f"the video of {movie} in {movie.project.slug}", movie.sha256
        )
    for release in Release.objects.frozen().select_related("project"):
        files[release.file_name] = Essential(f"the release {release} of {release.project.slug}")
    for run in Run.objects.exclude(weights="").select_related("project").order_by("pk"):
        files[run.weights] = Essential(f"the weights from the {run}")
    return files


def lost_files() -> list[str]:
    """Those that are missing or empty. Only reading them, as a backup does, shows other damage."""
    files = essential_files()
    present = overlapped(partial(has_file, name) for name in files)
    return [file.title for file, there in zip(files.values(), present, strict=True) if not there]
