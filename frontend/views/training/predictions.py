"""Predicting on one of the project's movies, and watching the result."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from core.errors import BadInput
from frontend.views.training.forms import PredictForm
from frontend.views.training.runs import button
from projects.access import Right, project_for, rights_in
from training.models import Run
from training.prediction.names import THRESHOLD
from training.prediction.stored import shows_withheld
from training.prediction.tasks import start_prediction
from training.runs.states import predictions_of


@button
def predict(request: HttpRequest, run: Run) -> HttpResponse:
    form = PredictForm(run.project, data=request.POST)
    if not form.is_valid():
        raise BadInput(" ".join(f"{field.label}: {error}" for field in form for error in field.errors))
    started = start_prediction(run, form.cleaned_data["movie"], form.cleaned_data["threshold"] or THRESHOLD)
    return redirect("prediction", run.project.slug, started.pk)


def prediction_page(request: HttpRequest, slug: str, prediction_id: int) -> HttpResponse:
    project = project_for(request.user, slug, Right.RESEARCH)
    prediction = get_object_or_404(predictions_of(project), pk=prediction_id)
    movie = prediction.movie
    classes = [
        total
        | {
            "time_ms": total["boxes"] * movie.interval_ms,
            "best_ms": round(total["best_start"] * 1000),
            "seek": f"{total['best_start'] - movie.cut_from_ms / 1000:.3f}",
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
def delete(request: HttpRequest, slug: str, prediction_id: int) -> HttpResponse:
    predictions = predictions_of(project_for(request.user, slug, Right.MANAGE))
    prediction = get_object_or_404(predictions, pk=prediction_id)
    prediction.delete()
    return redirect("run", slug, prediction.run_id)
