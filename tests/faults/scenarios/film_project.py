"""Scenarios that take one project from its videos to a model's predictions."""

from collections.abc import Iterator
from pathlib import Path

import av
import polars as pl
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from consensus.models import Truth
from evaluation.uploads import start_scoring
from jobs.kinds import cancel, kind_named
from movies.files import part_name, still_name
from movies.models import Movie, Split
from movies.video.sample import write_sample
from pipeline.recount import recount_later
from pipeline.stages import advance
from projects.models import Preset, Project
from projects.new_project import create_project
from quality import summaries
from releases.drawn_movies import drawing_of, is_current, start_drawing
from releases.imports.staging_project import STAGING
from releases.imports.tasks import start_import
from releases.tasks import start_release
from tests.faults import material
from tests.faults.checks import expect, expect_fully_cut
from tests.faults.material import resume
from tests.faults.scenarios.registry import scenario
from tests.support.harness import wait_until
from training.models import Run
from training.prediction.names import CONTENT_TYPES, TABLE
from training.prediction.stored import content_of
from training.prediction.tasks import start_prediction
from training.pushed.tasks import pushes_of, start_push
from training.suggestions import suggest_with
from training.tasks import start_run

SECONDS = {"kitchen": 70, "garden": 12, "hall": 8}
EPOCHS = 3


def film() -> Project:
    return Project.objects.get(slug="film")


@scenario
def cut_movie(folder: Path) -> Iterator[None]:
    project = create_project("film")
    for (name, seconds), split in zip(SECONDS.items(), (Split.TRAIN, Split.TRAIN, Split.VAL), strict=True):
        path = material.write_video(folder / f"{name}.mp4", seconds)
        material.add_uncut(project, path, split)
    for movie in project.movies.order_by("pk"):
        resume("cut_movie", movie)
    yield
    for movie in project.movies.all():
        expect_fully_cut(movie, SECONDS[movie.name])


@scenario
def mend_movie(folder: Path) -> Iterator[None]:
    movie = film().movies.get(name="kitchen")
    for time_ms in range(0, 40_000, 10_000):
        default_storage.save(still_name(movie.pk, time_ms), ContentFile(b""))
    default_storage.delete(part_name(movie.pk, 1))
    kind_named("mend_movie").enqueue(movie)
    yield
    expect_fully_cut(movie, SECONDS[movie.name])


@scenario
def run_import(folder: Path) -> Iterator[None]:
    labels = SimpleUploadedFile("labels.csv", material.labels_for(list(film().movies.all())))
    upload = start_import(film(), [labels], confirmed=True)
    yield
    upload.refresh_from_db()
    expect("the import is marked done", bool(upload.imported), True)
    expect("imported labels", Truth.objects.filter(box__movie__project=film()).count(), sum(SECONDS.values()))
    expect("hidden projects", Project.with_hidden.count() - Project.objects.count(), 0)


@scenario
def open_imported(folder: Path) -> Iterator[None]:
    keyframes = film().movies.get(name="kitchen").keyframes
    keyframes.update(ready=False)  # as the import left them
    kind_named("open_imported").enqueue(film())
    yield
    expect("keyframes that are ready", keyframes.filter(ready=True).count(), SECONDS["kitchen"])


@scenario
def clear_import(folder: Path) -> Iterator[None]:
    with transaction.atomic():  # what a killed `tercet import` leaves
        hidden = Project.objects.create(slug=f"{STAGING}abandoned", name="Abandoned")
        Movie.objects.create(project=hidden, name="staged", interval_ms=1000, segment_ms=3000)
        kind_named("clear_import").enqueue(hidden)
    yield
    expect("hidden projects", Project.with_hidden.count() - Project.objects.count(), 0)


@scenario
def freeze_release(folder: Path) -> Iterator[None]:
    from releases.freeze import freeze_now

    release = start_release(film(), name="v1", min_examples=1)
    yield
    release.refresh_from_db()
    expect("the release's hash", release.sha256, freeze_now(film(), "undisturbed", min_examples=1).sha256)


@scenario
def compute_statistics(folder: Path) -> Iterator[None]:
    statistics = film().statistics.create(split="")
    kind_named("compute_statistics").enqueue(statistics)
    yield
    statistics.refresh_from_db()
    expect("labels in the statistics", statistics.figures["labels"], sum(SECONDS.values()))


