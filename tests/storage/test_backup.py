import gzip
import io
import json
import os
import tarfile
from dataclasses import replace

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.migrations.loader import MigrationLoader

from annotation.models import Answer, Submission
from consensus.models import Truth
from jobs.attempts import claim
from jobs.models import Job
from movies.files import folder_name, source_name
from movies.storage.files import media
from movies.storage.removals import sweep
from pipeline.ingest import uploads
from pipeline.ingest.intake import delete_movie
from pipeline.ingest.preparation import cut_movie
from pipeline.models import Upload
from projects.models import Project
from projects.new_project import create_project
from tercet.backups import archive, tables
from tests.storage.sites import all_exports, all_files, all_rows, become_empty, fill, tercet
from tests.storage.test_mends import harm
from tests.storage.test_removing import elsewhere
from tests.support import scenes
from tests.support.scenes import STAND, bare_movie, place_people
from tests.support.videos import make_video
from training.models import Prediction
from training.prediction.names import TABLE
from training.prediction.stored import piece_names
from training.pushed.tasks import start_push

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def admin(project, tmp_path):
    return fill(project, tmp_path)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "site.tar"


def quiet(size):
    pass


def rewritten(path, change=lambda name, content: (name, content), **about):
    """A copy with a right checksum, as another program or version would have written it."""
    manifest, _ = archive.verify(path, quiet)
    with archive.writing(copy := path.with_name("rewritten.tar"), quiet) as writer:
        writer.begin(replace(manifest, **about))
        for name, _, content in archive.members(path, quiet):
            if "/" in name and (changed := change(name, content.read())):
                writer.add(changed[0], io.BytesIO(changed[1]))
    return copy


def test_a_restored_site_is_the_same_and_work_carries_on(project, admin, file, settings, tmp_path):
    movie = project.movies.get()
    cut_movie.enqueue(movie)
    running = claim("media")
    place_people(bare_movie(project, 2, "yard"))
    unsent = admin.next()
    Project.objects.create(slug="~staging-1")
    last_user = User.objects.create(username="left").pk
    User.objects.filter(pk=last_user).delete()
    exports, files, rows = all_exports(admin.client), all_files(), all_rows()
    media.save(f"{folder_name(movie.pk)}/cache/features", ContentFile(b"x"))
    uploads.begin(Upload(project=project, user=admin.user, file_name="half.mp4", size=5))

    assert "lacks the video of yard" in tercet("backup", file, fails=True)
    become_empty(settings, tmp_path)
    tercet("restore", file)

    next(job for job in rows["jobs.Job"] if job["id"] == running.job_id)["state"] = Job.State.QUEUED
    assert (all_rows(), all_files(), Upload.objects.count()) == (rows, files, 0)
    assert all_exports(admin.client) == exports
    assert admin.send(unsent, {"yes": [STAND]}).status_code == 200
    assert User.objects.create(username="new").pk == last_user + 1
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_backup_of_the_wrong_place_does_not_replace_a_good_one(admin, file, settings, tmp_path):
    tercet("backup", file)
    good = file.read_bytes()

    settings.MEDIA_ROOT = tmp_path / "elsewhere"
    assert "None of the site's videos" in tercet("backup", file, fails=True)
    become_empty(settings, tmp_path)
    assert "is empty" in tercet("backup", file, fails=True)

    assert file.read_bytes() == good


@pytest.mark.parametrize("how", ["missing", "one bit"])
def test_a_backup_fails_on_lost_files_and_keeps_them_from_the_one_that_it_replaces(
    project, admin, file, settings, tmp_path, how
):
    hall = project.movies.get()
    scenes.cut_movie(project, make_video(tmp_path / "yard.mp4", 1))
    rows = SimpleUploadedFile("model.csv", f"hall,1,0.1,0.1,0.4,0.9,{STAND},0.9\n".encode())
    start_push(project, rows, name="theirs")
    scenes.drain("labels")
    tercet("backup", file)
    files = all_files()
    harm(source_name(hall.pk), how)
    harm(project.releases.get().file_name, "cut short")
    harm(*piece_names(Prediction.objects.get(), TABLE), "missing")
    create_project("later")

    for _ in range(2):
        said = tercet("backup", file, fails=True)
        assert "the video of hall in lab, the release v1 of lab" in said and "pushed model theirs" in said
        assert "so does the backup" not in said

    names = [name for name, _, _ in archive.members(file, quiet)]
    assert len(names) == len(set(names))
    become_empty(settings, tmp_path)
    tercet("restore", file)
    assert all_files() == files and Project.objects.filter(slug="later").exists()


