"""Keeps an action from undoing a change that its author did not see.

A page carries a fingerprint of what it showed, and sends it back with the form.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

SEEN = "seen"


def fingerprint(shown: object) -> str:
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]


def has_changed(request: HttpRequest, now: object, name: str = SEEN) -> bool:
    """A script that opened no page sends no fingerprint, and means what it says."""
    return request.POST.get(name, fingerprint(now)) != fingerprint(now)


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


def _decided(states: dict[int, Any]) -> dict[int, Any]:
    """Without the rows that nobody has decided on, such as jobs, which come and go all the time."""
    return {pk: state for pk, state in states.items() if any(state)}
