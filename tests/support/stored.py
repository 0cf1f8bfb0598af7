from pathlib import Path

from django.core.files.storage import default_storage

from movies.files import source_name


def source_path(movie):
    return Path(default_storage.path(source_name(movie.pk)))
