"""Imports that come through the page or the API."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Case, F, OuterRef, QuerySet, Subquery, Value, When
from django.utils import timezone

from core.errors import BadInput
from db.bulk import unused_id
from formats.meanings import Corrections, Meanings
from jobs.attempts import Attempt
from jobs.kinds import job_kind
from movies.storage.files import copy_out
from movies.storage.removals import arriving, remove
from movies.storage.scratch import scratch_folder
from projects.models import Project
from releases.imports.report import Choices, Report
from releases.imports.rounds import open_imported as open_imported
from releases.imports.staging_project import clear_import as clear_import
from releases.models import Import

MOST_UPLOAD_MEGABYTES = 1000
TOO_LARGE = f"The files are larger than {MOST_UPLOAD_MEGABYTES:,} MB. Use tercet import."
LONGEST_FILE_NAME = 255  # bytes, on every common file system


@job_kind("Import", queue="labels")
def run_import(attempt: Attempt, import_id: int) -> None:
    from releases.imports.importer import import_files, preview

    row = Import.objects.filter(pk=import_id, imported=None)
    if not (upload := row.first()):
        return

    meanings = Meanings(upload.corrections)

    def record(report: Report) -> None:
        with attempt.writing():
            imported = timezone.now() if upload.confirmed else None
            row.update(report=asdict(report), understood=meanings.listed(), imported=imported)
            if upload.confirmed:
                remove(upload.folder)

    choices = Choices(
        upload.proposals, upload.split, upload.movie, upload.replace, meanings, has_preview=True
    )
    with scratch_folder() as scratch:
        # Side by side, since some files are known by those beside them. A gt.txt takes this folder's name.
        (folder := scratch / "upload").mkdir()
        paths = [folder / name for name in upload.file_names]
        for path in paths:
            copy_out(upload.folder + path.name, path)
        try:
            if upload.confirmed:
                import_files(upload.project.slug, paths, choices, attempt.report, record)
            else:
                record(preview(upload.project.slug, paths, choices))
        except BadInput:
            with attempt.writing():  # a correction may be all that it takes
                row.update(understood=meanings.listed())
            raise


def start_import(project: Project, files: Sequence[UploadedFile], **choices: Any) -> Import:
    names = [str(file.name) for file in files]
    if len({name.casefold() for name in names}) < len(names):
        raise BadInput("Two of the files have the same name. Put their folders in one zip archive.")
    if any(len(name.encode()) > LONGEST_FILE_NAME for name in names):
        raise BadInput("A file's name is too long. Shorten it.")
    if sum(file.size or 0 for file in files) > MOST_UPLOAD_MEGABYTES * 2**20:
        raise BadInput(TOO_LARGE)
    upload = Import(project=project, file_names=names, **choices)
    upload.pk = unused_id(upload)
    with arriving(upload.folder, {upload.folder + str(file.name): file for file in files}):
        upload.save(force_insert=True)
        run_import.enqueue(upload)
    return upload


@transaction.atomic
def correct_import(upload: Import, corrections: Corrections | None = None, **choices: Any) -> None:
    """Previews it afresh, with these corrections on top of the earlier ones."""
    current = _locked(upload)
    if current.state not in ("previewed", "failed"):
        raise BadInput(f"This import is {current.state}, so it cannot be changed now.")
    for kind, parts in (corrections or {}).items():
        current.corrections.setdefault(kind, {}).update(parts)
    Import.objects.filter(pk=upload.pk).update(
        **choices, corrections=current.corrections, report=None, confirmed=False
    )
    run_import.enqueue(upload)


@transaction.atomic
def confirm_import(upload: Import) -> None:
    """Confirming twice imports once."""
    if not _locked(upload).report:
        raise BadInput("This import has no preview to confirm.")
    Import.objects.filter(pk=upload.pk).update(confirmed=True)
    run_import.enqueue(upload)


def _locked(upload: Import) -> Any:
    """With its state, as it is now."""
    if not Import.objects.select_for_update().filter(pk=upload.pk).values_list("pk"):
        raise BadInput("This import has been discarded.")
    return imports_with_state(upload.project).get(pk=upload.pk)


@transaction.atomic
def discard_import(upload: Import) -> None:
    """Stops it if it is under way. The row's lock decides between this and the worker that publishes it."""
    current = Import.objects.select_for_update().filter(pk=upload.pk).first()
    if current and current.imported:
        raise BadInput("It is too late to cancel: the import had finished, and what it added stays.")
    if current:
        current.delete()


def imports_with_state(project: Project) -> QuerySet:
    """Adds `state`, which is previewing, previewed, importing, imported or failed, `error` and `progress`."""
    progress = run_import.jobs().filter(subject=OuterRef("pk")).values("progress")
    return run_import.with_state(project.imports.all(), "previewing", "imported").annotate(
        progress=Subquery(progress),
        state=Case(
            When(state="previewing", confirmed=True, then=Value("importing")),
            When(state="previewing", report__isnull=False, then=Value("previewed")),
            default=F("state"),
        ),
    )
