"""Training an action model as a job, and what its suggestions do."""

import pytest
from django.core.files.storage import default_storage

from core.errors import BadInput
from detection.hardware import CPU, Choice
from jobs.kinds import cancel, retry
from movies.files import folder_name
from movies.models import Split
from movies.splits import seeded_splits
from pipeline.ingest.intake import delete_movie
from pipeline.recount import assign_splits
from releases.freeze import freeze_now
from tests.support.scenes import SIT, STAND, TALK, WALK, drain, finish, use_preset
from tests.training.colour_model import ColourModel
from tests.training.colours import coloured_movie
from training.actions import epochs
from training.actions.checks import examine
from training.models import Run
from training.suggestions import stop_suggesting, suggest_with
from training.tasks import start_run

pytestmark = pytest.mark.usefixtures("colour_recipe", "colour_finder")


@pytest.fixture
def planned(project, tmp_path):
    def plan(splits=("train", "train", "val"), **fields):
        for split in splits:
            coloured_movie(project, tmp_path, split)
        release = freeze_now(project, f"v{project.releases.count()}")
        return Run(project=project, kind="actions", recipe="colours", release=release, **fields)

    return plan


def trained(run):
    start_run(run)
    drain("training")
    run.refresh_from_db()
    assert run.job.state == "done", run.job.error
    return run


def test_a_run_ends_in_its_evaluation_and_keeps_how_it_was_made(planned, colour_finder):
    run = trained(planned(seed=7))

    assert run.true_box_score.map == 1
    assert run.score.map == pytest.approx(0.5)  # the proposer finds one of the two people
    assert (run.score.split, run.score.release, run.seed) == ("val", run.release, 7)
    assert run.settings["epochs"] == len(run.curves["tuning_map"]) == 10
    assert run.curves["loss"][-1][1] < run.curves["loss"][0][1]
    assert "training code" in run.code_version and "Epoch 10" in run.log
    assert default_storage.exists(run.weights)

    trained(planned(splits=()))
    assert colour_finder.stills == 6  # its boxes were kept


def test_two_processes_share_a_run_on_stored_movies(planned, monkeypatch, tmp_path):
    monkeypatch.setenv("TERCET_DATA", str(tmp_path))  # where the other process finds the same media
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tercet.settings")

    assert trained(planned(settings={"processes": 2})).true_box_score.map == 1


def test_a_run_says_what_it_trains_on(planned, monkeypatch):
    passed_over = Choice(CPU, "The GPU is too old.")
    monkeypatch.setattr("detection.hardware.best_choice", lambda: passed_over)

    run = trained(planned(settings={"epochs": 1}))

    assert run.log.splitlines()[0].endswith("Training uses the CPU. The GPU is too old.")


def test_a_run_is_kept_when_the_proposer_cannot_find_its_subject(planned, colour_finder, cast):
    def refuse(*_):
        raise BadInput("The proposer has no class “macaque”.")

    colour_finder.propose = refuse
    run = trained(planned())

    assert (run.score, run.true_box_score.map) == (None, 1)
    assert "true boxes only. The proposer has no class “macaque”." in run.log
    for page in ("/p/lab/train/", f"/p/lab/train/{run.pk}/", "/admin/training/run/"):
        assert cast.admin.client.get(page).status_code == 200


def test_only_training_movies_are_learned_from_and_tuned_on(planned, monkeypatch):
    seen = {}

    def note(model, lessons, tuning, *_):
        seen.update(lessons={movie.name for movie in lessons}, tuning={movie.name for movie in tuning})

    monkeypatch.setattr("training.actions.trainer.train_on", note)
    run = trained(planned(["train"] * 10 + ["val", "test"]))

    assert (len(seen["lessons"]), len(seen["tuning"])) == (9, 1)
    assert seen["lessons"] | seen["tuning"] == {f"movie{number}" for number in range(10)}
    assert set(run.scores["tuned_on"]) == seen["tuning"]


def test_a_cancelled_run_resumes_from_its_checkpoint(
    planned, monkeypatch, django_capture_on_commit_callbacks
):
    monkeypatch.setattr(epochs, "CHECKPOINT_SECONDS", 0)
    run, steps, forward = planned(), [], ColourModel.forward

    def cancelled_at_the_fifth(model, batch):
        steps.append(1)
        if len(steps) == 5:
            cancel(run.job)
        return forward(model, batch)

    monkeypatch.setattr(ColourModel, "forward", cancelled_at_the_fifth)
    start_run(run)
    drain("training")
    run.refresh_from_db()
    assert (run.job.state, run.weights) == ("cancelled", "")

    retry(run.job)
    with django_capture_on_commit_callbacks(execute=True):
        drain("training")
    run.refresh_from_db()

    assert "Resuming from the checkpoint at step 4." in run.log
    assert (len(steps), run.true_box_score.map) == (21, 1)
    assert not default_storage.exists(run.checkpoint_folder)


