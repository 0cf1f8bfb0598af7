from types import SimpleNamespace

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tercet.middleware import rate
from tests.security.world import script_of
from tests.support.scenes import PASSWORD, STAND, bare_movie, place_people


@pytest.fixture
def clock(settings, monkeypatch):
    """One request a second, so bursts of 20, on a clock that moves only when told."""
    settings.RATE_LIMIT = 1
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(rate, "monotonic", lambda: clock.now)
    return clock


def allowed(client, count, **options):
    return sum(client.get("/api/projects", **options).status_code != 429 for _ in range(count))


def test_a_flood_is_refused_without_a_query_until_it_slows_down(cast, clock):
    client = cast.annotators[0].client
    assert allowed(client, 30) == 21  # the first counts against the address, since nobody is known yet

    with CaptureQueriesContext(connection) as queries:
        reply, page = client.get("/api/projects"), client.get("/p/lab/")

    assert not queries
    assert (reply.status_code, page.status_code, reply["Retry-After"]) == (429, 429, "1")
    assert reply.json()["detail"] in page.text
    assert client.get("/healthz").status_code == 200
    clock.now += 3
    assert allowed(client, 5) == 3


def test_each_person_has_one_allowance_and_made_up_tokens_have_none(cast, client, clock):
    first, second, other = (script_of(p).defaults for p in (cast.admin, cast.admin, cast.researcher))
    for credentials in (first, second, other):
        client.get("/api/projects", **credentials)

    assert sum(allowed(client, 1, HTTP_AUTHORIZATION=f"Bearer {guess}") for guess in range(30)) == 17
    assert [allowed(client, 15, **credentials) for credentials in (first, second, other)] == [15, 5, 15]
    assert allowed(client, 1, REMOTE_ADDR="192.0.2.7") == 1


def test_guessing_passwords_across_many_names_is_slowed(cast, clock, settings):
    settings.RATE_LIMIT = 200
    client = Client()

    def sign_in(name, password):
        return client.post("/login/", {"username": name, "password": password}).status_code

    assert [sign_in(f"name{number}", "guess") for number in range(45)] == [200] * 40 + [429] * 5
    clock.now += 1
    assert sign_in("admin", PASSWORD) == 302


def test_a_refused_answer_is_taken_when_it_is_sent_again(project, cast, clock):
    place_people(bare_movie(project, 1))
    annotator = cast.annotators[0]
    task = annotator.next()
    allowed(annotator.client, 20)
    assert annotator.send(task, {"yes": [STAND]}).status_code == 429
    clock.now += 1
    assert annotator.send(task, {"yes": [STAND]}).json()["uncounted"] == 0
