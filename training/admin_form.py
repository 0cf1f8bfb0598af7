"""The Django admin's form for a run of any kind."""

import json
from typing import Any

from django import forms
from django.utils.html import format_html_join

from core.errors import BadInput
from releases.models import Release
from training.actions.checks import examine
from training.actions.recipes import DEFAULT_RECIPE, RECIPES
from training.models import Run
from training.runs.lifecycle import TRAINERS, check_run
from training.runs.settings import completed

FOR_ACTIONS = "For an action model."
SETTINGS = {name: recipe.settings for name, recipe in RECIPES.items()}
SETTINGS |= {kind: trainer.settings for kind, trainer in TRAINERS.items()}


class ReleaseField(forms.ModelChoiceField):
    def label_from_instance(self, release: Any) -> str:
        return f"{release.project}: {release}"


class RunForm(forms.ModelForm):
    ORDER = ("project", "kind", "release", "recipe", "settings", "seed", "despite_warnings")

    release = ReleaseField(
        Release.objects.frozen().select_related("project").defer("summary"),
        required=False,
        empty_label="The project's latest",
        help_text=FOR_ACTIONS,
    )
    recipe = forms.ChoiceField(
        choices=lambda: [(name, f"{recipe.title} ({name})") for name, recipe in RECIPES.items()],
        required=False,
        help_text=f"{FOR_ACTIONS} The project's Train tab explains each recipe and its settings.",
    )
    settings = forms.JSONField(
        required=False,
        initial=dict,
        widget=forms.TextInput(attrs={"size": 60}),
        help_text=format_html_join(
            "",
            "<p>Defaults for {}: <code>{}</code></p>",
            [(name, json.dumps(completed(settings, {}))) for name, settings in SETTINGS.items() if settings],
        ),
    )
    despite_warnings = forms.BooleanField(label="Start despite warnings", required=False)

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if self.errors:
            return values
        values["settings"] = values["settings"] or {}
        values["recipe"] = values["recipe"] or DEFAULT_RECIPE
        values["release"] = values["release"] or values["project"].releases.frozen().first()
        run = Run(**{name: value for name, value in values.items() if name != "despite_warnings"})
        if run.kind == Run.Kind.ACTIONS:
            _check_actions(run, values["despite_warnings"])
            return values
        try:
            check_run(run)
        except BadInput as error:
            raise forms.ValidationError(str(error)) from error
        return values


def _check_actions(run: Run, despite_warnings: bool) -> None:
    findings = examine(run)
    if findings.errors:
        raise forms.ValidationError(" ".join(findings.errors))
    if (findings.warnings or findings.too_long) and not despite_warnings:
        advice = "To go ahead, tick “Start despite warnings”."
        raise forms.ValidationError([*findings.warnings, findings.estimate, advice])
