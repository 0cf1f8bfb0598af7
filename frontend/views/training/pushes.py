"""The page of outside models: pushing a file of detections, and deleting one."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from core.errors import BadInput
from frontend.views.quality.selection import posted_ids
from projects.access import Right, project_for, rights_in
from training.models import Prediction, Push
from training.pushed.tasks import pushes_of, start_push

LISTED_MOVIES = 5


class PushForm(forms.ModelForm):
    file = forms.FileField()

    class Meta:
        model = Push
        fields = ["name", "file", "threshold", "movie", "add"]
        widgets = {"threshold": forms.NumberInput({"min": 0.01, "max": 1, "step": 0.01})}


def pushes(request: HttpRequest, slug: str) -> HttpResponse:
    sent = request.method == "POST"
    project = project_for(request.user, slug, Right.MANAGE if sent else Right.RESEARCH)
    if "delete" in request.POST:
        if push := project.pushes.filter(pk__in=posted_ids(request, "delete")).first():
            push.delete()
            messages.success(request, f"Deleted “{push}”, with its detections.")
        else:
            messages.warning(request, "That push had already been deleted or replaced, so nothing changed.")
        return redirect("pushes", slug)
    form = PushForm(request.POST, request.FILES) if sent else PushForm()
    if form.is_valid():
        try:
            start_push(project, **form.cleaned_data)
            return redirect("pushes", slug)
        except BadInput as error:
            form.add_error(None, str(error))
    shown = Prediction.objects.exclude(finished=None).select_related("movie").order_by("movie__name")
    listed = [(push, shown.filter(push=push)[:LISTED_MOVIES]) for push in pushes_of(project)]
    context = {
        "project": project,
        "form": form,
        "pushes": listed,
        "active": any(push.state == "reading" for push, _ in listed),
        "may_manage": Right.MANAGE in rights_in(request.user, project),
    }
    return render(request, "training/pushes.html", context)
