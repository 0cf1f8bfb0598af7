"""From turning the assistant on to withdrawing its labels, through the queue and the API."""

import numpy as np

from annotation.keyframe_stages import EXPORTED
from assistant import decisions
from assistant.checks import learning_checks
from assistant.evidence import as_labelled
from assistant.model_labels import model_labels
from assistant.models import Acceptance, Fit, ModelLabels, Question
from assistant.report import curve
from consensus.models import Truth
from jobs.models import Job
from movies.models import Keyframe
from pipeline.ingest.intake import delete_movie
from pipeline.project_settings import add_label
from pipeline.recount import assign_splits
from projects.vocabulary import NewLabel
from releases.corrected_budgets import corrected_totals
from releases.dataset import open_dataset
from tests.support.scenes import (
    LEFT,
    RIGHT,
    SIT,
    Person,
    cut_movie,
    drain,
    place_people,
    relink,
    seeing,
    use_preset,
)
from tests.support.videos import make_video
from tests.training.backbones import tiny_backbone
from training.assistant import descriptions
from training.assistant.fitting import fit
from training.assistant.learner import UNKNOWN


def places(tasks):
    return {(task["movie"]["id"], item["time"]) for task in tasks for item in task["items"]}


def is_check(task):
    checks = Question.objects.filter(purpose="check", turn__isnull=False, movie=task["movie"]["id"])
    return any(task["items"][0]["time"] in check.times for check in checks)


def corrected_seconds(lab):
    with open_dataset(lab.project) as dataset:
        return corrected_totals(dataset)


def test_people_label_a_little_and_the_model_labels_the_rest(new_lab):
    lab = new_lab(hurried=False)
    first, second = lab.add(300), lab.add(300)
    lab.turn()
    assert "nothing to go on" in lab.accept(status=400).content.decode()
    tasks = lab.work(45)
    assert max(len(task["items"]) for task in tasks) == 4
    assert {movie for movie, _ in places(tasks[:10])} == {first.pk, second.pk}
    checks = [task for task in tasks if is_check(task)]
    assert 8 <= len(checks) <= 15
    assert {(*task, *task["items"][0]) for task in checks} == {(*tasks[0], *tasks[0]["items"][0])}
    assert all(0 < check.chance < 0.02 for check in Question.objects.filter(purpose="check"))
    before = lab.report()
    assert before["footage"]["labelled"] == len(places(tasks))
    assert before["agreement"]["checks"] == len(checks) and before["between_people"] is None
    assert not lab.model_labels()

    lab.admin.next()  # fetched ahead, and never answered
    lab.accept()
    labels, after = lab.model_labels(), lab.report()
    assert len(labels) == 600 - len(places(tasks)) and places(tasks).isdisjoint(labels)
    right = np.mean([[lab.true_label(*place)] == given for place, given in labels.items()])
    assert right > 0.85 and after["agreement"]["low"] < right
    assert after["agreement"]["low"] < before["agreement"]["low"]  # it allows for having stopped here
    assert Truth.objects.count() == Keyframe.objects.filter(EXPORTED).count() == len(places(tasks))
    assert lab.admin.next() is None and not after["later"]
    for label, seconds in corrected_seconds(lab).items():
        assert seconds.holds((lab.labels[:2, :300] == label).sum()) and seconds.high - seconds.low < len(
            labels
        )

    # A person's answer takes the model's place, and keeps it.
    task = lab.admin.next(movie=first.pk)
    assert lab.model_labels() == labels
    lab.admin.send(task, seeing(task, [3]))
    lab.accept()
    lab.accept(labels=[1], status=400)
    lab.send("DELETE", "/acceptance", 204)
    assert not lab.model_labels() and not ModelLabels.objects.exists()
    assert lab.work(1)
    lab.accept(labels=[1])
    assert places([task]).isdisjoint(lab.model_labels())
    assert {tuple(given) for given in lab.model_labels().values()} == {(), (1,)}
    times = [item["time"] for item in task["items"]]
    corrected = Truth.objects.filter(box__movie=first, box__time_ms__in=times)
    assert list(corrected.values_list("label__number", flat=True)) == [3] * len(times)

    # A new camera, on which everything looks like something else.
    lab.features[2] = -lab.features[2]
    third = lab.add(200)
    drain("labels")
    assert sum(movie == third.pk for movie, _ in lab.model_labels()) == 160
    assert {movie for movie, _ in places(lab.work(20))} == {third.pk}
    (later,) = lab.report()["later"]
    assert (later["movies"], later["answered"], later["worse"]) == ([third.name], 10, True)

    delete_movie(third.pk)
    assert not lab.report()["later"]
    lab.turn(False)
    assert not lab.model_labels()
    assert lab.project.rounds.exclude(rank=None).count() == 600 - Keyframe.objects.filter(EXPORTED).count()
    lab.project.delete()
    assert not Job.objects.filter(kind="run_assistant").exists()


