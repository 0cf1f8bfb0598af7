"""What every route shares in the OpenAPI schema."""

from typing import Any

from drf_spectacular.authentication import SessionScheme
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema

ERROR = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}


class Schema(AutoSchema):
    def get_tags(self) -> list[str]:
        """By the part of the path that follows the project."""
        return [self.path.removeprefix("/api/").removeprefix("projects/{slug}/").split("/")[0]]

    def get_operation(self, *arguments: Any, **options: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*arguments, **options)
        if operation:
            content = {"application/json": {"schema": ERROR}}
            operation["responses"]["4XX"] = {"description": "Refused, with the cause.", "content": content}
        return operation


class BrowserScheme(SessionScheme):
    target_class = "projects.tokens.BrowserAuthentication"


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "projects.tokens.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
