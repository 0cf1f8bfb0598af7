import pytest


@pytest.fixture
def bucket(project, settings, s3_server, monkeypatch):
    """Puts this process's media under a prefix of a new bucket."""
    for name, value in s3_server.environment.items():
        monkeypatch.setenv(name, value)
    settings.BUCKET = s3_server.new_bucket()
    options = {"bucket_name": settings.BUCKET, "location": "site/a", "endpoint_url": s3_server.url}
    backend = {"BACKEND": "movies.storage.bucket.Bucket", "OPTIONS": options}
    settings.STORAGES = {**settings.STORAGES, "default": backend}
    return settings.BUCKET


@pytest.fixture(params=["folder", "bucket"])
def either_storage(request, project):
    if request.param == "bucket":
        request.getfixturevalue("bucket")


@pytest.fixture
def committing(django_capture_on_commit_callbacks):
    """Outside its block, what should follow a commit never happens, as if the process had been killed."""
    return lambda: django_capture_on_commit_callbacks(execute=True)
