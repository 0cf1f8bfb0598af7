from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils.text import capfirst

from core.errors import BadInput
from core.subjects import PERSON, singular
from formats.label_lists import read_vocabulary
from projects.individuals import checked_names
from projects.models import Project
from projects.vocabulary import NewLabel, add_labels, ava_labels

DEFAULT = "default"


@transaction.atomic
def create_project(
    slug: str,
    labels: Sequence[NewLabel] | None = None,
    individuals: Sequence[str] | None = None,
    **settings: Any,
) -> Project:
    if individuals and not settings.get("whole_scene"):
        raise BadInput("Only a whole-scene project names its individuals beforehand.")
    settings = {"name": slug.capitalize(), "individuals": checked_names(individuals or ()), **settings}
    settings["subject"] = singular(settings.get("subject", PERSON))
    project = Project.objects.create(slug=slug, **settings)
    add_labels(project, ava_labels() if labels is None else labels)
    return project


def labels_in(path: Path) -> list[NewLabel]:
    """Of a list, a CSV or a label map."""
    return [
        NewLabel(one.name, capfirst(one.group) or NewLabel.group, one.id) for one in read_vocabulary(path)
    ]


def project_named(slug: str, create_default: bool = False) -> Project:
    """The project that a command's --project names."""
    if project := Project.objects.filter(slug=slug).first():
        return project
    if create_default and slug == DEFAULT:
        return create_project(DEFAULT)
    known = ", ".join(Project.objects.values_list("slug", flat=True)) or "none yet"
    raise BadInput(f"There is no project called “{slug}”. Projects: {known}.")
