"""Generated requests get no server error. TERCET_FUZZ=N tries N times as many."""

import os
import random
from html.parser import HTMLParser

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.security.expectations import EXPECTED
from tests.security.world import furnish, undone
from tests.support.scenes import STAND, Person, bare_movie, place_people

EFFORT = int(os.environ.get("TERCET_FUZZ", "1"))
ODD = [
    "",
    " ",
    "\0",
    "-1",
    "0",
    "9" * 30,
    "1e999",
    "nan",
    "²",
    "a" * 3000,
    "../..",
    "%s{0}",
    "😀\r\n",
    "[1]",
    "null",
]


@pytest.fixture
def admin(project, settings):
    settings.RATE_LIMIT = 10**6
    return Person(project, "admin")


@pytest.fixture
def values(project, admin, tmp_path):
    return furnish(project, admin, tmp_path, "ward")


def failure(client, send):
    """What went wrong on the server, if anything."""
    with undone(client):
        try:
            response = send()
            response.getvalue()
        except Exception as error:
            return repr(error)[:300]
    return response.status_code if response.status_code >= 500 else None


def with_real_things(part, real):
    """Made-up names are refused at once, and would hide all the code behind them."""
    if isinstance(part, list):
        return [with_real_things(inner, real) for inner in part]
    if isinstance(part, dict):
        return {key: real[key] if key in real else with_real_things(part[key], real) for key in part}
    return part


def test_schemathesis_finds_no_server_error_in_the_api(project, admin, values):
    place_people(bare_movie(project, 1))
    task = admin.next()
    real = {"ticket": task["ticket"], "round": task["items"][0]["round"], "yes": [STAND]}
    real |= {name: values[name] for name in ("release", "movie")} | {"upload": str(values["upload"])}
    in_paths = {f"{name}_id": str(value) for name, value in values.items()} | {"slug": "lab"}
    schema = schemathesis.openapi.from_dict(admin.client.get("/api/schema").json())
    schema.config.generation.update(with_security_parameters=False)
    tried, found = set(), {}

    def check(case, realistic):
        if realistic:
            case.body, case.query = with_real_things(case.body, real), with_real_things(case.query, real)
        try:
            sent = case.as_transport_kwargs(base_url="http://testserver")
            request = requests.Request(**sent).prepare()
        except (ValueError, TypeError, requests.RequestException):
            return  # HTTP cannot carry it
        body, kind = request.body or "", request.headers.get("Content-Type", "")
        tried.add(case.operation.label)
        if error := failure(
            admin.client, lambda: admin.client.generic(case.method, request.path_url, body, kind)
        ):
            found[case.operation.label, error] = request.path_url, body[:500]

    operations = [result.ok() for result in schema.get_all_operations()]
    for operation in operations:
        known = in_paths | ({"name": values["release"]} if "/releases/" in operation.path else {})
        fixed = {part.name: known[part.name] for part in operation.path_parameters if part.name in known}
        takes_input = bool(list(operation.query) or list(operation.body))
        modes = list(GenerationMode) if takes_input else [GenerationMode.POSITIVE]
        cases = st.one_of(operation.as_strategy(mode, path_parameters=fixed) for mode in modes)
        options = settings(
            max_examples=4 * EFFORT if takes_input else 1,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        options(given(cases, st.booleans())(lambda case, realistic: check(case, realistic)))()

    assert not found
    assert tried == {operation.label for operation in operations}


class Fields(HTMLParser):
    """A page's fields, each with a value that is likely to be accepted."""

    def __init__(self, page):
        super().__init__()
        self.values, self.select = {}, None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name, value = attributes.get("name"), attributes.get("value")
        if tag == "option" and self.select and value and not self.values[self.select]:
            self.values[self.select] = value
        elif tag == "select":
            self.select, self.values[name] = name, ""
        elif tag in ("input", "textarea") and name not in (None, "csrfmiddlewaretoken"):
            self.values.setdefault(name, value or "1")


def test_an_odd_value_in_a_form_or_a_query_is_no_server_error(admin, values):
    client, trials = admin.client, []
    for address, allowed in EXPECTED.items():
        url = address.format_map(values)
        if "admin" in allowed.get("GET", ()) and url.endswith("/"):
            fields = Fields(client.get(url).getvalue().decode()).values
            trials += [("post", url, fields | {name: odd}) for name in fields for odd in ODD]
            trials += [("get", url, {name: odd}) for name in [*fields, "page"] for odd in ODD]
    chosen = random.Random(EFFORT).sample(trials, min(40 * EFFORT, len(trials)))

    found = [
        (method, url, str(sent)[:300], error)
        for method, url, sent in chosen
        if (error := failure(client, lambda: getattr(client, method)(url, sent)))  # noqa: B023
    ]

    assert len(trials) > 2000
    assert not found, "\n".join(map(str, found))


def test_limits_for_a_group_that_has_since_been_deleted_are_refused(project, admin):
    spare = project.groups.create(name="Spare")
    sent = Fields(admin.client.get("/p/lab/vocabulary/").text).values
    spare.delete()
    assert "The groups have changed" in admin.client.post("/p/lab/vocabulary/", sent, follow=True).text
