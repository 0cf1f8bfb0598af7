"""SQLite hides missing locks, so these prove most with TERCET_TEST_DATABASE=postgres."""

import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import pytest
from django.db import connection, transaction

from annotation.models import Answer, Round
from annotation.movie_lock import changing
from jobs.attempts import claim
from jobs.models import Job
from pipeline.project_settings import save_settings
from pipeline.recount import ask_again, recount_later
from tests.support.harness import wait_until
from tests.support.scenes import (
    LEFT,
    RIGHT,
    STAND,
    Person,
    bare_movie,
    place_people,
    seeing,
    truth,
    use_preset,
)

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(work, inputs):
    start = Barrier(len(inputs))

    def run(value):
        try:
            start.wait()
            return work(value)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(inputs)) as pool:
        return list(pool.map(run, inputs))


@pytest.mark.parametrize(("preset", "votes"), [("paper", 3), ("standard", 2)])
def test_a_crowd_answers_each_question_exactly_as_often_as_the_protocol_says(project, preset, votes):
    use_preset(project, preset)
    place_people(bare_movie(project, 4), [LEFT, RIGHT], stage="boxes")
    crowd = [Person(project, f"annotator{number}", "annotator") for number in range(6)]

    while any(at_once(lambda person: person.do(STAND), crowd)):
        pass

    asked = Counter(Answer.objects.values_list("round", "stage"))
    assert {(stage, count) for (_, stage), count in asked.items()} == {
        ("boxes", 1),
        ("links", 1),
        ("propose", 3),
        ("verify", votes),
    }
    assert set(Round.objects.values_list("stage", flat=True)) == {"settled"}
    assert truth() == {second: [STAND, STAND] for second in range(4)}


def test_votes_that_land_together_remove_a_box_once_and_settle_the_other(project):
    use_preset(project, "paper")
    movie = place_people(bare_movie(project, 3), [LEFT, RIGHT])
    crowd = [Person(project, f"annotator{number}", "annotator") for number in range(6)]

    def answer(person):
        if task := person.next():
            ghost = task["items"][0]["box"] == list(LEFT)
            reply = person.send(task, {"flag": "not_person"} if ghost else seeing(task, [STAND]))
            assert reply.status_code == 200
        return task

    while any(at_once(answer, crowd)):
        pass

    assert Counter(movie.boxes.values_list("removed", flat=True)) == {"": 3, "consensus": 3}
    assert truth() == {second: [STAND] for second in range(3)}


def test_a_free_slot_goes_to_a_late_answer_or_to_a_new_lease_but_never_to_both(project, cast):
    use_preset(project, "solo")
    late, newcomer = cast.annotators[:2]
    for number in range(6):
        place_people(bare_movie(project, 1, f"movie{number}"))
        task = late.next()
        late.post("tasks/release", tasks=[task["id"]])

        racers = [lambda task=task: late.send(task, {"yes": [STAND]}).json(), newcomer.next]
        receipt, leased = at_once(lambda work: work(), racers)

        assert receipt["counted"] + bool(leased) == 1
        if leased:
            assert newcomer.send(leased, {"yes": [STAND]}).json()["counted"] == 1


def test_a_retry_that_overtakes_its_original_is_stored_once(project, cast):
    place_people(bare_movie(project, 2))
    person, key = cast.annotators[0], str(uuid.uuid4())
    task = person.next()

    receipts = at_once(lambda _: person.send(task, {"yes": [STAND]}, key=key).json(), range(4))

    assert [receipt["counted"] for receipt in receipts] == [2] * 4
    assert Answer.objects.count() == 2


def test_each_job_is_claimed_by_one_worker(project):
    recount_later([bare_movie(project, 1, f"movie{number}") for number in range(4)])

    claimed = [attempt.job_id for attempt in at_once(lambda _: claim("labels"), range(6)) if attempt]

    assert len(claimed) == len(set(claimed)) == 4


def test_asking_again_during_a_recount_does_not_deadlock(project):
    movie = place_people(bare_movie(project, 1))
    recount_later([movie])
    attempt, locked, asked = claim("labels"), Event(), Event()

    def recount():
        with changing(movie.pk, attempt):
            locked.set()
            asked.wait(0 if connection.vendor == "sqlite" else 10)  # which has one writer at a time

    def ask():
        locked.wait()
        with transaction.atomic():
            ask_again(project.labels.get(number=STAND), [movie])
            asked.set()

    at_once(lambda work: work(), [recount, ask])

    assert Job.objects.get(pk=attempt.job_id).again


def test_whoever_waited_for_a_movie_sees_the_preset_that_was_saved_meanwhile(project):
    movie, saved = bare_movie(project, 1), Event()

    def someone_waits():
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
            return cursor.fetchone()

    def save():
        with transaction.atomic():
            project.preset = "solo"
            save_settings(project, {project: ["preset"]})
            saved.set()
            if connection.vendor == "postgresql":  # on SQLite a transaction waits before it reads anything
                wait_until(someone_waits, "the other to ask for the lock")

    def change():
        saved.wait(300)
        with changing(movie.pk) as locked:
            return locked.project.preset

    assert at_once(lambda work: work(), [save, change])[1] == "solo"
