"""The stored files that nothing can make again, and which of them are gone."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from movies.files import source_name
from movies.models import Movie
from movies.storage.files import has_file, overlapped
from releases.models import Release
from training.models import Prediction, Run
from training.prediction.names import TABLE
from training.prediction.stored import piece_names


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
    pushed = Prediction.objects.filter(push__finished__isnull=False).select_related("push__project")
    for prediction in pushed.order_by("pk"):
        if push := prediction.push:
            title = f"detections of the pushed model {push} in {push.project.slug}"
            files |= dict.fromkeys(piece_names(prediction, TABLE), Essential(title))
    return files


def titles(files: Iterable[Essential]) -> list[str]:
    """Each once, since a pushed model has many files."""
    return list(dict.fromkeys(file.title for file in files))


def lost_files() -> list[str]:
    """Those that are missing or empty. Only reading them, as a backup does, shows other damage."""
    files = essential_files()
    present = overlapped(partial(has_file, name) for name in files)
    return titles(file for file, there in zip(files.values(), present, strict=True) if not there)
