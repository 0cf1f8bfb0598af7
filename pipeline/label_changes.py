"""Renaming, regrouping and retiring a label."""

from collections.abc import Collection

from django.utils import timezone

from core.errors import BadInput
from core.names import has_namesake
from pipeline.project_settings import save_settings
from projects.models import Label, Project


def clashes(project: Project, label: Label, name: str | None, shortcut: str) -> dict[str, str]:
    """By field, why the label cannot have this new name or this shortcut."""
    others, found = project.labels.exclude(pk=label.pk), {}
    if name is not None and has_namesake(name, others.values_list("name", flat=True)):
        found["name"] = "The project already has a label with this name."
    if holder := others.exclude(shortcut="").filter(shortcut=shortcut).first():
        found["shortcut"] = f"“{holder}” has this shortcut. Clear it there first."
    return found


def save_label(label: Label, changed: Collection[str], retire: bool) -> None:
    """Stores the fields that were changed on it, and retires it or brings it back."""
    if found := clashes(label.project, label, label.name if "name" in changed else None, label.shortcut):
        raise BadInput(" ".join(found.values()))
    fields, now = set(changed), timezone.now()
    if retire != (label.retired is not None):
        if label.retired:
            spell = [label.retired.timestamp(), now.timestamp()]
            label.past_retirements = [*(label.past_retirements or ()), spell]
        label.retired = now if retire else None
        fields |= {"retired", "past_retirements"}
    if fields & {"group", "retired"}:
        label.rejoined = now
        fields.add("rejoined")
    save_settings(label.project, {label: fields})
