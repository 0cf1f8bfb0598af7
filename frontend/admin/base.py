"""What the admin's pages share: saving only what changed, and asking before acting."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from core.errors import BadInput
from frontend.forms.concurrent_edits import MergingForm
from projects.fingerprints import SEEN, fingerprint, has_changed
from projects.models import HIDDEN

ASKED = "asked"


class WatchedList(admin.ModelAdmin):
    """An action is refused if a chosen row has changed, or gone, since the list was shown."""

    # The fields or expressions in which an action could undo someone's decision.
    watched: Sequence[Any] = ()
    change_list_template = "admin/watched_list.html"

    def states(self, rows: QuerySet[Any]) -> dict[int, Any]:
        return {pk: state for pk, *state in rows.order_by("pk").values_list("pk", *self.watched)}

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        response: Any = super().changelist_view(request, extra_context)
        listing = (getattr(response, "context_data", None) or {}).get("cl")
        if listing and self.watched:
            states = self.states(listing.queryset)
            seen = {f"{SEEN}-{row.pk}": states.get(row.pk) for row in listing.result_list}
            seen[f"{SEEN}-all"] = _decided(states)
            response.context_data[SEEN] = {name: fingerprint(state) for name, state in seen.items()}
        return response

    def response_action(
        self, request: HttpRequest, queryset: QuerySet[Any], *rest: Any, **named: Any
    ) -> HttpResponse | None:
        ticked = request.POST.getlist(ACTION_CHECKBOX_NAME)
        across = request.POST.get("select_across") == "1"
        states = self.states(queryset if across else queryset.filter(pk__in=ticked))
        changed = [pk for pk in ticked if has_changed(request, states.get(int(pk)), f"{SEEN}-{pk}")]
        if not changed and not (across and has_changed(request, _decided(states), f"{SEEN}-all")):
            return super().response_action(request, queryset, *rest, **named)
        names = ", ".join(f"“{row}”" for row in self.model.objects.filter(pk__in=changed[:5]))
        which = f", such as {names}" if names else ""
        refusal = f"Some of what you chose has changed or gone since the list was shown{which}."
        self.message_user(request, f"{refusal} Nothing was done. Look, and choose again.", messages.ERROR)
        return redirect(request.get_full_path())


class ReadOnlyAdmin(admin.ModelAdmin):
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission


class ProjectItemField(forms.ModelChoiceField):
    """For a choice among the rows of several projects."""

    def label_from_instance(self, row: Any) -> str:
        return f"{row.project}: {row}"


class MergingAdmin(admin.ModelAdmin):
    form: Any = MergingForm

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if change:
            form.say_what_was_kept(request)


class CarefulAdmin(MergingAdmin, WatchedList):
    # Chosen when adding, and never changed.
    fixed_fields: Sequence[str] = ()
    show_facets = admin.ShowFacets.NEVER

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = super().get_queryset(request)
        return rows.exclude(project__slug__startswith=HIDDEN) if hasattr(self.model, "project") else rows

    def get_readonly_fields(self, request: HttpRequest, obj: Model | None = None) -> Any:
        return [*self.readonly_fields, *(self.fixed_fields if obj else ())]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and db_field.many_to_one:
            field.widget = field.widget.widget  # without the buttons that edit the related row
        return field

    def save_model(self, request: HttpRequest, obj: Model, form: forms.ModelForm, change: bool) -> None:
        """Workers write other fields of the same row at any moment."""
        obj.save(update_fields=form.changed_data if change else None)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except BadInput as error:
            return self._refused(request, error)

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse | None:
        try:
            return super().response_action(request, *args, **kwargs)
        except BadInput as error:
            return self._refused(request, error)

    def _refused(self, request: HttpRequest, error: BadInput) -> HttpResponse:
        self.message_user(request, f"{error} Nothing was changed.", messages.ERROR)
        return redirect(request.get_full_path())

    def ask(self, request: HttpRequest, template: str, shown: object, **context: Any) -> HttpResponse:
        """A page between choosing an action and doing it. It posts the selection back with its own form.

        `shown` is what the answer rests on. Give the same to `is_confirmed`.
        """
        if has_changed(request, shown):
            warning = "This has changed since you were asked, so nothing was done yet. Check it again."
            self.message_user(request, warning, messages.WARNING)
        names = ["action", "select_across", ACTION_CHECKBOX_NAME]
        carried = [(name, value) for name in names for value in request.POST.getlist(name)]
        context |= {"opts": self.opts, "carried": [*carried, (ASKED, "yes"), (SEEN, fingerprint(shown))]}
        return TemplateResponse(request, template, self.admin_site.each_context(request) | context)


def is_confirmed(request: HttpRequest, form: forms.BaseForm, shown: object) -> bool:
    return form.is_valid() and not has_changed(request, shown)


def reply_to_question(request: HttpRequest) -> Any:
    """The data for the form on an `ask` page, or None on first showing it."""
    return request.POST if ASKED in request.POST else None


def _decided(states: dict[int, Any]) -> dict[int, Any]:
    """Without the rows that nobody has decided on, such as jobs, which come and go all the time."""
    return {pk: state for pk, state in states.items() if any(state)}
