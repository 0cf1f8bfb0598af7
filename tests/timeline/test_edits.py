import uuid

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Answer, Round
from consensus.models import Truth
from movies.models import Keyframe
from pipeline.recount import set_aside
from pipeline.reopen import set_status
from tests.support.edits import Reviewer, change, exported, label, people
from tests.support.scenes import (
    LEFT,
    RIGHT,
    SIT,
    STAND,
    TALK,
    WALK,
    WATCH,
    Person,
    bare_movie,
    drain,
    finish,
    place_people,
    relink,
    seeing,
    truth,
    use_preset,
)
from tests.support.whole_scenes import make_whole_scene, scene_movie

MIDDLE = (0.4, 0.2, 0.6, 0.8)
ALL = [0, 1, 2, 3, 4, 5]
STANDING = {second: [STAND] for second in ALL}


@pytest.fixture
def ann(project):
    """A reviewer, on a finished movie in which one person stands for six seconds."""
    use_preset(project, "solo")
    movie, person = place_people(bare_movie(project, 6)), Person(project, "ann", "reviewer")
    finish([person], STAND)
    return Reviewer(person, movie)


@pytest.fixture
def bob(project, ann):
    return Reviewer(Person(project, "bob", "reviewer"), ann.movie)


def opened(project, people=(LEFT,), stage="propose", seconds=6):
    movie = place_people(bare_movie(project, seconds), people, stage)
    return Reviewer(Person(project, "ann", "reviewer"), movie)


def test_keyframes_with_no_box_are_checked_as_empty_until_that_is_taken_back(project):
    ann = opened(project, lambda time: {0: LEFT} if time == 2000 else {}, stage="boxes")
    ann.movie.keyframes.filter(time_ms=5000).update(proposed=False)
    key = ann.edit({"do": "empty", "first": 1000, "last": 5000})
    assert exported(ann.movie) == [1, 3, 4]
    undone = ann.undo(key)
    assert not ann.movie.keyframes.filter(checked=True).exists()
    ann.undo(undone)
    assert exported(ann.movie) == [1, 3, 4]


def test_an_edit_is_a_decision_that_recounts_keep_and_setting_aside_drops(project, ann, bob):
    bob.edit(label(0, 2, 3, add=[SIT], remove=[STAND], model_in_view=True))
    edited = STANDING | {2: [SIT], 3: [SIT]}
    assert truth() == edited
    decisions = Answer.objects.filter(stage="review").values_list("body", flat=True)
    assert list(decisions) == [{"yes": [SIT], "no": [STAND], "model_in_view": True}] * 2

    use_preset(project, "standard")
    assert truth() == {2: [SIT], 3: [SIT]}
    use_preset(project, "solo")
    assert truth() == edited
    set_aside(project, bob.person.user.pk)
    drain("labels")
    assert truth() == STANDING
    assert "set aside" in bob.post(changes=[label(0, 1, add=[TALK])]).json()["detail"]


def test_sending_an_edit_again_stores_nothing(ann):
    sent = {"key": str(uuid.uuid4()), "changes": [change("box", -1, 2, box=RIGHT)]}
    assert ann.post(**sent).json() == ann.post(**sent).json() == {"counted": True, "message": "", "person": 1}
    assert people(ann.movie) == {0: ALL, 1: [2]}
    assert ann.post(**sent | {"changes": [label(0, 1, add=[TALK])]}).status_code == 409


def test_undo_brings_back_the_votes_and_redo_the_decision(ann):
    first = ann.edit(label(0, 1, 2, add=[TALK]))
    second = ann.edit(label(0, 2, 3, add=[WALK], remove=[STAND]))
    edited, answers = truth(), Answer.objects.count()

    second, first = ann.undo(second), ann.undo(first)
    assert truth() == STANDING
    assert set(Truth.objects.values_list("source", flat=True)) == {"solo"}
    assert Answer.objects.count() == answers + 4
    first, second = ann.undo(first), ann.undo(second)
    assert truth() == edited
    ann.undo(second)
    assert "already been undone" in ann.attempt(undo=second)["message"]


def test_a_person_left_without_a_required_label_is_unsettled_until_they_get_one(project, ann):
    ann.edit(label(0, 2, 3, add=[TALK], remove=[STAND]))
    use_preset(project, "solo")
    assert (exported(ann.movie), truth()[2]) == ([0, 1, 4, 5], [TALK])
    assert "needs a label" in ann.person.next(review=True)["items"][0]["reason"]
    ann.edit(label(0, 2, 3, add=[SIT]))
    assert (exported(ann.movie), truth()[2]) == (ALL, [SIT, TALK])


