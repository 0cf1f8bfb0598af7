import csv
import json
from pathlib import Path

import pytest

from evaluation.models import Mistake, Score
from evaluation.stored_scores import store_score
from jobs.models import Job
from movies.storage.removals import sweep
from releases.dataset import open_dataset
from releases.freeze import name_release
from tests.evaluation.plain_files import save, tercet, tercet_json
from tests.evaluation.uploads import DETECTIONS, MAP, scored, upload
from tests.formats.whole_files import read_detections
from tests.frontend.quality_pages import text_of
from tests.releases import helpers
from tests.support.scenes import LEFT, SIT, STAND, drain


def stored_uploads(settings):
    sweep()  # a test's transaction never commits
    return list(Path(settings.MEDIA_ROOT).glob("detections/*"))


@pytest.mark.parametrize("version", [{"release": "v1"}, {}])
def test_an_uploaded_file_is_scored_by_a_worker_and_not_kept(release, cast, settings, version):
    score = scored(cast.researcher, **version)

    assert (score["state"], score["name"], score["release"]) == (
        "scored",
        "run 7.csv",
        version.get("release"),
    )
    assert score["map"] == pytest.approx(MAP)
    measures = score["measures"]
    classes = [(row["id"], row["support"], row["training_examples"]) for row in measures["classes"]]
    assert classes == [(SIT, 2, 0), (STAND, 2, 3)]
    assert measures["interval"][0] < MAP < measures["interval"][1]
    assert (measures["actors"]["ap"], len(measures["video"])) == (0.75, 4)
    assert score["curves"][str(SIT)] == [1] * 51 + [0] * 50
    assert score["notes"] == ["There is no detection on 1 of the 4 keyframes that have people."]
    assert not stored_uploads(settings)


def test_the_chart_of_a_few_examples_has_numbers_on_both_axes(release, cast):
    score = scored(cast.researcher, release="v1")["id"]

    chart = cast.researcher.client.get(f"/p/lab/scores/{score}/examples.svg").text

    assert [number for number in ("3", "0", "100") if f">{number}</text>" not in chart] == []


def test_the_command_on_a_release_agrees_with_the_pages_and_with_its_export(release, cast, tmp_path):
    detections = save(tmp_path / "detections.csv", DETECTIONS)
    helpers.tercet(
        "export", tmp_path / "val.csv", "--format", "kinetics", "--release", "v1", "--split", "val"
    )

    on_release = tercet_json("evaluate", detections, "--project", "lab", "--release", "v1")
    on_export = tercet_json("evaluate", tmp_path / "val.csv", detections)
    on_training = helpers.tercet("evaluate", detections, "--split", "train", "--json")

    assert on_release["map"] == on_export["map"] == pytest.approx(MAP)
    assert json.loads(on_training.stdout)["map"] == 0
    assert "movies in the validation split" in on_training.stderr
    for arguments in ([detections], [detections, detections, "--project", "lab"]):
        assert "Give TRUTH and DETECTIONS, or only" in tercet("evaluate", *arguments).stderr


def test_a_score_of_nothing_says_what_failed_to_match(release, cast):
    causes = {
        ("yard.mp4", 0, *LEFT, STAND, 1): "have 'yard.mp4'; the ground truth has 'park', 'yard'",
        ("yard", 902, *LEFT, STAND, 1): "are at 902 s, and the ground truth is from 0 to 1 s",
        ("yard", 0, *LEFT, 0, 1): "have 0; the ground truth has 11, 12",
    }
    for row, cause in causes.items():
        score = scored(cast.researcher, [row])

        assert score["map"] == 0
        assert cause in score["mismatch"]


@pytest.mark.parametrize("bundle", ["slowfast", "mmaction2"])
def test_detections_made_on_a_bundle_are_shifted_back(release, cast, tmp_path, bundle):
    files = helpers.exported(tmp_path / "bundle", "--format", bundle, "--release", "v1")
    perfect = [(*row[:7], 0.9) for row in csv.reader(helpers.lines(files["annotations/val.csv"]))]

    assert scored(cast.researcher, perfect, release="v1", bundle=bundle)["map"] == 1
    assert "bundle of v1" in scored(cast.researcher, release="v1", bundle=bundle)["error"]


def test_a_bad_file_or_an_empty_split_fails_with_the_cause(release, cast):
    in_pixels = scored(cast.researcher, [DETECTIONS[0], ("yard", 0, 10, 10, 200, 300, STAND, 1)])

    assert (in_pixels["state"], in_pixels["map"]) == ("failed", None)
    assert in_pixels["error"].startswith("run 7.csv, line 2: the box")
    assert "Score on the training or the validation split" in scored(cast.researcher, split="test")["error"]


