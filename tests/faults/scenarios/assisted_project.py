"""Scenarios that take a whole-scene project from its individuals to the assistant's labels."""

import uuid
from collections.abc import Iterator
from pathlib import Path

from django.contrib.auth.models import User

from annotation.models import Rank
from assistant import decisions
from assistant.model_labels import model_labels
from assistant.models import Batch
from jobs.kinds import kind_named
from movies.models import Movie
from pipeline.individuals import add_individual
from projects.models import Preset
from projects.new_project import create_project
from tests.faults import material
from tests.faults.checks import expect
from tests.faults.material import SIT, STAND
from tests.faults.scenarios.registry import scenario
from timeline.edits.submit import submit_edit
from training.assistant.descriptions import described_rows, undescribed

SECONDS, LABELLED = 24, 8
PEOPLE = (0, 1)


def nest() -> Movie:
    return Movie.objects.get(project__slug="den", name="nest")


def places(seconds: range) -> list[tuple[int, int]]:
    return [(person, second * 1000) for person in PEOPLE for second in seconds]


@scenario
def requeue_movie(folder: Path) -> Iterator[None]:
    project = create_project("requeued", assisted=True)
    asked = material.bare_movie(project, 210, checked=True).rounds.filter(rank=Rank.PROPOSE)
    expect("people in the queue while the assistant chooses", asked.count(), 0)
    decisions.turn(project, on=False)
    yield
    expect("people in the queue once it is off", asked.count(), 210)


@scenario
def complete_scene(folder: Path) -> Iterator[None]:
    project = create_project("den", individuals=["Mother"], whole_scene=True, preset=Preset.SOLO)
    movie = material.add_cut(project, material.write_video(folder / "nest.mp4", SECONDS))
    add_individual(project, "Pup")
    yield
    expect("boxes", sorted(movie.boxes.values_list("person", "time_ms")), places(range(SECONDS)))
    expect("individuals to label", movie.rounds.filter(rank=Rank.PROPOSE).count(), len(PEOPLE) * SECONDS)


@scenario
def describe_movie(folder: Path) -> Iterator[None]:
    decisions.turn(nest().project, on=True)
    yield
    movie = nest()
    expect("movies left to describe", undescribed([movie]), set())
    rows = described_rows(movie.project, [movie])
    expect("described boxes", list(zip(rows.person, rows.time_ms, strict=True)), places(range(SECONDS)))


@scenario
def find_similar(folder: Path) -> Iterator[None]:
    movie = nest()
    label, example = movie.project.labels.get(number=STAND), movie.boxes.get(person=0, time_ms=2000)
    search = movie.searches.create(label=label, examples=[example.pk])
    kind_named("find_similar").enqueue(search)  # a project this small would be searched at once
    yield
    search.refresh_from_db()
    best = movie.boxes.get(pk=search.found[0])
    expect("who is most alike, and whether the block is tall", (best.person, best.time_ms % 2000), (0, 0))


@scenario
def run_assistant(folder: Path) -> Iterator[None]:
    movie = nest()
    change = {"do": "label", "remove": [], "model_in_view": False}
    changes = [
        {**change, "person": person, "first": time, "last": time, "add": [SIT if time % 2000 else STAND]}
        for person, time in places(range(LABELLED))
    ]
    edit = {"key": uuid.uuid4(), "seen": None, "tab": None, "undo": None, "changes": changes}
    submit_edit(movie.pk, User.objects.get(username="admin").pk, edit)
    decisions.accept(movie.project, [SIT, STAND], by="admin")
    yield
    expect("batches", Batch.objects.filter(acceptance__project=movie.project).count(), 1)
    labelled = model_labels([movie.pk]).select("person", "time_ms").rows()
    checked = [(one, time) for check in movie.questions.all() for time in check.times for one in PEOPLE]
    expect("the model's labels and its checks", sorted(labelled + checked), places(range(LABELLED, SECONDS)))
