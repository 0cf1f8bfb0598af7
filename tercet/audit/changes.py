"""Notes which rows a request adds, changes and deletes, while they still have their names.

Signals, because the same rows are written from pages, the admin and the API, and go in cascades.
"""

from collections import defaultdict
from contextvars import ContextVar
from typing import Any

from django.db.models import Model
from django.db.models.signals import post_save, pre_delete, pre_save
from django.utils.text import Truncator

from projects.models import Project

WATCHED = {
    "auth.User": "account",
    "projects.Project": "project",
    "projects.Membership": "member",
    "projects.Invitation": "invitation",
    "projects.ApiToken": "API token",
    "projects.LabelGroup": "label group",
    "projects.Label": "label",
    "movies.Movie": "movie",
    "releases.Release": "release",
    "releases.Import": "import",
    "evaluation.Score": "score",
    "training.Run": "training run",
    "training.Prediction": "prediction",
    "training.Push": "pushed model",
}
UNSAID = {"last_login", "is_staff"}


class Changes:
    def __init__(self) -> None:
        self.names: dict[str, list[str]] = defaultdict(list)
        self._slugs: dict[int, str] = {}

    def note(self, verb: str, row: Model, how: str = "") -> None:
        role = f" ({row.role})" if row._meta.model_name == "membership" and not how else ""  # type: ignore[attr-defined]
        self.names[f"{verb} {WATCHED.get(row._meta.label, row._meta.verbose_name)}"].append(
            f"“{row}”{role}{how}"
        )
        project_id = row.pk if isinstance(row, Project) else getattr(row, "project_id", None)
        if project_id and project_id not in self._slugs:
            self._slugs[project_id] = getattr(row, "project", row).slug  # type: ignore[union-attr]

    @property
    def projects(self) -> str:
        return ", ".join(sorted(self._slugs.values()))

    def lines(self) -> list[str]:
        return [f"{what} {', '.join(names)}" for what, names in self.names.items()]


noting: ContextVar[Changes | None] = ContextVar("noting", default=None)


def _changed(sender: Any, instance: Model, update_fields: frozenset[str] | None, **_: Any) -> None:
    changes = noting.get()
    if changes is None or instance._state.adding:
        return
    fields = [
        field
        for field in instance._meta.concrete_fields
        if field.name not in UNSAID and (update_fields is None or field.name in update_fields)
    ]
    if fields and (stored := sender._base_manager.filter(pk=instance.pk).first()):
        differences = [
            _difference(field.name, getattr(stored, field.name), getattr(instance, field.name))
            for field in fields
            if getattr(stored, field.attname) != getattr(instance, field.attname)
        ]
        if differences:
            changes.note("Changed", stored, f": {'; '.join(differences)}")


def _difference(name: str, before: Any, after: Any) -> str:
    if name == "password":
        return "a new password"
    old, new = ("(none)" if value in (None, "") else Truncator(value).chars(200) for value in (before, after))
    return f"{name.replace('_', ' ')} {old} → {new}"


def _added(instance: Model, created: bool, **_: Any) -> None:
    if created and (changes := noting.get()):
        changes.note("Added", instance)


def _deleted(instance: Model, **_: Any) -> None:
    if changes := noting.get():
        changes.note("Deleted", instance)


for model in WATCHED:
    pre_save.connect(_changed, model)
    post_save.connect(_added, model)
    pre_delete.connect(_deleted, model)
