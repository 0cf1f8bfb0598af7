import re

import jsonschema
from django.urls import get_resolver
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema

from releases.freeze import freeze_now
from releases.models import Release
from tests.support.scenes import SIT, STAND, WALK, bare_movie, place_people, seeing


def routes(patterns, prefix=""):
    for entry in patterns:
        path = prefix + str(entry.pattern)
        yield from routes(entry.url_patterns, path) if hasattr(entry, "url_patterns") else [path]


def strict(shape):
    """As JSON Schema that allows no field it does not name."""
    if isinstance(shape, list):
        return list(map(strict, shape))
    if not isinstance(shape, dict):
        return shape
    inner = {key: strict(value) for key, value in shape.items()}
    inner |= {"additionalProperties": False} if "properties" in shape else {}
    return {"anyOf": [inner, {"type": "null"}]} if shape.get("nullable") else inner


def test_the_schema_is_valid_and_covers_every_route_without_guessing():
    GENERATOR_STATS.reset()

    schema = SchemaGenerator().get_schema(public=True)

    validate_schema(schema)
    assert not GENERATOR_STATS, "see the warnings on stderr, and add extend_schema to those views"
    served = [path for path in routes(get_resolver().url_patterns) if re.match("api/(?!docs/|schema)", path)]
    assert len(schema["paths"]) == len(served)


def test_replies_have_the_shape_that_the_schema_gives(labelled, cast):
    client = cast.admin.client
    schema = client.get("/api/schema").json()

    def check(reply, route, method="get"):
        answers = schema["paths"][f"/api/projects/{{slug}}/{route}"][method]["responses"]
        shape = answers[str(reply.status_code)]["content"]["application/json"]["schema"]
        jsonschema.validate(reply.json(), strict(shape | {"components": schema["components"]}))
        return reply.json()

    freeze_now(labelled, "v1")
    labelled.preset = "standard"
    labelled.save()
    place_people(bare_movie(labelled, 2), stage="boxes")
    stages = set()
    for _ in range(4):
        for person, pose in [*zip(cast.annotators, (SIT, STAND, WALK), strict=True), (cast.admin, SIT)]:
            asked = person.post("tasks/next", review=person is cast.admin)
            if task := check(asked, "tasks/next", "post")["task"]:
                stages.add(task["stage"])
                check(person.send(task, seeing(task, [pose])), "answers", "post")

    assert stages == {"boxes", "links", "propose", "verify", "review"}
    for route in ("vocabulary", "exports", "releases", "releases/{name}", "releases/{name}/changes"):
        check(client.get(f"/api/projects/lab/{route.format(name='v1')}"), route)


def test_lists_come_in_pages(project, cast):
    Release.objects.bulk_create(Release(project=project, name=f"v{number}") for number in range(101))
    get = cast.researcher.client.get

    first = get("/api/projects/lab/releases").json()

    assert (first["count"], len(first["results"]), first["results"][0]["name"]) == (101, 100, "v100")
    assert [release["name"] for release in get(first["next"]).json()["results"]] == ["v0"]
    assert len(get("/api/projects/lab/releases?page_size=7").json()["results"]) == 7


def test_the_documentation_needs_signing_in_and_nothing_from_elsewhere(cast, client):
    page = cast.annotators[0].client.get("/api/docs/").text

    assert all(re.match("/(?!/)|#", url) for url in re.findall(r'(?:href|src)="(.*?)"', page))
    assert (client.get("/api/docs/").status_code, client.get("/api/schema").status_code) == (302, 401)