def test_what_can_be_refused_at_once_is_and_leaves_nothing(release, project, cast, settings, monkeypatch):
    def refusal(**fields):
        reply = upload(cast.researcher, **fields)
        assert reply.status_code == 400
        return reply.json()["detail"]

    name_release(project, "v2")

    assert "no release called" in refusal(release="v3")
    assert "not frozen yet" in refusal(release="v2")
    assert "Choose the release" in refusal(bundle="slowfast")
    assert "empty" in refusal(rows=[])
    for limit in ("MOST_LINES", "MOST_BYTES"):
        with monkeypatch.context() as patch:
            patch.setattr(f"evaluation.uploads.{limit}", 4)
            assert "at most 20 million lines and 2 GB" in refusal()
    assert (Score.objects.count(), stored_uploads(settings)) == (0, [])


def test_scores_are_listed_and_deleted_with_all_that_is_theirs(
    release, project, cast, settings, django_capture_on_commit_callbacks
):
    client, scores = cast.researcher.client, f"{cast.researcher.api}/scores"
    done, waiting = scored(cast.researcher, name="first"), upload(cast.researcher).json()
    assert [score["state"] for score in client.get(scores).json()["results"]] == ["scoring", "scored"]

    with django_capture_on_commit_callbacks(execute=True):
        assert [client.delete(f"{scores}/{score['id']}").status_code for score in (done, waiting)] == [
            204,
            204,
        ]

    assert client.get(scores).json()["count"] == Mistake.objects.count() == 0
    assert not stored_uploads(settings)
    assert not Job.objects.filter(kind="score_upload").exists()


def test_only_researchers_and_admins_reach_scores_and_statistics(release, cast):
    score, annotator = scored(cast.admin)["id"], cast.annotators[0]
    pages = [f"scores/{score}/{rest}" for rest in ("", "classes.csv", "examples.svg", f"classes/{SIT}/")]
    pages += ["scores/", f"scores/{score}/classes/{SIT}.svg", "statistics/", "statistics/classes.csv"]
    paths = [f"/p/lab/{page}" for page in [*pages, "statistics/classes.svg"]]
    paths += [f"{annotator.api}/{route}" for route in ("scores", f"scores/{score}", "statistics")]
    changes = [f"scores/{score}/delete/", f"scores/mistakes/{Mistake.objects.first().pk}/send/"]

    assert {cast.researcher.client.get(path).status_code for path in paths} == {200}
    assert {annotator.client.get(path).status_code for path in paths} == {403}
    assert {annotator.client.post(f"/p/lab/{path}").status_code for path in changes} == {403}
    assert upload(annotator).status_code == annotator.client.delete(paths[-2]).status_code == 403


def test_large_statistics_are_computed_by_a_worker_and_kept(release, project, cast, monkeypatch):
    def ask(query):
        reply = cast.researcher.client.get(f"{cast.researcher.api}/statistics?{query}").json()
        return reply["state"], reply["figures"] and reply["figures"]["labels"]

    monkeypatch.setattr("evaluation.stored_statistics.MOST_ROWS_INLINE", 3)
    assert ask("") == ask("release=v1&split=val") == ("queued", None)
    drain("labels")
    project.movies.get(name="yard").delete()
    assert (ask(""), ask("release=v1&split=val")) == (("done", 10), ("done", 4))

    cast.researcher.client.post("/p/lab/statistics/")
    assert ask("") == ("queued", 10)
    drain("labels")
    assert (ask(""), ask("release=v1&split=val")) == (("done", 8), ("done", 4))


def test_people_found_with_no_action_are_scored_as_actors_only(release, cast):
    score = scored(cast.researcher, [("yard", second, *LEFT, "", 0.9) for second in (0, 1)])

    assert (score["map"], score["measures"]["actors"]["ap"], score["mismatch"]) == (0, 0.5, "")
    assert "only toward actor detection" in text_of(cast.researcher, f"scores/{score['id']}/")


def test_detections_in_memory_are_stored_like_an_upload(release, project, cast, tmp_path):
    score = Score(project=project, release=release, split="val", name="run 1")

    with open_dataset(project, release) as dataset:
        store_score(score, dataset, read_detections(save(tmp_path / "found.csv", DETECTIONS)))

    assert "58.3%" in text_of(cast.researcher, "scores/")
    assert score.mistakes.count() == 3
