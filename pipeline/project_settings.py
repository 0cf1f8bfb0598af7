"""Changing a project's presets, limits and vocabulary, with whatever that outdates."""

from collections.abc import Collection, Mapping, Sequence

from django.db import transaction
from django.db.models import Max, Model, Q

from annotation.models import Answer, Round
from annotation.movie_lock import lock_for_change
from consensus.models import Truth
from core.errors import BadInput
from detection.models import Box
from movies.models import Split
from pipeline.ingest.replacement import follow_settings
from pipeline.models import HandledNote, has_pushed_detections
from pipeline.recount import recount_later
from pipeline.stages import advance
from projects.models import Label, Project, lock_project
from projects.vocabulary import NewLabel, add_labels
from quality.movie_counts import note_words

# The fields of groups and labels that the voting rule reads.
RULE_FIELDS = {"required", "limit", "group", "retired"}


@transaction.atomic
def save_settings(project: Project, changes: Mapping[Model, Collection[str]]) -> None:
    """Stores these fields of the project, its groups or its labels, and recounts the movies affected."""
    if not lock_project(project.pk):
        raise BadInput(f"{project} has been deleted.")
    before = Project.objects.get(pk=project.pk)
    for row, fields in changes.items():
        row.save(update_fields=fields)
    after = Project.objects.get(pk=project.pk)
    everywhere = any(RULE_FIELDS.intersection(fields) for fields in changes.values())
    splits = [split for split in Split if everywhere or before.preset_for(split) != after.preset_for(split)]
    recount_later(lock_for_change(project.movies.filter(split__in=splits)))
    if (before.subject, before.proposer) != (after.subject, after.proposer) and not after.whole_scene:
        follow_settings(before, after)


def vocabulary_in_use(project: Project) -> bool:
    """Checking boxes and verifying links name no labels, and so do not count."""
    rounds = project.rounds.filter(kind__in=[Round.Kind.ACTIONS, Round.Kind.GOLD])
    return (
        Truth.objects.filter(label__project=project).exists()
        or Answer.objects.filter(round__in=rounds).exists()
        or rounds.filter(
            Q(given__isnull=False) | ~Q(extra_candidates=[]) | Q(suggestions__isnull=False)
        ).exists()
        or has_pushed_detections(project)
    )


@transaction.atomic
def add_label(project: Project, new: NewLabel, note: str = "") -> Label:
    """One that no import brought, so that the labels imported so far say nothing about it."""
    (label,) = add_labels(project, [new])
    handled = {note_words(text) for text in (note, label.name)} - {""}
    HandledNote.objects.bulk_create(HandledNote(label=label, text=text) for text in handled)
    if vocabulary_in_use(project):
        imported = Box.objects.filter(movie__project=project, origin=Box.Origin.IMPORT)
        label.added_after_box = imported.aggregate(last=Max("pk", default=0))["last"]
        Label.objects.filter(pk=label.pk).update(added_after_box=label.added_after_box)
    return label


@transaction.atomic
def replace_vocabulary(project: Project, labels: Sequence[NewLabel]) -> None:
    lock_project(project.pk)
    movies = lock_for_change(project.movies.all())
    if vocabulary_in_use(project):
        raise BadInput(
            "Labels of this vocabulary are in use, by people, an import or a model. "
            "Add and retire labels one by one instead."
        )
    project.labels.all().delete()
    project.groups.all().delete()
    add_labels(project, labels)
    # An open page would answer in the old numbers. New rounds make the server refuse that.
    handed_out = project.rounds.filter(kind=Round.Kind.ACTIONS, leases__isnull=False)
    places = set(handed_out.values_list("movie", "time_ms"))
    handed_out.delete()
    for movie in movies:
        if times := [time for movie_id, time in places if movie_id == movie.pk]:
            advance(movie, times)
