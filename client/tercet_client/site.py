from collections.abc import Iterable
from typing import Any

from tercet_client.connection import Connection
from tercet_client.project import Label, Project, described


class Tercet:
    """A site, as the owner of `token` may use it. A busy or restarting one gets `patience` seconds."""

    def __init__(self, url: str, token: str, patience: float = 300) -> None:
        self._connection = Connection(url, token, patience)

    def __repr__(self) -> str:
        return f"Tercet({self._connection.url!r})"

    def projects(self) -> list[Project]:
        return [Project(self._connection, row["slug"]) for row in self._connection.pages("projects")]

    def project(self, slug: str) -> Project:
        project = Project(self._connection, slug)
        project.settings()  # so that a wrong name fails here
        return project

    def create_project(self, slug: str, labels: Iterable[Label] | None = None, **settings: Any) -> Project:
        """Without labels it has AVA's 80. Settings are such as preset="solo" and whole_scene=True."""
        vocabulary = {} if labels is None else {"labels": described(labels)}
        self._connection.send("POST", "projects", json={"slug": slug, **vocabulary, **settings})
        return Project(self._connection, slug)