def test_nobody_waits_for_a_worker(new_lab):
    lab = new_lab()
    lab.undescribed.add(lab.add(40).pk)
    lab.turn()
    tasks = lab.work(100, workers=False)
    assert len(places(tasks)) == 40 and not Fit.objects.exists()
    assert [task["items"][0]["time"] for task in tasks[:4]] != [0, 4000, 8000, 12000]


def test_boxes_and_links_are_checked_only_where_labels_are_asked_for(new_lab, monkeypatch):
    lab = new_lab(boxes=True)
    movie = lab.add(200)
    lab.turn()
    assert not movie.rounds.exclude(rank=None).exists()
    tasks = lab.work(9)
    assert [task["stage"] for task in tasks] == ["boxes", "links", "propose"] * 3
    assert movie.keyframes.filter(checked=True).count() == movie.keyframes.filter(EXPORTED).count() == 12
    page = lab.admin.client.get("/p/lab/quality/").context
    assert page["keyframes"]["assistant"] == 188 and page["hours_left"] == 0

    # The proposer's box is on nobody in the first check.
    while not is_check(task := lab.admin.next()):
        lab.answer(task)
        drain("labels")
    lab.admin.send(task, {"boxes": []})
    relink(monkeypatch)
    score = learning_checks(lab.project)[0].score
    assert not score.missing and (score.compared, score.agreed) == (len(task["items"]), 0)

    settled = set(movie.keyframes.filter(EXPORTED))
    lab.turn(False)
    assert settled == set(movie.keyframes.filter(EXPORTED))
    assert movie.rounds.filter(stage="boxes").count() == movie.keyframes.filter(checked=False).count()


def test_validation_movies_are_left_to_people_and_never_learned_from(new_lab):
    lab = new_lab(hurried=False)
    held_out, training = lab.add(20, split="val"), lab.add(120)
    lab.turn()
    assert {movie for movie, _ in places(lab.work(7))} == {training.pk}
    lab.answer(lab.admin.next(movie=held_out.pk))
    lab.accept()
    assert Fit.objects.latest("pk").movies == [training.pk]
    assert sum(Fit.objects.latest("pk").seconds.values()) == 120
    # It was accepted before there were checks, so they are asked now.
    assert lab.report()["later"][0]["checks"] == 10

    assign_splits(Acceptance.objects.get().project, {training.pk: "test"})
    drain("labels")
    assert not lab.model_labels()
    lab.work(100)
    assert Keyframe.objects.filter(EXPORTED).count() == 140


def test_a_movie_that_moves_to_training_or_is_described_late_is_checked_afresh(new_lab):
    lab = new_lab()
    lab.add(400)
    moved, slow = lab.add(60, split="val"), lab.add(60)
    lab.undescribed.add(slow.pk)
    lab.turn()
    lab.work(19)
    lab.undescribed.clear()
    lab.project.refresh_from_db()
    assign_splits(lab.project, {moved.pk: "train"})
    lab.accept()
    assert {name for later in lab.report()["later"] for name in later["movies"]} == {moved.name, slow.name}
    assert len(places(lab.work(100))) <= 40


def test_skipped_and_flagged_checks_count_against_the_model(new_lab):
    lab = new_lab(noise=0.1)
    lab.add(400)
    lab.turn()
    avoided = 0
    while lab.report()["agreement"] is None:
        task = lab.admin.next()
        if is_check(task) and avoided < 2:
            if avoided:
                lab.admin.send(task, {"flag": "content"})
            else:
                lab.admin.post("tasks/skip", tasks=[task["id"]])
            avoided += 1
        else:
            lab.answer(task)
        drain("labels")
    report = lab.report()
    assert report["passed_over"] == 2
    assert report["agreement"]["value"] < 0.87 and report["agreement"]["high"] > 0.97


def test_a_team_answers_through_its_preset_and_is_compared_with_itself(new_lab):
    lab = new_lab(preset="lean")
    lab.add(400)
    lab.turn()
    team = [Person(lab.project, name, "annotator") for name in ("first", "second")]
    for _ in range(19):
        stages = [lab.work(1, person)[0]["stage"] for person in team]
        assert stages == ["propose", "verify"]
    assert lab.report()["between_people"]["value"] == 1
    assert team[0].client.get(f"{lab.admin.api}/assistant").status_code == 403


def test_label_this_movie_gives_all_of_it_and_what_is_left_over_goes_back(new_lab):
    lab = new_lab()
    lab.add(100)
    movie = lab.add(100)
    lab.turn()
    task = lab.admin.next(movie=movie.pk)
    assert [item["time"] for item in task["items"]] == list(range(0, 30_000, 1000))
    lab.answer(task)
    assert lab.admin.next(movie=movie.pk)["items"][0]["time"] == 30_000
    assert len(lab.admin.next()["items"]) <= 4
    assert Keyframe.objects.exclude(turn=None).count() <= 34


