"""Making a project, and choosing its protocol and vocabulary."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from core.errors import BadInput
from core.subjects import PERSON
from detection.known_subjects import meaning
from detection.proposals import proposer_name
from frontend.forms.setup import GroupLimits, KindForm, ProjectForm, ProtocolForm, VocabularyForm
from movies.models import Split
from pipeline.project_settings import replace_vocabulary, save_settings, vocabulary_in_use
from projects.access import Right, project_for
from projects.fingerprints import fingerprint, has_changed
from projects.models import PRESETS
from projects.new_project import create_project

CHECK_GROUPS = "Check which groups are required and how many labels each allows, then go on."
PROTOCOL_CHANGED = "The protocol was changed to “{}” since this page opened. Continue to replace it."
VOCABULARY_CHANGED = "The vocabulary was changed since this page opened. Replacing it drops that change too."


def new_project(request: HttpRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied("Only admins may make projects.")
    sent = request.POST or None
    form, kind, protocol = ProjectForm(sent), KindForm(sent), ProtocolForm(sent)
    labels = VocabularyForm(sent, request.FILES or None)
    if all([form.is_valid(), kind.is_valid(), protocol.is_valid(), labels.is_valid()]):
        try:
            settings = form.cleaned_data | kind.chosen() | {"preset": protocol.chosen()}
            if settings["whole_scene"]:  # the field was out of sight
                del settings["subject"]
            project = create_project(form.free_slug(), labels.cleaned_data["labels"], **settings)
        except BadInput as error:
            labels.add_error("vocabulary", str(error))
        else:
            if project.subject != PERSON:
                messages.info(request, meaning(proposer_name(project), project.subject))
            return _onward(request, project.slug, labels)
    context = {"form": form, "kind": kind, "protocol": protocol, "labels": labels}
    return render(request, "setup/new_project.html", context)


def protocol(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    form = ProtocolForm(request.POST or None)
    before = {split: project.preset_for(split) for split in Split}
    if stale := has_changed(request, before):
        messages.error(request, PROTOCOL_CHANGED.format(project.protocol))
    if stale or not form.is_valid():
        context = {"project": project, "protocol": form, "seen": fingerprint(before)}
        return render(request, "setup/protocol.html", context)
    project.preset = form.chosen()
    project.train_preset = project.val_preset = project.test_preset = ""
    save_settings(project, {project: PRESETS})
    return redirect("project", slug)


def vocabulary(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE if request.method == "POST" else Right.VIEW)
    limits = GroupLimits(request.POST or None, queryset=project.groups.prefetch_related("labels"))
    if limits.is_bound and any(form.instance.pk is None for form in limits):
        messages.error(request, "The groups have changed since you opened this page. Set their limits again.")
        return redirect("vocabulary", slug)
    if limits.is_valid():
        save_settings(project, {form.instance: form.changed_data for form in limits})
        for form in limits:
            form.say_what_was_kept(request)
        return redirect("project", slug)
    replaceable = request.user.is_superuser and not vocabulary_in_use(project)
    context = {"project": project, "limits": limits, "replaceable": replaceable}
    return render(request, "setup/vocabulary.html", context)


def new_vocabulary(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    form = VocabularyForm(request.POST or None, request.FILES or None, initial={"vocabulary": "own"})
    labels = list(project.labels.values_list("pk", "name", "group", "definition", "shortcut", "retired"))
    shown = labels, list(project.groups.values_list("pk", "name", "required", "limit"))
    if has_changed(request, shown):
        messages.error(request, VOCABULARY_CHANGED)
    elif form.is_valid():
        try:
            replace_vocabulary(project, form.cleaned_data["labels"])
        except BadInput as error:
            form.add_error("vocabulary", str(error))
        else:
            return _onward(request, slug, form)
    context = {"project": project, "labels": form, "seen": fingerprint(shown)}
    return render(request, "setup/new_vocabulary.html", context)


def _onward(request: HttpRequest, slug: str, form: VocabularyForm) -> HttpResponse:
    if form.cleaned_data["vocabulary"] == "ava":
        return redirect("project", slug)
    messages.info(request, CHECK_GROUPS)
    return redirect("vocabulary", slug)
