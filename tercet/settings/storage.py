"""Where media and static files are kept."""

from typing import Any

from tercet.settings.environment import DATA_FOLDER, env

MEDIA_ROOT = DATA_FOLDER / "media"
BUCKET, _, prefix = env.str("TERCET_BUCKET", "").removeprefix("s3://").strip("/").partition("/")

# Both overwrite, since a resumed job writes the same names again.
in_a_folder = {"BACKEND": "movies.storage.folder.Folder", "OPTIONS": {"allow_overwrite": True}}
in_a_bucket = {
    "BACKEND": "movies.storage.bucket.Bucket",
    "OPTIONS": {"bucket_name": BUCKET, "location": prefix},
}
STORAGES: dict[str, dict[str, Any]] = {
    "default": in_a_bucket if BUCKET else in_a_folder,
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0
