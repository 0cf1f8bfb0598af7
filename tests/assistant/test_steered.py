"""The assistant in a project whose movies are paused, or given to chosen people."""

from assistant.models import Batch, Question
from pipeline.steering import steer
from tests.support.scenes import Person


def test_a_paused_movie_is_not_asked_about_and_gets_checks_of_its_own(new_lab):
    lab = new_lab()
    going, paused = lab.add(200), lab.add(200)
    lab.turn()
    lab.work(8)
    steer(lab.project, lab.project.movies.all(), paused=True)
    lab.send("PUT", target=0.8)
    assert lab.work(1) == []
    steer(lab.project, lab.project.movies.filter(pk=going.pk), paused=False)
    assert [task["movie"]["id"] for task in lab.work(18)] == [going.pk] * 18
    assert lab.report()["agreement"]
    lab.accept()
    assert Batch.objects.get(movies__movie=paused).afresh
    assert not Batch.objects.get(movies__movie=going).afresh


def test_checks_still_fall_in_movies_given_to_others_and_wait_for_them(new_lab):
    lab = new_lab()
    own, others = lab.add(200), lab.add(200)
    other = Person(lab.project, "other", "annotator")
    steer(lab.project, lab.project.movies.filter(pk=others.pk), given_to=["other"])
    lab.turn()
    assert [task["movie"]["id"] for task in lab.work(16)] == [own.pk] * 16
    waiting = Question.objects.filter(movie=others, turn__isnull=False, purpose="check").count()
    assert waiting and lab.report()["passed_over"]
    assert {task["movie"]["id"] for task in lab.work(waiting, other)} == {others.pk}
    assert not lab.report()["passed_over"]