def test_the_paper_preset_keeps_its_single_keyframes_and_shows_no_models_suggestions(new_lab):
    lab = new_lab(preset="paper")
    movie = lab.add(100)
    movie.rounds.update(suggestions=[1, 2, 3])
    lab.turn()
    team = [Person(lab.project, name, "annotator") for name in ("first", "second", "third")]
    tasks = [task for _ in range(8) for person in team for task in lab.work(1, person)]
    assert {len(task["items"]) for task in tasks} == {1}
    verified = [task["items"][0] for task in tasks if task["stage"] == "verify"]
    assert verified and all(
        item["candidates"] == [lab.true_label(movie.pk, item["time"])] for item in verified
    )


def test_a_label_that_nobody_was_asked_about_is_not_learned_as_absent(new_lab):
    lab = new_lab()
    movie = lab.add(100)
    lab.turn()
    lab.work(2)
    add_label(lab.project, NewLabel("rear"))
    lab.work(1)
    assert (fit(lab.project, [movie]).answers != UNKNOWN).sum(0).tolist() == [12, 12, 12, 4]


def test_with_real_descriptions_everyone_left_gets_a_label_after_a_box_is_redrawn(
    project, tmp_path, monkeypatch
):
    monkeypatch.setattr(descriptions, "BACKBONE", tiny_backbone(tmp_path / "backbone"))
    use_preset(project, "solo")
    movie = place_people(cut_movie(project, make_video(tmp_path / "movie.mp4", 24)), [LEFT], "boxes")
    admin = Person(project, "admin")
    decisions.turn(project, True)
    for queue in ("labels", "training", "labels"):
        drain(queue)
    assert Fit.objects.latest("pk").movies == [movie.pk]
    admin.send(admin.next(), {"boxes": [{"id": None, "box": RIGHT}]})
    relink(monkeypatch)
    admin.do(expect="links")
    admin.do(SIT, expect="propose")
    decisions.accept(project, None, "admin")
    for queue in ("labels", "training", "labels"):
        drain(queue)
    labels = model_labels([movie.pk])
    assert len(labels) == movie.keyframes.filter(turn=None).count() >= 10
    assert labels["labels"].to_list() == [[SIT]] * len(labels)


def test_the_labels_left_out_go_on_being_taught_and_are_accepted_later(new_lab):
    lab = new_lab(hurried=False)
    lab.add(300), lab.add(300)
    lab.turn()
    lab.work(45)
    lab.accept(labels=[1], teaching=True)
    given, before = lab.model_labels(), lab.report()
    points, budget = curve(lab.project), corrected_seconds(lab)[1]

    taught, after = places(lab.work(30)), lab.report()

    assert len(taught) > 60 and taught <= given.keys()
    assert lab.model_labels() == {place: given[place] for place in given.keys() - taught}
    assert after["acceptance"]["teaching"] and after["labels"][0] == before["labels"][0]
    assert after["labels"][1]["agreement"] != before["labels"][1]["agreement"]
    assert after["agreement"] == before["agreement"] and curve(lab.project) == points
    # The checks' error already stands for the mistakes that teaching mends.
    assert corrected_seconds(lab)[1].value == budget.value
    assert corrected_seconds(lab)[1].holds((lab.labels[:2, :300] == 1).sum())

    # Stopping and going on again leave the model's labels as they are.
    given, accepted = lab.model_labels(), Acceptance.objects.get()
    lab.admin.next()
    lab.accept(labels=[1])
    assert lab.admin.next() is None and lab.model_labels() == given
    lab.accept(labels=[1], teaching=True)
    assert lab.work(1) and Acceptance.objects.get() == accepted

    lab.accept(labels=[2], status=400)
    lab.accept(labels=[1, 2], teaching=True)
    assert {tuple(labels) for labels in lab.model_labels().values()} == {(), (1,), (2,)} and lab.work(1)
    lab.accept(teaching=True)
    assert all(lab.model_labels().values()) and not lab.report()["acceptance"]["teaching"]


def test_someone_boxed_while_teaching_is_not_counted_twice_in_a_corrected_budget(new_lab, monkeypatch):
    lab = new_lab(boxes=True)
    movie = lab.add(100)
    lab.turn()
    lab.work(60)
    lab.accept(labels=[1], teaching=True)
    while (task := lab.admin.next())["stage"] != "boxes":
        lab.answer(task)
    lab.admin.send(task, {"boxes": [{"id": None, "box": RIGHT}]})
    relink(monkeypatch)
    added = movie.boxes.present().filter(time_ms__in=[item["time"] for item in task["items"]])
    while added.filter(truth=None).exists():
        assert lab.admin.do(3)

    # The checks' error already stands for people whom the model missed.
    undone = as_labelled(movie.model_labels, model_labels([movie.pk]))["undone"]
    people = set(added.values_list("person", flat=True))
    assert sum(seconds for person, label, seconds in undone if person in people and label == 3) == -len(added)
