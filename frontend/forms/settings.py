"""A project's settings and a label's, for the site's pages and the admin alike."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest

from core.errors import BadInput
from detection.known_subjects import meaning
from detection.proposals import proposer_name
from frontend.forms.concurrent_edits import MergingForm
from frontend.forms.subject import SubjectField
from pipeline.label_changes import clashes, save_label
from pipeline.project_settings import save_settings
from projects.models import PRESETS, Label, LabelGroup, Preset, Project
from training.proposer.names import check_chosen_proposer

NEW_PRESET = "Changing a preset recounts the answers already given, and loses none."


class ProposerForm(MergingForm):
    """For a form of a project that has its `proposer`."""

    def clean_proposer(self) -> str:
        """One that was chosen earlier and has gone must not hold up a change to something else."""
        name = self.cleaned_data["proposer"]
        if not name or "proposer" not in self.changed_data:
            return name
        try:
            check_chosen_proposer(name)
        except BadInput as error:
            raise forms.ValidationError(str(error)) from error
        return name

    def store(self, request: HttpRequest) -> None:
        project = self.instance
        save_settings(project, {project: self.changed_data})
        if "proposer" in self.changed_data:
            Project.objects.filter(pk=project.pk).update(proposer_note="")
        if {"subject", "proposer"}.intersection(self.changed_data):
            project.refresh_from_db()
            messages.info(request, meaning(proposer_name(project), project.subject))


class SceneSettingsForm(ProposerForm):
    """What every project has. A whole-scene one has no more."""

    class Meta:
        model = Project
        fields = ["name", *PRESETS, "gold_share", "interval_ms", "segment_ms"]
        help_texts = {
            "preset": NEW_PRESET,
            "gold_share": "From 0 to 1. The share of tasks that are gold questions, once there are some.",
            "interval_ms": "How often a moment is labelled. Applies to movies added from now on.",
            "segment_ms": "The clip shown around each keyframe. Applies to movies added from now on.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in PRESETS[1:]:
            self.fields[name].choices = [("", "The project’s"), *Preset.choices]  # type: ignore[attr-defined]


class SettingsForm(SceneSettingsForm):
    subject = SubjectField("", label="Subject class")

    class Meta(SceneSettingsForm.Meta):
        fields = [*SceneSettingsForm.Meta.fields, "subject", "proposer"]
        labels = {"proposer": "Model"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["subject"].widget.proposer = proposer_name(self.instance)


class LabelForm(MergingForm):
    group = forms.ModelChoiceField(LabelGroup.objects.none(), empty_label=None)
    is_retired = forms.BooleanField(
        label="Retired",
        required=False,
        help_text="Annotators can no longer choose it. Answers that name it are kept.",
    )

    class Meta:
        model = Label
        fields = ["name", "group", "shortcut"]
        help_texts = {
            "name": "Earlier answers follow a new name, so use a new label for a new meaning.",
            "definition": "Annotators see it in the workspace.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if label := kwargs.get("instance"):
            kwargs["initial"] = {"is_retired": label.retired is not None}
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.fields["group"].queryset = self.instance.project.groups.all()  # type: ignore[attr-defined]

    def clean(self) -> None:
        """The project is not on the form, so Django skips the constraints that name it."""
        if self.errors:
            return
        sent = self.cleaned_data
        name = sent["name"] if "name" in self.changed_data else None
        for field, clash in clashes(sent["group"].project, self.instance, name, sent["shortcut"]).items():
            self.add_error(field, clash)

    def store(self, request: HttpRequest) -> None:
        save_label(self.instance, set(self.changed_data) - {"is_retired"}, self.cleaned_data["is_retired"])
