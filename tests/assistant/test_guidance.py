"""What the pages tell someone who has to decide when to stop, and which figures to trust."""

import polars as pl
import pytest

from assistant import checks
from assistant.agreement import FEWEST_RECENT
from assistant.models import Acceptance, Question
from detection.models import Box
from pipeline.api import tasks
from projects.models import Label
from releases.corrected_budgets import corrected_totals
from releases.dataset import open_dataset
from tests.support.scenes import Person, drain


def text(person, page=""):
    return " ".join(person.client.get(f"/p/lab/{page}").content.decode().split())


def budget(lab):
    return pl.read_csv(lab.admin.client.get("/api/projects/lab/exports/budget.csv").getvalue())


def test_the_overview_says_when_to_stop_and_chosen_stretches_pass_for_no_budget(new_lab):
    lab = new_lab(noise=0.1)
    lab.add(300)
    assert "Too much to watch?" in text(lab.admin)
    lab.turn()
    assert "when you can stop" in text(lab.admin)
    lab.work(19)
    lab.send("PUT", target=0.5)
    assert "You could stop here" in text(lab.admin)
    assert "they are in no share" in text(lab.admin, "statistics/")
    assert budget(lab)["share"].is_null().all() and budget(lab)["share_note"].str.contains("Accept").all()

    lab.accept(labels=[1])
    overview = text(lab.admin)
    assert "The model has labelled the rest" in overview and "Rest by the model" in overview
    assert "does not give walk, groom" in text(lab.admin, "assistant/")
    assert "Accept the labels that were left out" in text(lab.admin, "statistics/")
    given = pl.col("share", "corrected_share").is_not_null()
    assert budget(lab).select(given, "coverage").rows() == [(True, True, 1), *[(False, False, 0)] * 2]

    lab.send("DELETE", "/acceptance", 204)
    lab.turn(on=False)
    assert budget(lab)["share"].is_null().all()
    lab.work(300)
    assert budget(lab)["share"].sum() == pytest.approx(1, abs=1e-5)


def test_the_models_time_counts_for_a_label_that_was_added_after_an_import(new_lab):
    lab = new_lab(noise=0.1)
    lab.add(300)
    lab.turn()
    lab.work(60)
    Label.objects.update(added_after_box=Box.objects.latest("pk").pk)

    lab.accept()

    assert budget(lab)["coverage"].to_list() == [1, 1, 1]


def test_checks_begun_on_the_first_movie_to_be_ready_do_not_speak_for_the_others(new_lab):
    lab = new_lab(noise=0.1)
    first, second = lab.add(60), lab.add(400)
    lab.undescribed.add(second.pk)
    lab.turn()
    while not checks.asked_checks(lab.project).exists():
        lab.work(1)
    lab.undescribed.clear()
    lab.add(400)
    lab.work(8)
    while not (report := lab.report())["agreement"]:
        lab.work(1)
    assert report["unchecked_movies"] == 2
    assert "may not hold for 2 movies" in text(lab.admin, "assistant/")

    # Too few fell on the first to correct its budget, so it is checked afresh with the others.
    assert Question.objects.filter(movie=first, purpose="check", turn__isnull=False).count() < checks.FEWEST
    lab.accept()
    assert [len(later["movies"]) for later in lab.report()["later"]] == [3]
    lab.work(checks.MOST_AFRESH, workers=False)
    with open_dataset(lab.project) as dataset:
        assert {figure.checks for figure in corrected_totals(dataset).values()} == {checks.MOST_AFRESH}

    # Once there are enough checks from all the footage, the figure does without the first.
    lab.send("DELETE", "/acceptance", 204)
    lab.work(16)
    assert lab.report()["unchecked_movies"] == 0
    assert lab.report()["checks"] < checks.asked_checks(lab.project).count() <= FEWEST_RECENT


def test_someone_whose_stretch_is_taken_first_gets_another(new_lab, monkeypatch):
    lab = new_lab()
    lab.add(40)
    lab.turn()
    quicker, taken, lease = Person(lab.project, "quicker", "annotator").user, [], tasks.lease_work

    def lease_second(project, user_id, movie):
        if not taken:
            taken.append(lease(project, quicker.pk, movie))
        return lease(project, user_id, movie)

    monkeypatch.setattr(tasks, "lease_work", lease_second)
    assert lab.admin.next() and taken[0]


def test_the_page_says_when_one_of_a_team_runs_ahead(new_lab, monkeypatch):
    monkeypatch.setattr("frontend.views.assistant.BACKLOG_SECONDS", 6)
    lab = new_lab(preset="lean")
    lab.add(40)
    lab.turn()
    lab.work(3, workers=False)
    assert "still wait for other people" in text(lab.admin, "assistant/")
    lab.work(3, Person(lab.project, "second", "annotator"), workers=False)
    assert "still wait for other people" not in text(lab.admin, "assistant/")


def test_a_new_camera_does_not_hide_behind_a_low_figure_at_the_acceptance(new_lab):
    lab = new_lab(noise=0.1)
    lab.add(120)
    lab.turn()
    lab.work(8)
    lab.accept()
    Acceptance.objects.update(figures={"overall": {"value": 0.1, "low": 0, "high": 0.5, "checks": 8}})
    lab.features[1] = -lab.features[1]
    lab.add(80)
    drain("labels")
    lab.work(20, workers=False)
    assert [later["worse"] for later in lab.report()["later"]] == [False, True]
