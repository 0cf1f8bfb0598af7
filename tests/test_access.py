"""Walks every route of the site, so that a new one is covered without being named here."""

import itertools
import re
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

import pytest
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize

from evaluation.models import Mistake
from pipeline.models import Upload
from projects.creating import create_project
from projects.models import ApiToken
from projects.tokens import create_api_token
from releases.freezing import freeze_now
from tests.evaluation.uploading import scored
from tests.scenes import RIGHT, STAND, Person, cut_movie, finish, place_people, use_preset
from tests.videos import make_video

SECRET = "confidential"
PUBLIC = ("/healthz", "/login/", "/logout/", "/join/", "/reset/")


@dataclass
class Route:
    pattern: str
    methods: list

    def urls(self, values):
        """Each address that can be made from `values`, which lists the choices for each parameter."""
        for template, names in normalize(self.pattern):
            for chosen in itertools.product(*(values.get(name, ()) for name in names)):
                path = template % dict(zip(names, chosen, strict=True))
                if re.match(self.pattern, path):
                    yield "/" + quote(path)

    @property
    def parameters(self):
        return set(re.compile(self.pattern).groupindex)


def routes(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        pattern = prefix + entry.pattern.regex.pattern.removeprefix("^")
        if isinstance(entry, URLResolver):
            yield from routes(entry, pattern)
        elif api_view := getattr(entry.callback, "cls", None):
            yield Route(
                pattern, [m for m in ("get", "post", "put", "patch", "delete") if hasattr(api_view, m)]
            )
        else:
            yield Route(pattern, ["get", "post"])


@pytest.fixture
def admin(project):
    return Person(project, f"{SECRET}-admin")


@pytest.fixture
def values(project, admin, tmp_path):
    """For each parameter of a route, the values that name something of the project's."""
    project.name = SECRET
    use_preset(project, "solo")
    movie = place_people(cut_movie(project, make_video(tmp_path / f"{SECRET}.mp4", 2)))
    annotator = Person(project, f"{SECRET}-annotator", "annotator")
    finish([annotator], STAND)
    create_api_token(admin.user, SECRET)
    release = freeze_now(project, "v1")
    score = scored(admin, [(SECRET, 0, *RIGHT, STAND, 0.9)], split="train")
    return {
        "slug": [project.slug],
        "name": [release.name, "ava", "progress", "classes"],
        "suffix": ["zip"],
        "movie_id": [movie.pk],
        "time_ms": [0],
        "start_ms": [0],
        "end_ms": [1500],
        "user_id": [annotator.user.pk],
        "token_id": [ApiToken.objects.get().pk],
        "upload_id": [Upload.objects.create(project=project, user=admin.user, file_name=SECRET, size=1).pk],
        "import_id": [project.imports.create(file_names=[SECRET]).pk],
        "score_id": [score["id"]],
        "mistake_id": [Mistake.objects.first().pk],
        "action_id": [STAND],
        # The Django admin's.
        "app_label": ["projects"],
        "content_type_id": [ContentType.objects.get_for_model(project).pk],
        "object_id": [project.pk],
        "id": [admin.user.pk],
        "url": ["anything"],
        # These links are their own proof, so an outsider has only wrong ones.
        "secret": ["wrong"],
        "uidb64": ["wrong"],
        "token": ["wrong"],
    }


def fetch(client, method, url):
    if method == "get":
        return client.get(url)
    return getattr(client, method)(url, {}, content_type="application/json")


def refused(response):
    to_sign_in = urlsplit(response.get("Location", "")).path in ("/login/", "/admin/login/", "/admin/")
    return to_sign_in or response.status_code in (401, 403, 404, 405)


def faults(client, method, url, private):
    with CaptureQueriesContext(connection) as queries:
        response = fetch(client, method, url)
    if private and not refused(response):
        yield f"answered {response.status_code}"
    if private and any(query["sql"].startswith(("INSERT", "UPDATE", "DELETE")) for query in queries):
        yield "wrote to the database"
    if SECRET.encode() in response.getvalue():
        yield "named something of the project's"


def test_nothing_of_a_project_is_served_to_outsiders(admin, values):
    other = create_project("other")
    outsiders = {role: Person(other, role, role) for role in ("reviewer", "researcher")}
    found = []

    for route in routes():
        urls = list(route.urls(values))
        assert urls, f"Give each parameter of {route.pattern} a value in this file."
        names_a_thing = any(name.endswith("_id") for name in route.parameters)
        private = names_a_thing or "slug" in route.parameters or urls[0].startswith("/admin/")
        if private and not urls[0].startswith("/admin/"):
            exists = any(admin.client.get(url).status_code != 404 for url in urls)
            assert exists, f"Even an admin gets 404 for {urls}. Give a value that exists."
        # The project's things, asked for through the outsider's own project.
        smuggled = list(route.urls(values | {"slug": [other.slug]})) if names_a_thing else []
        for method, url in itertools.product(route.methods, dict.fromkeys(urls + smuggled)):
            found += [
                (method, url, "nobody", f) for f in faults(Client(), method, url, not url.startswith(PUBLIC))
            ]
            for role, person in outsiders.items():
                found += [(method, url, role, fault) for fault in faults(person.client, method, url, private)]
                if url == "/logout/":
                    person.sign_in()

    assert not found
    assert all(person.client.get("/p/other/").status_code == 200 for person in outsiders.values())


def test_an_odd_value_in_an_address_is_no_server_error(admin, values):
    admin.client.raise_request_exception = False

    tried = [
        (method, url)
        for route in routes()
        for name, odd in itertools.product(route.parameters - {"slug"}, ["9" * 30, "\0"])
        for url in itertools.islice(route.urls(values | {name: [odd]}), 1)
        for method in route.methods
    ]

    assert tried
    assert not [request for request in tried if fetch(admin.client, *request).status_code >= 500]
    assert admin.client.get("/api/projects/lab/statistics?release=%00").status_code == 400
