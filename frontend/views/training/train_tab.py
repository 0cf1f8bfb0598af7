"""The Train tab: the project's runs, and the form that starts one."""

from itertools import count
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from core.errors import BadInput
from frontend.views.releases import PAGE_SIZE
from frontend.views.training.forms import TrainForm, receipt_for
from pipeline.recount import refuse_long_recount
from projects.access import Right, project_for, rights_in
from projects.models import Project
from releases.freeze import freeze_now
from releases.models import Release
from training.actions.checks import Findings, examine
from training.models import Run
from training.runs.states import ACTIVE, runs_of
from training.tasks import start_run


def train(request: HttpRequest, slug: str, run_id: int | None = None) -> HttpResponse:
    """With a run, the form begins as that run's."""
    sent = request.method == "POST"
    project = project_for(request.user, slug, Right.MANAGE if sent else Right.RESEARCH)
    like = None if run_id is None else get_object_or_404(runs_of(project), pk=run_id)
    form = TrainForm(project, request.POST if sent else None, like)
    if "release" in request.GET:
        form.initial["release"] = request.GET["release"]
    context: dict[str, Any] = {}
    if sent:
        run = form.planned()
        context = _checked(form, run)
        findings = context["findings"]
        if run and not findings.errors and context["receipt"] in ("", request.POST.get("receipt")):
            try:
                run.release = run.release or _freeze(project)
                start_run(run, anyway=True)
                return redirect("run", slug, run.pk)
            except BadInput as error:
                findings.errors.append(str(error))
    page = Paginator(runs_of(project).defer("log", "curves"), PAGE_SIZE).get_page(request.GET.get("page"))
    context |= {
        "project": project,
        "form": form,
        "page": page,
        "active": any(run.state in ACTIVE for run in page),
        "may_manage": Right.MANAGE in rights_in(request.user, project),
    }
    return render(request, "training/runs.html", context)


def _freeze(project: Project) -> Release:
    """A run can be repeated only on a release, so one who chose none gets one, named after the date."""
    day = f"labels-{timezone.localdate()}"
    taken = {name.lower() for name in project.releases.values_list("name", flat=True)}
    names = (f"{day}-{number}" if number > 1 else day for number in count(1))
    return freeze_now(project, next(name for name in names if name not in taken))


def check(request: HttpRequest, slug: str) -> HttpResponse:
    """The end of the form, which the page asks for again whenever a field changes."""
    form = TrainForm(project_for(request.user, slug, Right.MANAGE), request.GET)
    return render(request, "training/_findings.html", _checked(form, form.planned()))


def _checked(form: TrainForm, run: Run | None) -> dict[str, Any]:
    try:
        if run and run.release is None:
            refuse_long_recount(run.project)
        findings = examine(run, as_it_stands=True) if run else Findings(form.complaints())
    except BadInput as error:
        findings = Findings([str(error)])
    return {"findings": findings, "receipt": receipt_for(findings)}
