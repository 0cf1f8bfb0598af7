from typing import Any

from django import forms
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User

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


class NewAccountForm(BriefPasswordHelp, UserCreationForm):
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
