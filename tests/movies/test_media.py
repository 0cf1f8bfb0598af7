import io
import shutil

import pytest
from django.test import Client, RequestFactory
from PIL import Image

from movies.addresses import still_url
from movies.cutting import cut
from movies.decoding import frames, frames_at
from pipeline.ingest.intake import add_movie, delete_movie
from projects.new_project import create_project
from projects.tokens import create_api_token
from tests.support.scenes import STAND, Person, cut_movie, drain, place_people
from tests.support.stored import source_path
from tests.support.videos import make_video, read_number


@pytest.fixture
def movie(project, tmp_path):
    return place_people(cut_movie(project, make_video(tmp_path / "numbers.mp4", 34, fps=10)))


def test_a_tasks_stills_and_clip_show_the_same_frames(cast, movie):
    person = cast.annotators[0]
    person.do(STAND)
    task = person.next()
    times = [item["time"] for item in task["items"]]

    clip = io.BytesIO(person.client.get(task["clip"]["url"]).content)

    stills = [read_number(person.client.get(item["still"]).content) for item in task["items"]]
    played = frames_at(clip, [time - task["clip"]["start"] for time in times])
    assert stills == [read_number(frame.rgb()) for frame in played] == [300, 310, 320, 330]


def test_footage_goes_only_to_members_who_are_signed_in(project, cast, movie):
    member, stranger = cast.annotators[0], Person(create_project("other"), "stranger", "reviewer")
    task = member.next()
    token = {"Authorization": f"Bearer {create_api_token(member.user, 'script')}"}

    for url in (f"/media/movies/{movie.pk}/stills/0-2000", task["clip"]["url"], task["items"][0]["still"]):
        callers = (member.client, Client(headers=token), stranger.client, Client())
        assert [client.get(url).status_code for client in callers] == [200, 200, 404, 401]
    project.members.filter(user=member.user).delete()
    assert member.client.get(url).status_code == 404


def test_a_flagged_still_is_for_admins_only(cast, movie):
    person = cast.annotators[0]
    task = person.next()

    person.send(task, lambda item: None if item["time"] else {"flag": "content"})

    still = task["items"][0]["still"]
    assert [caller.client.get(still).status_code for caller in (person, cast.admin)] == [404, 200]


def test_stills_come_several_at_once_without_those_that_are_flagged_or_damaged(cast, movie):
    person = cast.annotators[0]
    person.send(person.next(), lambda item: {"flag": "content"} if item["time"] == 1000 else None)
    (source_path(movie).parent / "stills" / "3000.jpg").write_bytes(b"damaged")

    def numbers(span):
        response = person.client.get(f"/media/movies/{movie.pk}/stills/{span}")
        form = RequestFactory().generic("POST", "/", response.content, response["Content-Type"])
        return {address: read_number(file.read()) for address, file in form.FILES.items()}

    assert numbers("0-5000") == {still_url(movie.pk, second * 1000): second * 10 for second in (0, 2, 4)}
    assert len(numbers(f"0-{10**30}")) == 30
    assert person.client.get(f"/media/movies/{movie.pk}/stills/1000-2000").status_code == 404


def test_a_clip_can_be_read_in_ranges(cast, movie):
    client, url = cast.admin.client, cast.admin.next()["clip"]["url"]
    whole = client.get(url).content

    pieces = [client.get(url, headers={"Range": asked}) for asked in ("bytes=0-99", "bytes=100-")]

    assert [piece.status_code for piece in pieces] == [206, 206]
    assert b"".join(piece.content for piece in pieces) == whole
    assert client.get(url, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416


def test_later_ranges_of_a_clip_read_no_footage_again(cast, movie):
    client, url = cast.admin.client, cast.admin.next()["clip"]["url"]
    whole = client.get(url, headers={"Range": "bytes=0-"}).content

    shutil.rmtree(source_path(movie).parent / "parts")

    assert client.get(url, headers={"Range": "bytes=100-"}).content == whole[100:]


def test_a_clip_that_is_being_played_is_refused_once_it_is_flagged_or_deleted(cast, movie):
    person = cast.annotators[0]
    task = person.next()

    def statuses():
        url, headers = task["clip"]["url"], {"Range": "bytes=0-99"}
        return [caller.client.get(url, headers=headers).status_code for caller in (person, cast.admin)]

    assert statuses() == [206, 206]
    person.send(task, lambda item: {"flag": "content"} if item["time"] == 3000 else None)
    assert statuses() == [404, 206]
    delete_movie(movie.pk)
    assert statuses() == [404, 404]


def test_deleting_a_movie_removes_its_footage(movie, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        delete_movie(movie.pk)

    assert not source_path(movie).parent.exists()


def test_clips_stop_short_of_a_flagged_keyframe_and_only_admins_can_span_it(cast, movie):
    person = cast.annotators[0]
    whole = person.next()

    person.send(whole, lambda item: {"flag": "content"} if item["time"] in (3000, 8000) else None)

    person.do(STAND)
    clip = person.next()["clip"]
    assert (clip["start"], clip["end"]) == (3500, 7500)
    shown = [read_number(frame.rgb()) for frame in frames(io.BytesIO(person.client.get(clip["url"]).content))]
    assert shown == list(range(35, 75))
    spanning = whole["clip"]["url"]
    assert [caller.client.get(spanning).status_code for caller in (person, cast.admin)] == [404, 200]


def test_a_movie_deleted_while_it_is_being_cut_leaves_no_files(
    project, tmp_path, monkeypatch, django_capture_on_commit_callbacks
):
    movie = add_movie(project, make_video(tmp_path / "short.mp4", 1))

    def cut_and_lose_the_movie(*arguments, **options):
        for part in cut(*arguments, **options):
            with django_capture_on_commit_callbacks(execute=True):
                delete_movie(movie.pk)
            yield part

    monkeypatch.setattr("movies.cutting.cut", cut_and_lose_the_movie)
    with django_capture_on_commit_callbacks(execute=True):
        drain("media")

    assert not source_path(movie).parent.exists()


def test_a_still_comes_small_for_lists_unless_it_is_flagged(cast, movie):
    person = cast.annotators[0]
    person.send(person.next(), lambda item: None if item["time"] else {"flag": "content"})

    flagged, small = (person.client.get(f"{still_url(movie.pk, time)}?small") for time in (0, 1000))

    assert flagged.status_code == 404
    assert Image.open(io.BytesIO(small.content)).size == (192, 108)
