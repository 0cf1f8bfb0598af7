"""The guide, a label's definition, and a team's settings."""

from typing import Any

from django import forms

from frontend.forms.concurrent_edits import MergingForm
from projects.invitations import ADMIN
from projects.models import Label, Project, Role, time_zones

INVITABLE = {
    Role.ANNOTATOR.value: "Annotator: labels",
    Role.REVIEWER.value: "Reviewer: labels and settles disputes",
    Role.RESEARCHER.value: "Researcher: exports and evaluates",
    ADMIN: "Admin: manages every project",
}


class Prose(forms.CharField):
    """A browser sends each line end as two characters, though it counted one against the limit."""

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


class GuideForm(MergingForm):
    class Meta:
        model = Project
        fields = ["guide"]
        field_classes = {"guide": Prose}
        labels = {"guide": "What annotators should know"}
        help_texts = {"guide": "Plain text. Say what the study is for, and how to decide the hard cases."}
        widgets = {"guide": forms.Textarea({"rows": 12})}


class DefinitionForm(MergingForm):
    class Meta:
        model = Label
        fields = ["definition"]
        field_classes = {"definition": Prose}
        help_texts = {"definition": "Plain text. Say where it starts and stops, and what does not count."}
        widgets = {"definition": forms.Textarea({"rows": 4, "autofocus": True})}


class TeamSettingsForm(MergingForm):
    time_zone = forms.ChoiceField(choices=lambda: [(name, name) for name in time_zones()])

    class Meta:
        model = Project
        fields = ["practice", "pass_mark", "time_zone"]
        labels = {"practice": "Newcomers practise first", "pass_mark": "Pass mark, %"}
        help_texts = dict.fromkeys(fields, "")


class InvitationForm(forms.Form):
    name = forms.CharField(label="Whom it is for", max_length=100, required=False)
    role = forms.ChoiceField(choices=INVITABLE)
