"""Goes to every address with every method as everyone, and compares with tests/security/expectations.py."""

import re
from urllib.parse import urlsplit

import pytest
from django.test import Client
from django.urls import get_resolver, resolve

from projects.new_project import create_project
from tests.security.expectations import EVERYONE, EXPECTED, MEMBERS, SIGNED_IN
from tests.security.world import furnish, script_of, undone
from tests.support.scenes import Person

SECRET = "confidential"
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]
FORMS = {"/p/lab/browse/": "remove=1"}  # where an empty form would name nothing
SIGN_IN = "sent to sign in"
REFUSALS = {SIGN_IN, 401, 403, 404, 405}


@pytest.fixture
def admin(project, settings):
    settings.RATE_LIMIT = 10**6
    return Person(project, "admin")


@pytest.fixture
def values(project, admin, tmp_path):
    return furnish(project, admin, tmp_path, SECRET)


@pytest.fixture
def callers(project, admin, values):
    """For each kind of person, a browser and a script. Two of them were reviewers a moment ago."""
    people = {role: Person(project, role, role) for role in ("annotator", "reviewer", "researcher")}
    people |= {name: Person(project, name, "reviewer") for name in ("removed", "deactivated")}
    people |= {"admin": admin, "outsider": Person(create_project("other"), "outsider", "reviewer")}
    clients = {name: (person.client, script_of(person)) for name, person in people.items()}
    for client in (*clients["removed"], *clients["deactivated"]):
        assert client.get(f"/media/movies/{values['movie']}/0.jpg").status_code == 200
        assert client.post(f"{admin.api}/tasks/next", {}, "application/json").status_code == 200
    people["removed"].user.memberships.all().delete()
    people["deactivated"].user.is_active = False
    people["deactivated"].user.save()
    return clients | {"nobody": (Client(), Client(headers={"Authorization": "Bearer made-up"}))}


def routes(patterns, prefix=""):
    for entry in patterns:
        route = prefix + str(entry.pattern).removeprefix("^")
        yield from routes(entry.url_patterns, route) if hasattr(entry, "url_patterns") else [route]


def ask(client, method, url):
    """Returns the status, the body, and whether anything was written."""
    client.raise_request_exception = False
    sent = (FORMS[url], "application/x-www-form-urlencoded") if url in FORMS else ("{}", "application/json")
    with undone(client) as writes:
        response = client.generic(method, url, *(() if method == "GET" else sent))
        body = response.getvalue()
    onward = urlsplit(response.get("Location", ""))
    to_sign_in = onward.path.endswith("/login/") and onward.query.startswith("next=")
    to_sign_in |= (url, onward.path) == ("/admin/logout/", "/admin/")
    return SIGN_IN if to_sign_in else response.status_code, body, bool(writes)


def refusals_for(who, url, method_exists):
    """Someone else's project must look like one that does not exist."""
    if url == "/api/projects" and who in SIGNED_IN:
        return {403, 405}
    if not method_exists or not url.startswith(("/p/", "/api/", "/media/")):
        return REFUSALS
    return {403} if who in MEMBERS else {404} if who in SIGNED_IN else {SIGN_IN, 401}


def faults(client, who, method, url, allowed):
    status, body, wrote = ask(client, method, url)
    if who in allowed.get(method, ()):
        if status in REFUSALS:
            yield f"was refused with {status}"
        if status != SIGN_IN and status >= 500:
            yield f"got {status}"
    else:
        if status not in refusals_for(who, url, method in allowed):
            yield f"got {status}"
        if wrote:
            yield "wrote to the database"
    if who not in MEMBERS and allowed.get(method) != EVERYONE and SECRET.encode() in body:
        yield "saw a name from the project"


def test_every_address_admits_just_those_that_it_should(values, callers):
    table = {address.format_map(values): allowed for address, allowed in EXPECTED.items()}
    covered = {resolve(urlsplit(url).path).route for url in table}
    assert not set(routes(get_resolver().url_patterns)) - covered, "add these to expectations.py"
    assert callers.keys() == EVERYONE

    found = [
        f"{method} {url}: {who} {fault}"
        for url, allowed in table.items()
        for who, (browser, script) in callers.items()
        for method in METHODS
        for client in clients_for(url, who, method, allowed, browser, script)
        for fault in faults(client, who, method, url, allowed)
    ]

    assert not found, "\n".join(found)


def clients_for(url, who, method, allowed, browser, script):
    """Refusals are checked by session and by token. Admissions cost far more, so only admins use a token."""
    if method not in allowed or not hasattr(resolve(urlsplit(url).path).func, "cls"):
        return [browser]
    if who not in allowed[method]:
        return [browser, script]
    return [script if who == "admin" else browser]


def test_a_projects_things_cannot_be_reached_through_another_project(admin, values):
    create_project("other")
    naming_a_thing = {a: allowed for a, allowed in EXPECTED.items() if re.search(r"\{slug\}.*\{", a)}

    answers = {
        (method, address): ask(admin.client, method, address.format_map(values | {"slug": "other"}))[0]
        for address, allowed in naming_a_thing.items()
        for method in allowed
    }

    assert len(answers) > 30
    assert {request: status for request, status in answers.items() if status != 404} == {}


def test_an_odd_value_in_an_address_is_no_server_error(admin, values):
    tried = [
        (method, address.format_map(values | {name: odd}))
        for address, allowed in EXPECTED.items()
        for name in set(re.findall(r"/\{(\w+)\}", address)) - {"slug"}
        for odd in ("9" * 30, "..%2F..%2Fsecret-key")
        for method in allowed
    ]

    assert len(tried) > 200
    assert not [request for request in tried if ask(admin.client, *request)[0] in range(500, 600)]
    assert admin.client.get("/api/projects/lab/statistics?release=%00").status_code == 400
