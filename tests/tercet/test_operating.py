"""What an operator meets: errors, the log, the sweeper and the settings for servers."""

import errno
import logging
import os
import re
import subprocess
import sys
from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.contrib.sessions.models import Session
from django.db import OperationalError
from django.utils import timezone

from jobs.attempts import claim
from jobs.models import Job
from pipeline.recount import recount_later
from projects.invitations import find, invite
from projects.models import ApiToken, Invitation
from projects.tokens import create_api_token
from tercet.cli import main
from tercet.logs import Formatter
from tests.support.scenes import bare_movie, drain


@pytest.fixture
def log(caplog):
    caplog.handler.setFormatter(Formatter())
    return caplog


def failing(monkeypatch, name, error):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr(name, fail)


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (OperationalError("gone"), 503, "database is not available"),
        (OSError(errno.ENOSPC, "No space left on device"), 507, "disk is full"),
        (RuntimeError("a bug"), 500, "went wrong"),
    ],
)
def test_an_error_says_whether_trying_again_may_help(cast, monkeypatch, error, status, words):
    client = cast.admin.client
    client.raise_request_exception = False
    failing(monkeypatch, "django.contrib.sessions.backends.db.SessionStore.load", error)  # in a middleware

    page, api = client.get("/"), client.get("/api/projects/lab/vocabulary")

    assert (page.status_code, api.status_code) == (status, status)
    assert words in page.text
    assert words in api.json()["detail"]
    assert ("Retry-After" in api) == (status == 503)


def test_a_server_error_is_logged_with_its_date_path_and_user(cast, monkeypatch, log):
    cast.admin.client.raise_request_exception = False
    failing(
        monkeypatch,
        "pipeline.api.tasks.describe_vocabulary",
        ValueError("a bug\n2020-01-01T00:00:00Z forged"),
    )

    cast.admin.client.get("/api/projects/lab/vocabulary")

    [entry] = re.findall(r"^\d{4}-\d\d-\d\dT[\d:]{8}Z .*", log.text, re.M)
    assert entry.endswith("/api/projects/lab/vocabulary (GET by admin)")
    assert "ValueError: a bug" in log.text


def test_secrets_stay_out_of_the_log(project, client, log):
    link = invite(project, "annotator")
    client.handler.enforce_csrf_checks = True

    client.post(link)
    logging.getLogger("celery").error("No redis://:hunter/2@cache:6379/0 for Authorization: Bearer abc123")

    assert "/join/***/" in log.text
    assert "redis://***@cache:6379/0" in log.text
    assert not [secret for secret in (link.split("/")[2], "hunter", "abc123") if secret in log.text]


def test_a_job_is_logged_as_it_starts_and_ends(project, log):
    recount_later([bare_movie(project, 2, "kitchen")])

    drain("labels")

    assert re.search(r"started\. Recount answers: kitchen\n.* finished in [\d.]+ s\. Recount", log.text)


def test_the_sweeper_removes_only_what_has_expired_and_recovers_jobs(project, cast, monkeypatch):
    monkeypatch.setenv("TERCET_LOG", "warning")
    long_ago = timezone.now() - timedelta(days=40)
    invite(), create_api_token(cast.admin.user, "old")
    for model, field in ((Invitation, "expires"), (ApiToken, "expires"), (Session, "expire_date")):
        model.objects.update(**{field: long_ago})
    invite(), create_api_token(cast.admin.user, "new")
    cast.admin.client.cookies.clear()
    cast.admin.sign_in()
    recount_later([bare_movie(project, 2)])
    claim("labels")
    Job.objects.update(lease_ends=long_ago)

    result = CliRunner().invoke(main, ["sweep", "--once"])

    assert result.exit_code == 0, result.output
    assert [model.objects.count() for model in (Invitation, ApiToken, Session)] == [1, 1, 1]
    assert cast.admin.client.get("/api/projects/lab/vocabulary").status_code == 200
    assert Job.objects.get().state == "queued"


def test_invite_prints_a_link_that_makes_an_admin(db, settings):
    settings.SITE_URL = "https://tercet.example.org"

    printed = CliRunner().invoke(main, ["invite"]).stdout

    assert printed.startswith("https://tercet.example.org/join/")
    assert find(printed.split("/")[4]).project is None


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://me:hunter2@127.0.0.1/tercet"),
        ("DATABASE_URL", "postgres://me:hunter2/x@127.0.0.1/tercet"),
        ("REDIS_URL", "127.0.0.1:6379"),
    ],
)
def test_a_bad_address_is_refused_by_name_without_its_password(own_site, name, value):
    command = [sys.executable, "-m", "tercet", "sweep", "--once"]

    result = subprocess.run(
        command, env={**os.environ, **own_site, name: value}, capture_output=True, text=True
    )

    assert result.returncode == 1
    assert result.stderr.startswith(f"Error: {name} ")
    assert "hunter2" not in result.stderr
