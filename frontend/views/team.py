"""The Team page and what its buttons do, and the page of one's own work."""

from collections import defaultdict
from dataclasses import astuple
from datetime import date
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import BadRequest
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation.team import labellers, people_needed
from core.errors import BadInput
from frontend.forms.team import InvitationForm, TeamSettingsForm
from frontend.views.quality.selection import posted_ids
from frontend.views.quality.sheets import Column, Sheet
from pipeline import members, practice
from projects import invitations
from projects.access import Right, project_for
from projects.addresses import shareable
from projects.fingerprints import fingerprint, has_changed
from projects.models import Membership, Project, Role, lock_project
from quality.hours import Day, days_worked, month_after, month_before, month_named
from quality.own_accuracy import TASKS_AT_ONCE, own_accuracy
from quality.summaries import catch_up

HOURS_COLUMNS = (
    "Username",
    "Name",
    "Date",
    "Hours",
    "Hours on tasks",
    "Hours of practice",
    "Hours on the timeline",
)


@never_cache
def team(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    if request.method != "POST":
        form = TeamSettingsForm(instance=project)
    else:
        with transaction.atomic():
            lock_project(project.pk)
            # A form that is refused leaves its values on the row that it was given.
            form = TeamSettingsForm(request.POST, instance=Project.objects.get(pk=project.pk))
            if form.is_valid():
                form.instance.save(update_fields=form.changed_data)
                messages.success(request, "The settings are saved.")
                form.say_what_was_kept(request)
                return redirect(request.get_full_path())
    month = _month(request, project)
    days = days_worked(project, month)
    hours: dict[str, float] = defaultdict(float)
    for day in days:
        hours[day.username] += day.hours
    listed = list(project.members.select_related("user").order_by("role", "user__username"))
    standings = practice.standings(project, listed)
    aside = set(project.set_aside.values_list("user", flat=True))
    rows = [
        {
            "member": member,
            "standing": standings[member.user_id],
            "aside": member.user_id in aside,
            "hours": hours.pop(member.user.username, 0),
            "seen": fingerprint(_shown(member)),
        }
        for member in listed
    ]
    gold = practice.askable(project).count()
    length = practice.attempt_length(gold)
    invitation = request.session.pop(f"invitation {slug}", None)
    context = {
        "project": project,
        "rows": rows,
        "others": sorted(hours.items()),
        "admins": set(User.objects.filter(is_superuser=True).values_list("username", flat=True)),
        "roles": Role.choices,
        "team": labellers(project),
        "needed": people_needed(project),
        "form": form,
        "gold": gold,
        "length": length,
        "to_pass": practice.needed_to_pass(project, length),
        "invitation": invitation,
        "invitation_form": InvitationForm(initial={"role": invitation and invitation["role"]}),
        "invitations": invitations.open_invitations(project),
        "invitation_days": invitations.LIFE.days,
    }
    return render(request, "team/team.html", context | _hours(project, month, days))


@never_cache
def own_work(request: HttpRequest, slug: str) -> HttpResponse:
    project, user = project_for(request.user, slug, Right.LABEL), cast(User, request.user)
    month = _month(request, project)
    catch_up(project)
    context = {
        "project": project,
        "standing": practice.standings(project, list(project.members.filter(user=user))).get(user.pk),
        "accuracy": own_accuracy(project, user.pk),
        "tasks_at_once": TASKS_AT_ONCE,
    }
    days = days_worked(project, month, user.pk)
    return render(request, "team/own_work.html", context | _hours(project, month, days))


def _month(request: HttpRequest, project: Project) -> date:
    try:
        return month_named(project, request.GET.get("month", ""))
    except BadInput as error:
        messages.error(request, str(error))
        return month_named(project, "")


def _hours(project: Project, month: date, days: list[Day]) -> dict[str, Any]:
    later = month_after(month) if month < month_named(project, "") else None
    total = sum(day.hours for day in days)
    return {"month": month, "earlier": month_before(month), "later": later, "days": days, "total": total}


def hours_csv(project: Project, month: date) -> HttpResponse:
    rows = [(*row[:2], row[2].isoformat(), *row[3:]) for row in map(astuple, days_worked(project, month))]
    sheet = Sheet(f"hours-{month:%Y-%m}", "Hours", [Column(title) for title in HOURS_COLUMNS], rows)
    return sheet.download(project.slug)


def download_hours(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    try:
        return hours_csv(project, month_named(project, request.GET.get("month", "")))
    except BadInput as error:
        messages.error(request, str(error))
        return redirect("team", slug)


def _shown(member: Membership) -> tuple[str, str]:
    return member.role, "" if member.practice == Membership.Practice.WORKING else member.practice


@require_POST
def change_member(request: HttpRequest, slug: str, user_id: int) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    user = get_object_or_404(User, pk=user_id)
    try:
        with transaction.atomic():
            member = project.members.select_for_update().filter(user=user).first()
            if member is None:
                raise Http404("They are no longer in this project.")
            if has_changed(request, _shown(member)):
                raise BadInput(
                    f"{member.user}’s role or practice has changed since you opened the page. Look again."
                )
            messages.success(request, _change(request, project, member.user))
    except BadInput as error:
        messages.error(request, str(error))
    return redirect("team", slug)


def _change(request: HttpRequest, project: Project, user: User) -> str:
    """Says what it did."""
    if "remove" in request.POST:
        members.remove_member(project, user)
        return f"{user} is out of the project. Their answers and hours stay."
    if "let_through" in request.POST:
        members.set_practice(project, user, Membership.Practice.WAIVED)
        return f"{user} gets work without practice."
    if "practise" in request.POST:
        members.set_practice(project, user, Membership.Practice.DUE)
        return f"{user} gets no more work until they pass practice. Their earlier answers still count."
    if (role := request.POST.get("role")) not in Role.values:
        raise BadInput("Choose a role.")
    members.set_role(project, user, str(role))
    return f"{user}’s role is {role}."


@require_POST
def invite(request: HttpRequest, slug: str) -> HttpResponse:
    project, form = project_for(request.user, slug, Right.MANAGE), InvitationForm(request.POST)
    if not form.is_valid():
        raise BadRequest
    link = shareable(request, invitations.invite(project, **form.cleaned_data))
    request.session[f"invitation {slug}"] = form.cleaned_data | {"link": link}
    return redirect(reverse("team", args=[slug]) + "#invitations")


@require_POST
def withdraw(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    if invitations.open_invitations(project).filter(pk__in=posted_ids(request, "invitation")).delete()[0]:
        messages.success(request, "The invitation is withdrawn, and its link no longer works.")
    else:
        messages.warning(request, "That invitation had already been used or withdrawn, or had run out.")
    return redirect("team", slug)


@require_POST
def enlist(request: HttpRequest, slug: str) -> HttpResponse:
    """An admin joins the team, so that the queue counts on them."""
    members.set_role(project_for(request.user, slug, Right.MANAGE), cast(User, request.user), Role.REVIEWER)
    return redirect("team", slug)
