import io
import json
import os
import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import cv2
import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.db import OperationalError, connection
from django.utils import timezone

from jobs.attempts import claim
from jobs.models import Job
from jobs.runner import run
from movies.cutting import CutPlan, cut
from movies.decoding import frames
from movies.files import part_name, source_name, still_name
from movies.mends import mend_movie
from movies.models import Keyframe
from movies.new_movie import Placement
from movies.storage.files import media
from movies.video.checksums import is_whole
from movies.views import kept_clip
from pipeline.ingest import preparation
from pipeline.ingest.intake import add_movie
from tercet.backups.archive import members
from tests.faults.disk import filled, own_disk
from tests.storage.sites import all_files, become_empty, fill, tercet
from tests.support.scenes import LEFT, Person, cut_movie, drain, place_people
from tests.support.videos import make_video, numbered_picture, read_number
from training.actions.stored import source_of

pytestmark = pytest.mark.django_db(transaction=True)


def overwritten(content, filler):
    middle = len(content) // 2
    return content[:middle] + filler + content[middle + len(filler) :]


HARMS = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "last byte gone": lambda content: content[:-1],
    "zeros": lambda content: bytes(len(content)),
    "hole": lambda content: overwritten(content, bytes(512)),
    "one bit": lambda content: overwritten(content, bytes([content[len(content) // 2] ^ 1])),
}


def harm(name, how="empty"):
    if how == "missing":
        return media.delete(name)
    with media.open(name) as file:
        content = HARMS[how](file.read())
    return media.save(name, ContentFile(content))


@pytest.fixture
def video(tmp_path):
    return make_video(tmp_path / "hall.mp4", 24, 5)


@pytest.fixture
def movie(either_storage, project, video):
    return cut_movie(project, video)


@pytest.fixture
def get(project, movie):
    client = Person(project, "admin").client
    return lambda name: client.get(f"/media/movies/{movie.pk}/{name}")


@pytest.mark.parametrize("how", HARMS)
def test_damage_is_told_from_a_sound_file_with_or_without_a_checksum(tmp_path, how):
    noise = np.random.default_rng(0).integers(0, 255, (96, 160, 3), np.uint8)
    [part] = cut(make_video(tmp_path / "a.mp4", 1, draw=lambda number: noise, sound=True), CutPlan())
    new = [part.stills[0].jpeg, part.proxy]
    old = [cv2.imencode(".jpg", noise)[1].tobytes(), part.proxy[: part.proxy.rindex(b"free") - 4]]

    assert all(map(is_whole, new + old))
    assert not any(is_whole(HARMS[how](content)) for content in (new if how == "one bit" else new + old))


def test_an_old_still_overwritten_with_other_data_is_damaged():
    old = cv2.imencode(".jpg", numbered_picture(5, (1280, 720)))[1].tobytes()
    assert not is_whole(overwritten(old, random.Random(0).randbytes(4096)))


@pytest.mark.parametrize("how", ["missing", "empty", "one bit"])
def test_damaged_footage_is_not_served_and_comes_back_the_same(movie, get, how):
    files, clip = all_files(), get("9000-12000.mp4").content
    kept_clip.cache_clear()
    for name in (still_name(movie.pk, 0), still_name(movie.pk, 23_000), part_name(movie.pk, 1)):
        harm(name, how)

    waiting = [get("23000.jpg"), get("9000-12000.mp4")]
    assert [(reply.status_code, reply["Retry-After"]) for reply in waiting] == [(503, "2")] * 2
    assert get("1000.jpg").status_code == 200
    drain("media")

    assert read_number(get("23000.jpg").content) == 115
    assert (get("9000-12000.mp4").content, all_files()) == (clip, files)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("a.mkv", {"times_ms": range(0, 26_000, 370)}), ("a.h264", {}), ("a.mpg", {"codec": "mpeg2video"})],
)
def test_stills_in_a_window_or_off_the_grid_come_back_the_same(project, tmp_path, name, encoding):
    video = make_video(tmp_path / name, 26, 25, **encoding)
    movie = cut_movie(project, video, Placement(window=(2500, 25_000)))
    Keyframe.objects.create(movie=movie, time_ms=12_730, checked=True, proposed=True)
    preparation.cut_movie.enqueue(movie)
    drain("media")
    stills = {name: content for name, content in all_files().items() if "/stills/" in name}
    assert still_name(movie.pk, 12_730) in stills

    for harmed in (stills, [still_name(movie.pk, 12_730)], [still_name(movie.pk, 23_000)]):
        for still in harmed:
            harm(still)
        mend_movie.enqueue(movie)
        drain("media")
        assert stills.items() <= all_files().items()


def test_proposing_and_linking_go_on_past_damage(movie, monkeypatch):
    shown, between = [], []

    class Model:
        name, threshold = "simulated", 0.9

        def propose(self, stills, threshold):
            shown.extend(map(read_number, stills))
            # Boxes that stay exactly put are linked without the footage.
            return [np.array([[*np.add(LEFT, read_number(still) / 5000), 0.95]]) for still in stills]

        def link(self, before, after, pictures):
            between.append(bool(pictures))
            return []

    monkeypatch.setattr(preparation, "proposer_if_any", lambda project: Model())
    monkeypatch.setattr("linking.stored_links.stored_linker", lambda name: Model())
    harm(still_name(movie.pk, 3000))
    preparation.propose_boxes.enqueue(movie)
    run(claim("models"))
    harm(part_name(movie.pk, 0), "cut short")
    drain("models")

    assert (shown, between) == (list(range(0, 120, 5)), [True] * 23)
    assert not Job.objects.exclude(state=Job.State.DONE).exists()


def test_training_threads_read_on_past_damage(movie):
    source = source_of(movie)
    harm(part_name(movie.pk, 1), "missing")

    def numbers(start_ms):
        try:
            return [read_number(frame.rgb()) for frame in source.frames(start_ms, start_ms + 400, None)]
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(numbers, [9800, 11_000, 12_000])) == [[49, 50], [55, 56], [60, 61]]


