import pytest

from assistant.models import Acceptance, Batch, Fit, ModelLabels
from tests.support.scenes import LEFT, RIGHT, SIT, STAND, TALK, WALK, bare_movie, place_people
from tests.support.settled import settle
from tests.training.finished import finished_prediction, finished_run


@pytest.fixture
def movie(project):
    def doings(person, time_ms):
        return None if (person, time_ms) == (1, 1000) else [WALK if time_ms == 5000 else SIT]

    movie = settle(place_people(bare_movie(project, 12), [LEFT, RIGHT]), doings)
    movie.keyframes.filter(time_ms__in=[2000, 3000]).update(status="flagged")
    movie.keyframes.filter(time_ms=4000).update(status="excluded")
    return movie


def read(person, route, **query):
    return person.client.get(f"{person.api}/{route}", query)


def labels(reply, kind="labels"):
    return {each["time"]: [box[kind] for box in each["boxes"]] for each in reply.json()["keyframes"]}


def test_a_stretch_has_ground_truth_and_nothing_of_withheld_keyframes(cast, movie):
    reply = read(cast.admin, f"movies/{movie.pk}/timeline/keyframes", start=0, end=6000)
    assert labels(reply) == {0: [[SIT], [SIT]], 1000: [[SIT], []], 5000: [[WALK], [WALK]]}
    unsettled = reply.json()["keyframes"][1]
    assert not unsettled["settled"] and [box["settled"] for box in unsettled["boxes"]] == [True, False]
    assert read(cast.admin, f"movies/{movie.pk}/timeline").json()["withheld"] == [
        {"start": 1500, "end": 3500, "status": "flagged"},
        {"start": 3500, "end": 4500, "status": "excluded"},
    ]


@pytest.mark.parametrize("stride", [1, 4])
def test_annotators_are_given_no_labels(cast, movie, stride):
    reply = read(cast.annotators[0], f"movies/{movie.pk}/timeline/keyframes", stride=stride)
    assert {tuple(each) for boxes in labels(reply).values() for each in boxes} == {()}


def test_a_summary_is_exact_or_says_that_it_is_a_sample(cast, movie, monkeypatch):
    def runs(reply):
        return [(each["time"], each["last"], each["settled"]) for each in reply.json()["keyframes"]]

    route = f"movies/{movie.pk}/timeline/keyframes"
    whole = read(cast.researcher, route, stride=4)
    assert runs(whole) == [(0, 0, True), (1000, 1000, False), (5000, 5000, True), (6000, 11_000, True)]
    assert labels(whole)[5000] == [[WALK]] * 2 and not whole.json()["sampled"]

    monkeypatch.setattr("timeline.lanes.MOST_READ", 20)
    monkeypatch.setattr("timeline.lanes.SAMPLE", 15)
    sample = read(cast.researcher, route, stride=4)
    assert runs(sample) == [(0, 1000, True), (6000, 11_000, True)] and sample.json()["sampled"]


@pytest.mark.parametrize("query", [{"end": 120_001}, {"start": 5, "end": 5}, {"stride": 0}, {"start": "x"}])
def test_a_stretch_that_is_too_long_or_is_none_is_refused(cast, movie, query):
    assert read(cast.admin, f"movies/{movie.pk}/timeline/keyframes", **query).status_code == 400


def test_the_assistants_labels_are_marked_and_kept_from_annotators(project, cast):
    project.assisted = True
    project.save()
    movie = place_people(bare_movie(project, 2))
    fit = Fit.objects.create(project=project, movies=[], answered=0, left=0, seconds={})
    acceptance = Acceptance.objects.create(project=project, labels=[WALK], checks=[], figures={})
    batch = Batch.objects.create(acceptance=acceptance, fit=fit, afresh=False)
    rows = [[box.pk, [WALK], 0.25] for box in movie.boxes.all()]
    ModelLabels.objects.create(movie=movie, batch=batch, boxes=rows, left=2, room=2, seconds={})

    route = f"movies/{movie.pk}/timeline/keyframes"
    [box] = read(cast.researcher, route).json()["keyframes"][0]["boxes"]
    assert (box["labels"], box["model"], box["doubt"], box["settled"]) == ([], [WALK], 0.25, False)
    assert labels(read(cast.researcher, route, stride=2), "model") == {0: [[WALK]]}
    assert "model" not in read(cast.annotators[0], route).text


def test_a_prediction_is_read_as_a_models_labels_and_leaves_out_flagged_time(project, cast, movie):
    tubes = [
        {"person_id": 7, "action_id": label, "boxes": [[second, *LEFT, 0.9] for second in seconds]}
        for label, seconds in [(TALK, [1, 2]), (STAND, [0, 1, 2, 3, 4, 5])]
    ]
    route = f"predictions/{finished_prediction(finished_run(project, None), movie, tubes).pk}/keyframes"
    reply = read(cast.researcher, route)
    assert labels(reply, "model") == {0: [[STAND]], 1000: [[STAND, TALK]], 5000: [[STAND]]}
    assert labels(reply) == {0: [[]], 1000: [[]], 5000: [[]]}
    assert labels(read(cast.researcher, route, stride=4), "model") == labels(reply, "model")
