import pytest

from annotation.movie_lock import changing
from core.errors import BadInput
from detection.models import Box
from jobs.models import Job
from pipeline.ingest.intake import add_movie
from pipeline.ingest.preparation import give_boxes
from projects.models import Project
from projects.new_project import create_project
from tests.support.forms import Forms
from tests.support.scenes import SIT, STAND, bare_movie, drain, finish, place_people, use_preset
from tests.support.videos import make_video
from tests.support.whole_scenes import label_as, make_whole_scene, scene_movie, truth_by_name


def test_a_movie_is_ready_to_label_once_cut_with_no_model_job(project, cast, tmp_path):
    make_whole_scene(project, "Mother", "Pup")
    make_video(tmp_path / "cage.mp4", 14)
    movie = add_movie(project, tmp_path / "cage.mp4")
    drain("media")

    assert not Job.objects.filter(queue="models").exists()
    assert dict(movie.individuals.values_list("person", "name")) == {0: "Mother", 1: "Pup"}
    times = list(movie.keyframes.filter(ready=True).values_list("time_ms", flat=True))
    assert len(times) == movie.keyframes.count() > 10
    assert sorted((box.time_ms, box.person, box.corners, box.origin) for box in movie.boxes.all()) == [
        (time, person, (0, 0, 1, 1), Box.Origin.SCENE) for time in sorted(times) for person in (0, 1)
    ]
    task = cast.annotators[0].do(STAND, expect="propose")
    assert len(task["items"]) == len(times)


def test_flagged_footage_does_not_split_an_individual(project, cast):
    movie = scene_movie(make_whole_scene(project, "Mother", "Pup"), 5)
    task = cast.annotators[0].next()
    cast.annotators[0].send(task, lambda item: {"flag": "content"} if item == task["items"][2] else None)
    finish(cast.annotators, STAND)

    assert movie.keyframes.filter(status="flagged").count() == 1
    assert set(movie.boxes.values_list("person", flat=True)) == {0, 1}
    assert set(movie.rounds.values_list("kind", flat=True)) == {"actions"}


@pytest.mark.parametrize("names", [["Pup", " pup"], [" "], ["x" * 101], [str(n) for n in range(101)]])
def test_unusable_names_are_refused(db, names):
    with pytest.raises(BadInput, match="ndividual"):
        create_project("cage", whole_scene=True, individuals=names)


@pytest.mark.parametrize("preset", ["solo", "lean", "standard", "paper"])
def test_every_preset_settles_each_individuals_own_labels(project, cast, preset):
    use_preset(make_whole_scene(project, "Mother", "Pup"), preset)
    movie = scene_movie(project, 2)

    stages = label_as(cast.annotators, {"Mother": [SIT], "Pup": [STAND]})

    assert stages == ({"propose"} if preset == "solo" else {"propose", "verify"})
    assert truth_by_name(movie) == {"Mother": [[SIT]] * 2, "Pup": [[STAND]] * 2}


def test_a_run_goes_on_across_a_shot_cut(project, cast):
    movie = bare_movie(make_whole_scene(project), 4)
    movie.keyframes.filter(time_ms=2000).update(shot_cut=True)
    with changing(movie.pk) as locked:
        give_boxes(locked)

    assert len(cast.annotators[0].next()["items"]) == 4
    assert movie.boxes.get(time_ms=2000).link_score == 1


@pytest.mark.parametrize("flag", ["bad_box", "not_person"])
def test_a_flag_about_a_box_is_refused(project, cast, flag):
    scene_movie(make_whole_scene(project), 2)
    response = cast.annotators[0].send(cast.annotators[0].next(), {"flag": flag})
    assert (response.status_code, project.submissions.count()) == (400, 0)
    assert "whole scenes" in response.json()["detail"]


def test_a_reviewers_decision_becomes_a_gold_question_about_that_individual(project, cast):
    movie = scene_movie(make_whole_scene(project, "Mother", "Pup"), 1)
    task = cast.admin.next(box=movie.boxes.get(person=1).pk)
    cast.admin.send(task, {"yes": [SIT], "gold": True})
    Project.objects.update(gold_share=1, practice=False)

    asked = cast.annotators[0].do(SIT)

    assert (task["individual"], asked["individual"]) == ("Pup", "Pup")
    assert movie.rounds.get(pk=asked["items"][0]["round"]).kind == "gold"
    assert "Pup in movie at 0:00" in cast.admin.client.get("/p/lab/quality/gold/").text


def sent(admin, **fields):
    """Sends the page's first form, and lets the workers finish."""
    seen = Forms(admin.client.get("/p/lab/individuals/").content).fields["seen"]
    page = admin.client.post("/p/lab/individuals/", {"seen": seen, **fields}, follow=True).text
    drain("labels")
    return page


def cast_of(movie):
    names = dict(movie.individuals.values_list("person", "name"))
    assert movie.boxes.count() == movie.keyframes.count() * (len(names) or 1)
    return [names[person] for person in sorted(names)]


def test_individuals_are_named_added_and_renamed_without_reopening_finished_work(project, cast):
    use_preset(make_whole_scene(project), "solo")
    done = scene_movie(project, 2, "done")
    finish(cast.annotators, SIT)
    fresh = scene_movie(project, 3, "fresh")

    assert "already there" in sent(cast.admin, name="", new="Pup")
    sent(cast.admin, name="Mother", new="Pup")
    assert (cast_of(done), cast_of(fresh)) == (["Mother"], ["Mother", "Pup"])
    assert cast.annotators[0].next(movie=done.pk) is None

    assert "Two individuals" in sent(cast.admin, name=["Dam", "Pup"], new="pup")
    assert cast_of(fresh) == ["Mother", "Pup"]
    sent(cast.admin, name=["Pup", "Mother"], new="Father", everywhere="on")
    assert (cast_of(done), cast_of(fresh)) == (["Pup", "Father"], ["Pup", "Mother", "Father"])
    assert cast.annotators[0].next(movie=done.pk)["individual"] == "Father"

    sent(cast.admin, remove="")
    assert (cast_of(done), truth_by_name(done)) == (["Pup"], {"Pup": [[SIT]] * 2})
    finish(cast.annotators, STAND)
    assert "until they are labelled" in sent(cast.admin, remove="")
    assert "since the page opened" in sent(cast.admin, seen="old", name=["A", "B"])


def test_the_kind_of_project_can_change_until_the_first_answer(project, cast):
    movie = place_people(bare_movie(project, 3), stage="boxes")
    held = cast.annotators[0].next()

    sent(cast.admin, kind="scene", individuals="Left hand\r\n\r\nRight hand")
    assert cast_of(movie) == ["Left hand", "Right hand"]
    assert cast.annotators[0].send(held, {"boxes": []}).status_code == 400
    sent(cast.admin, kind="boxes")
    assert (movie.boxes.count(), movie.individuals.count(), movie.rounds.count()) == (0, 0, 0)
    assert Job.objects.get(state="queued").kind == "propose_boxes"

    sent(cast.admin, kind="scene")
    assert not Job.objects.filter(queue="models").exists()
    cast.annotators[0].do(SIT, expect="propose")
    assert "can no longer be changed" in sent(cast.admin, kind="boxes")
    assert cast_of(movie) == []
