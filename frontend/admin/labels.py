from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from annotation.late_labels import late_labels
from core.names import has_namesake
from frontend.admin.base import CarefulAdmin, ProjectItemField
from frontend.forms.concurrent_edits import MergingForm
from frontend.forms.settings import LabelForm
from pipeline.project_settings import add_label, save_settings
from projects.models import Label, LabelGroup, Project
from projects.vocabulary import NewLabel

NEW_LIMIT = "Anyone already labelled who breaks a new limit goes to a reviewer."


class AnyProjectsLabelForm(LabelForm):
    group = ProjectItemField(
        LabelGroup.objects.filter(project__in=Project.objects.all())
        .select_related("project")
        .order_by("project", "pk")
    )


class LabelAdmin(CarefulAdmin):
    form = AnyProjectsLabelForm
    list_display = ["name", "number", "project", "group", "shortcut", "in_use"]
    list_filter = ["project"]
    list_select_related = ["project", "group"]
    search_fields = ["name"]
    ordering = ["project", "number"]
    fixed_fields = ["number"]

    def get_fields(self, request: HttpRequest, obj: Label | None = None) -> Any:
        return ["name", "group", "definition", "shortcut", *(["number", "is_retired"] if obj else [])]

    def has_delete_permission(self, request: HttpRequest, obj: Label | None = None) -> bool:
        return False

    @admin.display(boolean=True, description="offered")
    def in_use(self, label: Label) -> bool:
        return label.retired is None

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            form.store(request)
        else:
            self._add(request, obj)

    def _add(self, request: HttpRequest, label: Label) -> None:
        project = label.group.project
        new = NewLabel(label.name, label.group.name, shortcut=label.shortcut, definition=label.definition)
        label.pk = add_label(project, new).pk
        if label in late_labels(project):
            advice = (
                "People labelled so far were not asked about it, so exports hold it back. To ask, "
                '<a href="{}?project__id__exact={}">select movies</a> and send them round again.'
            )
            movies = reverse("admin:movies_movie_changelist")
            self.message_user(request, format_html(advice, movies, project.pk), "warning")


class LabelGroupForm(MergingForm):
    def clean(self) -> None:
        if self.errors:
            return
        project = self.cleaned_data.get("project") or self.instance.project
        others = project.groups.exclude(pk=self.instance.pk).values_list("name", flat=True)
        if "name" in self.changed_data and has_namesake(self.cleaned_data["name"], others):
            self.add_error("name", "The project already has a group with this name.")


class LabelGroupAdmin(CarefulAdmin):
    form = LabelGroupForm
    fieldsets = [(None, {"fields": ["project", "name", "required", "limit"], "description": NEW_LIMIT})]
    fixed_fields = ["project"]
    list_display = ["name", "project", "required", "limit", "size"]
    list_filter = ["project"]
    ordering = ["project", "pk"]
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[LabelGroup]:
        return super().get_queryset(request).annotate(size=Count("labels"))

    @admin.display(description="labels")
    def size(self, group: Any) -> int:
        return group.size

    def has_delete_permission(self, request: HttpRequest, obj: LabelGroup | None = None) -> bool:
        return obj is None or not obj.labels.exists()

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm, change: bool) -> None:
        if change:
            save_settings(obj.project, {obj: form.changed_data})
        else:
            obj.save()
