"""An import from start to end: plan, stage, publish."""

from collections.abc import Callable, Sequence
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from core.errors import BadInput
from formats.recognise import SPAN_FORMATS
from projects.models import Project
from releases.imports.plan import Plan, make_plan
from releases.imports.publish import CHANGED, publish
from releases.imports.reader import recognised
from releases.imports.report import Choices, Report
from releases.imports.rounds import open_imported
from releases.imports.sources import open_sources
from releases.imports.span_plan import make_span_plan
from releases.imports.staged_rows import stage
from releases.imports.staging_project import hidden_project, import_lock


def preview(slug: str, paths: Sequence[Path], choices: Choices) -> Report:
    return _plan(slug, paths, choices).report


def import_files(
    slug: str,
    paths: Sequence[Path],
    choices: Choices,
    progress: Callable[[float], object] = lambda share: None,
    then: Callable[[Report], None] = lambda report: None,
) -> Report:
    """All or nothing, one import at a time. `then` is called in the transaction that publishes it."""
    with import_lock():
        plan = _plan(slug, paths, choices)
        with hidden_project(plan.project.name) as hidden:
            try:
                stage(plan, hidden, progress)
                with transaction.atomic():
                    publish(plan, hidden)
                    if plan.report.changes() and any(movie.sha256 for movie in plan.known_movies.values()):
                        open_imported.enqueue(plan.project)
                    then(plan.report)
            except IntegrityError as error:  # the project or its vocabulary was deleted, or its slug taken
                raise BadInput(CHANGED) from error
    return plan.report


def _plan(slug: str, paths: Sequence[Path], choices: Choices) -> Plan:
    project = Project.objects.filter(slug=slug).first() or Project(slug=slug, name=slug.capitalize())
    try:
        project.clean_fields()
    except ValidationError:
        raise BadInput("A project's slug is up to 50 letters, digits, hyphens and underscores.") from None
    with open_sources(paths) as sources:
        found = recognised(sources, choices.meanings)
        has_spans = any(kind in SPAN_FORMATS for _, kind in found)
        return (make_span_plan if has_spans else make_plan)(project, found, choices)
