"""What a task costs, and that the short cuts which keep it low change nothing."""

from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.queue.selection import lease_work
from movies.models import Keyframe
from pipeline.reopen import set_status
from quality.summaries import behind, refresh
from quality.totals import project_counts
from releases.left_out import keyframe_counts
from tests.support.scenes import (
    LEFT,
    RIGHT,
    SIT,
    STAND,
    TALK,
    bare_movie,
    finish,
    place_people,
    seeing,
    truth,
)


def statements_of_each_cycle(project, annotators, keyframes):
    place_people(bare_movie(project, keyframes, f"movie{keyframes}"))
    statements = []
    for person in [*annotators, *annotators[:2]]:
        with CaptureQueriesContext(connection) as queries:
            task = person.next()
            sitting, talking = seeing(task, [SIT]), seeing(task, [STAND, TALK])
            answers = [talking(item) if item["time"] % 2000 else sitting(item) for item in task["items"]]
            receipt = person.send(task, lambda item, given=answers: given[item["time"] // 1000]).json()
        assert receipt["counted"] == keyframes
        statements.append(len(queries))
    return statements


def test_a_cycle_takes_the_same_statements_however_long_its_run(project, cast):
    short, long = (statements_of_each_cycle(project, cast.annotators, keyframes) for keyframes in (2, 30))

    assert (short, len(truth())) == (long, 30)


def new_password(user):
    user.set_password("another long password")
    user.save()


def deactivate(user):
    user.is_active = False
    user.save()


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (new_password, 401),
        (deactivate, 401),
        (lambda user: Session.objects.all().delete(), 401),
        (lambda user: Session.objects.update(expire_date=timezone.now() - timedelta(seconds=1)), 401),
        (lambda user: user.memberships.update(role="researcher"), 403),
        (lambda user: user.memberships.all().delete(), 404),
    ],
    ids=["new password", "deactivated", "signed out", "expired", "another role", "removed"],
)
def test_a_session_that_was_accepted_loses_access_on_its_next_request(cast, change, status):
    person = cast.annotators[0]
    assert [person.post("tasks/next").status_code for _ in range(2)] == [200, 200]

    change(person.user)

    assert person.post("tasks/next").status_code == status


def test_a_session_that_was_accepted_still_needs_its_csrf_token(cast):
    person = cast.annotators[0]
    assert person.post("tasks/next").status_code == 200

    person.client.handler.enforce_csrf_checks = True

    assert person.post("tasks/next").status_code == 403


def test_pages_count_the_same_from_summaries_as_from_rows(project, cast):
    done = place_people(bare_movie(project, 4, "done"), [LEFT, RIGHT])
    finish(cast.annotators, STAND, TALK)
    set_status(done, [0], Keyframe.Status.FLAGGED)
    set_status(done, [3000], Keyframe.Status.EXCLUDED)
    bare_movie(project, 2, "uncut", split="val")
    for stage in ("boxes", "links", "propose"):
        place_people(bare_movie(project, 3, stage), stage=stage)
    from_rows = keyframe_counts(project)

    for movie in behind(project):
        refresh(movie)
        shown = cast.admin.client.get("/p/lab/").context["counts"]
        assert {"slug": "lab", **shown} == project_counts(project)
        assert keyframe_counts(project) == from_rows
    assert from_rows[0]["left_out"] == {"flagged": 1, "excluded": 1, "boxes": 3, "links": 3, "labels": 3}


@pytest.mark.django_db(transaction=True)
def test_leasing_leaves_later_commits_waiting_for_the_disk_as_before(project, cast):
    def setting():
        with connection.cursor() as cursor:
            cursor.execute(
                "PRAGMA synchronous" if connection.vendor == "sqlite" else "SHOW synchronous_commit"
            )
            return cursor.fetchone()

    place_people(bare_movie(project, 1))
    before = setting()

    assert lease_work(project, cast.annotators[0].user.pk)

    assert setting() == before