def test_cutting_a_long_movie_gives_way_to_a_mend(project, movie, get, tmp_path):
    other = add_movie(project, make_video(tmp_path / "long.mp4", 25, 2))
    cutting = claim("media")
    harm(still_name(movie.pk, 0))
    get("0.jpg")

    run(cutting)
    run(claim("media"))
    assert (get("0.jpg").status_code, other.parts.count()) == (200, 1)
    drain("media")
    assert other.keyframes.count() == 25


def test_a_failed_mend_is_tried_again_after_a_while(movie, get, video):
    harm(still_name(movie.pk, 0))
    harm(source_name(movie.pk), "missing")
    get("0.jpg")
    drain("media")
    media.put(source_name(movie.pk), video)  # as when a disk is mounted again

    assert get("0.jpg").status_code == 404
    mend_movie.jobs().update(changed=timezone.now() - timedelta(minutes=6))
    assert get("0.jpg").status_code == 503
    drain("media")
    assert get("0.jpg").status_code == 200


def test_status_names_a_lost_video_and_release(either_storage, project, tmp_path):
    fill(project, tmp_path)
    assert json.loads(tercet("status", "--json"))["lost"] == []

    harm(source_name(project.movies.get().pk))
    harm(project.releases.get().file_name, "missing")

    lost = ["the video of hall in lab", "the release v1 of lab"]
    assert json.loads(tercet("status", "--json"))["lost"] == lost
    assert all(title in tercet("status") for title in lost)


def test_a_backup_names_what_is_damaged_and_a_restored_site_mends_itself(project, tmp_path, settings):
    admin, file = fill(project, tmp_path), tmp_path / "site.tar"
    hall, yard = project.movies.get(), cut_movie(project, make_video(tmp_path / "yard.mp4", 2))
    assert tercet("backup", file).count("\n") == 1
    harm(still_name(hall.pk, 1000), "hole")
    harm(source_name(yard.pk), "one bit")
    harm(project.releases.get().file_name, "cut short")

    said = tercet("backup", file := tmp_path / "next.tar", fails=True)
    drain("media")

    assert "Stills or clips of hall are missing or damaged" in said
    assert "lacks the video of yard in lab, the release v1 of lab" in said
    assert "The stored video of yard is missing or damaged. Add yard.mp4" in tercet("status")
    address = f"/media/movies/{hall.pk}/1000.jpg"
    assert read_number(admin.client.get(address).content) == 10
    become_empty(settings, tmp_path)
    tercet("restore", file)
    assert admin.client.get(address).status_code == 503
    drain("media")
    assert read_number(admin.client.get(address).content) == 10


