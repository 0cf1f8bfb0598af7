from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.text import Truncator

from formats.spreadsheet import write_spreadsheet
from frontend.admin.base import ReadOnlyAdmin
from projects.models import AuditEntry
from releases.exports.downloads import attachment

COLUMNS = ["when", "who", "action", "project", "through", "address", "details"]


class AuditAdmin(ReadOnlyAdmin):
    fields = tuple(COLUMNS)
    list_display = ["time", "who", "action", "project", "in_short", "through"]
    list_filter = ["through", "project", "when"]
    search_fields = ["who", "action", "details"]
    show_facets = admin.ShowFacets.NEVER
    actions = ["download"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        # The details need the sidebar's room.
        return super().changelist_view(request, {"title": "Audit trail", "is_nav_sidebar_enabled": False})

    @admin.display(description="when (UTC)", ordering="pk")
    def time(self, entry: AuditEntry) -> str:
        return f"{entry.when:%Y-%m-%d %H:%M:%S}"

    @admin.display(description="details")
    def in_short(self, entry: AuditEntry) -> str:
        return Truncator(entry.details[:200].replace("\n", " · ")).chars(140)

    @admin.action(description="Download as CSV")
    def download(self, request: HttpRequest, entries: QuerySet[AuditEntry]) -> StreamingHttpResponse:
        rows = ((when.isoformat(), *rest) for when, *rest in entries.values_list(*COLUMNS).iterator())
        return StreamingHttpResponse(
            write_spreadsheet(COLUMNS, rows), "text/csv; charset=utf-8", headers=attachment("audit-trail.csv")
        )
