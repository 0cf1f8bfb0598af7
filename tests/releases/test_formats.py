import csv
import io

from annotation.models import SetAside
from formats.keyframe_boxes import MovieShape, Sampling
from formats.mot import read_mot
from movies.models import Movie
from projects.new_project import create_project
from releases.votes import pseudonym
from tests.releases.helpers import exported, lines, tercet
from tests.support.scenes import SIT, STAND, TALK, bare_movie, place_people


def votes(folder):
    data = exported(folder, "--format", "votes")["train_votes.csv"]
    return list(csv.DictReader(io.StringIO(data.decode())))


def test_mot_tracks_have_each_person_once_in_pixels_and_read_back(labelled, tmp_path):
    files = exported(tmp_path, "--format", "mot")

    assert lines(files["train/hall/gt/gt.txt"]) == [
        "1,0,64.00,36.00,192.00,288.00,1,1,1",
        "1,1,384.00,36.00,192.00,288.00,1,1,1",
        "51,5,79.01,0.00,240.99,360.00,1,1,1",
    ]
    assert b"frameRate=25\nseqLength=75\nimWidth=640\nimHeight=360\n" in files["train/hall/seqinfo.ini"]
    rows = read_mot(tmp_path / "val/yard/gt/gt.txt", Sampling(lambda name: MovieShape(1280, 720, 25))).rows
    assert rows.select("video_id", "time_ms", "x1").rows() == [("yard", 0, 0.1), ("yard", 1000, 0.1)]


def test_mot_says_when_a_movie_has_no_video_to_give_pixels(labelled, tmp_path):
    Movie.objects.filter(name="yard").update(sha256="", width=0, height=0, fps=0)

    assert "left out 1 movie with no video" in tercet("export", tmp_path, "--format", "mot").stderr
    assert not (tmp_path / "val").exists()
    assert (
        "videos first" in tercet("export", tmp_path, "--format", "mot", "--split", "val", fails=True).stderr
    )


def test_a_movies_name_cannot_lead_out_of_the_folder(labelled, tmp_path):
    Movie.objects.filter(name="yard").update(name="..")

    for name in ("mot", "slowfast"):
        assert "Rename that movie" in tercet("export", tmp_path / "out", "--format", name, fails=True).stderr
    assert not (tmp_path / "out").exists()


def test_raw_votes_show_who_said_what_without_naming_anyone(project, cast, tmp_path):
    place_people(bare_movie(project, 1))
    first, second, third = cast.annotators
    task = first.next()
    key = "00000000-0000-4000-8000-000000000001"
    first.send(task, {"yes": [SIT]}, key=key)
    first.send(task, {"yes": [STAND]}, corrects=key)
    second.do(STAND, TALK)
    third.send(third.next(), {"yes": [STAND], "other": True, "note": '=HYPERLINK("x"), then; more'})
    first.do(STAND, expect="verify")
    SetAside.objects.create(project=project, user=second.user)

    rows = votes(tmp_path)

    assert [(row["stage"], row["status"], row["yes"], row["no"]) for row in rows] == [
        ("propose", "corrected", "11", ""),
        ("propose", "counted", "12", ""),
        ("propose", "set_aside", "12 79", ""),
        ("propose", "counted", "12", ""),
        ("verify", "counted", "12", "79"),
    ]
    names = [row["annotator"] for row in rows]
    assert names[0] == names[1] == names[4] and len(set(names)) == 3
    assert not any(person.user.username in str(rows).replace("annotator-", "") for person in cast.annotators)
    assert (rows[3]["other"], rows[3]["note"]) == ("1", '\'=HYPERLINK("x"), then; more')


def test_a_note_comes_out_of_raw_votes_whatever_characters_it_has(project, cast, tmp_path):
    place_people(bare_movie(project, 1))
    note, author = 'a\x1fb\x1ec\n"d" \\u001f 座る 🪑', cast.annotators[0]
    author.send(author.next(), {"yes": [SIT], "other": True, "note": note})

    assert [row["note"] for row in votes(tmp_path)] == [note]


def test_a_pseudonym_depends_on_the_sites_secret_and_the_project(project, settings):
    here, elsewhere = pseudonym(project, 1), pseudonym(create_project("other"), 1)
    settings.SECRET_KEY = "another site"

    assert len({here, elsewhere, pseudonym(project, 1)}) == 3
