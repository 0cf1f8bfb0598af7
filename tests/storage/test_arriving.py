"""Whatever starts work and is killed on the way leaves neither a row that waits for ever, nor a file."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluation.models import Score
from evaluation.uploads import start_scoring
from movies.storage.removals import sweep
from releases.freeze import freeze_now
from releases.imports.tasks import start_import
from releases.models import Import, Release
from tests.storage.sites import all_files, fill
from training.models import Push
from training.pushed.tasks import start_push

STARTS = {
    Import: lambda project, file: start_import(project, [file]),
    Push: lambda project, file: start_push(project, file, name="theirs"),
    Score: lambda project, file: start_scoring(project, file, None, "val", "theirs", ""),
}


def die(*_):
    raise SystemExit(9)


@pytest.mark.parametrize("step", ["movies.storage.folder.Folder._save", "jobs.kinds.JobKind.enqueue"])
@pytest.mark.parametrize("model", STARTS, ids=lambda model: model.__name__)
def test_an_upload_that_is_killed_before_it_is_queued_leaves_nothing(project, monkeypatch, model, step):
    def start():
        return STARTS[model](project, SimpleUploadedFile("rows.csv", b"hall,1,0.1,0.1,0.4,0.9,12,0.9\n"))

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(step, die)
        start()
    sweep()
    assert (model.objects.count(), all_files()) == (0, {})

    started = start()
    sweep()
    assert (model.objects.get(), len(all_files())) == (started, 1)


def test_a_release_from_the_shell_is_not_listed_until_it_is_frozen(project, tmp_path, monkeypatch):
    def look(*_, **__):
        listed.extend(Release.objects.values_list("name", flat=True))
        die()

    listed = []
    fill(project, tmp_path)
    monkeypatch.setattr("releases.snapshot.write_snapshot", look)
    with pytest.raises(SystemExit):
        freeze_now(project, "v2")

    assert listed == ["v1"]
