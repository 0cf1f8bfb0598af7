"""Describing an assisted project's keyframes, with a tiny random backbone."""

from types import SimpleNamespace

import numpy as np
import pytest

from movies.models import Keyframe, Split
from movies.new_movie import Placement
from tests.support.scenes import LEFT, RIGHT, SIT, cut_movie, drain, place_people
from tests.support.videos import make_video
from tests.support.whole_scenes import make_whole_scene
from tests.training.backbones import tiny_backbone
from training.actions.footage import Footage
from training.actions.frozen import features
from training.actions.people import example_of
from training.actions.recipe import ActionClass, Spec
from training.actions.recipes import FROZEN
from training.actions.stored import footage_of
from training.actions.weights import build_model
from training.assistant import descriptions
from training.assistant.descriptions import describe_movie, described_rows, movie_described, undescribed
from training.runs.settings import completed
from training.suggestions import suggest_with

SECONDS = 8


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return tiny_backbone(tmp_path_factory.mktemp("backbone"))


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("video") / "yard.mp4", SECONDS)


@pytest.fixture
def shown(project, backbone, monkeypatch):
    """Turns the assistant on, and notes the looks and the times of the frames that its model is shown."""
    project.assisted = True
    project.save()
    monkeypatch.setattr(descriptions, "BACKBONE", backbone)
    shown, appearance, shown_at = SimpleNamespace(looks=[], times=[]), features.Appearance, Footage._shown_at

    def looking(footage, looks, *rest):
        shown.looks += [(look.person, *look.keyframes_ms) for look in looks]
        return appearance(footage, looks, *rest)

    def showing(footage, time_ms):
        shown.times.append(shown_at(footage, time_ms))
        return shown.times[-1]

    monkeypatch.setattr(features, "Appearance", looking)
    monkeypatch.setattr(Footage, "_shown_at", showing)
    return shown


def rows_once_described(movie):
    described_rows(movie.project, [movie])
    drain("training")
    return described_rows(movie.project, [movie])


def test_a_whole_scene_is_described_as_it_is_cut_and_once_for_all_its_individuals(
    project, video, shown, monkeypatch
):
    monkeypatch.setattr(descriptions, "TURN", 6)
    monkeypatch.setattr(descriptions, "FILE_MS", 5000)
    movie, told = cut_movie(make_whole_scene(project, "Mother", "Pup"), video), []
    movie_described.connect(note := lambda movie, **signal: told.append(movie.pk))
    assert undescribed([movie]) == {movie.pk}

    drain("training")

    movie_described.disconnect(note)
    rows = described_rows(project, [movie])
    assert rows.box.tolist() == list(movie.boxes.order_by("person", "time_ms").values_list("pk", flat=True))
    assert len(shown.looks) == SECONDS and len(np.unique(rows.features.round(4), axis=0)) == SECONDS
    assert rows.whole_scene and movie.pk in told and not undescribed([movie])


def test_held_out_movies_and_other_projects_are_not_described(project, video, shown):
    movie = cut_movie(make_whole_scene(project), video, Placement(split=Split.VAL))
    assert not describe_movie.jobs().exists()
    project.assisted = False
    project.save()
    project.movies.update(split=Split.TRAIN)

    assert len(rows_once_described(movie)) == 0 and not shown.looks


def test_only_boxes_that_changed_are_described_again(project, video, shown):
    movie = place_people(cut_movie(project, video, Placement(split=Split.TRAIN)), [LEFT, RIGHT])
    before = rows_once_described(movie)
    shown.looks.clear()

    movie.boxes.filter(person=1).update(person=7)
    assert not undescribed([movie])
    movie.boxes.filter(person=0, time_ms=4000).update(x1=0.2)
    assert len(described_rows(project, [movie])) == 2 * SECONDS - 3
    after = rows_once_described(movie)

    assert shown.looks == [(0, 3000), (0, 4000), (0, 5000)]  # its neighbours' looks move towards it
    assert after.box.tolist() == before.box.tolist() and not undescribed([movie])


@pytest.mark.parametrize("interval_ms", [200, 1000])
def test_nothing_that_the_model_keeps_has_seen_a_flagged_keyframe(project, video, shown, interval_ms):
    project.interval_ms = interval_ms
    movie = cut_movie(make_whole_scene(project), video, Placement(split=Split.TRAIN))
    everything = rows_once_described(movie)
    shown.times.clear()

    movie.keyframes.filter(time_ms__in=[0, 4000]).update(status=Keyframe.Status.FLAGGED)
    assert not {0, 4000 - interval_ms, 4000} & set(described_rows(project, [movie]).time_ms)
    rows = rows_once_described(movie)

    assert set(everything.time_ms) - set(rows.time_ms) == {0, 4000}
    assert shown.times or interval_ms == 1000
    half = interval_ms // 2
    assert not [time for time in shown.times if time < half or 4000 - half <= time < 4000 + half]


def test_suggestions_read_the_features_that_were_cached_for_training(
    project, video, shown, backbone, monkeypatch
):
    project.assisted, project.interval_ms = False, 500
    project.save()
    movie = place_people(cut_movie(project, video, Placement(split=Split.TRAIN)))
    settings = completed(FROZEN.settings, {"backbone": backbone})
    model = build_model(Spec("frozen", settings, [ActionClass(SIT, "sit", "pose")], {}, 500, 3000, "person"))
    model.reader(footage_of(movie, [example_of(time, [(*LEFT, 1)], [0]) for time in range(0, 8000, 500)]))
    monkeypatch.setattr("training.actions.stored.stored_model", lambda name: model)
    shown.times.clear()

    suggest_with(project.runs.create(kind="actions", weights="model"))
    drain("models")

    assert movie.rounds.filter(suggestions__isnull=False).count() == 2 * SECONDS and not shown.times
