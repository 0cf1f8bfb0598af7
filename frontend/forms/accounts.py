from typing import Any

from django import forms
from django.contrib.auth.forms import (
    AuthenticationForm,
    PasswordChangeForm,
    SetPasswordForm,
    UserCreationForm,
)
from django.contrib.auth.models import User

from core.names import name_key
from projects.accounts import account_named, namesakes
from projects.models import ApiToken


class BriefPasswordHelp(forms.BaseForm):
    """One line in place of Django's list of rules."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            if name.endswith("password1"):
                field.help_text = "At least 8 characters, and not a common one."
            elif name.endswith("password2"):
                field.label, field.help_text = "The same password again", ""


class SignInForm(AuthenticationForm):
    # Django's own field would change the name's Unicode form, which may be all that tells two accounts apart.
    username = forms.CharField(
        widget=forms.TextInput({"autofocus": True, "autocapitalize": "none", "autocomplete": "username"})
    )
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": "The name or the password is wrong, or an admin has shut this account.",
    }

    def clean_username(self) -> str:
        """The lockout counts by this, so every spelling of a name shares one count."""
        typed = self.cleaned_data["username"]
        user = account_named(typed)
        return user.username if user else name_key(typed)


class FreeName(forms.ModelForm):
    def clean_username(self) -> str:
        name = self.cleaned_data["username"]
        if name_key(name) != name_key(self.instance.username) and (taken := namesakes(name)):
            raise forms.ValidationError(f"An account called “{taken[0]}” already exists.")
        return name


class NewAccountForm(BriefPasswordHelp, FreeName, UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": "Letters, digits and @ . + - _"}


class ChangePasswordForm(BriefPasswordHelp, PasswordChangeForm):
    pass


class ResetPasswordForm(BriefPasswordHelp, SetPasswordForm):
    pass


class TokenForm(forms.ModelForm):
    class Meta:
        model = ApiToken
        fields = ["name"]
        labels = {"name": "What it is for"}