@pytest.mark.parametrize("stage", ["boxes", "links", "propose"])
def test_a_label_on_unchecked_keyframes_is_exported_and_undo_returns_them_to_the_queue(project, stage):
    ann = opened(project, stage=stage)
    state = ann.movie.keyframes.order_by("time_ms").values_list("checked", "links_verified", "ready")
    before = list(state)
    key = ann.edit(label(0, 2, 4, add=[WALK]))
    assert (exported(ann.movie), truth()) == ([2, 3, 4], {2: [WALK], 3: [WALK], 4: [WALK]})
    ann.undo(key)
    assert (exported(ann.movie), truth(), list(state.all())) == ([], {}, before)
    queued = ann.movie.rounds.exclude(rank=None).values_list("stage", flat=True)
    assert list(queued) == [stage] * (5 if stage == "links" else 6)


def test_a_moved_box_keeps_its_labels_and_identity(ann):
    key = ann.edit(change("box", 0, 2, was=LEFT, box=RIGHT))
    assert (truth(), people(ann.movie), exported(ann.movie)) == (STANDING, {0: ALL}, ALL)
    assert ann.movie.boxes.get(time_ms=2000).corners == RIGHT
    ann.undo(key)
    assert ann.movie.boxes.get(time_ms=2000).corners == LEFT


def test_removing_a_box_keeps_the_individual_and_undo_restores_its_labels(ann):
    key = ann.edit(change("box", 0, 2, 3, was=LEFT))
    assert (people(ann.movie), exported(ann.movie), list(truth())) == ({0: [0, 1, 4, 5]}, ALL, [0, 1, 4, 5])
    ann.undo(key)
    assert (people(ann.movie), exported(ann.movie), truth()) == ({0: ALL}, ALL, STANDING)
    assert ann.movie.boxes.filter(link_score=None).count() == 1


