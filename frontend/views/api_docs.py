"""The OpenAPI schema, and a page made from it on the server, which so needs no script and no network."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

Schema = dict[str, Any]


@cache
def _openapi() -> Schema:
    from drf_spectacular.generators import SchemaGenerator

    return SchemaGenerator().get_schema(public=True)


@extend_schema(exclude=True)
@api_view(["GET"])
def schema(request: Request) -> Response:
    return Response(_openapi())


def documentation(request: HttpRequest) -> HttpResponse:
    routes = [
        {
            "id": operation["operationId"],
            "topic": operation["tags"][0],
            "method": method.upper(),
            "path": path,
            "description": operation.get("description", ""),
            "parameters": [
                _field(parameter["name"], parameter | parameter["schema"], parameter.get("required", False))
                for parameter in operation.get("parameters", ())
                if parameter["in"] == "query" or "description" in parameter
            ],
            "bodies": [
                *_bodies("Takes", operation.get("requestBody")),
                *(
                    body
                    for status, response in operation["responses"].items()
                    if status.isdigit()
                    for body in _bodies(f"Returns {status}", response)
                ),
            ],
        }
        for path, operations in _openapi()["paths"].items()
        for method, operation in operations.items()
    ]
    routes.sort(key=lambda route: route["topic"])
    context = {"routes": routes, "info": _openapi()["info"], "site": request.build_absolute_uri("/")}
    return render(request, "api_docs.html", context)


def _bodies(title: str, body: Schema | None) -> Iterator[dict[str, Any]]:
    if body is not None:
        for media_type, content in body.get("content", {"no content": {}}).items():
            yield {
                "title": title,
                "media_type": media_type,
                "fields": list(_fields(content.get("schema", {}))),
            }


def _resolved(shape: Schema) -> Schema:
    target = shape.get("allOf", [shape])[0].get("$ref", "").rpartition("/")[2]
    return _openapi()["components"]["schemas"][target] | shape if target else shape


def _fields(shape: Schema, prefix: str = "") -> Iterator[dict[str, Any]]:
    """Nested ones too, under names like `task.items[].round`."""
    shape = _resolved(shape)
    if "items" in shape:
        yield from _fields(shape["items"], f"{prefix}[]")
    for name, inner in shape.get("properties", {}).items():
        path = f"{prefix}.{name}" if prefix else name
        yield _field(path, _resolved(inner), name in shape.get("required", ()))
        yield from _fields(inner, path)


def _field(name: str, shape: Schema, required: bool) -> dict[str, Any]:
    kind = _type(shape) + (" or null" if shape.get("nullable") else "")
    return {"name": name, "type": kind, "required": required, "description": shape.get("description", "")}


def _type(shape: Schema) -> str:
    if "enum" in shape:
        return " | ".join(str(value) for value in shape["enum"] if value)
    if "items" in shape:
        return f"list of {_type(_resolved(shape['items']))}"
    return shape.get("type", "any")
