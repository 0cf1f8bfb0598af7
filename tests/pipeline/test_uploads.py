import tracemalloc
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.test import Client
from django.utils import timezone

from pipeline.ingest import uploads
from pipeline.models import Upload
from projects.new_project import create_project
from projects.tokens import create_api_token
from tests.support.scenes import STAND, Person, bare_movie, finish, place_people
from tests.support.stored import source_path
from tests.support.videos import make_video

API = "/api/projects/lab"


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("video") / "clip.mp4", 6).read_bytes()


class Script:
    def __init__(self, user):
        self.client = Client(headers={"Authorization": f"Bearer {create_api_token(user, 'script')}"})

    def begin(self, size, **fields):
        sent = {"file_name": "clip.mp4", "size": size, "fingerprint": "one", **fields}
        return self.client.post(f"{API}/uploads", sent, "application/json")

    def put(self, upload, piece, offset=0):
        return self.client.put(f"{API}/uploads/{upload}?offset={offset}", piece)

    def finish(self, upload):
        return self.client.post(f"{API}/movies", {"upload": upload}, "application/json")

    def add(self, content, **fields):
        upload = self.begin(len(content), **fields).json()["id"]
        self.put(upload, content)
        return self.finish(upload)


@pytest.fixture
def script(cast):
    return Script(cast.admin.user)


@pytest.fixture
def waiting_bytes(project, settings):
    return lambda: sum(path.stat().st_size for path in settings.MEDIA_ROOT.glob("uploads/*/*"))


def test_an_upload_resumes_with_its_placement_and_repeats_do_no_harm(project, script, video, waiting_bytes):
    upload = script.begin(len(video), split="val", group="ward 1", window="0:01-0:05").json()["id"]
    script.put(upload, video[:1000])
    resumed = script.begin(len(video)).json()
    assert (resumed["id"], resumed["received"]) == (upload, 1000)

    script.put(upload, video[500:], 500)
    assert script.put(upload, video[:1000]).json()["received"] == len(video)
    assert script.finish(upload).json() == script.finish(upload).json()
    movie = project.movies.get()
    assert (movie.name, movie.split, movie.group, movie.window) == ("clip", "val", "ward 1", (1000, 5000))
    assert source_path(movie).read_bytes() == video
    assert waiting_bytes() == 0


def test_another_file_of_the_same_name_and_size_starts_afresh(script):
    script.put(script.begin(10).json()["id"], b"12345")
    assert script.begin(10, fingerprint="two").json()["received"] == 0


def test_a_long_piece_takes_little_memory_and_what_arrived_of_it_is_kept(script):
    upload = Upload.objects.get(pk=script.begin(100 * 2**20).json()["id"])
    blocks = iter(range(40, -1, -1))

    def read(size):
        if not next(blocks):
            raise ConnectionResetError
        return bytes(size)

    tracemalloc.start()
    with pytest.raises(ConnectionResetError):
        uploads.receive(upload, 0, upload.size, SimpleNamespace(read=read))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 2**20
    assert script.client.get(f"{API}/uploads/{upload.pk}").json()["received"] == 40 * 2**20


def test_gaps_overruns_and_finishing_early_are_refused(script):
    upload = script.begin(10).json()["id"]
    assert "Only 0 bytes have arrived" in script.put(upload, b"12345", 5).json()["detail"]
    assert "runs past" in script.put(upload, bytes(11)).json()["detail"]
    assert script.put(upload, b"1", -1).status_code == script.put(upload, b"").status_code == 400
    assert "Only 0 of the 10 bytes" in script.finish(upload).json()["detail"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"size": 0}, "is empty"),
        ({"size": 201 * 10**9}, "limit of 200 GB"),
        ({"window": "later"}, "not a window"),
        ({"window": "0:01-0:02"}, "too short"),
        ({"split": "all"}, "split"),
        ({"split": "test", "group": "ward"}, "is in the train split"),
        ({"file_name": ".."}, "name must be"),
        ({"file_name": "é" * 200}, "name must be"),
    ],
)
def test_what_cannot_work_is_refused_before_any_bytes_are_sent(project, script, fields, cause):
    bare_movie(project, 1, group="ward")
    assert cause in script.begin(**{"size": 10, **fields}).json()["detail"]
    assert not Upload.objects.exists()


def test_the_disk_must_have_room_for_everything_on_its_way(script, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=3 * 10**9))
    assert script.begin(2 * 10**9).status_code == 201
    assert "3.0 GB free" in script.begin(2 * 10**9, file_name="second.mp4").json()["detail"]


def test_a_bad_file_and_a_repeat_are_named_and_leave_nothing(project, script, video, waiting_bytes):
    assert script.add(b"minutes of a meeting").json()["detail"].startswith("clip.mp4: ")
    script.add(video)
    repeat = script.add(video, file_name="copy.mp4")
    assert (repeat.status_code, repeat.json()["detail"]) == (409, "copy.mp4 is already in Lab, as clip.")
    assert (project.movies.count(), waiting_bytes()) == (1, 0)


def test_a_wrong_window_does_not_cost_the_upload(script, video):
    assert "too early for the window" in script.add(video, window="15:00-30:00").json()["detail"]
    resumed = script.begin(len(video)).json()
    assert resumed["received"] == len(video)
    assert script.finish(resumed["id"]).status_code == 201


def test_a_files_name_is_never_a_path(project, script, video):
    script.add(video, file_name="../../café 1.mp4")
    assert project.movies.get().file_name == ".._.._café 1.mp4"


def test_abandoned_and_cancelled_uploads_free_the_disk(cast, script, waiting_bytes):
    for name in ("old", "cancelled", "recent"):
        script.put(script.begin(10, file_name=name).json()["id"], b"12345")
    Upload.objects.filter(file_name="old").update(changed=timezone.now() - timedelta(days=4))
    script.client.delete(f"{API}/uploads/{Upload.objects.get(file_name='cancelled').pk}")
    assert "Choose the file again" in cast.admin.client.get("/p/lab/").text
    assert (Upload.objects.get().file_name, waiting_bytes()) == ("recent", 5)


def test_only_admins_upload_and_each_only_to_their_own(project, cast, script):
    upload = script.begin(10).json()["id"]
    assert Script(cast.researcher.user).begin(10).status_code == 403
    assert Script(Person(project, "second").user).put(upload, b"1").status_code == 404


def test_a_script_lists_its_projects_and_their_movies_with_progress(project, cast):
    hidden = bare_movie(create_project("other"), 1)
    place_people(bare_movie(project, 2))
    finish(cast.annotators, STAND)
    client = Script(cast.researcher.user).client
    assert [found["slug"] for found in client.get("/api/projects").json()["results"]] == ["lab"]
    (movie,) = client.get(f"{API}/movies").json()["results"]
    assert (movie["state"], movie["keyframes"], movie["done"]["labelled"]) == ("done", 2, 2)
    assert client.get(f"{API}/movies/{movie['id']}").json() == movie
    assert client.get(f"{API}/movies/{hidden.pk}").status_code == 404
