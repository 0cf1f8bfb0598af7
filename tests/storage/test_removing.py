from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from unittest import mock
from uuid import uuid4

import pytest
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models import F
from django.utils import timezone

from annotation.models import Answer, Example, Lease, Round, Submission
from consensus.models import Truth
from core.errors import BadInput
from db.locks import Busy, site_lock
from detection.models import Box, Candidates
from evaluation.uploads import start_scoring
from jobs.models import Job
from movies.files import folder_name, source_name
from movies.models import Keyframe, Movie, Removal
from movies.storage.files import media
from movies.storage.folder import Folder
from movies.storage.removals import sweep
from pipeline.ingest import uploads
from pipeline.ingest.intake import add_movie, delete_movie
from pipeline.models import Upload
from releases.freeze import freeze_now
from releases.imports.tasks import start_import
from tercet.processes.startup import migrate
from tests.support.scenes import STAND, Person, bare_movie, cut_movie, finish, place_people, use_preset
from tests.support.videos import make_video


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("video") / "hall.mp4", 2)


def elsewhere(work):
    """As another process would, with a connection of its own."""

    def run():
        try:
            return work()
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        return pool.submit(run).result()


def test_deleting_a_project_leaves_no_file_and_no_job(project, either_storage, video, committing, settings):
    admin = Person(project, "admin")
    use_preset(project, "solo")
    movie = place_people(cut_movie(project, video))
    finish([admin], STAND)
    media.save(f"{folder_name(movie.pk)}/cache/features", ContentFile(b"x"))
    release = freeze_now(project, "v1")
    start_import(project, [SimpleUploadedFile("labels.csv", b"x")])
    start_scoring(project, SimpleUploadedFile("found.csv", b"x"), release, "train", "", "")
    uploads.begin(Upload(project=project, user=admin.user, file_name="next.mp4", size=5))
    assert {name.split("/")[0] for name in media.names()} >= {"movies", "releases", "imports", "detections"}

    with committing():
        admin.client.post(f"/admin/projects/project/{project.pk}/delete/", {"asked": "yes", "sure": "on"})

    assert list(media.names()) == list(settings.MEDIA_ROOT.glob("uploads/*")) == []
    assert not Job.objects.exists()


def test_deleting_a_movie_takes_all_that_refers_to_it_and_nothing_of_another(project):
    admin, stand = Person(project, "admin"), project.labels.get(number=STAND)
    use_preset(project, "solo")
    doomed, kept = (place_people(bare_movie(project, 2, name)) for name in ("doomed", "kept"))
    finish([admin], STAND)
    for movie in (doomed, kept):
        threshold = movie.thresholds.create(model="simulated", value=0.5, default=0.5)
        Candidates.objects.create(keyframe=movie.keyframes.first(), threshold=threshold, boxes=[])
        stand.examples.create(box=movie.boxes.first())
        movie.rounds.first().leases.create(user=admin.user, task=uuid4(), ends=timezone.now())
    models = [Lease, Answer, Submission, Round, Truth, Example, Box, Candidates, Keyframe]
    before = {model: model.objects.count() for model in models}

    delete_movie(doomed.pk)

    connection.check_constraints()
    assert all(before.values()) and {model: 2 * model.objects.count() for model in models} == before
    assert list(project.movies.all()) == [kept]


def test_the_sweep_finishes_a_deletion_that_was_killed_and_takes_what_a_job_wrote_later(project, video):
    movie = add_movie(project, video)
    media.save("movies/999/source", ContentFile(b"of a database that this process was not told about"))

    delete_movie(movie.pk)
    assert media.exists(source_name(movie.pk))
    sweep()
    assert list(media.names()) == ["movies/999/source"]

    media.save(f"{folder_name(movie.pk)}/cache/late", ContentFile(b"x"))
    Removal.objects.update(asked=F("asked") - timedelta(days=1))
    sweep()
    assert (list(media.names()), Removal.objects.count()) == (["movies/999/source"], 0)


def test_a_deletion_that_the_storage_refuses_is_tried_until_it_works(project, video, committing, monkeypatch):
    def refuse(self, folder):
        raise OSError("unreachable")

    movie = add_movie(project, video)
    with monkeypatch.context() as patch:
        patch.setattr(Folder, "delete_folder", refuse)
        with committing():
            delete_movie(movie.pk)
        Removal.objects.update(asked=F("asked") - timedelta(days=1))
        sweep()
    assert media.exists(source_name(movie.pk))

    sweep()
    assert list(media.names()) == []


@pytest.mark.django_db(transaction=True)
def test_the_sweep_takes_the_video_of_an_add_that_was_killed_but_not_of_one_under_way(
    project, video, monkeypatch
):
    put, seen = Folder.put, []

    def put_and_die(self, name, *arguments, **options):
        assert not connection.in_atomic_block  # or saves would wait for the copy
        put(self, name, *arguments, **options)
        elsewhere(sweep)
        seen.append(media.exists(name))
        raise SystemExit

    monkeypatch.setattr(Folder, "put", put_and_die)
    with pytest.raises(SystemExit):
        add_movie(project, video)
    assert (seen, len(list(media.names()))) == ([True], 1)

    sweep()
    assert (list(media.names()), project.movies.count()) == ([], 0)


def test_a_video_joins_labels_that_were_imported_while_it_was_being_stored(project, video, monkeypatch):
    put = Folder.put

    def put_slowly(*arguments, **options):
        put(*arguments, **options)
        project.movies.get_or_create(name="hall", interval_ms=1000, segment_ms=3000)

    monkeypatch.setattr(Folder, "put", put_slowly)
    movie = add_movie(project, video)
    sweep()

    assert (project.movies.get(), list(media.names())) == (movie, [source_name(movie.pk)])


def test_a_lock_keeps_other_processes_out_until_it_ends(db):
    def take():
        with site_lock("import", wait_seconds=0):
            return True

    with site_lock("import"), pytest.raises(Busy):
        elsewhere(take)
    assert elsewhere(take)


def test_a_database_that_does_not_know_the_storage_overwrites_no_video(project, video):
    following = bare_movie(project, 1).pk + 1
    media.save(source_name(following), ContentFile(b"another site's"))

    with pytest.raises(BadInput, match="that this database does not know"):
        add_movie(project, video)

    assert media.open(source_name(following)).read() == b"another site's"


@pytest.mark.django_db(transaction=True)
def test_a_migration_does_not_free_a_deleted_movies_id(project):
    deleted = bare_movie(project, 1).pk
    delete_movie(deleted)

    with mock.patch("django.core.management.call_command", rebuild_movies):
        migrate()

    assert bare_movie(project, 1).pk > deleted


def rebuild_movies(*_, **__):
    with connection.schema_editor() as editor:
        editor.remove_constraint(Movie, Movie._meta.constraints[-1])
        editor.add_constraint(Movie, Movie._meta.constraints[-1])
