"""A newcomer's practice, through the queue's API."""

import uuid

import pytest

from annotation.answers.gold import withdraw
from annotation.models import Answer, Round
from annotation.team import labellers
from pipeline.ingest.intake import delete_movie
from pipeline.recount import ask_again
from projects.vocabulary import NewLabel, add_labels
from tests.support.scenes import SIT, STAND, Person, bare_movie, drain, finish, place_people, seeing


def make_gold(project, cast, questions):
    """The team labels a movie, which then becomes gold questions. Returns it."""
    movie = place_people(bare_movie(project, questions, "gold"))
    finish(cast.annotators, STAND)
    cast.admin.send(cast.admin.next(box=movie.boxes.earliest("time_ms").pk), {"yes": [STAND], "gold": True})
    return movie


def answer(person, right):
    task = person.next()
    assert "practice" in task
    return person.send(task, seeing(task, [STAND] if right else [SIT])).json()["practice"]


def state_of(admin, person):
    members = admin.client.get(f"{admin.api}/members").json()["results"]
    return next(member["practice"] for member in members if member["id"] == person.user.pk)


def settings(admin, **changes):
    return admin.client.patch(admin.api, changes, content_type="application/json")


@pytest.fixture
def newcomer(project, cast):
    project.gold_share = 0
    project.save()
    return Person(project, "newcomer", "annotator")


def test_a_second_try_has_fresh_questions_and_only_a_pass_brings_work(project, cast, newcomer):
    make_gold(project, cast, 10)
    place_people(bare_movie(project, 1, "work"))

    first = [answer(newcomer, right) for right in (True, False, True, False, True)]
    assert [each["outcome"] for each in first] == ["", "", "", "", "failed"]
    assert (first[1]["right"], first[1]["labels"], first[-1]["score"]) == (False, [STAND], 3)
    assert newcomer.user.pk not in labellers(project)
    second = [answer(newcomer, right) for right in (False, True, True, True, True)]

    assert (second[-1]["outcome"], state_of(cast.admin, newcomer)) == ("passed", "passed")
    assert len(set(project.practice_questions.values_list("round_id"))) == 10
    assert not Answer.objects.filter(user=newcomer.user).exists()
    assert newcomer.user.pk in labellers(project)
    assert newcomer.do(STAND)["movie"]["name"] == "work"


def test_no_example_gives_away_the_answer_to_a_gold_question(project, cast, newcomer):
    box, label = make_gold(project, cast, 1).boxes.get(), project.labels.get(number=STAND)
    page = f"/p/{project.slug}/vocabulary/{label.pk}/"

    def shown():
        groups = newcomer.client.get(f"{newcomer.api}/vocabulary").json()["groups"]
        return [each["id"] for group in groups for one in group["labels"] for each in one["examples"]]

    assert "would give its answer away" in cast.admin.client.post(page, {"add": box.pk}, follow=True).text
    label.examples.create(box=box)  # as if it had been an example first
    assert shown() == []
    assert "A gold question, so not" in cast.admin.client.get(f"/p/{project.slug}/browse/?label={STAND}").text
    withdraw(Round.objects.all())
    assert shown() == [box.pk]


def test_those_at_work_reviewers_and_admins_never_practise(project, cast, newcomer):
    make_gold(project, cast, 1)
    place_people(bare_movie(project, 1, "work"))

    for person in (cast.annotators[0], Person(project, "second", "reviewer"), cast.admin):
        assert "practice" not in person.next()
    assert state_of(cast.admin, cast.annotators[1]) == "working"


