"""The benchmark of every command and route is too slow to run here. These hold what it says it missed."""

from benchmarks.doors.commands import commands_not_timed
from benchmarks.doors.reads import routes_not_timed
from benchmarks.doors.report import ranked, table
from benchmarks.doors.timings import PAGE_LIMIT, Timing, Timings
from benchmarks.doors.visitor import Forms, Visits, route_of


def test_a_command_counts_as_timed_only_once_it_has_done_its_work():
    missed = commands_not_timed(["tercet status", "tercet backup --help", "tercet release list --project a"])

    assert {"tercet backup", "tercet release freeze", "tercet train"} <= missed.keys()
    assert not {"tercet status", "tercet release list"} & missed.keys()


def test_routes_methods_and_forms_that_nothing_reached_are_listed():
    releases, account = route_of("/api/projects/lab/releases"), route_of("/account/")
    (action,) = Forms(b'<form method="post" action="/account/"><button></form><form><button></form>').actions

    missed = routes_not_timed(Visits({("GET", releases), ("GET", account)}, {("POST", route_of(action))}))

    assert {f"POST /{releases}", "POST /account/", "/healthz"} <= missed.keys()
    assert not {f"/{releases}", f"GET /{releases}", "/account/"} & missed.keys()
    assert missed["/admin/jobs/job/add/"] == "it admits nobody"


def test_doors_are_ranked_by_the_large_projects_cpu_time_over_the_baseline():
    usual = Timings({"steady": Timing(1, 0.4, 3, PAGE_LIMIT), "growing": Timing(1, 0.1, 3, PAGE_LIMIT)})
    large = Timings({"steady": Timing(9, 0.4, 3, PAGE_LIMIT), "growing": Timing(2, 1.0, 30, PAGE_LIMIT)})

    _, _, first, _ = table(ranked(usual, large))

    assert (
        first == "| `growing` | 1.00 → 2.00 | 0.10 → 1.00 | 3 → 30 | 10.0× | limit for a page, 0.50 s | 2.0 |"
    )