def test_a_backup_succeeds_though_the_sites_own_disk_takes_nothing(project, tmp_path):
    fill(project, tmp_path)
    harm(still_name(project.movies.get().pk, 0))

    def full(execute, statement, *rest):
        if statement.startswith(("INSERT", "UPDATE")):
            raise OperationalError("database or disk is full")
        return execute(statement, *rest)

    with connection.execute_wrapper(full):
        said = tercet("backup", tmp_path / "site.tar")

    assert "Backed up to" in said
    assert "the audit trail could not record this" in said


@pytest.mark.parametrize("how", ["missing", "cut short", "one bit"])
def test_adding_the_file_again_restores_a_lost_video_and_its_footage(project, movie, get, video, how):
    place_people(movie)
    files, boxes = all_files(), list(movie.boxes.order_by("pk").values())
    harm(source_name(movie.pk), how)
    harm(part_name(movie.pk, 0))
    get("0-3000.mp4")
    drain("media")
    assert get("0-3000.mp4").status_code == 404
    assert "Add hall.mp4 to lab again" in tercet("status")

    renamed = video.rename(video.with_name("copy.mp4"))
    assert "Restored the video of hall from copy.mp4" in tercet("add", renamed, "--project", "lab")
    drain("media")

    assert [read_number(frame.rgb()) for frame in frames(io.BytesIO(get("0-600.mp4").content))] == [0, 1, 2]
    assert files.items() <= all_files().items()
    assert list(movie.boxes.order_by("pk").values()) == boxes
    assert not Job.objects.filter(state=Job.State.FAILED).exists()
    assert "already in" in tercet("add", renamed, "--project", "lab")


def test_a_video_lost_before_it_is_cut_is_cut_once_it_is_added_again(either_storage, project, video):
    movie = add_movie(project, video)
    harm(source_name(movie.pk), "cut short")
    drain("media")
    assert "Add hall.mp4 to lab again" in preparation.cut_movie.jobs().get().error

    assert add_movie(project, video, move=True) == movie
    drain("media")

    assert (movie.keyframes.count(), video.exists()) == (24, False)


@pytest.mark.parametrize("how", ["missing", "one bit"])
def test_frames_are_never_exported_from_a_damaged_video(either_storage, project, tmp_path, how):
    fill(project, tmp_path)
    harm(source_name(project.movies.get().pk), how)
    export = ["export", tmp_path / "out", "--project", "lab", "--format", "slowfast", "--frames"]

    assert "Add hall.mp4 to lab again" in tercet(*export, fails=True)
    tercet("add", tmp_path / "hall.mp4", "--project", "lab")
    tercet(*export)


def test_a_stopped_site_is_backed_up_from_a_full_disk(own_site, video, tmp_path):
    def command(*arguments):
        words = [sys.executable, "-c", "from tercet.cli import main; main()", *map(str, arguments)]
        return subprocess.run(words, env=os.environ | own_site, capture_output=True, text=True, timeout=300)

    data = Path(own_site["TERCET_DATA"])
    with own_disk(data):
        if not data.is_mount():
            pytest.skip("a small disk to fill can be mounted only by root on Linux")
        command("add", video)
        with closing(sqlite3.connect(data / "tercet.sqlite3")) as database:
            database.execute("SELECT * FROM movies_movie")  # the last to leave removes the shared files
        with filled(data):
            result = command("backup", tmp_path / "site.tar")

    assert result.returncode == 0, result.stderr
    assert "media/movies/1/source" in [
        name for name, _, _ in members(tmp_path / "site.tar", lambda size: None)
    ]
