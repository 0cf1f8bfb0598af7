"""A project's everyday settings, and a label's."""

from copy import copy

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from core.errors import BadInput
from frontend.forms.settings import LabelForm, SceneSettingsForm, SettingsForm
from projects.access import Right, project_for


def general(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    kind = SceneSettingsForm if project.whole_scene else SettingsForm
    form = kind(request.POST or None, instance=copy(project))  # a refused form still changes its instance
    if _saved(request, form, "The settings are saved."):
        return redirect("settings", slug)
    return render(request, "setup/settings.html", {"project": project, "form": form})


def edit_label(request: HttpRequest, slug: str, label_id: int) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    label = get_object_or_404(project.labels, pk=label_id)
    form = LabelForm(request.POST or None, instance=copy(label))
    if _saved(request, form, "The label is saved."):
        return redirect("vocabulary", slug)
    return render(request, "setup/edit_label.html", {"project": project, "label": label, "form": form})


def _saved(request: HttpRequest, form: SceneSettingsForm | LabelForm, news: str) -> bool:
    if not form.is_valid():
        return False
    try:
        form.store(request)
    except BadInput as error:
        form.add_error(None, str(error))
        return False
    messages.success(request, news if form.changed_data else "You had changed nothing.")
    form.say_what_was_kept(request)
    return True
