"""Whom a project labels: people in boxes, or the whole scene and its individuals."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from core.errors import BadInput
from core.subjects import noun_for
from frontend.forms.setup import KindForm
from pipeline import individuals
from projects.access import Right, project_for
from projects.fingerprints import fingerprint, has_changed
from projects.individuals import LONGEST_NAME
from projects.models import Project, lock_project

CHANGED = "Someone changed this since the page opened. It now shows what they chose."


def individuals_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    refusal, typed = "", QueryDict()
    if request.method == "POST":
        try:
            with transaction.atomic():
                lock_project(project.pk)
                project.refresh_from_db()
                if has_changed(request, _shown(project)):
                    raise BadInput(CHANGED)
                typed = request.POST
                messages.success(request, _act(project, typed))
            return redirect("individuals", slug)
        except BadInput as error:
            refusal = str(error)
            project.refresh_from_db()
    context = {
        "project": project,
        "refusal": refusal,
        "seen": fingerprint(_shown(project)),
        "names": typed.getlist("name") or project.individuals or [""],
        "new": typed.get("new", ""),
        "longest": LONGEST_NAME,
        "started": individuals.started_movies(project).count(),
        "removable": project.whole_scene and individuals.last_is_removable(project),
        "fixed": individuals.why_kind_is_fixed(project),
        "kind": KindForm(initial={"kind": "scene" if project.whole_scene else "boxes"} | typed.dict()),
    }
    return render(request, "setup/individuals.html", context)


def _shown(project: Project) -> object:
    return project.whole_scene, project.individuals


def _act(project: Project, sent: QueryDict) -> str:
    """Does what the form asks, and says so."""
    if "kind" in sent:
        form = KindForm(sent)
        if not form.is_valid():
            raise BadInput(" ".join(str(error) for errors in form.errors.values() for error in errors))
        if (chosen := form.chosen())["whole_scene"] == project.whole_scene:
            return "Nothing had changed."
        individuals.set_kind(project, **chosen)
        boxed = f"{noun_for(project.subject).many} in boxes"
        return f"{project} now labels {'whole scenes' if project.whole_scene else boxed}."
    if "remove" in sent:
        individuals.remove_last_individual(project)
        return "Removed."
    names, new = sent.getlist("name"), str(sent.get("new", "")).strip()
    if project.individuals or new or any(map(str.strip, names)):
        if new and not project.individuals and not any(map(str.strip, names)):
            raise BadInput("Name the individual who is already there before you add another.")
        individuals.rename_individuals(project, names)
    if new:
        individuals.add_individual(project, new, everywhere="everywhere" in sent)
    return f"Added “{new}”." if new else "Saved."
