from collections import defaultdict
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from core.errors import BadInput
from core.names import first_few
from evaluation.models import Score
from evaluation.plain_text import LINKINGS
from evaluation.uploads import (
    BUNDLES,
    LIMITS,
    MOST_BYTES,
    TOO_LARGE,
    delete_score,
    scores_with_state,
    start_scoring,
)
from frontend.chart_pictures import chart_response
from frontend.charts import Lines, Points, Series
from frontend.views.evaluation import mistakes
from frontend.views.quality.sheets import Column, Sheet
from frontend.views.releases import PAGE_SIZE, VersionForm
from movies.models import Split
from projects.access import Right, project_for
from projects.models import Project


class ScoreForm(VersionForm):
    file = forms.FileField(
        label="Detections file",
        help_text=f"A CSV of video id, second, x1, y1, x2, y2, action id and score. Up to {LIMITS}.",
        widget=forms.FileInput({"data-most-bytes": MOST_BYTES, "data-too-large": TOO_LARGE}),
    )
    bundle = forms.ChoiceField(
        label="Its video ids, seconds and action ids are",
        required=False,
        choices=[("", "The project’s own"), *BUNDLES.items()],
        help_text="A trainer’s bundle shifts them. Tercet can shift them back, given the bundle’s release.",
    )
    split = forms.ChoiceField(choices=Split.choices)
    name = forms.CharField(max_length=200, required=False, help_text="Without one, the file’s.")

    def __init__(self, project: Project, **options: Any) -> None:
        splits = set(project.movies.values_list("split", flat=True).distinct())
        usual = next((split for split in (Split.VAL, Split.TEST) if split in splits), Split.TRAIN)
        latest = project.releases.frozen().values_list("name", flat=True).first()
        super().__init__(project, "Ground truth", initial={"split": usual, "release": latest}, **options)
        if len(names := project.individuals or []) > 1:
            ids = first_few([f"{person} for {name}" for person, name in enumerate(names)], 5)
            advice = f"To tell individuals apart, add a header and a column person_id: {ids}."
            self.fields["file"].help_text = f"{self.fields['file'].help_text} {advice}"
        self.order_fields(["file", "release", "split", "bundle"])


def score_list(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.RESEARCH)
    sent = {"data": request.POST, "files": request.FILES} if request.method == "POST" else {}
    form = ScoreForm(project, **sent)
    if form.is_valid():
        try:
            return redirect("score", slug, start_scoring(project, **form.cleaned_data).pk)
        except BadInput as error:
            form.add_error(None, str(error))
    scores = scores_with_state(project).defer("measures", "curves")
    page = Paginator(scores, PAGE_SIZE).get_page(request.GET.get("page"))
    scoring = any(score.state == "scoring" for score in page)
    context = {"project": project, "form": form, "page": page, "scoring": scoring}
    return render(request, "evaluation/scores.html", context)


def score_page(request: HttpRequest, slug: str, score_id: int) -> HttpResponse:
    score = _score(request, slug, score_id)
    context: dict[str, Any] = {
        "project": score.project,
        "score": score,
        "run": score.runs.first() or score.true_box_runs.first(),
    }
    if score.scored and not score.mismatch:
        classes = _best_first(score)
        video = defaultdict(list)
        for row in score.measures.get("video", ()):
            video[LINKINGS[row["linking"]]].append(row)
        context |= {
            "video": dict(video),
            "sheet": _sheet(score),
            "trained": any(row["training_examples"] for row in classes),
            "curves": [row | {"outline": _outline(score.curves[str(row["id"])])} for row in classes],
            **mistakes.worst(score),
        }
    return render(request, "evaluation/score.html", context)


