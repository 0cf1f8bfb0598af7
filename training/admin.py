import json
from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.utils.html import format_html_join

from formats.errors import BadInput
from jobs.kinds import cancel, retry
from training.models import Run
from training.runs import TRAINERS, check_run, in_use, switch_to
from training.settings import completed
from training.tasks import start_run

CHOSEN = ["project", "kind", "settings", "seed"]
HEADLINE = ("metric", "score", "current_score")


class RunForm(forms.ModelForm):
    settings = forms.JSONField(
        required=False,
        initial=dict,
        widget=forms.TextInput(attrs={"size": 60}),
        help_text=format_html_join(
            " ",
            "A {}'s defaults are <code>{}</code>.",
            [
                (kind, json.dumps(completed(trainer.settings, {})))
                for kind, trainer in TRAINERS.items()
                if trainer.settings
            ],
        ),
    )

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if not self.errors:
            values["settings"] = values["settings"] or {}
            try:
                check_run(Run(**values))
            except BadInput as error:
                raise forms.ValidationError(str(error)) from error
        return values


@admin.register(Run)
class RunAdmin(admin.ModelAdmin):
    form = RunForm
    list_display = ["__str__", "created", "state", "held_out_score", "is_in_use"]
    list_filter = ["project", "kind"]
    list_select_related = ["project"]
    actions = ["switch", "stop", "try_again"]

    def get_fields(self, request: HttpRequest, obj: Run | None = None) -> Any:
        results = ["state", "held_out_score", "is_in_use", "details", "code_version", "weights", "created"]
        return CHOSEN + results if obj else CHOSEN

    def has_change_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        return obj is None and super().has_change_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        # A model in use goes only with its project.
        protected = obj and in_use(obj) and "training_run" in getattr(request.resolver_match, "url_name", "")
        return not protected and super().has_delete_permission(request, obj)

    def save_model(self, request: HttpRequest, obj: Run, form: forms.ModelForm, change: bool) -> None:
        start_run(obj)

    def state(self, run: Run) -> str:
        job = run.job
        if run.weights or job is None:
            return "done" if run.weights else "cancelled"
        if job.state == job.State.RUNNING:
            return f"running, {job.progress:.0%}"
        return f"{job.state}: {job.error}" if job.error else job.state

    @admin.display(description="on held-out movies")
    def held_out_score(self, run: Run) -> str:
        if not run.scores:
            return self.get_empty_value_display()
        metric, score, current = (run.scores[key] for key in HEADLINE)
        return f"{metric} {score:.3f}" + (
            "" if current is None else f" (the model then in use: {current:.3f})"
        )

    @admin.display(description="in use", boolean=True)
    def is_in_use(self, run: Run) -> bool:
        return in_use(run)

    def details(self, run: Run) -> str:
        rows = [
            (key.replace("_", " "), _shown(value)) for key, value in run.scores.items() if key not in HEADLINE
        ]
        return format_html_join("", "<div>{}: {}</div>", rows)

    @admin.action(description="Switch the project to the selected run's model", permissions=["change"])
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
        for job in filter(None, (run.job for run in runs)):
            cancel(job)

    @admin.action(description="Retry selected runs", permissions=["change"])
    def try_again(self, request: HttpRequest, runs: Sequence[Run]) -> None:
        for job in filter(None, (run.job for run in runs if not run.weights)):
            retry(job)


def _shown(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    return f"{value:.3f}" if isinstance(value, float) else str(value)
