"""Makes releases."""

import hashlib
import json
import tempfile
from dataclasses import asdict
from typing import TYPE_CHECKING

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from core.errors import BadInput
from core.subjects import noun_for
from db.bulk import delete_rows
from jobs.attempts import Writing
from movies.storage.removals import remove
from projects.models import Project
from releases.models import MIN_EXAMPLES, Release
from releases.summary import summarise

if TYPE_CHECKING:
    from releases.dataset import Dataset


def release_named(project: Project, name: str) -> Release:
    if release := project.releases.filter(name=name).first():
        return release
    known = ", ".join(project.releases.values_list("name", flat=True)) or "none yet"
    raise BadInput(f"{project} has no release called “{name}”. Releases: {known}.")


def version_named(project: Project, name: str | None) -> Release | None:
    """No name means the project as it stands."""
    return None if name is None else release_named(project, name)


@transaction.atomic
def name_release(project: Project, name: str, notes: str = "", min_examples: int = MIN_EXAMPLES) -> Release:
    """Not frozen yet. A name whose freezing never finished can be used again."""
    release = Release(project=project, name=name, notes=notes, min_examples=min_examples)
    _save_under_its_name(release)
    return release


def _save_under_its_name(release: Release) -> None:
    Project.objects.select_for_update(no_key=True).get(pk=release.project_id)
    try:
        release.clean_fields()
    except ValidationError as error:
        causes = (f"{field}: {' '.join(messages)}" for field, messages in error.message_dict.items())
        raise BadInput(" ".join(causes)) from None
    namesakes = release.project.releases.filter(name__iexact=release.name)
    namesakes.filter(sha256="").delete()
    if namesakes.exists():
        raise BadInput(f"There is already a release called “{release}”, and a release never changes.")
    release.save(force_insert=True)


def freeze(release: Release, writing: Writing = transaction.atomic) -> None:
    """Stores a snapshot of the project as it is now. Its one write to the database is inside `writing`."""
    _store_snapshot(release)
    if not Release.objects.filter(pk=release.pk).exists():
        remove(release.file_name)  # it was deleted meanwhile
    with writing():
        waiting = Release.objects.filter(pk=release.pk, sha256="")
        if not waiting.update(sha256=release.sha256, frozen=release.frozen, summary=release.summary):
            raise BadInput(f"Someone else has made a release called “{release}” in the meantime.")


def freeze_now(project: Project, name: str, notes: str = "", min_examples: int = MIN_EXAMPLES) -> Release:
    """Without a worker. It appears only once it is frozen, since no job would finish it after a kill."""
    with transaction.atomic():
        release = name_release(project, name, notes, min_examples)
        delete_rows(Release.objects.filter(pk=release.pk))  # its id stays its own
    _store_snapshot(release)
    try:
        with transaction.atomic():
            _save_under_its_name(release)
    except BadInput:
        remove(release.file_name)
        raise
    return release


def _store_snapshot(release: Release) -> None:
    from releases.dataset import Dataset
    from releases.snapshot import write_snapshot

    release.frozen = timezone.now()
    with tempfile.TemporaryFile() as file:
        write_snapshot(release.project, file, with_votes=True)
        dataset = Dataset(file, None)
        if not any(counts.boxes for counts in dataset.manifest.counts.values()):
            a_subject = noun_for(release.project.subject).a
            raise BadInput(f"There is nothing to release yet: no keyframe with {a_subject} on it is settled.")
        release.summary = summarise(dataset.manifest, release.min_examples)
        release.sha256 = _content_hash(dataset, release.min_examples)
        default_storage.save(release.file_name, File(file))


def _content_hash(dataset: "Dataset", min_examples: int) -> str:
    """Of all that exports are made from, less the database's own ids: equal contents have equal hashes."""
    from releases.snapshot import EXCLUDED, MODEL_ROWS, NAMES, NOT_ASKED, PARTLY_SETTLED, PICKED, ROWS, VOTES

    about = asdict(dataset.manifest)
    del about["project"], about["noun"]
    # So that equal contents keep the hash that 0.1.0 gave them.
    for name in ("not_asked", "declared_absent", "whole_scene", "individuals", "model"):
        if not about[name]:
            del about[name]
    for movie in about["movies"]:
        del movie["id"]
        if not movie["columns"]:
            del movie["columns"]
    digest = hashlib.sha256(json.dumps([about, min_examples], sort_keys=True).encode())
    for kind in (ROWS, EXCLUDED, VOTES, NOT_ASKED, PARTLY_SETTLED, NAMES, MODEL_ROWS, PICKED):
        for table in dataset.tables(kind):
            left_out = ["box_id", "source"] if kind == ROWS else ["box_id"]  # the manifest counts sources
            digest.update(table.drop(left_out, strict=False).write_csv(include_header=False).encode())
    return digest.hexdigest()
