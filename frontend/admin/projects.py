from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from core.errors import BadInput
from detection.known_subjects import meaning
from detection.proposals import proposer_name
from frontend.admin.deletion import FootageAdmin
from frontend.forms.concurrent_edits import MergingForm
from frontend.forms.subject import SubjectField
from movies.models import Movie
from pipeline.project_settings import save_settings
from projects.models import PRESETS, Label, Project
from releases.models import Release
from training.models import Run
from training.proposer.names import check_chosen_proposer

NEW_PRESET = "Changing a preset recounts the answers already given, and loses none."


class ProposerForm(MergingForm):
    """For a form of a project that has its `proposer`."""

    def clean_proposer(self) -> str:
        """One that was chosen earlier and has gone must not hold up a change to something else."""
        name = self.cleaned_data["proposer"]
        if not name or "proposer" not in self.changed_data:
            return name
        try:
            check_chosen_proposer(name)
        except BadInput as error:
            raise forms.ValidationError(str(error)) from error
        return name


class ProjectAdmin(FootageAdmin):
    form = ProposerForm
    list_display = ["name", "slug", "protocol"]
    actions = None
    fixed_fields = ["slug"]
    fieldsets = [
        (None, {"fields": ["name", "slug"]}),
        ("Protocol", {"fields": [*PRESETS, "gold_share"], "description": NEW_PRESET}),
        ("Preparing movies", {"fields": ["interval_ms", "segment_ms", "subject", "proposer"]}),
    ]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if not (obj and obj.whole_scene):
            return self.fieldsets
        return [*self.fieldsets[:-1], ("Preparing movies", {"fields": ["interval_ms", "segment_ms"]})]

    def view_on_site(self, project: Project) -> str:
        return reverse("project", args=[project.slug])

    def formfield_for_choice_field(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name in PRESETS and db_field.blank:
            kwargs["choices"] = db_field.get_choices(blank_choice=[("", "The project's")])
        return super().formfield_for_choice_field(db_field, request, **kwargs)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if obj and "subject" in form.base_fields:
            form.base_fields["subject"] = SubjectField(proposer_name(obj), label="Subject class")
        return form

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return redirect("new-project")

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm, change: bool) -> None:
        save_settings(obj, {obj: form.changed_data})
        if "proposer" in form.changed_data:
            Project.objects.filter(pk=obj.pk).update(proposer_note="")
        if {"subject", "proposer"}.intersection(form.changed_data):
            obj.refresh_from_db()
            self.message_user(request, meaning(proposer_name(obj), obj.subject))

    def movies_in(self, chosen: QuerySet[Project]) -> QuerySet[Movie]:
        return Movie.objects.filter(project__in=chosen)

    def other_losses(self, chosen: QuerySet[Project]) -> dict[str, int]:
        return {
            "Labels in its vocabulary": Label.objects.filter(project__in=chosen).count(),
            "Releases": Release.objects.filter(project__in=chosen).count(),
            "Training runs, with their models": Run.objects.filter(project__in=chosen).count(),
        }