def test_a_missed_person_on_an_empty_keyframe_sends_no_neighbour_back(project, monkeypatch):
    use_preset(project, "solo")
    ann = opened(project, lambda time: {} if time in (2000, 3000) else {time // 3000: LEFT}, "boxes")
    finish([ann.person], STAND)
    ann.edit(change("box", -7, 3, box=RIGHT))
    assert exported(ann.movie) == [0, 1, 2, 4, 5]
    ann.edit(change("box", -7, 4, 5, box=RIGHT), label(-7, 3, 5, add=[SIT]))
    assert (exported(ann.movie), people(ann.movie)[2]) == (ALL, [3, 4, 5])
    assert (relink(monkeypatch), ann.person.next()) == ([], None)


def test_a_box_added_before_the_proposer_came_goes_to_the_boxes_step(project):
    ann = Reviewer(Person(project, "ann", "reviewer"), bare_movie(project, 3))
    ann.edit(change("box", -1, 1, box=LEFT))
    (item,) = ann.person.next()["items"]
    assert (item["time"], [box["box"] for box in item["boxes"]]) == (1000, [list(LEFT)])


@pytest.mark.parametrize(
    ("stage", "edit"),
    [
        ("boxes", change("box", 0, 2, was=LEFT, box=MIDDLE)),
        ("links", change("split", 0, 2, to=-1)),
        ("propose", label(0, 2, add=[SIT])),
    ],
)
def test_a_task_that_was_already_out_does_not_overwrite_an_edit(project, stage, edit):
    ann, annotator = opened(project, stage=stage), Person(project, "annotator", "annotator")
    task = annotator.next()
    ann.edit(edit)
    state = ann.movie.boxes.filter(time_ms=2000).values_list("person", "x1", "truth__label__number")
    state = state.order_by("pk", "truth__label__number")
    edited = list(state)
    assert annotator.send(task, seeing(task, [STAND])).json()["uncounted"] == 1
    assert list(state.all()) == edited


def test_reviewers_who_edit_different_things_never_block_each_other(ann, bob):
    talk = ann.edit(label(0, 1, 3, add=[TALK]))
    bob.edit(label(0, 2, 4, add=[SIT], remove=[STAND]))
    ann.edit(change("box", 0, 2, was=LEFT, box=MIDDLE))
    bob.edit(change("box", -1, 2, box=RIGHT), label(0, 2, add=[WATCH]))
    ann.edit(change("name", 0, name="Ada"))
    ann.undo(talk)
    assert truth() == STANDING | {2: [SIT, WATCH], 3: [SIT], 4: [SIT]}


@pytest.mark.parametrize(
    ("theirs", "mine"),
    [
        (label(0, 2, add=[SIT], remove=[STAND]), label(0, 1, 2, add=[WALK], remove=[STAND])),
        (label(0, 2, add=[SIT], remove=[STAND]), label(0, 3, add=[SIT], remove=[STAND])),
        (label(0, 2, add=[TALK]), change("box", 0, 2, was=LEFT)),
        (change("box", 0, 2, was=LEFT, box=MIDDLE), change("box", 0, 2, was=LEFT, box=RIGHT)),
        (change("box", 0, 2, was=LEFT), label(0, 1, 3, add=[TALK])),
        (change("split", 0, 3, to=-1), label(0, 2, 4, add=[TALK])),
        (change("name", 0, name="Ada"), change("name", 0, name="Bea")),
    ],
)
def test_an_edit_to_what_has_changed_unseen_is_kept_uncounted(ann, bob, theirs, mine):
    bob.edit(theirs)
    before = truth(), list(ann.movie.boxes.order_by("pk").values())
    receipt = ann.attempt(change("box", -1, 0, box=RIGHT), mine)
    assert not receipt["counted"]
    assert receipt["message"]
    assert (truth(), list(ann.movie.boxes.order_by("pk").values())) == before
    assert ann.movie.submissions.get(key=ann.key).edit.asked["changes"][1]["do"] == mine["do"]


def test_a_label_does_not_land_on_whoever_an_annotator_has_since_given_the_id(project):
    ann, annotator = opened(project, (LEFT, RIGHT), "links"), Person(project, "annotator", "annotator")

    def swap(item):
        one, other = item["links"]
        return {"links": [{"from": one["from"], "to": other["to"]}, {"from": other["from"], "to": one["to"]}]}

    annotator.send(annotator.next(), lambda item: swap(item) if item["time"] == 3000 else None)
    assert "relinked at 0:03" in ann.attempt(label(0, 4, add=[SIT]))["message"]
    ann.edit(label(0, 1, add=[SIT]))


def test_a_gold_question_follows_the_edit(ann):
    task = ann.person.next(review=True, box=ann.movie.boxes.get(time_ms=2000).pk)
    ann.person.send(task, {"yes": [STAND], "gold": True})
    gold = Round.objects.filter(kind="gold").exclude(stage="settled").order_by("time_ms")
    key = ann.edit(label(0, 2, add=[SIT], remove=[STAND]), label(0, 3, remove=[STAND]))
    assert [(round.time_ms, round.given) for round in gold] == [
        (2000, [SIT]),
        (4000, [STAND]),
        (5000, [STAND]),
    ]
    ann.undo(key)
    assert gold.all()[0].given == [STAND]


def test_flagged_keyframes_cannot_be_edited(ann):
    set_status(ann.movie, [2000], Keyframe.Status.FLAGGED)
    for edit in (label(0, 1, 3, add=[TALK]), change("box", -1, 2, box=RIGHT), change("box", 0, 2, was=LEFT)):
        assert "0:02 is flagged" in ann.attempt(edit)["message"]


def test_bad_edits_are_refused_with_their_cause_and_store_nothing(ann, monkeypatch):
    monkeypatch.setattr("timeline.edits.editor.MOST_KEYFRAMES", 5)
    submissions = ann.movie.submissions.count()
    for edit, cause in [
        (label(0, 1, add=[999]), "not in the vocabulary"),
        (label(0, 1, add=[SIT, WALK], remove=[STAND]), "allows 1"),
        (label(0, 3, 1, add=[TALK]), "comes before"),
        (label(0, 1, 60, add=[TALK]), "no keyframe at 60000 ms"),
        (change("box", -1, 1, box=LEFT), "twice"),
        (change("box", -1, 1, box=(0.5, 0.5, 0.5, 0.9)), "no width"),
        (change("box", 0, 1, was=["nan"] * 4), "valid number"),
        (label(0, 0, 5, add=[TALK]), "5 keyframes at most"),
        (change("join", 0, to=0), "themselves"),
        (change("name", 0, name="12"), "Add a letter"),
        (change("paint", 0), "must be one of"),
    ]:
        response = ann.post(changes=[edit])
        assert (response.status_code, cause in response.json()["detail"]) == (400, True), response.content
    assert ann.movie.submissions.count() == submissions


def test_a_whole_scene_has_only_labels_to_edit(project):
    make_whole_scene(project, "Mother", "Pup")
    ann = Reviewer(Person(project, "ann", "reviewer"), scene_movie(project, 3))
    ann.edit(label(0, 0, 1, add=[SIT]), label(1, 1, 2, add=[WALK]))
    assert (truth(), exported(ann.movie)) == ({0: [SIT], 1: [SIT, WALK], 2: [WALK]}, [1])
    assert "no boxes" in ann.post(changes=[change("split", 0, 1, to=-1)]).json()["detail"]


def test_many_short_bouts_take_no_more_queries_than_one(project):
    ann, counts = opened(project, seconds=40), []
    for changes in ([label(0, 0, 19, add=[SIT])], [label(0, time, add=[SIT]) for time in range(20, 40)]):
        with CaptureQueriesContext(connection) as queries:
            ann.edit(*changes)
        counts.append(len(queries))
    assert counts[0] == counts[1] < 50


def test_an_old_tab_cannot_extend_a_bout_that_the_same_reviewer_deleted_in_another(ann):
    ann.edit(label(0, 1, 2, add=[TALK]))
    ann.look()
    old, new = str(uuid.uuid4()), str(uuid.uuid4())
    ann.edit(label(0, 1, 2, remove=[TALK]), tab=new)

    receipt = ann.attempt(label(0, 3, add=[TALK]), tab=old)

    assert (receipt["counted"], truth()) == (False, STANDING)
    assert ann.attempt(label(0, 3, add=[TALK]), tab=new)["counted"]
