import pytest

from tests.support.assisted import Lab


@pytest.fixture
def new_lab(db, settings, tmp_path, monkeypatch):
    settings.MEDIA_ROOT = tmp_path / "media"
    return lambda **options: Lab(monkeypatch, **options)