def test_the_first_answer_stands_whatever_an_old_tab_sends(project, cast, newcomer):
    make_gold(project, cast, 1)
    task, again, key = newcomer.next(), newcomer.next(), str(uuid.uuid4())
    assert again["id"] == task["id"] and newcomer.next(holding=[task["id"]]) is None
    assert newcomer.post("tasks/check", ticket=task["ticket"]).json()["tasks"] is None

    receipt = newcomer.send(task, seeing(task, [SIT]), key=key).json()

    assert newcomer.send(task, seeing(task, [SIT]), key=key).json() == receipt
    assert newcomer.next()["practice"] == {"attempt": 2, "number": 1, "length": 1, "needed": 1}
    for fields in ({}, {"corrects": key}):
        late = newcomer.send(again, seeing(again, [STAND]), **fields).json()
        assert (late["counted"], "that answer stands" in late["message"]) == (0, True)
    assert newcomer.post("tasks/check", ticket=task["ticket"]).json()["tasks"] == []
    assert (state_of(cast.admin, newcomer), project.time_spent.count()) == ("due", 1)
    assert answer(newcomer, True)["outcome"] == "passed"
    assert "1 seen before" in cast.admin.client.get("/p/lab/team/").text


def test_a_shown_answer_is_never_their_hidden_test_nor_their_vote(project, cast, newcomer):
    movie = make_gold(project, cast, 1)
    answer(newcomer, True)
    settings(cast.admin, gold_share=1)
    assert newcomer.next() is None

    settings(cast.admin, gold_share=0)
    ask_again(add_labels(project, [NewLabel("juggle")])[0], [movie])
    drain("labels")

    assert newcomer.next() is None
    assert cast.annotators[0].next()["stage"] == "verify"


def test_someone_asked_to_practise_cannot_then_mend_their_hidden_test(project, cast):
    make_gold(project, cast, 1)
    settings(cast.admin, gold_share=1)
    person, key = cast.annotators[0], str(uuid.uuid4())
    hidden = person.next()
    person.send(hidden, seeing(hidden, [SIT]), key=key)
    asked = {"username": person.user.username, "role": "annotator", "practice": "due"}
    cast.admin.client.put(f"{person.api}/members", asked, content_type="application/json")

    answer(person, True)

    assert person.send(hidden, seeing(hidden, [STAND]), corrects=key).json()["counted"] == 0


def test_the_lead_sets_the_mark_lets_someone_through_or_turns_practice_off(project, cast, newcomer):
    make_gold(project, cast, 2)
    place_people(bare_movie(project, 1, "work"))
    waived, late = (Person(project, name, "annotator") for name in ("waived", "late"))
    assert settings(cast.admin, pass_mark=101).status_code == 400

    settings(cast.admin, pass_mark=50)
    assert [answer(newcomer, right)["outcome"] for right in (False, True)] == ["", "passed"]

    held = waived.next()
    cast.admin.client.post(f"/p/lab/team/{waived.user.pk}/", {"let_through": ""})
    assert waived.post("tasks/check", ticket=held["ticket"]).json()["tasks"] == []
    assert "practice" not in waived.next()

    settings(cast.admin, practice=False)
    late.do(STAND)
    settings(cast.admin, practice=True)
    delete_movie(project.movies.get(name="work").pk)
    assert state_of(cast.admin, late) == "working"


def test_flagging_the_only_question_hides_it_and_lets_nobody_slip_in(project, cast, newcomer):
    movie = make_gold(project, cast, 1)
    place_people(bare_movie(project, 1, "work"))

    newcomer.send(newcomer.next(), {"flag": "content"})

    assert movie.keyframes.get().status == "flagged"
    assert "An admin can let you start" in newcomer.post("tasks/next").json()["reason"]


def test_a_question_withdrawn_meanwhile_is_not_marked_and_the_try_starts_anew(project, cast, newcomer):
    make_gold(project, cast, 2)
    answer(newcomer, True)
    task = newcomer.next()

    withdraw(Round.objects.filter(pk=task["items"][0]["round"]))

    assert "practice" not in newcomer.send(task, seeing(task, [STAND])).json()
    assert newcomer.next()["practice"] == {"attempt": 2, "number": 1, "length": 1, "needed": 1}
