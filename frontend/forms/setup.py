"""A new project's protocol, vocabulary and settings."""

from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django import forms
from django.conf import settings
from django.utils.text import slugify

from core.errors import BadInput
from formats.labelmap import MAX_MEGABYTES
from frontend.forms.concurrent_edits import MergingForm
from frontend.forms.subject import SubjectField
from projects.individuals import checked_names
from projects.models import LabelGroup, Preset, Project
from projects.new_project import labels_in
from projects.vocabulary import NewLabel, ava_labels

TOO_LARGE = f"A vocabulary may be at most {MAX_MEGABYTES} MB. Labelled boxes go under Import."
EXAMPLE = "[Pose]\nstand\nsit\nwalk\n\n[Hands]\ncarry a tray\nwash hands"


class KindForm(forms.Form):
    kind = forms.ChoiceField(
        label="What will you label?",
        choices=[
            ("boxes", "People or animals in boxes: Tercet finds and follows each one, and you check that"),
            ("scene", "The whole scene: no boxes, as for one animal, a room or a pair of hands"),
        ],
        initial="boxes",
        required=False,
        widget=forms.RadioSelect,
    )
    individuals = forms.CharField(
        label="To label several individuals separately, name them, one a line",
        required=False,
        widget=forms.Textarea({"rows": 3, "placeholder": "Mother\nPup"}),
        help_text="Leave it empty for one. You can add and rename them later.",
    )

    def clean_individuals(self) -> list[str]:
        """Names typed before boxes were chosen after all are out of sight, and mean nothing."""
        lines = (
            self.cleaned_data["individuals"].splitlines() if self.cleaned_data.get("kind") == "scene" else []
        )
        try:
            return checked_names(filter(str.strip, lines)) or []
        except BadInput as error:
            raise forms.ValidationError(str(error)) from error

    def chosen(self) -> dict[str, Any]:
        return {
            "whole_scene": self.cleaned_data["kind"] == "scene",
            "individuals": self.cleaned_data["individuals"],
        }


class ProtocolForm(forms.Form):
    working = forms.ChoiceField(
        label="Will you label alone, or with a team?",
        choices=[
            ("alone", "Alone: what you label is ground truth at once"),
            ("team", "With a team: people check each other's labels"),
        ],
        widget=forms.RadioSelect,
    )
    preset = forms.ChoiceField(
        label="How should the team work?",
        choices=[choice for choice in Preset.choices if choice[0] != Preset.SOLO],
        initial=Preset.STANDARD,
        required=False,
        widget=forms.RadioSelect,
        help_text="Standard and Paper need three people. Lean works with two.",
    )

    def chosen(self) -> str:
        if self.cleaned_data["working"] == "alone":
            return Preset.SOLO
        return self.cleaned_data["preset"] or Preset.STANDARD


class VocabularyForm(forms.Form):
    vocabulary = forms.ChoiceField(
        label="Which actions will you label?",
        choices=[("ava", "AVA's 80: poses, and interactions with objects and people"), ("own", "My own")],
        initial="ava",
        widget=forms.RadioSelect,
    )
    pasted = forms.CharField(
        label="One action a line, under [group] headings if you like",
        required=False,
        widget=forms.Textarea({"rows": 8, "placeholder": EXAMPLE}),
        help_text="Next you choose which groups are required, and how many labels each allows.",
    )
    file = forms.FileField(
        label="Or a file",
        widget=forms.FileInput({"data-most-bytes": MAX_MEGABYTES * 2**20, "data-too-large": TOO_LARGE}),
        required=False,
        help_text=f"A list like that, a CSV (name, group, id) or a label map, up to {MAX_MEGABYTES} MB.",
    )

    def clean(self) -> None:
        if self.errors:
            return
        try:
            own = self.cleaned_data["vocabulary"] == "own"
            self.cleaned_data["labels"] = self._own_labels() if own else ava_labels()
        except BadInput as error:
            self.add_error("file" if self.cleaned_data["file"] else "pasted", str(error))

    def _own_labels(self) -> list[NewLabel]:
        file, pasted = self.cleaned_data["file"], self.cleaned_data["pasted"]
        if bool(file) == bool(pasted):
            raise BadInput("Either write the actions here or choose a file.")
        with TemporaryDirectory() as folder:
            # In a spreadsheet's one column, a first line such as "label" is its heading.
            suffix = ".csv" if file and file.name.lower().endswith(".csv") else ""
            path = Path(folder, f"The file{suffix}" if file else "The list")
            with path.open("wb") as copy:
                copy.writelines(file.chunks() if file else [pasted.encode()])
            return labels_in(path)


class ProjectForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ["name", "interval_ms", "segment_ms", "subject", "train_preset", "val_preset", "test_preset"]
        widgets = {"name": forms.TextInput({"autofocus": True})}
        help_texts = {
            "interval_ms": "How often a moment is labelled. 1000 is once a second, as in AVA.",
            "segment_ms": "The clip shown around each keyframe.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["subject"] = SubjectField(
            settings.PROPOSER, label="Subject class: what the boxes go around"
        )
        for field in self.fields.values():
            if isinstance(field, forms.ChoiceField):
                field.choices = [("", "The same as the project"), *Preset.choices]

    def free_slug(self) -> str:
        stem = slugify(self.cleaned_data["name"])[:40].strip("-") or "project"
        slugs = chain([stem], (f"{stem}-{copy}" for copy in count(2)))
        return next(slug for slug in slugs if not Project.objects.filter(slug=slug).exists())


GroupLimits = forms.modelformset_factory(
    LabelGroup, MergingForm, fields=["required", "limit"], extra=0, edit_only=True
)