@scenario
def score_upload(folder: Path) -> Iterator[None]:
    perfect = material.labels_for([film().movies.get(name="hall")], "0.9")
    score = start_scoring(film(), SimpleUploadedFile("perfect.csv", perfect), None, Split.VAL, "", "")
    yield
    score.refresh_from_db()
    expect("the mAP of perfect detections", score.map, 1)


@scenario
def read_push(folder: Path) -> Iterator[None]:
    detections = SimpleUploadedFile("outside.csv", material.labels_for(list(film().movies.all()), "0.9"))
    push = start_push(film(), detections, name="outside")
    yield
    expect("pushed models", list(pushes_of(film()).values_list("state", flat=True)), ["finished"])
    rows = [(one.movie.name, len(pl.read_parquet(content_of(one, TABLE)))) for one in push.predictions.all()]
    expect("detections in each movie", sorted(rows), sorted(SECONDS.items()))


@scenario
def draw_movie(folder: Path) -> Iterator[None]:
    movie = film().movies.get(name="garden")
    start_drawing(movie)
    yield
    name = drawing_of(movie).file_name
    expect("the drawing shows today's ground truth", is_current(movie, name), True)
    with default_storage.open(name) as file, av.open(file, "r") as video:
        expect("its frames", sum(1 for _ in video.decode(video=0)), SECONDS["garden"] * material.FPS)


@scenario
def summarise_project(folder: Path) -> Iterator[None]:
    summaries.summarise_project.enqueue(film())
    yield
    expect("movies without a summary", summaries.behind(film()), [])


@scenario
def recount_movie(folder: Path) -> Iterator[None]:
    project = create_project(f"recounted{Project.objects.count()}")
    movie = material.bare_movie(project, 210, checked=True)
    Project.objects.filter(pk=project.pk).update(preset=Preset.SOLO)
    recount_later([movie])
    yield
    expect("rounds that now want one person", movie.rounds.filter(wanted=1).count(), 210)


@scenario
def propose_boxes(folder: Path) -> Iterator[None]:
    write_sample(folder / "sample.mp4")
    movie = material.add_uncut(film(), folder / "sample.mp4")
    resume("cut_movie", movie)
    wait_until(Movie.objects.filter(pk=movie.pk, fully_cut=True).exists, "the sample to be cut", every=0.2)
    resume("propose_boxes", movie)
    yield
    expect(
        "boxes on the sample's one person",
        sorted(movie.boxes.values_list("time_ms", flat=True)),
        [*range(0, 6000, 1000)],
    )


@scenario
def link_people(folder: Path) -> Iterator[None]:
    movie = film().movies.get(name="sample")
    resume("link_people", movie)
    yield
    expect("people in the sample", movie.boxes.values("person").distinct().count(), 1)


@scenario
def train_model(folder: Path) -> Iterator[None]:
    small = {"input_height": 64, "input_width": 80, "trunk": "resnet18", "width": 0.125, "streams": "rgb"}
    run = Run(
        project=film(),
        kind=Run.Kind.ACTIONS,
        release=film().releases.get(name="v1"),
        recipe="2d",
        settings={**small, "epochs": EPOCHS},
    )
    start_run(run)
    yield
    run.refresh_from_db()
    expect("the weights are stored", default_storage.exists(run.weights), True)
    expect(
        "epochs in the tuning curve",
        [epoch for epoch, _ in run.curves["tuning_map"]],
        [*range(1, EPOCHS + 1)],
    )
    expect("the run is scored", bool(run.score and run.score.scored), True)


@scenario
def suggest_labels(folder: Path) -> Iterator[None]:
    movie = film().movies.get(name="sample")
    with transaction.atomic():  # as if annotators had accepted its boxes and links
        movie.keyframes.update(checked=True, links_verified=True)
        advance(Movie.objects.get(pk=movie.pk), movie.keyframes.values_list("time_ms", flat=True))
    with transaction.atomic():
        suggest_with(film().runs.get())
        for other in kind_named("suggest_labels").jobs().exclude(subject=movie.pk):
            cancel(other)  # they have nothing to do, and would spring the trap first
    yield
    expect("people the model has seen", movie.rounds.filter(suggestions__isnull=False).count(), 6)


@scenario
def predict_movie(folder: Path) -> Iterator[None]:
    prediction = start_prediction(film().runs.get(), film().movies.get(name="hall"))
    yield
    prediction.refresh_from_db()
    expect("the prediction is finished", bool(prediction.finished), True)
    expect("its files", set(prediction.sizes), set(CONTENT_TYPES))
