"""A run's page and its buttons, and the pages of its predictions."""

from collections.abc import Callable

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from core.errors import BadInput
from frontend.chart_pictures import chart_response
from frontend.charts import Lines, Series
from frontend.views.training.forms import PredictionForm, title_of
from movies.models import Split
from projects.access import Right, project_for, rights_in
from projects.fingerprints import fingerprint, has_changed
from projects.models import Preset, Project
from training.actions.recipes import RECIPES
from training.models import Run
from training.prediction.many_movies import start_predictions
from training.prediction.names import THRESHOLD
from training.prediction.stored import shows_withheld
from training.prediction.tasks import start_prediction
from training.runs.lifecycle import in_use
from training.runs.states import ACTIVE, predictions_of, runs_of
from training.suggestions import stop_suggesting, suggest_with
from training.tasks import cancel_run, delete_run, resume_run

PREDICTIONS_PER_PAGE = 10
# By its name in `Run.curves`: its axis, and what a value is multiplied by.
CURVES = {"loss": ("Loss", 1), "tuning_map": ("Frame-mAP, %", 100)}


def run_for(request: HttpRequest, slug: str, run_id: int, right: Right) -> Run:
    return get_object_or_404(runs_of(project_for(request.user, slug, right)), pk=run_id)


def run_page(request: HttpRequest, slug: str, run_id: int) -> HttpResponse:
    run = run_for(request, slug, run_id, Right.RESEARCH)
    project, recipe = run.project, RECIPES.get(run.recipe)
    defaults = {name: setting.default for name, setting in recipe.settings.items()} if recipe else {}
    predictions = predictions_of(project).filter(run=run).defer("summary", "withheld_ms")
    page = Paginator(predictions, PREDICTIONS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "project": project,
        "run": run,
        "settings": [
            (title_of(name), value, value != defaults.get(name)) for name, value in run.settings.items()
        ],
        "suggesting": in_use(run),
        "seen": fingerprint(_suggestions(project)),
        "unverified": project.preset_for(Split.TRAIN) == Preset.SOLO,
        "may_manage": Right.MANAGE in rights_in(request.user, project),
        "page": page,
        "predicting": any(prediction.state in ACTIVE for prediction in page),
        "form": PredictionForm(project),
    }
    return render(request, "training/run.html", context)


def _suggestions(project: Project) -> tuple[str, bool]:
    return project.action_model, project.rare_first


def curve(request: HttpRequest, slug: str, run_id: int, name: str) -> HttpResponse:
    run = run_for(request, slug, run_id, Right.RESEARCH)
    if name not in CURVES:
        raise Http404("There is no such curve.")
    (axis, scale), points = CURVES[name], run.curves.get(name, [])
    epochs, values = [epoch for epoch, _ in points], [value * scale for _, value in points]
    limits = 0, 1.05 * max(values, default=0) or 1
    return chart_response(Lines(epochs, [Series(axis, values)], "Epoch", axis, limits, 540, 260))


def button(act: Callable[[HttpRequest, Run], HttpResponse | None]) -> Callable[..., HttpResponse]:
    """A view that does something to a run, and goes back to its page unless `act` answers."""

    @require_POST
    def view(request: HttpRequest, slug: str, run_id: int) -> HttpResponse:
        try:
            if response := act(request, run_for(request, slug, run_id, Right.MANAGE)):
                return response
        except BadInput as error:
            messages.error(request, str(error))
        return redirect("run", slug, run_id)

    return view


cancel = button(lambda request, run: cancel_run(run))
resume = button(lambda request, run: resume_run(run))


@button
def delete(request: HttpRequest, run: Run) -> HttpResponse:
    number = run.pk
    delete_run(run)
    messages.success(request, f"Deleted run {number}.")
    return redirect("train", run.project.slug)


@button
def suggest(request: HttpRequest, run: Run) -> None:
    if "stop" not in request.POST:
        if has_changed(request, _suggestions(run.project)):
            raise BadInput("Someone changed which model suggests after you opened this page. Look again.")
        suggest_with(run, rare_first="rare_first" in request.POST)
        if run.project.preset_for(Split.TRAIN) == Preset.SOLO:
            messages.success(request, "It is on, but suggests no labels while the training split is solo.")
        else:
            messages.success(request, "This model now suggests labels on the training movies.")
    elif in_use(run):
        stop_suggesting(run.project)
        messages.success(request, "It has stopped suggesting. Candidates that it already added stay.")


@button
def predict(request: HttpRequest, run: Run) -> HttpResponse | None:
    form = PredictionForm(run.project, data=request.POST)
    if not form.is_valid():
        raise BadInput(" ".join(f"{field.label}: {error}" for field in form for error in field.errors))
    threshold = form.cleaned_data["threshold"] or THRESHOLD
    if movie := form.one_movie():
        return redirect("prediction", run.project.slug, start_prediction(run, movie, threshold).pk)
    movies = start_predictions(run, form.movies(), threshold)
    counts = {
        "Queued": movies.started,
        "Done or under way already": movies.kept,
        "Not cut yet": movies.not_ready,
    }
    said = [f"{title}: {len(ids):,} movie{pluralize(ids)}." for title, ids in counts.items() if ids]
    messages.success(request, " ".join(said) or "There is no movie to predict on.")
    return None


def prediction_page(request: HttpRequest, slug: str, prediction_id: int) -> HttpResponse:
    project = project_for(request.user, slug, Right.RESEARCH)
    prediction = get_object_or_404(predictions_of(project), pk=prediction_id)
    movie = prediction.movie
    classes = [
        total
        | {
            "time_ms": total["boxes"] * movie.interval_ms,
            "best_ms": round(total["best_start"] * 1000),
        }
        for total in prediction.summary.get("classes", ())
    ]
    context = {
        "project": project,
        "prediction": prediction,
        "movie": movie,
        "classes": classes,
        "outdated": prediction.finished and shows_withheld(prediction),
        "may_manage": Right.MANAGE in rights_in(request.user, project),
    }
    return render(request, "training/prediction.html", context)


@require_POST
def delete_prediction(request: HttpRequest, slug: str, prediction_id: int) -> HttpResponse:
    predictions = predictions_of(project_for(request.user, slug, Right.MANAGE))
    prediction = get_object_or_404(predictions, pk=prediction_id)
    prediction.delete()
    return redirect("run", slug, prediction.run_id)