def class_page(request: HttpRequest, slug: str, score_id: int, action_id: int) -> HttpResponse:
    score = _score(request, slug, score_id)
    row, curve = _class(score, action_id), score.curves[str(action_id)]
    video = [
        {"title": f"Video AP at IoU {tubes['iou']}, {LINKINGS[tubes['linking']]}", **entry}
        for tubes in score.measures.get("video", ())
        for entry in tubes["classes"]
        if entry["id"] == action_id
    ]
    columns = [Column("Recall", ""), Column("Precision", ".1%")]
    points = [(f"{recall}%", curve[recall]) for recall in range(0, len(curve), 10)]
    context = {
        "project": score.project,
        "score": score,
        "class": row,
        "video": video,
        "sheet": Sheet("curve", "Precision and recall", columns, points),
        **mistakes.of_class(score, action_id),
    }
    return render(request, "evaluation/class.html", context)


def download(request: HttpRequest, slug: str, score_id: int) -> HttpResponse:
    return _sheet(_score(request, slug, score_id)).download(slug)


def examples_chart(request: HttpRequest, slug: str, score_id: int) -> HttpResponse:
    rows = [row for row in _best_first(_score(request, slug, score_id)) if row["training_examples"]]
    names, examples = [row["name"] for row in rows], [row["training_examples"] for row in rows]
    precisions = [100 * row["ap"] for row in rows]
    axes = "Training examples", "AP, %"
    # A log axis is numbered at powers of ten, and needs two of them to be read.
    log = bool(rows) and max(examples) >= 100 * min(examples)
    return chart_response(
        Points(names, examples, precisions, *axes, log=(log, False), width=1100, limits=(-4, 104))
    )


def curve_chart(request: HttpRequest, slug: str, score_id: int, action_id: int) -> HttpResponse:
    score = _score(request, slug, score_id)
    name = _class(score, action_id)["name"]
    precisions = [100 * precision for precision in score.curves[str(action_id)]]
    recalls, series = range(len(precisions)), [Series(name, precisions)]
    return chart_response(Lines(recalls, series, "Recall, %", "Precision, %", (0, 102), 560, 380))


@require_POST
def delete(request: HttpRequest, slug: str, score_id: int) -> HttpResponse:
    score = _score(request, slug, score_id)
    try:
        delete_score(score)
    except BadInput as error:
        messages.error(request, str(error))
        return redirect("score", slug, score_id)
    messages.success(request, f"Deleted “{score}”.")
    return redirect("scores", slug)


def _score(request: HttpRequest, slug: str, score_id: int) -> Score:
    return get_object_or_404(scores_with_state(project_for(request.user, slug, Right.RESEARCH)), pk=score_id)


def _best_first(score: Score) -> list[dict[str, Any]]:
    return sorted(score.class_rows, key=lambda row: -row["ap"])


def _class(score: Score, action_id: int) -> dict[str, Any]:
    for row in _best_first(score):
        if row["id"] == action_id:
            return row
    raise Http404("That class was not scored.")


def _sheet(score: Score) -> Sheet:
    classes = _best_first(score)
    columns = [Column("Class", ""), Column("Id", "d"), Column("AP", ".1%")]
    if "interval" in score.measures:
        columns += [Column("Interval from", ".1%"), Column("Interval to", ".1%")]
    columns += [Column("Support"), Column("Training examples")]
    rows = [
        (r["name"], r["id"], r["ap"], *r.get("interval", ()), r["support"], r["training_examples"])
        for r in classes
    ]
    if left_out := {row["id"] for row in score.measures.get("classes_left_out", ())}:
        columns.append(Column("Benchmark class", ""))
        rows = [(*row, "no" if row[1] in left_out else "yes") for row in rows]
    page = reverse("score", args=[score.project.slug, score.pk])
    links = [f"{page}classes/{row['id']}/" for row in classes]
    return Sheet(f"score-{score.pk}", "AP by class", columns, rows, links)


def _outline(curve: list[float]) -> str:
    """The area under a curve, as the points of an SVG polygon in a square of 100."""
    points = " ".join(f"{recall},{100 - 100 * precision:.0f}" for recall, precision in enumerate(curve))
    return f"0,100 {points} 100,100"
