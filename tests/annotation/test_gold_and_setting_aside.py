import pytest

from annotation.models import Round
from jobs.kinds import cancel
from pipeline.recount import ask_again, recount_movie, set_aside
from projects.vocabulary import NewLabel, add_labels
from tests.support.scenes import (
    LEFT,
    RIGHT,
    SIT,
    STAND,
    TALK,
    bare_movie,
    drain,
    finish,
    place_people,
    seeing,
    truth,
    use_preset,
)


@pytest.fixture
def gold(project, cast):
    movie = place_people(bare_movie(project, 3))
    finish(cast.annotators, STAND, TALK)
    cast.admin.send(cast.admin.next(box=movie.boxes.first().pk), {"yes": [STAND, TALK], "gold": True})
    project.gold_share = 1
    project.save()
    return Round.objects.filter(kind="gold")


def test_a_gold_question_looks_like_any_task_and_holds_a_wrong_candidate(project, cast, gold):
    gold.update(stage="verify")

    task = cast.annotators[0].next()

    assert (task["stage"], len(task["items"])) == ("verify", 3)
    assert set(task["items"][0]) == {"round", "time", "still", "box", "candidates"}
    assert set(task["items"][0]["candidates"]) > {STAND, TALK}


def test_answers_to_gold_are_never_votes_and_nobody_is_asked_twice(cast, gold):
    before = truth()

    assert all(person.do(SIT) for person in cast.annotators)

    assert truth() == before
    assert [person.next() for person in [*cast.annotators, cast.admin]] == [None] * 4


def test_a_gold_answer_sent_twice_counts_once(cast, gold):
    person = cast.annotators[0]
    task = person.do(SIT)

    assert person.send(task, seeing(task, [STAND])).json()["counted"] == 0


def test_a_gold_question_is_not_asked_on_a_keyframe_that_was_flagged_meanwhile(project, cast):
    movie = place_people(bare_movie(project, 1))
    project.gold_share = 1
    project.save()
    review = cast.admin.next(box=movie.boxes.get().pk)
    cast.annotators[0].send(cast.annotators[0].next(), {"flag": "content"})

    cast.admin.send(review, {"yes": [STAND], "gold": True})

    assert cast.annotators[1].next() is None


def test_a_cancelled_recount_does_not_swallow_the_next_decision(project, cast):
    use_preset(project, "solo")
    movie = place_people(bare_movie(project, 1))
    cast.annotators[0].do(STAND)
    cancel(recount_movie.enqueue(movie))

    set_aside(project, cast.annotators[0].user.pk)
    drain("labels")

    assert truth() == {}


def test_correcting_the_ground_truth_corrects_the_gold_question(cast, gold):
    cast.admin.do(SIT, box=gold.order_by("time_ms").first().box_id)

    assert [(round.given, SIT in round.extra_candidates) for round in gold.all()] == [([SIT], False)] * 3


def test_setting_someone_aside_reopens_just_the_rounds_that_they_decided(project, cast):
    careless, second, third = cast.annotators
    movie = place_people(bare_movie(project, 1), [LEFT, RIGHT])
    for person in cast.annotators:
        person.do(STAND)
    for person, seen in ((careless, SIT), (second, STAND), (third, STAND)):  # outvoted
        person.do(seen, expect="verify")
    finish(cast.annotators, STAND)  # one of the two who agreed

    set_aside(project, careless.user.pk)
    drain("labels")

    actions = movie.rounds.filter(kind="actions").order_by("box")
    assert [round.stage for round in actions] == ["settled", "verify"]
    assert careless.next() is None

    set_aside(project, careless.user.pk, aside=False)
    drain("labels")
    assert truth() == {0: [STAND, STAND]}


def test_a_solo_label_from_someone_set_aside_is_proposed_afresh(project, cast):
    use_preset(project, "solo")
    place_people(bare_movie(project, 1))
    cast.annotators[0].do(SIT)

    set_aside(project, cast.annotators[0].user.pk)
    drain("labels")

    assert truth() == {}
    cast.annotators[1].do(STAND, expect="propose")
    assert truth() == {0: [STAND]}


@pytest.mark.parametrize("preset", ["standard", "lean", "solo"])
def test_a_new_label_goes_round_the_chosen_movies_only(project, cast, preset):
    use_preset(project, preset)
    chosen, other = (place_people(bare_movie(project, 1, name)) for name in ("chosen", "other"))
    finish(cast.annotators, STAND)
    (label,) = add_labels(project, [NewLabel("juggle", "Person-object")])

    ask_again(label, [chosen])
    drain("labels")

    assert [movie.rounds.get(kind="actions").stage for movie in (chosen, other)] == ["verify", "settled"]
    assert cast.annotators[0].next()["items"][0]["candidates"] == [81]
    finish(cast.annotators, STAND, 81)
    assert truth() == {0: [STAND, STAND, 81]}
