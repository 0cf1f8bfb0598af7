import json

import pytest

from evaluation.models import Score
from releases.freeze import freeze_now
from tests.evaluation.plain_files import save, save_label_map, tercet
from tests.evaluation.test_pages import table
from tests.evaluation.uploads import DETECTIONS, MAP, scored
from tests.frontend.quality_pages import text_of
from tests.releases import helpers
from tests.support.scenes import LEFT, SIT, STAND, bare_movie, finish, place_people
from tests.training.finished import finished_run

STAND_AP, SIT_AP = 2 / 3, 1 / 2


@pytest.fixture
def narrowed(release, project, cast):
    """The same validation split. Only standing is also in the test split, so only it is a benchmark class."""
    place_people(bare_movie(project, 2, "gym", split="test"))
    finish([cast.admin], STAND)
    return freeze_now(project, "v2", min_examples=2)


def test_the_mean_over_all_classes_stays_when_a_test_split_narrows_the_benchmark(narrowed, cast):
    before, after = (scored(cast.researcher, release=name) for name in ("v1", "v2"))

    assert (before["map"], before["map_all_classes"]) == pytest.approx((MAP, MAP))
    assert (after["map"], after["map_all_classes"]) == pytest.approx((STAND_AP, MAP))
    assert after["measures"]["interval_all_classes"] == before["measures"]["interval"]
    assert [(row["name"], row["ap"]) for row in after["measures"]["classes_left_out"]] == [("sit", SIT_AP)]
    assert "Left out" not in text_of(cast.researcher, f"scores/{before['id']}/")
    assert "66.7% 58.3%" in text_of(cast.researcher, "scores/")


def test_a_class_left_out_is_named_and_keeps_its_curve_and_mistakes(narrowed, cast):
    page = f"scores/{scored(cast.researcher, release='v2')['id']}/"

    text = text_of(cast.researcher, page)

    assert "at IoU 0.5 66.7%" in text and "over all classes 58.3%" in text
    assert "Ignored" not in text
    assert "with 2 or more examples" in text and "Left out: sit." in text
    assert "sit · score 0.500 No true box" in text_of(cast.researcher, f"{page}classes/{SIT}/")
    rows = table(cast.researcher, f"{page}classes.csv")
    assert [(row[0], row[-1]) for row in rows[1:]] == [("stand", "yes"), ("sit", "no")]


def test_each_mean_has_its_own_fifty_best_detections(narrowed, cast):
    crowd = [("yard", 0, 0, 0, 1, 0.5 + step / 1000, SIT, 0.99) for step in range(50)]

    score = scored(cast.researcher, [*crowd, ("yard", 0, *LEFT, STAND, 0.5)], release="v2")

    assert (score["map"], score["map_all_classes"]) == (0.5, 0)


def test_the_command_gives_both_means(narrowed, tmp_path):
    arguments = "evaluate", save(tmp_path / "found.csv", DETECTIONS), "--release", "v2"

    lines = [" ".join(line.split()) for line in helpers.tercet(*arguments).stdout.splitlines()]
    scores = json.loads(helpers.tercet(*arguments, "--json").stdout)

    assert {"Frame-mAP at IoU 0.5, 1 class 0.6667", "Frame-mAP at IoU 0.5, all 2 classes 0.5833"} < set(lines)
    assert lines[lines.index("Id Class left out Support AP") + 1] == "11 sit 2 0.5000"
    assert (scores["map"], scores["map_all_classes"]) == pytest.approx((STAND_AP, MAP))


def test_a_split_without_benchmark_classes_has_only_the_wider_mean(narrowed, project, cast):
    project.movies.filter(name="park").update(split="train")
    project.movies.filter(name="hall").delete()
    freeze_now(project, "v3", min_examples=2)

    score = scored(cast.researcher, release="v3", split="train")

    assert (score["map"], score["map_all_classes"]) == (None, SIT_AP)
    assert "Left out: sit." in text_of(cast.researcher, f"scores/{score['id']}/")


def test_a_label_map_that_lacks_a_true_class_says_so(tmp_path):
    truth = save(tmp_path / "truth.csv", [("a", 1, *LEFT, action, 0) for action in (1, 7)])
    result = tercet("evaluate", truth, truth, "--labels", save_label_map(tmp_path / "map", [1]))
    assert "which the label map lacks: 7." in result.stderr


def test_a_score_from_before_both_means_opens_and_names_what_it_left_out(narrowed, cast):
    score = Score.objects.get(pk=scored(cast.researcher, release="v2")["id"])
    for key in ("map_all_classes", "interval_all_classes", "classes_left_out"):
        del score.measures[key]
    score.map_all_classes = None
    score.save()
    score.mistakes.filter(action_id=SIT).delete()

    text = text_of(cast.researcher, f"scores/{score.pk}/")

    assert "Left out: sit." in text and "over all classes" not in text
    assert "66.7% –" in text_of(cast.researcher, "scores/")


@pytest.fixture
def run(narrowed, project, cast):
    run = finished_run(project, narrowed)
    run.score_id, run.true_box_score_id = (scored(cast.researcher, release="v2")["id"] for _ in range(2))
    run.save()
    return run


def test_a_run_shows_both_means(run, cast):
    text = text_of(cast.researcher, f"train/{run.pk}/")
    reply = cast.researcher.client.get(f"{cast.researcher.api}/runs/{run.pk}").json()

    assert "over all classes 58.3%" in text and "Left out: sit." in text
    assert reply["map_all_classes"] == pytest.approx(MAP)


def test_a_runs_evaluation_can_be_deleted_only_after_the_run(run, cast):
    scores = run.score_id, run.true_box_score_id
    for person, score in zip((cast.researcher, cast.admin), scores, strict=True):
        refused = person.client.delete(f"{person.api}/scores/{score}")
        assert (refused.status_code, "training run" in refused.json()["detail"]) == (400, True)
        assert (
            "could not be made again"
            in person.client.post(f"/p/lab/scores/{score}/delete/", follow=True).text
        )
        assert "Delete this score" not in text_of(person, f"scores/{score}/")
    assert Score.objects.count() == 2

    cast.admin.client.post(f"/p/lab/train/{run.pk}/delete/")

    assert cast.researcher.client.delete(f"{cast.researcher.api}/scores/{scores[0]}").status_code == 204


def test_a_project_goes_with_its_runs_and_their_scores(run, project, cast):
    cast.admin.client.post(f"/admin/projects/project/{project.pk}/delete/", {"sure": "on", "asked": "1"})
    assert not Score.objects.exists()
