"""The preview says what it understood, and the user corrects it."""

from tests.releases.helpers import tercet
from tests.releases.imports import LEFT, WALKING, imported, refusal, table, written
from tests.releases.test_import_uploads import API, PAGE, upload
from tests.support.scenes import STAND, WALK, bare_movie, drain, truth, with_blank_video

NAMED = ["video,time,x1,y1,x2,y2,action", f"Hall-01,0,{LEFT},walks", f"Hall-01,0,{LEFT},not looking"]


def test_the_shell_prints_each_part_as_the_option_that_corrects_it(project, tmp_path):
    bare_movie(project, 3, "hall_1")
    file = written(tmp_path, "a.csv", [*NAMED, f"yard,0,{LEFT},stand"])

    text = tercet("import", file, "--preview").stdout
    assert "--column    video=video time=second x1=x1 y1=y1 x2=x2 y2=y2 action=action\n" in text
    assert "--action    walks=walks 'not looking=nothing' stand=stand\n" in text
    assert "--video Hall-01=hall_1" in text
    assert "--action walks=walk" in text

    imported(file, "--video", "Hall-01=hall_1", "--video", "yard=nothing", "--action", "walks=walk")
    assert table(tmp_path) == [f"hall_1,0000,{LEFT},14,0"]


def test_a_correction_that_fits_nothing_is_refused(project, tmp_path):
    file = written(tmp_path, "a.csv", NAMED)
    assert "no column 'Time' to correct. They have 'time'" in refusal(file, "--column", "Time=second")
    assert "NAME=ROLE" in refusal(file, "--column", "time")


def test_action_ids_can_be_given_other_labels(project, tmp_path):
    rows = [f"hall,0,{LEFT},1,7", f"hall,1,{LEFT},99,7"]

    imported(written(tmp_path, "a.csv", rows), "--action", "1=Stand", "--action", "99=walk")

    assert truth() == {0: [STAND], 1: [WALK]}


def test_a_refusal_lists_every_files_movie_and_the_api_corrects_them(project, cast):
    with_blank_video(bare_movie(project, 3, "hall_1"))
    client, track = cast.admin.client, ["1,5,64,36,64,72,1,1,1"]
    files = [upload(track, "gt.txt"), upload(track, "Hall-01.txt")]
    url = f"{API}/{client.post(API, {'files': files}).json()['id']}"

    def correct(**corrections):
        return client.patch(url, {"corrections": corrections}, content_type="application/json")

    assert "cannot be changed now" in correct(video={}).json()["detail"]
    drain("labels")
    failed = client.get(url).json()
    videos = [(part["name"], part["near"]) for part in failed["understood"] if part["kind"] == "video"]
    assert (failed["state"], videos) == ("failed", [("Hall-01", ["hall_1"]), ("upload", [])])
    assert {
        correct(**bad).status_code for bad in ({"colour": {}}, {"video": "a"}, {"video": {"\0": ""}})
    } == {400}

    for corrections in ({"Hall-01": "hall_1"}, {"upload": ""}):
        assert correct(video=corrections).json()["state"] == "previewing"
        assert client.post(f"{url}/confirm").status_code == 400
        drain("labels")
    sample = {"movie": "hall_1", "time_ms": 0, "boxes": [[0.1, 0.1, 0.2, 0.3]], "labels": [[]]}
    assert client.get(url).json()["report"]["samples"] == [sample]
    client.post(f"{url}/confirm")
    drain("labels")

    assert (project.movies.get().boxes.count(), correct(video={}).status_code) == (1, 400)


def test_import_pressed_in_an_old_tab_previews_what_that_tab_showed(cast):
    client = cast.admin.client
    url = f"{PAGE}{client.post(API, {'files': [upload(WALKING)]}).json()['id']}/"

    for label, button in (("stand", {"correct": ""}), ("walk", {})):
        drain("labels")
        client.post(url, {"action:14": label, "proposals": 0, **button})
    drain("labels")
    assert truth() == {}

    client.post(url, {"action:14": "walk", "proposals": 0})
    drain("labels")
    assert truth() == {0: [WALK], 1: [WALK], 2: [WALK]}


def test_the_preview_shows_no_keyframe_that_has_been_flagged_since(project, cast):
    movie, client = bare_movie(project, 3, "hall"), cast.admin.client
    url = f"{PAGE}{client.post(API, {'files': [upload(WALKING)]}).json()['id']}/"
    drain("labels")
    movie.keyframes.filter(time_ms=1000).update(status="flagged")

    page = client.get(url).content.decode()

    assert [f"/{time_ms}.jpg" in page for time_ms in (0, 1000, 2000)] == [True, False, True]
