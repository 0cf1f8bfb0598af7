"""Importing through the API and the page."""

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from releases.imports import importer
from releases.models import Import
from tests.releases.imports import LEFT, WALKING
from tests.support.scenes import WALK, drain, truth

API, PAGE = "/api/projects/lab/imports", "/p/lab/import/"


def upload(rows=WALKING, name="labels.csv"):
    return SimpleUploadedFile(name, "\n".join(rows).encode())


def test_the_api_previews_and_imports_only_once_confirmed(project, cast, django_capture_on_commit_callbacks):
    client = cast.admin.client
    url = f"{API}/{client.post(API, {'files': [upload()], 'split': 'val'}).json()['id']}"
    assert client.post(f"{url}/confirm").status_code == 400

    drain("labels")
    previewed = client.get(url).json()
    assert (previewed["state"], previewed["report"]["labels"], truth()) == ("previewed", 3, {})

    assert client.post(f"{url}/confirm").json()["state"] == "importing"
    with django_capture_on_commit_callbacks(execute=True):
        drain("labels")
    client.post(f"{url}/confirm")
    drain("labels")

    assert client.get(API).json()["results"] == [{**previewed, "state": "imported"}]
    assert (project.movies.get().split, truth()) == ("val", {0: [WALK], 1: [WALK], 2: [WALK]})
    assert not default_storage.exists(Import.objects.get().folder)


def test_the_api_imports_spans_into_an_empty_project_as_a_whole_scene(project, cast):
    client, rows = (
        cast.admin.client,
        ["movie,individual,start,end,label", "cage,Pup,1,3,groom", "cage,Pup,3,4,rest"],
    )
    url = f"{API}/{client.post(API, {'files': [upload(rows)]}).json()['id']}"
    drain("labels")
    project.refresh_from_db()
    assert (client.get(url).json()["state"], project.whole_scene) == ("previewed", False)

    client.post(f"{url}/confirm")
    drain("labels")
    project.refresh_from_db()
    assert (project.whole_scene, project.individuals) == (True, ["Pup"])
    bouts = client.get("/api/projects/lab/exports/bouts.csv").getvalue().decode().splitlines()[1:]
    assert [row.split(",")[1:5] for row in bouts] == [
        ['"Pup"', '"groom"', "0.5", "2.5"],
        ['"Pup"', '"rest"', "2.5", "3.5"],
    ]


def test_a_bad_upload_fails_with_its_name_and_line_and_can_be_discarded(
    cast, django_capture_on_commit_callbacks
):
    client = cast.admin.client
    url = f"{API}/{client.post(API, {'files': [upload([f'a,1,{LEFT},99,0'], 'mine.csv')]}).json()['id']}"
    drain("labels")
    failed, folder = client.get(url).json(), Import.objects.get().folder

    assert (failed["state"], default_storage.exists(folder)) == ("failed", True)
    assert failed["error"].startswith("mine.csv, line 1: the action id 99")
    with django_capture_on_commit_callbacks(execute=True):
        assert client.delete(url).status_code == 204
    assert not default_storage.exists(folder)


def confirmed(client):
    number = client.post(API, {"files": [upload()]}).json()["id"]
    drain("labels")
    client.post(f"{API}/{number}/confirm")
    return number


def test_cancelling_too_late_says_so_and_keeps_the_record_with_its_labels(cast):
    client = cast.admin.client
    number = confirmed(client)
    drain("labels")

    assert b"too late to cancel" in client.post(f"{PAGE}{number}/", {"discard": ""}, follow=True).content
    assert client.delete(f"{API}/{number}").status_code == 400

    assert (client.get(f"{API}/{number}").json()["state"], len(truth())) == ("imported", 3)


def test_cancelling_at_the_last_moment_imports_nothing_however_often_it_is_pressed(cast, monkeypatch):
    def stage_then_cancel(*arguments):
        stage(*arguments)
        answers.extend(client.post(f"{PAGE}{number}/", {"discard": ""}).url for _ in range(2))

    client, stage, answers = cast.admin.client, importer.stage, []
    number = confirmed(client)
    monkeypatch.setattr(importer, "stage", stage_then_cancel)
    drain("labels")

    assert (answers, Import.objects.count(), truth()) == ([PAGE, PAGE], 0, {})


def test_uploads_need_files_with_different_names(cast):
    for files in ([], [upload(), upload()]):
        assert cast.admin.client.post(API, {"files": files}).status_code == 400
        assert b"errorlist" in cast.admin.client.post(PAGE, {"files": files, "proposals": 0}).content
    assert not Import.objects.exists()


@pytest.mark.parametrize("role", ["annotator", "researcher"])
def test_only_admins_import(cast, role):
    number = cast.admin.client.post(API, {"files": [upload()]}).json()["id"]
    client = (cast.researcher if role == "researcher" else cast.annotators[0]).client

    responses = [client.get(url) for url in (API, f"{API}/{number}", PAGE, f"{PAGE}{number}/")]
    responses += [client.post(url) for url in (API, f"{API}/{number}/confirm", PAGE, f"{PAGE}{number}/")]
    responses += [client.delete(f"{API}/{number}")]

    assert {response.status_code for response in responses} == {403}
