from datetime import timedelta
from threading import Event

import pytest
from django.db.models import F
from django.utils import timezone

from core.errors import BadInput
from jobs.attempts import LEASE, Superseded, claim, recover_abandoned
from jobs.kinds import cancel, job_kind, retry
from jobs.lanes import Lane
from jobs.messages import wake
from jobs.models import Job
from projects.models import Project
from tests.support.scenes import drain


@job_kind("Rename", queue="labels")
def rename_project(attempt, project_id):
    if Project.objects.get(pk=project_id).name == "unusable":
        raise BadInput("The name is unusable.")
    with attempt.writing():
        Project.objects.filter(pk=project_id).update(name="renamed")


def abandon(alive=()):
    Job.objects.update(lease_ends=timezone.now() - timedelta(seconds=1))
    recover_abandoned(alive)


def test_a_failed_job_shows_its_cause_and_can_be_retried(project):
    Project.objects.update(name="unusable")
    job = rename_project.enqueue(project)
    drain("labels")
    job.refresh_from_db()
    assert (job.state, job.error) == ("failed", "The name is unusable.")

    Project.objects.update(name="usable")
    retry(job)
    drain("labels")

    assert (Job.objects.get().state, Project.objects.get().name) == ("done", "renamed")


def test_work_that_arrives_while_a_job_runs_makes_it_run_again(project):
    rename_project.enqueue(project)
    attempt = claim("labels")

    rename_project.enqueue(project)
    assert claim("labels") is None
    attempt.finish()

    assert claim("labels").number == 2


@pytest.mark.parametrize("lose", [abandon, lambda: cancel(Job.objects.get())])
def test_an_attempt_that_lost_its_job_writes_nothing(project, lose):
    rename_project.enqueue(project)
    attempt = claim("labels")
    lose()
    claim("labels")

    with pytest.raises(Superseded):
        rename_project.work(attempt, project.pk)

    assert Project.objects.get().name == "Lab"


def test_a_job_that_keeps_killing_its_worker_fails_visibly(project):
    rename_project.enqueue(project)

    while claim("labels"):
        abandon()

    job = Job.objects.get()
    assert (job.state, job.attempt) == ("failed", 3)
    assert "died" in job.error


def test_a_worker_that_wakes_from_sleep_carries_on_with_its_job(project):
    rename_project.enqueue(project)
    attempt = claim("labels")

    abandon(alive={attempt})

    assert attempt.heartbeat()


def test_a_machine_whose_clock_is_ahead_leaves_others_jobs_alone(project, monkeypatch):
    rename_project.enqueue(project)
    attempt = claim("labels")
    later = timezone.now() + timedelta(hours=1)
    monkeypatch.setattr(timezone, "now", lambda: later)

    recover_abandoned()

    assert attempt.heartbeat()


@pytest.mark.parametrize("alive", [True, False])
def test_a_clock_set_back_holds_a_job_for_one_lease_at_most(project, alive):
    rename_project.enqueue(project)
    attempt = claim("labels")
    Job.objects.update(lease_ends=timezone.now() + timedelta(days=1))

    recover_abandoned()
    Job.objects.update(lease_ends=F("lease_ends") - LEASE - timedelta(seconds=1))  # that much time passes
    if alive:
        attempt.heartbeat()
    recover_abandoned()

    assert Job.objects.get().state == ("running" if alive else "queued")


def test_a_cause_that_quotes_a_binary_file_is_still_recorded(project):
    rename_project.enqueue(project)

    claim("labels").fail("Cannot read “\0a\udcff”.")

    assert Job.objects.get().error == "Cannot read “a?”."


def test_queueing_never_waits_for_the_broker(project, monkeypatch, django_capture_on_commit_callbacks):
    broker_answers, sent = Event(), Event()
    monkeypatch.setattr(wake, "apply_async", lambda *_, **__: broker_answers.wait(60) and sent.set())

    with django_capture_on_commit_callbacks(execute=True):
        rename_project.enqueue(project)
    broker_answers.set()

    assert sent.wait(60)


def test_a_second_lane_works_only_while_a_second_subject_has_jobs(project, monkeypatch):
    watched = []
    monkeypatch.setattr(Lane, "_watch", lambda _, attempt: watched.append(attempt.finish()))
    monkeypatch.setattr("jobs.lanes.connection.close_if_unusable_or_obsolete", lambda: None)
    second = Lane("labels", lambda: None, place=1)
    rename_project.enqueue(project)
    second._work_through_queue()
    assert not watched

    rename_project.enqueue(Project.objects.create(slug="other"))
    second._work_through_queue()

    assert len(watched) == Job.objects.filter(state=Job.State.QUEUED).count() == 1