def test_what_is_wrong_is_said_before_starting(planned, project):
    run = planned(["train"])
    with pytest.raises(BadInput, match="The validation split of v0 has no labels"):
        start_run(run)

    run = planned(["train", "val"])
    delete_movie(project.movies.get(name="movie0").pk)
    warnings = " ".join(examine(run).warnings)
    assert "1 movie in the training split are left out" in warnings and "movie0" in warnings
    assert "no example of 76 classes" in warnings and "none can be held out" in warnings

    run.settings = {"epochs": 0}
    assert examine(run).errors == ["The setting epochs must be a whole number from 1 to 1000."]
    assert not Run.objects.exists()


def test_a_run_that_would_take_days_needs_consent(planned, monkeypatch):
    monkeypatch.setattr("training.actions.checks.usable_cores", lambda: 2)
    monkeypatch.setattr("shutil.which", lambda name: None)
    run = planned(settings={"epochs": 1000})

    with pytest.raises(BadInput, match="roughly 3 days on this machine's 2 cores, with no GPU"):
        start_run(run)
    start_run(run, anyway=True)

    run.settings["batch_size"] = 4096
    assert "A step needs roughly 20,482 GB of memory" in examine(run).warnings[-1]
    assert run.job.state == "queued"


def test_deleting_a_movie_removes_what_was_cached_of_it(planned, project, django_capture_on_commit_callbacks):
    trained(planned())
    movie = project.movies.get(split="val")
    cache = f"{folder_name(movie.pk)}/cache"
    assert default_storage.listdir(cache)[1]

    with django_capture_on_commit_callbacks(execute=True):
        delete_movie(movie.pk)

    assert not default_storage.exists(cache)


def verification_of(movie, annotators, *proposed):
    """The first verify task, after everyone has proposed the same for the first person."""
    for annotator in annotators:
        assert annotator.do(*proposed, expect="propose")["movie"]["name"] == movie.name
    return annotators[0].next()


def test_suggestions_are_candidates_like_any_other_and_need_their_votes(planned, project, cast, tmp_path):
    suggest_with(trained(planned()))
    project.refresh_from_db()
    movie = coloured_movie(project, tmp_path, "train", labelled=False, seconds=3)
    drain("models")
    movie.rounds.exclude(box__person=0).delete()

    task = verification_of(movie, cast.annotators, STAND)

    assert [item["candidates"] for item in task["items"]] == [[SIT, STAND], [STAND], [STAND, WALK, TALK]]
    assert not movie.boxes.filter(truth__isnull=False).exists()
    finish(cast.annotators, STAND, TALK)
    promoted = movie.boxes.filter(person=0).values_list("time_ms", "truth__label__number")
    assert sorted(promoted) == [(0, STAND), (1000, STAND), (2000, STAND), (2000, TALK)]


def test_only_training_movies_get_suggestions_and_they_stay_in_training(planned, project, tmp_path):
    run = trained(planned())
    training, validation = (coloured_movie(project, tmp_path, split, False, 2) for split in ("train", "val"))
    suggest_with(run)
    drain("models")

    assert not validation.rounds.filter(suggestions__isnull=False).exists()
    with pytest.raises(BadInput, match="stays in the training split"):
        assign_splits(project, {training.pk: Split.TEST})
    assert {seeded_splits(project.movies.all(), seed)[training.pk] for seed in range(10)} == {Split.TRAIN}

    stop_suggesting(project)
    project.refresh_from_db()
    later = coloured_movie(project, tmp_path, "train", False, 2)
    drain("models")
    assign_splits(project, {later.pk: Split.TEST})
    assert not later.rounds.filter(suggestions__isnull=False).exists()


def test_likely_rare_classes_come_first_in_the_queue(planned, project, cast, tmp_path):
    run = trained(planned())
    run.scores["examples"] = {SIT: 500, STAND: 500, WALK: 400, TALK: 20}
    run.save()
    use_preset(project, "solo")
    coloured_movie(project, tmp_path, "train", labelled=False, seconds=1)  # nobody talks in its one second
    second = coloured_movie(project, tmp_path, "train", labelled=False, seconds=2)
    for rare_first in (False, True):  # the second choice reaches people whom the first has already seen
        suggest_with(run, rare_first)
        drain("models")

    task = cast.annotators[0].next()

    assert (task["movie"]["name"], task["items"][0]["time"]) == (second.name, 1000)
