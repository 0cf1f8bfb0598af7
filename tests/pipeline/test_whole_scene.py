import pytest

from core.errors import BadInput
from detection.models import Box
from jobs.models import Job
from pipeline.ingest.intake import add_movie
from projects.new_project import create_project
from tests.support.scenes import STAND, drain, finish
from tests.support.videos import make_video
from tests.support.whole_scenes import make_whole_scene, scene_movie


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
