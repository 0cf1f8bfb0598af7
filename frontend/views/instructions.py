"""Writing the project's guide, and a label's definition and examples."""

from django.contrib import messages
from django.db import transaction
from django.db.models import Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.examples import MOST_EXAMPLES, add_example, is_gold, possible_examples
from core.errors import BadInput
from detection.models import Box
from frontend.cards import cards_for
from frontend.forms.team import DefinitionForm, GuideForm
from frontend.views.quality.selection import posted_ids
from movies.models import Keyframe
from projects.access import Right, project_for
from projects.models import Label, lock_project

SUGGESTED = 8
SEARCHED = 2000  # boxes, for that many different people


def guide(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    if request.method != "POST":
        return render(request, "setup/guide.html", {"project": project, "form": GuideForm(instance=project)})
    with transaction.atomic():
        lock_project(project.pk)
        project.refresh_from_db()
        form = GuideForm(request.POST, instance=project)
        if not form.is_valid():
            return render(request, "setup/guide.html", {"project": project, "form": form})
        project.save(update_fields=form.changed_data)
    messages.success(request, "The guide is saved." if form.changed_data else "You had changed nothing.")
    return redirect("vocabulary", slug)


def label_page(request: HttpRequest, slug: str, label_id: int) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    # By its id, since a vocabulary that has been replaced uses the same numbers again.
    label = get_object_or_404(project.labels, pk=label_id)
    following = project.labels.filter(number__gt=label.number, retired=None).first()
    if request.method != "POST":
        form = DefinitionForm(instance=label)
    else:
        with transaction.atomic():
            lock_project(project.pk)
            label = get_object_or_404(project.labels, pk=label_id)  # as it is under the lock
            form = DefinitionForm(request.POST, instance=label)
            if form.is_valid():
                label.save(update_fields=form.changed_data)
                form.say_what_was_kept(request)
                if form.changed_data:
                    messages.success(request, f"The definition of “{label}” is saved.")
                if "add" in request.POST or "remove" in request.POST:
                    _change_examples(request, label)
                    return redirect(request.path)
                if following and "next" in request.POST:
                    return redirect("label-instructions", slug, following.pk)
                return redirect("vocabulary", slug)
    context = {"project": project, "label": label, "form": form, "following": following}
    return render(request, "setup/label.html", context | _examples(label))


def _change_examples(request: HttpRequest, label: Label) -> None:
    label.examples.filter(box__in=posted_ids(request, "remove")).delete()
    try:
        for box_id in posted_ids(request, "add"):
            add_example(label, box_id)
    except BadInput as error:
        messages.error(request, str(error))


def _examples(label: Label) -> dict[str, object]:
    possible, chosen = possible_examples(label), label.examples.values("box")
    viewable = Box.objects.filter(pk__in=chosen, keyframe__status=Keyframe.Status.OPEN)
    examples = list(viewable.select_related("movie", "keyframe").order_by("pk"))
    gold = set(viewable.filter(is_gold()).values_list("pk", flat=True))
    shown = set(possible.filter(pk__in=chosen).values_list("pk", flat=True))
    free = possible.exclude(pk__in=chosen).values("pk")[:SEARCHED]
    people = Box.objects.filter(pk__in=free).values("movie", "person").annotate(first=Min("pk"))
    others = list(possible.filter(pk__in=[row["first"] for row in people[:SUGGESTED]]).order_by("pk"))
    return {
        "examples": [
            (b.pk, card, b.pk in shown) for b, card in zip(examples, cards_for(examples), strict=True)
        ],
        "gold": gold,
        "others": [(box.pk, card) for box, card in zip(others, cards_for(others), strict=True)],
        "most": MOST_EXAMPLES,
    }
