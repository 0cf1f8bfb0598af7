"""People in one uniform, told apart only by a badge, who change places unseen every second."""

import numpy as np
import pytest
from django.urls import reverse

from linking.stored_links import find_links
from movies.models import Movie
from movies.new_movie import Placement
from tests.linking.stage import GREY, HEIGHT, WIDTH, cloth, draw
from tests.support.scenes import cut_movie, drain, place_people
from tests.support.videos import make_video
from training.models import Run

SECONDS = 10


def uniform(person, seed):
    image = cloth(GREY, seed=seed)
    image[10 + 18 * person : 16 + 18 * person, 11:19] = 130
    return image


def add_parade(project, folder, seed):
    random = np.random.default_rng(seed)
    shots = []
    for second in range(SECONDS):
        lefts = 170 + 45 * random.permutation(3) + 22 * (second % 2)
        shots.append(draw([(uniform(person, random), left, 100) for person, left in enumerate(lefts)]))
    path = make_video(
        folder / f"parade{seed}.mp4",
        SECONDS,
        fps=2,
        size=(WIDTH, HEIGHT),
        draw=lambda number: draw([])[0] if number % 2 else shots[number // 2][0],
    )
    movie = cut_movie(project, path, Placement(split="train"))
    return place_people(movie, lambda time_ms: dict(enumerate(shots[time_ms // 1000][1].tolist())))


def train_from_the_admin(cast, project, steps):
    form = {"project": project.pk, "kind": "linker", "settings": f'{{"steps": {steps}}}', "seed": 0}
    response = cast.admin.client.post(reverse("admin:training_run_add"), form)
    drain("training")
    project.refresh_from_db()
    return response


def right_links(movie):
    movie = Movie.objects.get(pk=movie.pk)
    found = find_links(movie, list(movie.keyframes.order_by("time_ms")))
    return sum(
        links.get(later, (None,))[0] == earlier
        for pair, links in found
        for later, (earlier, _) in pair.links().items()
    )


@pytest.mark.neural
def test_personnet_replaces_the_model_in_use_only_when_it_links_held_out_movies_better(
    project, cast, tmp_path
):
    for seed in (1, 2):
        add_parade(project, tmp_path, seed)
    train_from_the_admin(cast, project, steps=120)
    run = Run.objects.get()
    assert run.scores["pair_accuracy"] > 0.85 > 0.6 > run.scores["pair_accuracy_of_the_model_then_in_use"]
    assert run.scores["score"] > run.scores["current_score"]
    assert project.linker_weights == run.weights
    assert set(run.scores["held_out"]).isdisjoint(run.scores["learned_from"])
    held_out = project.movies.get(name=run.scores["held_out"][0])
    assert right_links(held_out) == pytest.approx(run.scores["score"] * run.scores["links_held_out"], abs=1)

    train_from_the_admin(cast, project, steps=1)
    worse = Run.objects.latest("pk")
    assert worse.scores["score"] < worse.scores["current_score"] == run.scores["score"]
    assert project.linker_weights == run.weights


def test_links_that_nobody_verified_teach_nothing(project, cast, tmp_path):
    add_parade(project, tmp_path, 1)
    add_parade(project, tmp_path, 2).keyframes.update(links_verified=False)
    response = train_from_the_admin(cast, project, steps=1)
    assert "Training needs verified links in two movies" in response.text
    assert not Run.objects.exists()
