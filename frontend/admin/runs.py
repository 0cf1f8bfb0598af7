import json
from collections.abc import Callable, Sequence
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html_join

from core.errors import BadInput
from frontend.admin.base import ProjectItemField, WatchedList
from jobs.models import Job
from releases.models import Release
from training.actions.checks import examine
from training.actions.recipes import DEFAULT_RECIPE, RECIPES
from training.models import Run
from training.runs.lifecycle import check_run, in_use, switch_to
from training.runs.settings import completed
from training.runs.trainers import TRAINERS
from training.tasks import cancel_run, resume_run, start_run, train_model

FOR_ACTIONS = "For an action model."
SETTINGS = {name: recipe.settings for name, recipe in RECIPES.items()}
SETTINGS |= {kind: trainer.settings for kind, trainer in TRAINERS.items()}
CHOSEN = ["project", "kind", "settings", "seed"]
HEADLINE = ("metric", "score", "current_score")


class RunForm(forms.ModelForm):
    ORDER = ("project", "kind", "release", "recipe", "settings", "seed", "despite_warnings")

    release = ProjectItemField(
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


class RunAdmin(WatchedList):
    form = RunForm
    list_display = ["__str__", "created", "state", "held_out_score", "is_in_use"]
    list_filter = ["project", "kind"]
    list_select_related = ["project"]
    watched = [
        *(f"project__{model}" for model in ("proposer", "linker_weights", "action_model")),
        Exists(train_model.jobs().filter(subject=OuterRef("pk"), state=Job.State.CANCELLED)),
    ]
    actions = ["switch", "stop", "try_again"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return super().get_queryset(request).defer("log", "curves")

    def get_fields(self, request: HttpRequest, obj: Run | None = None) -> Any:
        results = ["state", "held_out_score", "is_in_use", "details", "code_version", "weights", "created"]
        return CHOSEN + results if obj else RunForm.ORDER

    def has_change_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        return obj is None and super().has_change_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        # A model in use goes only with its project.
        protected = obj and in_use(obj) and "training_run" in getattr(request.resolver_match, "url_name", "")
        return not protected and super().has_delete_permission(request, obj)

    def save_model(self, request: HttpRequest, obj: Run, form: forms.ModelForm, change: bool) -> None:
        start_run(obj, anyway=True)  # the form has asked

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        one_button = {"title": "Train", "show_save_and_continue": False, "show_save_and_add_another": False}
        return super().add_view(request, form_url, one_button)

    def response_add(self, request: HttpRequest, obj: Run, *rest: Any, **named: Any) -> HttpResponse:
        return _own_page(obj) or super().response_add(request, obj, *rest, **named)

    def change_view(self, request: HttpRequest, object_id: str, *rest: Any, **named: Any) -> HttpResponse:
        run = self.get_object(request, object_id)
        return _own_page(run) or super().change_view(request, object_id, *rest, **named)

    def state(self, run: Run) -> str:
        job = run.job
        if run.weights or job is None:
            return "done" if run.weights else "cancelled"
        if job.state == job.State.RUNNING:
            return f"running, {job.progress:.0%}"
        return f"{job.state}: {job.error}" if job.error else job.state

    @admin.display(description="on held-out movies")
    def held_out_score(self, run: Run) -> str:
        if run.scores.get("score") is None:
            return self.get_empty_value_display()
        metric, score, current = (run.scores[key] for key in HEADLINE)
        beside = "" if current is None else f" (the model then in use: {current:.3f})"
        return f"{metric} {score:.3f}{beside}"

    @admin.display(description="in use", boolean=True)
    def is_in_use(self, run: Run) -> bool:
        return in_use(run)

    def details(self, run: Run) -> str:
        rows = [
            (key.replace("_", " "), _shown(value)) for key, value in run.scores.items() if key not in HEADLINE
        ]
        return format_html_join("", "<div>{}: {}</div>", rows)

    @admin.action(
        description="Use the selected run's model to propose, link or suggest", permissions=["change"]
    )
    def switch(self, request: HttpRequest, runs: Sequence[Run]) -> None:
        try:
            if len(runs) != 1:
                raise BadInput("Select one run to switch to.")
            switch_to(runs[0])
        except BadInput as error:
            self.message_user(request, str(error), messages.ERROR)
        else:
            self.message_user(request, f"From now on, the project uses the {runs[0]}.", messages.SUCCESS)

    @admin.action(description="Cancel selected runs", permissions=["change"])
    def stop(self, request: HttpRequest, runs: Sequence[Run]) -> None:
        self._each_unfinished(request, runs, cancel_run, "Cancelled")

    @admin.action(description="Resume selected runs", permissions=["change"])
    def try_again(self, request: HttpRequest, runs: Sequence[Run]) -> None:
        self._each_unfinished(request, runs, resume_run, "Resumed")

    def _each_unfinished(
        self, request: HttpRequest, runs: Sequence[Run], act: Callable[[Run], None], done: str
    ) -> None:
        unfinished = [run for run in runs if not run.weights]
        for run in unfinished:
            act(run)
        names = ", ".join(map(str, unfinished)) or "none, as all have finished"
        self.message_user(request, f"{done}: {names}.")


def _own_page(run: Run | None) -> HttpResponse | None:
    """An action model's run has a live page, with its curves, log and evaluation."""
    return redirect("run", run.project.slug, run.pk) if run and run.kind == Run.Kind.ACTIONS else None


def _shown(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    return f"{value:.3f}" if isinstance(value, float) else str(value)