def test_a_backup_takes_nothing_from_an_earlier_one_that_is_cut_short(project, admin, file, tmp_path):
    hall = project.movies.get()
    tercet("backup", file)
    with tarfile.open(file) as earlier:
        video = earlier.getmember(archive.MEDIA + source_name(hall.pk))
    os.truncate(file, video.offset_data + video.size // 2)
    harm(source_name(hall.pk), "missing")

    assert "lacks the video of hall" in tercet("backup", file, fails=True)

    archive.verify(file, quiet)
    assert video.name not in [name for name, _, _ in archive.members(file, quiet)]


def test_saves_and_deletions_during_a_backup_succeed_and_are_not_in_it(
    project, admin, file, settings, tmp_path, monkeypatch
):
    filmed, pieces = project.movies.get(), tables.pieces
    place_people(bare_movie(project, 2, "yard"))
    tasks = [admin.next()]
    files, rows = all_files(), all_rows()

    def pieces_among_work(model):
        if model is Submission:  # its rounds have been read, and its answers have not
            assert elsewhere(lambda: admin.send(tasks.pop(), {"yes": [STAND]})).status_code == 200
            elsewhere(lambda: (delete_movie(filmed.pk), sweep()))
        return pieces(model)

    monkeypatch.setattr(tables, "pieces", pieces_among_work)
    assert "lacks the video of yard" in tercet("backup", file, fails=True)
    assert (tasks, Answer.objects.count()) == ([], 2)
    sweep()
    assert not media.exists(source_name(filmed.pk))

    become_empty(settings, tmp_path)
    tercet("restore", file)
    assert (all_rows(), all_files()) == (rows, files)


def test_a_backup_from_the_first_version_is_migrated(admin, file, settings, tmp_path):
    tercet("backup", file)
    exports, manifest = all_exports(admin.client), archive.verify(file, quiet)[0]
    ours = {
        key
        for key in map(tuple, manifest.migrations)
        if key[0] in settings.INSTALLED_APPS and key[0] != "axes"
    }
    initial = {key for key in ours if key[1] == "0001_initial" and key[0] not in ("assistant", "timeline")}
    first = [key for key in map(tuple, manifest.migrations) if key not in ours or key in initial]
    models = MigrationLoader(None).project_state(first).apps.get_models(include_auto_created=True)
    then = {model._meta.label: model for model in models if model._meta.label in manifest.fields}
    fields = {label: tables.field_names(model) for label, model in then.items()}
    assert fields != manifest.fields

    def as_it_was(name, content):
        if not name.startswith(archive.TABLES):
            return name, content
        if (label := name.split("/")[1]) not in then:
            return None
        defaults = {field.attname: field.get_default() for field in then[label]._meta.fields}
        rows = [
            defaults | dict(zip(manifest.fields[label], row, strict=True))
            for row in json.loads(gzip.decompress(content))
        ]
        for row in rows if label == "annotation.Round" else ():
            row["suggested"] = row["extra_candidates"]
            for users in ("finished", "proposers"):
                row[users] = "".join(f"<{user}>" for user in json.loads(row[users]))
        return name, gzip.compress(
            json.dumps([[row[field] for field in fields[label]] for row in rows], default=str).encode()
        )

    old = rewritten(file, as_it_was, migrations=first, fields=fields)
    become_empty(settings, tmp_path)
    tercet("restore", old)

    assert all_exports(admin.client) == exports


def test_what_cannot_be_restored_is_refused_and_changes_nothing(admin, file, settings, tmp_path):
    def refused(path, cause):
        before = all_rows(), all_files()
        assert cause in tercet("restore", path, fails=True)
        assert (all_rows(), all_files()) == before

    def holding(content):
        (tmp_path / "other").write_bytes(content)
        return tmp_path / "other"

    tercet("backup", file)
    whole, old_media = file.read_bytes(), settings.MEDIA_ROOT
    refused(file, "already has people or projects")
    become_empty(settings, tmp_path)
    for length in (100, len(whole) // 2, len(whole) - 1):
        refused(holding(whole[:length]), "damaged or cut short")
        refused(holding(whole[:length] + bytes([whole[length] ^ 1]) + whole[length + 1 :]), "damaged")
    for foreign in (b"", (tmp_path / "hall.mp4").read_bytes()):
        refused(holding(foreign), "is not a Tercet backup")
    refused(rewritten(file, migrations=[["movies", "9999_future"]]), "a later Tercet")
    refused(rewritten(file, format=2), "a later Tercet")
    for outside in ("media/../escaped", f"media/{tmp_path}/escaped"):
        moved = rewritten(
            file, lambda name, content, to=outside: (to if "releases/" in name else name, content)
        )
        refused(moved, "holds the path")
    refused(
        rewritten(file, lambda name, content: None if "Box/" in name else (name, content)), "refuses a row"
    )
    assert not (tmp_path / "escaped").exists()
    settings.MEDIA_ROOT = old_media
    refused(file, "There are files in the folder")


def test_a_restore_that_was_killed_can_be_run_again(admin, file, settings, tmp_path, monkeypatch):
    def die(*arguments):
        raise SystemExit(9)

    tercet("backup", file)
    files = all_files()
    become_empty(settings, tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(tables, "continue_ids", die)
        patch.setattr("movies.storage.folder.Folder.delete", die)
        tercet("restore", file, fails=True)
    assert (Truth.objects.count(), len(all_files())) == (0, len(files) + 1)

    tercet("restore", file)
    assert (Truth.objects.count(), all_files()) == (6, files)


def test_a_backup_replaces_only_a_backup_and_only_once_it_is_whole(project, file, tmp_path, monkeypatch):
    def fill_the_disk(model):
        raise OSError("No space left on device")

    (tmp_path / "thesis.tex").write_text("years of work")
    assert "is not an earlier backup" in tercet("backup", tmp_path / "thesis.tex", fails=True)
    tercet("backup", file)
    first = file.read_bytes()
    create_project("second")
    with monkeypatch.context() as patch:
        patch.setattr(tables, "pieces", fill_the_disk)
        assert "No space" in tercet("backup", file, fails=True)
    assert [path.read_bytes() for path in tmp_path.glob("site.tar*")] == [first]

    tercet("backup", file)
    assert file.read_bytes() != first
