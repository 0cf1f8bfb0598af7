from typing import Any, cast

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AdminPasswordChangeForm
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from annotation.queue.leases import release_for_lost_rights
from core.names import name_key
from frontend.admin.base import CarefulAdmin, MergingAdmin, ReadOnlyAdmin
from frontend.forms.accounts import FreeName, NewAccountForm
from frontend.forms.concurrent_edits import MergingForm
from frontend.views.accounts import reset_link
from projects.addresses import shareable
from projects.models import Invitation, Membership
from projects.passwords import finish_reset


class AccountForm(FreeName, MergingForm):
    class Meta:
        labels = {"is_superuser": "Admin"}
        help_texts = {
            "username": "",
            "is_active": "Clear this to shut someone out and delete their API tokens. Their answers stay.",
            "is_superuser": "Admins manage every project and every account.",
        }


class PasswordForm(AdminPasswordChangeForm):
    def save(self, commit: bool = True) -> Any:
        user = super().save(commit)
        finish_reset(cast(User, user))
        return user


def _named_like(text: str) -> list[int]:
    """The databases would not match every case and Unicode form."""
    key = name_key(text)
    return [pk for pk, name in User.objects.values_list("pk", "username") if key in name_key(name)]


class AccountAdmin(MergingAdmin, UserAdmin):
    change_password_form = PasswordForm
    form = AccountForm
    add_form = NewAccountForm
    change_form_template = "admin/account.html"
    fieldsets = [(None, {"fields": ["username", "is_active", "is_superuser"]})]
    add_fieldsets = [(None, {"fields": ["username", "password1", "password2"]})]
    list_display = ["username", "is_active", "admin_rights", "last_login"]
    list_filter = []
    search_fields = ["username"]

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        return queryset.filter(pk__in=_named_like(search_term)) if search_term else queryset, False

    @admin.display(boolean=True, description="admin", ordering="is_superuser")
    def admin_rights(self, user: User) -> bool:
        return user.is_superuser

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Answers name their author."""
        return False

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        """Nobody demotes themselves, so there is always an admin."""
        return ["is_active", "is_superuser"] if obj == request.user else []

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm, change: bool) -> None:
        obj.is_staff = obj.is_superuser
        edited = [*form.changed_data, *(["is_staff"] if "is_superuser" in form.changed_data else [])]
        obj.save(update_fields=edited if change else None)
        release_for_lost_rights(obj)
        if not obj.is_active:
            obj.api_tokens.all().delete()
        was_admin = form.initial.get("is_superuser") and form.initial.get("is_active")
        if was_admin and not (obj.is_superuser and obj.is_active) and Invitation.objects.all().delete()[0]:
            self.message_user(request, f"Open invitations were withdrawn, since {obj} may have kept a link.")

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if user := context["original"]:
            context["reset_link"] = shareable(request, reset_link(user, cast(User, request.user)))
        return super().render_change_form(request, context, *args, **kwargs)


class MembershipAdmin(CarefulAdmin):
    fields = ["project", "user", "role"]
    fixed_fields = ["project", "user"]
    list_display = ["user", "project", "role"]
    list_filter = ["project", "role"]
    search_fields = ["user__username"]
    ordering = ["project", "user__username"]
    watched = ["role"]

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        return queryset.filter(user__in=_named_like(search_term)) if search_term else queryset, False

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm, change: bool) -> None:
        super().save_model(request, obj, form, change)
        release_for_lost_rights(obj.user)

    def delete_model(self, request: HttpRequest, obj: Membership) -> None:
        obj.delete()
        release_for_lost_rights(obj.user)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Membership]) -> None:
        for member in queryset:
            self.delete_model(request, member)


class InvitationAdmin(CarefulAdmin):
    """Links are made on a project's page. Deleting one here withdraws it."""

    fields = ["project", "role", "expires"]
    list_display = ["__str__", "expires"]
    list_select_related = ["project"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Invitation]:
        return super().get_queryset(request).filter(expires__gt=timezone.now())

    has_add_permission = has_change_permission = ReadOnlyAdmin.has_add_permission
