"""Signing in, passwords and API tokens."""

from typing import Any, cast

from django.contrib import messages
from django.contrib.auth import views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse, reverse_lazy
from django.utils.http import urlsafe_base64_encode
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from frontend.forms.accounts import ChangePasswordForm, ResetPasswordForm, SignInForm, TokenForm
from projects.addresses import shareable
from projects.passwords import ResetTokens, finish_reset
from projects.tokens import API_TOKEN_LIFE, create_api_token

PASSWORD_BACKEND = "django.contrib.auth.backends.ModelBackend"


class SignIn(views.LoginView):
    form_class = SignInForm
    template_name = "account/login.html"


@login_not_required
def admin_login(request: HttpRequest) -> HttpResponse:
    """Stands in for the Django admin's own sign-in page."""
    if not request.user.is_authenticated:
        return views.redirect_to_login(request.GET.get("next", reverse("admin:index")))
    if not request.user.is_staff:
        raise PermissionDenied("Only admins may open the admin.")
    return redirect("admin:index")


@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = TokenForm(request.POST or None)
    if form.is_valid():
        request.session["new_token"] = create_api_token(user, form.cleaned_data["name"])
        return redirect("account")
    context = {
        "form": form,
        "tokens": user.api_tokens.order_by("-pk"),
        "new_token": request.session.pop("new_token", None),
        "token_days": API_TOKEN_LIFE.days,
        "api": shareable(request, "/api/projects"),
    }
    return render(request, "account/account.html", context)


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(cast(User, request.user).api_tokens, pk=token_id)
    token.delete()
    messages.success(request, f"The token “{token.name}” no longer works.")
    return redirect("account")


class ChangePassword(SuccessMessageMixin, views.PasswordChangeView):
    form_class = ChangePasswordForm
    template_name = "account/password.html"
    success_url = reverse_lazy("account")
    success_message = "Your password has been changed."


def reset_link(user: User, shown_to: User | None = None) -> str:
    """The link's path. It stops working once the password changes or its owner signs in."""
    who = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("reset", args=[who, ResetTokens(shown_to).make_token(user)])


class ResetPassword(SuccessMessageMixin, views.PasswordResetConfirmView):
    form_class = ResetPasswordForm
    template_name = "account/password.html"
    success_url = reverse_lazy("login")
    success_message = "Your password has been changed. Sign in with it."
    token_generator = ResetTokens()

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        if finish_reset(form.user):
            messages.info(self.request, "Your API tokens no longer work. Make new ones on your account page.")
        return response
