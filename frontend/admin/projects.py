from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from detection.proposals import proposer_name
from frontend.admin.deletion import FootageAdmin
from frontend.forms.settings import NEW_PRESET, ProposerForm
from frontend.forms.subject import SubjectField
from movies.models import Movie
from projects.models import PRESETS, Label, Project
from releases.models import Release
from training.models import Run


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

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        form.store(request)

    def movies_in(self, chosen: QuerySet[Project]) -> QuerySet[Movie]:
        return Movie.objects.filter(project__in=chosen)

    def other_losses(self, chosen: QuerySet[Project]) -> dict[str, int]:
        return {
            "Labels in its vocabulary": Label.objects.filter(project__in=chosen).count(),
            "Releases": Release.objects.filter(project__in=chosen).count(),
            "Training runs, with their models": Run.objects.filter(project__in=chosen).count(),
        }
