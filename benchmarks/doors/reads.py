"""Opens every address that the access tests know of, and finds the routes that nothing timed."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from django.urls import URLPattern, URLResolver, get_resolver

from benchmarks.doors.floors import Floors
from benchmarks.doors.lab import RELEASE, Lab
from benchmarks.doors.timings import PAGE_LIMIT
from benchmarks.doors.visitor import Visitor, Visits, route_of
from consensus.models import Truth
from evaluation.models import Mistake
from frontend.views.quality.bars import CHARTS
from frontend.views.quality.dashboard import SHEETS
from jobs.models import Job
from pipeline.models import Upload
from projects.invitations import invite
from projects.models import AuditEntry, Invitation
from projects.passwords import reset_link
from projects.tokens import create_api_token
from tests.security.expectations import EXPECTED

PAGES, API = "/p/{slug}", "/api/projects/{slug}"
OPENINGS = 2  # the last counts, since the first may import a library
STATISTICS = [f"{PAGES}/statistics/", f"{PAGES}/statistics/?release={{release}}"]
# The same routes as in EXPECTED, doing other work.
VARIANTS = [
    f"{PAGES}/?q=simulated",
    f"{PAGES}/browse/?label={{action}}",
    f"{PAGES}/movies/{{long_movie}}/",
    f"{PAGES}/train/check/?release={{release}}&recipe=frozen",
    f"{PAGES}/export/releases/{{release}}/changes/?release=v2",
    f"{API}/exports/ava.zip?release={{release}}",
    *(f"{PAGES}/quality/{name}.csv" for name in SHEETS),
    *(f"{PAGES}/quality/{name}.svg" for name in CHARTS),
]
DOWNLOADS = ("/export/download", "/exports/ava.zip")


def names_in(lab: Lab) -> dict[str, Any]:
    """What the addresses are made of."""
    project, member = lab.project, lab.project.members.earliest("pk")
    label = Truth.objects.earliest("pk").label
    create_api_token(lab.admin, "script")
    return {
        "slug": project.slug,
        "project": project.pk,
        "movie": lab.filmed.pk,
        "long_movie": project.movies.earliest("pk").pk,
        "author": member.user_id,
        "member": member.pk,
        "token": lab.admin.api_tokens.get().pk,
        "join": invite(project, "annotator"),
        "invitation": Invitation.objects.latest("pk").pk,
        "reset": reset_link(member.user),
        "label": label.pk,
        "action": label.number,
        "group": project.groups.create(name="Spare").pk,
        "release": RELEASE,
        "upload": Upload.objects.create(project=project, user=lab.admin, file_name="a.mp4", size=1).pk,
        "import": project.imports.create(file_names=["a.csv"]).pk,
        "score": project.scores.get().pk,
        "mistake": Mistake.objects.earliest("pk").pk,
        "job": Job.objects.earliest("pk").pk,
        "entry": AuditEntry.objects.earliest("pk").pk,
        "run": project.runs.get().pk,
        "prediction": project.runs.get().predictions.get().pk,
        "linker_run": project.runs.create(kind="linker").pk,
    }


def time_reads(visitor: Visitor, floors: Floors, work: Callable[[], None]) -> None:
    """The statistics are asked for first, so that their pages have figures to show."""
    for address in STATISTICS:
        visitor.get(address)
    work()
    known = [address for address, allowed in EXPECTED.items() if "admin" in allowed.get("GET", ())]
    for address in dict.fromkeys([*known, *STATISTICS, *VARIANTS]):
        is_download = any(part in address for part in DOWNLOADS)
        try:
            for _ in range(1 if is_download else OPENINGS):
                visitor.get(address, PAGE_LIMIT.plus(floors.truth) if is_download else PAGE_LIMIT)
        except KeyError as name:
            visitor.timings.not_timed[f"GET {address}"] = f"names_in has no {name}"


def routes_not_timed(visits: Visits) -> dict[str, str]:
    """An API route's methods come from its view, and a page's from the forms that lead to it."""
    visited, missed = {route for _, route in visits.made}, {}
    shut = (address for address, allowed in EXPECTED.items() if not any(allowed.values()))
    closed = {route_of(address.format_map(defaultdict(int))) for address in shut}
    for route, view in _routes(get_resolver().url_patterns):
        if route not in visited:
            missed[f"/{route}"] = "it admits nobody" if route in closed else "no step goes there"
        elif api := getattr(view, "cls", None):
            methods = {method for method in api().allowed_methods if method not in ("HEAD", "OPTIONS")}
            visits.offered |= {(method, route) for method in methods}
    unsent = sorted(visits.offered - visits.made)
    return missed | {f"{method} /{route}": "no step sends it" for method, route in unsent if route in visited}


def _routes(patterns: list[URLPattern | URLResolver], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for entry in patterns:
        route = prefix + str(entry.pattern).removeprefix("^")
        if isinstance(entry, URLResolver):
            yield from _routes(entry.url_patterns, route)
        else:
            yield route, entry.callback
