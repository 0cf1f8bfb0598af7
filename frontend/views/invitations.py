from contextlib import nullcontext
from typing import cast

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from annotation.queue.leases import release_for_lost_rights
from core.errors import BadInput
from db.locks import site_lock
from frontend.forms.accounts import NewAccountForm
from frontend.views.accounts import PASSWORD_BACKEND
from projects import invitations
from projects.access import RIGHTS, Right, rights_in
from projects.models import Invitation, Project
from projects.new_project import DEFAULT


@login_not_required
@never_cache
@sensitive_post_parameters()
def join(request: HttpRequest, secret: str) -> HttpResponse:
    # One at a time, or two visitors could take the same name at once.
    with site_lock("join") if request.method == "POST" else nullcontext():
        return _join(request, secret)


def _join(request: HttpRequest, secret: str) -> HttpResponse:
    first = not User.objects.exists()
    invitation = invitations.find(secret)
    if invitation is None:
        return _spent(request, first)
    visitor = request.user if request.user.is_authenticated else None
    needless = visitor and _has_it_all(cast(User, visitor), invitation)
    role, lost = _at_stake(cast(User, visitor), invitation) if visitor else ("", [])
    unaware = lost and request.POST.get("give_up") != role
    form = NewAccountForm(request.POST or None)
    if request.method != "POST" or needless or unaware or not (visitor or form.is_valid()):
        context = {"invitation": invitation, "form": form, "first": first, "needless": needless}
        return render(request, "account/join.html", context | {"role": role, "lost": lost})

    user = cast(User, visitor or form.save(commit=False))
    try:
        invitations.accept(invitation, user)
    except BadInput:
        return _spent(request, first)
    if visitor:
        release_for_lost_rights(user)  # their role may have changed
    else:
        login(request, user, PASSWORD_BACKEND)
    if invitation.project:
        return redirect("project", invitation.project.slug)
    if first and Project.objects.filter(slug=DEFAULT).exists():
        return redirect("protocol", DEFAULT)
    return redirect("home")


def _has_it_all(user: User, invitation: Invitation) -> bool:
    """An admin who opens a link to check it must not use it up."""
    if invitation.project is None:
        return user.is_superuser
    offered: set[Right] = RIGHTS[invitation.role]
    return offered <= rights_in(user, invitation.project)


def _at_stake(user: User, invitation: Invitation) -> tuple[str, list[str]]:
    """Their role in the project, and what it allows that the invitation's does not. A member has one role."""
    member = user.memberships.filter(project=invitation.project).first()
    if member is None:
        return "", []
    return member.role, sorted(right.value for right in RIGHTS[member.role] - RIGHTS[invitation.role])


def _spent(request: HttpRequest, first: bool) -> HttpResponse:
    return render(request, "account/spent_link.html", {"first": first}, status=410)
